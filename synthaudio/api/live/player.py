"""A player is the engine on a sound card."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from synthaudio.api.controls import Controls, Source
from synthaudio.api.events import Event, Position, Reports
from synthaudio.api.live import devices
from synthaudio.api.live.carrying import carry_over
from synthaudio.api.live.errors import DeviceError
from synthaudio.api.live.recording import Recording
from synthaudio.api.live.stream import Stream
from synthaudio.api.live.takes import Take
from synthaudio.dsp.graph.node import LONGEST
from synthaudio.plan.output import output_for
from synthaudio.preset.commands import Command
from synthaudio.preset.loading.loader import Preset
from synthaudio.runtime.commands import Mark, Request, voice_of
from synthaudio.schema.errors import PresetError, at_key
from synthaudio.schema.kinds import LiteralNumber

LATENCY = 0.015
_LATENCY = LiteralNumber(0.001, 1, unit="s")
_VOLUME = LiteralNumber(0, 16)
_FADE = LiteralNumber(0, LONGEST, unit="s")


class Player(Controls):
    """A player is an endless performance of a preset on a sound card.

    No command makes its caller wait, and each may come from any thread, a signal handler or
    `__del__`. `device` is a number or part of a name. With `record`, it keeps its commands for
    `take`. `isolated` has no effect. Raises `DeviceError` if it cannot start; later faults come
    through `error` and `events`.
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
        latency: float = LATENCY,
        record: bool = False,
        isolated: bool = True,
    ) -> None:
        with at_key("latency"):
            latency = _LATENCY.read(latency)
        self._load(preset, rate, seed, params, scene)
        self._choice = devices.Choice(device, self._plan.rate, latency)
        self._records, self._is_paused, self._volume = record, False, 1.0
        self._prepare()
        self._stream.start(self._choice)

    def _prepare(self) -> None:
        """Make a new performance, which takes commands at once but waits for its stream."""
        self._recording = Recording(self._plan, self._opening) if self._records else None
        engine = self._plan.start(
            self._opening, Recording.LONGEST * self._records, is_compiled=True
        )
        self._engines = [engine]
        self._output = output_for(engine, self._plan.rate)
        self._move = self._output.move
        self._stream = Stream(self._output, self._engines)

    def _note(self, number: int, command: Command) -> None:
        if self._recording and (
            trouble := self._recording.note(number, command, self._output.frame)
        ):
            self._stream.troubles.append(trouble)

    def _send(self, request: Request) -> bool:
        stream = self._stream
        if stream.has_stopped:  # only settings matter now, for `reopen`
            if not (voice_of(request.command) or isinstance(request.command, Mark)):
                stream.output.post(request)
                stream.output.hand_over()
            return False
        return stream.output.post(request)

    def pause(self) -> None:
        """Fade out at once, and stop the clock."""
        self._is_paused = True
        self._output.set_paused(True)

    def resume(self) -> None:
        """Go on from where it was paused."""
        self._is_paused = False
        self._output.set_paused(False)

    def volume(self, value: float, *, fade: float = 0) -> None:
        """Set the gain of everything, ahead of the safety limiter. It is no part of a take."""
        with at_key("value"):
            value = _VOLUME.read(value)
        with at_key("fade"):
            self._output.set_volume(value, _FADE.read(fade))
        self._volume = value

    @property
    def clock(self) -> Position:
        """Return what is being heard now, to within a block."""
        report = self._output.heard(False)
        return (self._reports_of(report.swaps) or self._reports).position(report.position)

    def events(self) -> list[Event]:
        """Return the beats, marks, scene changes and faults heard since the last call."""
        heard = iter(self._output.next_event, None)
        events = [names.event(e) for _, swaps, e in heard if (names := self._reports_of(swaps))]
        self._stream.notice_flood()
        with suppress(IndexError):
            while trouble := self._stream.troubles.popleft():
                seconds, bar, beat, phase, *_ = self.clock
                events.append(Event("fault", trouble, seconds, bar, beat + phase))
        return events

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
    def load(self) -> float:
        """Return the share of the last second spent making sound. Near 1, there are gaps."""
        return self._output.load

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
        found = devices.by_preference(devices.present_outputs())
        return list(dict.fromkeys(device.name for device in found))

    def reopen(self, device: int | str | None = None) -> None:
        """Start again, on this device or else the same. Raises `DeviceError` if it cannot.

        A player that was given no device takes whichever is now the default. Scene, params, faders,
        tempo, listener, volume and pause are kept. Voices end, and the clock, the tracks and the
        take begin anew.
        """
        choice = self._choice if device is None else self._choice._replace(device=device)
        self.close()
        old = self._engines[-1]
        self._prepare()
        carry_over(old, self._plan, self)
        self._output.set_paused(self._is_paused)
        self.volume(self._volume)
        try:
            self._stream.start(choice)
        except DeviceError as error:
            self._stream.error = error
            raise
        self._choice = choice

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
        if not self._recording:
            raise PresetError("there is no take; start the player with record=True")
        return self._recording.take(self._preset, self._engines[-1], self._output.frame)
