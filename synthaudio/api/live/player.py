"""A player is the engine on a sound card."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, cast

from synthaudio.api.controls import Controls
from synthaudio.api.events import Event, Position, Reports
from synthaudio.api.exported.library import manifests_in
from synthaudio.api.levels import LoadedLevel
from synthaudio.api.live import devices
from synthaudio.api.live.carry_over import carry_over
from synthaudio.api.live.errors import DeviceError
from synthaudio.api.live.exported_player import ExportedPlayer
from synthaudio.api.live.load import Load
from synthaudio.api.live.recorder import TakeRecorder
from synthaudio.api.live.stream import STALL, Stream
from synthaudio.api.live.takes import Take
from synthaudio.api.sender import At, Loans, Source
from synthaudio.plan.output import output_for
from synthaudio.plan.states import copy_of
from synthaudio.preset.commands import Command
from synthaudio.preset.loading.loader import Preset
from synthaudio.runtime import levels
from synthaudio.runtime.commands import Mark, Request, voice_of
from synthaudio.runtime.engine import Engine
from synthaudio.runtime.snapshot import Snapshot
from synthaudio.schema.errors import PresetError


class Player(Controls):
    """A player is an endless performance of a preset on a sound card.

    No command makes its caller wait, and each may come from any thread, a signal handler or
    `__del__`. `device` is a number or part of a name. With `record`, it keeps its commands for
    `take`. `isolated` has no effect. Raises `DeviceError` if it cannot start; later faults come
    through `error` and `events`.
    """

    _has_card = True

    def __init__(
        self,
        preset: Source,
        *,
        rate: int = 48_000,
        seed: int | None = None,
        params: Mapping[str, float] | None = None,
        scene: str | None = None,
        device: int | str | None = None,
        latency: float = devices.LATENCY,
        record: bool = False,
        isolated: bool = True,
    ) -> None:
        super().__init__()
        settings = devices.card_settings(device, rate, latency)
        self._load(preset, rate, seed, params, scene)
        self._settings = settings._replace(rate=self._plan.rate)
        self._records, self._is_paused = record, False
        self._prepare()
        self._stream.start(self._settings)

    def __new__(cls, preset: Any = None, *arguments: Any, **options: Any) -> Self:
        """The folder of a C export gives an object that has the same methods."""
        if cls is Player and manifests_in(preset):
            return cast("Self", ExportedPlayer(preset, *arguments, **options))
        return super().__new__(cls)

    vars(__new__)["__wrapped__"] = __init__  # so that `help` shows the real arguments

    def _prepare(self) -> None:
        """Make a new performance, which takes commands at once but waits for its stream."""
        self._recorder = TakeRecorder(self._plan, self._opening) if self._records else None
        engine = self._plan.start(
            self._opening._replace(has_deadline=True),
            TakeRecorder.LONGEST * self._records,
            is_compiled=True,
        )
        self._engines = [engine]
        self._output = output_for(engine, self._plan.rate)
        self._move = self._output.move
        self._stream = Stream(self._output, self._engines, self._loans)

    def _note(self, number: int, command: Command, at: At) -> None:
        recorder = self._recorder
        if recorder and (trouble := recorder.note(number, command, at, self._output.frame)):
            self._stream.troubles.append(trouble)

    def _send(self, request: Request) -> bool:
        stream = self._stream
        if stream.has_stopped:  # only settings matter now, for `reopen`
            is_setting = not (voice_of(request.command) or isinstance(request.command, Mark))
            if is_setting:
                stream.output.post(request)
                stream.output.hand_over()
            return is_setting
        return stream.output.post(request)

    def _runtime(self) -> Engine:
        return self._engines[-1]

    def _send_level(self, level: levels.Level) -> bool:
        has_room = self._output.send(level)
        self._output.hand_over()
        return has_room

    def _note_level(self, level: LoadedLevel) -> None:
        if self._recorder and self._recorder.note_level(level.name, level.preset):
            for name, value in level.plan.params.items():  # a take has them as they were left
                self.set(name, value)

    def _snapshot(self) -> Snapshot:
        """Ask the card's thread, which answers after the commands that were sent before."""
        output, stream, number = self._output, self._stream, 0
        stall = time.monotonic() + STALL + self.latency
        while time.monotonic() < stall + STALL:
            number = number or output.query()
            if not stream.is_running or time.monotonic() > stall:
                stream.stand_in()
            if number and (answered := output.answered) >= number:
                with suppress(IndexError):  # another thread's answer may be overwriting it
                    snapshot = copy_of(output.snapshot)
                    if output.answered == answered:
                        return snapshot
            elif output.crash:  # nothing else is inside the engine
                return copy_of(self._runtime().snapshot())
            time.sleep(0.001)
        raise DeviceError("the sound card's thread is stuck, so there is no state")

    def _set_paused(self, is_paused: bool) -> None:
        self._is_paused = is_paused
        self._output.set_paused(is_paused)

    def _set_volume(self, value: float, fade: float) -> None:
        self._output.set_volume(value, fade)

    @property
    def clock(self) -> Position:
        """Return what is being heard now, to within a block."""
        report = self._output.heard(False)
        return (self._reports_of(report.swaps) or self._reports).position(report.position)

    def events(self) -> list[Event]:
        """Return the beats, marks, scene changes and faults heard since the last call."""
        heard = iter(self._output.next_event, None)
        events = [names.event(e) for _, swaps, e in heard if (names := self._reports_of(swaps))]
        return events + self._stream.fault_events(lambda: self.clock)

    def _reports_of(self, swaps: int) -> Reports | None:
        """Return what puts names to the reports of the engine that played after so many swaps."""
        return self._reports

    def peak(self) -> float:
        """Return the highest sample heard since the last call, for a level meter."""
        return self._output.take_peak()

    @property
    def rate(self) -> int:
        return self._plan.rate

    @property
    def latency(self) -> float:
        """Return the seconds from the making of a sound to its hearing, as the device has it."""
        return self._stream.latency

    @property
    def load(self) -> "Load":
        """Call this to load a level, as `Engine.load` does.

        It is also a number: the share of the last second spent making sound. At 1 there are gaps.
        """
        return Load(self._output.load, self._load_level)

    @property
    def underruns(self) -> int:
        """Count the times the device said it ran dry. Drivers miss some, and repeat others."""
        return self._output.underruns

    @property
    def error(self) -> DeviceError | None:
        """Return why nothing can be heard, if so. It clears when a frozen device comes back."""
        return self._stream.error

    @staticmethod
    def devices() -> list[str]:
        """Return the names that `device` can take, the default first."""
        return devices.names()

    def reopen(self, device: int | str | None = None) -> None:
        """Start again, on this device or else the same. Raises `DeviceError` if it cannot.

        A player that was given no device takes whichever is now the default. Scene, params, tempo,
        listener, levels, and all faders, volumes, speeds and pauses are kept. Voices end, and the
        clock, the tracks and the take begin anew.
        """
        settings = self._settings if device is None else self._settings._replace(device=device)
        self.close()
        old, lent, self._loans = self._engines[-1], self._loans, Loans()
        self._prepare()
        for _, level in self._levels.values():
            self._attach(level)
            self._note_level(level)
        carry_over(old, [converter.names for converter in self._converters()], self)
        del lent  # only now has the old engine been read for the last time
        self._output.set_paused(self._is_paused)
        self.volume(self._volume)
        try:
            self._stream.start(settings)
        except DeviceError as error:
            self._stream.error = error
            raise
        self._settings = settings

    def close(self) -> None:
        """Fade out, and let go of the device. Commands are then not heard; the take is kept."""
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def take(self) -> Preset:
        """Return what has been played so far, as a preset that renders to the same sound."""
        return self._take().preset()

    def save_take(self, path: str | os.PathLike[str]) -> None:
        """Write the take as a preset file, which `extends` the one that is playing."""
        self._take().save(Path(path))

    def _take(self) -> Take:
        if not self._recorder:
            raise PresetError("there is no take; start the player with record=True")
        return self._recorder.take(self._preset, self._engines[-1], self._output.frame)
