"""What a player and its audio process say to each other."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from synthaudio.api.controls import At
from synthaudio.engine.cues import Event, Obeyed
from synthaudio.engine.plan import Chain, Plan
from synthaudio.engine.session import Position
from synthaudio.preset.commands import Command


class Order(NamedTuple):
    command: Command
    at: At = "now"


class Volume(NamedTuple):
    value: float
    fade: float


class Pause(NamedTuple):
    paused: bool


class Performance(NamedTuple):
    """What to play. Sent again, it takes over from the one that is playing."""

    plan: Plan
    seed: int
    params: Mapping[str, float]
    scene: str | None
    record: bool = False
    endless: bool = True


Message = Order | Volume | Pause | Performance


class Output(NamedTuple):
    device: int | str | None
    latency: float
    rescan: bool = False  # PortAudio's list of devices may be out of date


class Setup(NamedTuple):
    """The first message. `opening` is obeyed before the first frame."""

    performance: Performance
    limiter: Chain
    output: Output
    opening: Sequence[Message]


class Opened(NamedTuple):
    """The first answer."""

    latency: float


class Report(NamedTuple):
    """One block, and the `time.perf_counter()` at which it will be heard."""

    heard_at: float
    position: Position
    events: Sequence[Event]
    obeyed: Sequence[Obeyed]
    peak: float
    over: bool
    load: float
    underruns: int
