"""A sender checks commands and passes them to the runtime. `Engine` and `Player` are senders."""

import os
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any

from synthaudio.api.events import Reports
from synthaudio.dsp.graph.node import SEED
from synthaudio.dsp.graph.signal import Signal
from synthaudio.music.time import BarBeat, Beats, Sync, Time, is_quantum
from synthaudio.plan.commands import Converter
from synthaudio.plan.plan import Plan
from synthaudio.plan.style import Style
from synthaudio.plan.times import timing_of
from synthaudio.preset.checks.references import check_name
from synthaudio.preset.commands import Command
from synthaudio.preset.loading.loader import Preset, load
from synthaudio.preset.options import RATE
from synthaudio.preset.params import settings
from synthaudio.runtime import commands as runtime_commands
from synthaudio.runtime.commands import Request, Timing
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.sequencer.score import Opening
from synthaudio.schema.errors import PresetError, at_key, shown
from synthaudio.schema.kinds import expected

Source = str | os.PathLike[str] | Preset
At = str | float | BarBeat
Length = float | str  # seconds, or such as "2 bars"
_TIME, _SYNC = Time(), Sync()


class _Unnamed(str):
    """This is the "now" of a caller who has named no time."""

    __slots__ = ()


UNNAMED: At = _Unnamed("now")


class Loans:
    """This keeps alive the objects that the runtime is using, until it has done with them."""

    def __init__(self) -> None:
        self._lent: dict[object, Callable[[], object]] = {}

    def add(self, loan: object, is_back: Callable[[], object]) -> None:
        self.collect()
        self._lent[loan] = is_back

    def collect(self) -> None:
        for loan, is_back in list(self._lent.items()):
            if is_back():
                self._lent.pop(loan, None)

    def __iter__(self) -> Any:
        return iter(list(self._lent))


class Sender:
    """A sender holds a compiled preset, and sends commands to the engine that plays it."""

    _records = False  # whether `_note` needs to hear of every command
    _move: Callable[..., None]  # the runtime's own method for a plain move
    _loans: Loans

    def _load(
        self,
        preset: Source,
        rate: int,
        seed: int | None,
        params: Mapping[str, float] | None,
        scene: str | None,
        everything: bool = True,
    ) -> None:
        """Compile `everything` that a command could play, or else only what the preset plays."""
        loaded = load(preset)
        with loaded.locating_errors():
            seed = loaded.seed if seed is None else SEED.read(seed)
            values = settings(loaded.knobs, params)
            check_name("scene", scene, loaded.scenes)
        culls = everything or loaded.virtual
        with at_key("rate"):
            style = Style(RATE.read(rate), is_live=True)
        plan = Plan(loaded, values, style.rate, everything)
        plan.compile(seed, style)
        number = plan.names.scenes[scene] if scene else NONE
        self._opening = Opening(seed, plan.score.length, scene=number, is_endless=True, culls=culls)
        self._preset, self._plan, self._reports = loaded, plan, Reports(plan)
        self._converter = self._converter_for(plan)
        self._voices, self._requests = count(1), count()

    def _converter_for(self, plan: Plan) -> Converter:
        return Converter(plan.names, lambda name: int(name[1:]), self._reports.number_mark)

    def _send(self, request: Request) -> bool:
        """Pass a request to the runtime, and say whether there was room for it."""
        raise NotImplementedError

    def _note(self, number: int, command: Command, at: At) -> None:
        """Do nothing with a command that is about to be sent. A player adds it to its take."""

    def _issue(self, command: Command, at: At, converter: Converter | None = None) -> bool:
        """Check and send a command. One that concerns a level needs that level's `converter`."""
        for name, value in command.given.items():
            if any(isinstance(item, Signal) for item in _items(value)):
                raise PresetError(f"expected a number, not {shown(repr(value))}").under(name)
        return self._issue_converted(command, (converter or self._converter).converted(command), at)

    def _issue_converted(self, written: Command, command: runtime_commands.Command, at: At) -> bool:
        time, number = _timing(at), next(self._requests)
        self._note(number, written, at)
        return self._send(Request(command, time, number))


def _items(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, tuple) and not isinstance(value, Beats) else [value]


def read_time(at: At) -> str | float | Beats | BarBeat:
    """Return "now", "transition", a quantum, seconds, or a bar and beat."""
    if at is UNNAMED:
        return "transition"
    with at_key("at"):
        time: Any = _SYNC.read(at) if is_quantum(at) else _TIME.read(at)
        if isinstance(time, Signal):
            raise expected('"now", "beat", "bar", such as "4 bars", seconds or "bar:beat"', at)
    return time  # type: ignore[no-any-return]


def _timing(at: At) -> runtime_commands.At:
    if isinstance(at, str) and at == "now":
        return Timing.TRANSITION if at is UNNAMED else Timing.NOW
    return timing_of(read_time(at))
