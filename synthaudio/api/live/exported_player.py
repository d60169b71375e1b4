"""This is a C export on a sound card. PortAudio calls the export's own library."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, Self

from synthaudio.api.events import Event
from synthaudio.api.exported import library
from synthaudio.api.exported.controls import ExportedControls
from synthaudio.api.exported.library import Port
from synthaudio.api.live import devices
from synthaudio.api.live.errors import DeviceError
from synthaudio.api.live.load import Load
from synthaudio.api.live.stream import STALL, Stream
from synthaudio.api.sender import Loans
from synthaudio.schema.errors import PresetError


class _Output:
    """This gives a stream what it needs of an output and of its callback."""

    def __init__(self, port: Port, pause: Sequence[float]) -> None:
        self.address, self.context, self.refused = port.callback, port.handle, 0
        self._port, self._pause = port, pause

    @property
    def made(self) -> int:
        return self._port.count(library.BLOCKS)

    def raise_if_crashed(self) -> None:
        self._port.count(library.BLOCKS)

    def set_paused(self, is_paused: bool) -> None:
        self._port.send(self._pause)

    def set_latency(self, seconds: float) -> None:
        """The player asks the stream for this."""

    def retire(self) -> None:
        """No other thread takes an export's engine over."""

    hand_over = retire


class ExportedPlayer(ExportedControls):
    """This is what `Player` gives for an export's folder. It keeps no take."""

    def __init__(
        self,
        source: object,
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
        super().__init__(source, rate, seed, params, scene, is_player=True)
        if record:
            raise self._export.error("a take extends a preset's file, so play that to record one")
        self._start(devices.card_settings(device, rate, latency))

    def _start(self, settings: devices.CardSettings) -> None:
        output: Any = _Output(self._port, self._pause_row())
        self._output, self._stream = output, Stream(output, [], Loans(), lambda output: output)
        self._measured = time.monotonic(), self._port.count(library.NANOSECONDS), 0.0
        self._stream.start(settings)
        self._settings, self._lag = settings, round(self._stream.latency * self.rate)

    def _send(self, row: Sequence[float]) -> None:
        if not self._port.send(row):
            self._output.refused += 1

    def _settle(self) -> None:
        """Two more blocks are sure to have seen all that has been sent."""
        goal, deadline = self._output.made + 2, time.monotonic() + STALL + self.latency
        while self._output.made < goal and time.monotonic() < deadline:
            if self._stream.has_stopped:
                return
            time.sleep(0.001)

    def events(self) -> list[Event]:
        events = super().events()
        return events + self._stream.fault_events(lambda: self.clock)

    def peak(self) -> float:
        return (self._port.read(library.TAKE_PEAK, 6, self._lag) or [0.0])[0]

    @property
    def load(self) -> Load:
        then, spent, share = self._measured
        if (now := time.monotonic()) > then + 0.25:
            busy = self._port.count(library.NANOSECONDS)
            self._measured = now, busy, (share := (busy - spent) * 1e-9 / (now - then))
        return Load(share, self._load_level)

    @property
    def latency(self) -> float:
        return self._stream.latency

    @property
    def underruns(self) -> int:
        return self._port.count(library.UNDERRUNS)

    @property
    def error(self) -> DeviceError | None:
        return self._stream.error

    devices = staticmethod(devices.names)

    def reopen(self, device: int | str | None = None) -> None:
        """Go on, on this device or else the same. It is no longer paused."""
        self.close()
        self.resume()
        self._start(self._settings if device is None else self._settings._replace(device=device))

    def take(self, *_: object) -> None:
        raise PresetError("a take extends a preset's file, so an export keeps none")

    save_take = take

    def close(self) -> None:
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
