"""The engine on a sound card."""

import atexit
import os
import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

from synthaudio.api.controls import At, Controls, Source
from synthaudio.api.engine import live_plan
from synthaudio.api.live.devices import outputs
from synthaudio.api.live.errors import DeviceError
from synthaudio.api.live.takes import Take
from synthaudio.dsp.graph.node import LONGEST
from synthaudio.engine.cues import Event
from synthaudio.engine.session import Position
from synthaudio.live.deck import safety_limiter
from synthaudio.live.hosts import ChildHost, ThreadHost
from synthaudio.live.link import Link
from synthaudio.live.messages import Order, Output, Pause, Performance, Setup, Volume
from synthaudio.live.outbox import Settings
from synthaudio.preset.commands import Command
from synthaudio.preset.loading.loader import Preset
from synthaudio.schema.errors import PresetError, at_key
from synthaudio.schema.kinds import LiteralNumber

_LATENCY = LiteralNumber(0.001, 1, unit="s")
_VOLUME = LiteralNumber(0, 16)
_FADE = LiteralNumber(0, LONGEST, unit="s")


class Player(Controls):
    """An endless performance of a preset on a sound card. No command makes its caller wait.

    `device` is a number or part of a name. With `record`, it keeps its commands for `take`.
    The sound is made in a child process, unless `isolated` is false or the program is frozen.
    Raises `DeviceError` if it cannot start; later faults come through `error` and `events`.
    """

    def __init__(
        self,
        preset: Source,
        *,
        rate: int = 48_000,
        seed: int | None = None,
        params: Mapping[str, float] | None = None,
        scene: str | None = None,
        device: int | str | None = None,
        latency: float = 0.04,
        record: bool = False,
        isolated: bool = True,
    ) -> None:
        super().__init__(preset, seed, params, scene)
        with at_key("latency"):
            self._output = Output(device, _LATENCY.read(latency))
        self._rate, self._record, self._settings = rate, record, Settings()
        # In a frozen program, `sys.executable` is the game itself.
        self._isolated = isolated and not getattr(sys, "frozen", False)
        self._link = self._open(self._output)

    @cached_property
    def _performance(self) -> Performance:
        plan = live_plan(self, self._rate)
        return Performance(plan, self._seed, self._params, self._scene, self._record)

    def _open(self, output: Output) -> Link:
        # The child starts first, so that it imports while this process compiles.
        link = Link(ChildHost() if self._isolated else ThreadHost(), self._settings)
        try:
            limiter = safety_limiter(self._performance.plan.rate)
            link.open(Setup(self._performance, limiter, output, self._settings.restored()))
        except BaseException:
            link.close()
            raise
        atexit.register(link.close)
        return link

    def _send(self, command: Command, at: At) -> bool:
        return self._link.send(Order(command, at))

    def pause(self) -> None:
        """Fade out at once, and stop the clock."""
        self._link.send(Pause(True))

    def resume(self) -> None:
        """Go on from where it was paused."""
        self._link.send(Pause(False))

    def volume(self, value: float, *, fade: float = 0) -> None:
        """Set the gain of everything, ahead of the safety limiter. It is no part of a take."""
        with at_key("value"):
            value = _VOLUME.read(value)
        with at_key("fade"):
            self._link.send(Volume(value, _FADE.read(fade)))

    @property
    def clock(self) -> Position:
        """What is being heard now, to within a block."""
        return self._link.heard.position

    def events(self) -> list[Event]:
        """The beats, marks, scene changes and faults heard since the last call."""
        return self._link.events()

    def peak(self) -> float:
        """The highest sample heard since the last call, for a level meter."""
        return self._link.peak()

    @property
    def rate(self) -> int:
        return self._performance.plan.rate

    @property
    def latency(self) -> float:
        """Seconds from the making of a sound to its hearing, as the device has it."""
        return self._link.latency

    @property
    def load(self) -> float:
        """The share of the last second that went into making sound. Near 1, there are gaps."""
        return self._link.heard.load

    @property
    def underruns(self) -> int:
        """How often the device has said that it ran dry. Drivers miss some, and repeat others."""
        return self._link.heard.underruns

    @property
    def error(self) -> DeviceError | None:
        """Why nothing can be heard, if so. It clears when a frozen device comes back."""
        return self._link.error

    @staticmethod
    def devices() -> list[str]:
        """The names that `device` can take, the default first."""
        devices = sorted(outputs(), key=lambda device: not device.default)
        return list(dict.fromkeys(device.name for device in devices))

    def reopen(self, device: int | str | None = None) -> None:
        """Start again, on this device or else the same. Raises `DeviceError` if it cannot.

        Scene, params, faders, tempo, listener, volume and pause are kept. Voices end, and the
        clock, the tracks and the take begin anew.
        """
        output = self._output if device is None else self._output._replace(device=device)
        self.close()
        try:
            self._link = self._open(output._replace(rescan=self.error is not None))
        except DeviceError as error:
            self._link.error = error
            raise
        self._output = output

    def close(self) -> None:
        """Fade out, and let go of the device. Commands then do nothing; the take is kept."""
        atexit.unregister(self._link.close)
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def take(self) -> Preset:
        """What has been played so far, as a preset that renders to the same sound."""
        return self._take().preset()

    def save_take(self, path: str | os.PathLike[str]) -> None:
        """Write the take as a preset file, which `extends` the one that is playing."""
        self._take().save(Path(path))

    def _take(self) -> Take:
        if not self._record:
            raise PresetError("there is no take; start the player with record=True")
        return Take(self._preset, self._performance, self._link.recorded, [*self._link.obeyed])
