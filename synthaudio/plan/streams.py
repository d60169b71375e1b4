"""Streamed recordings are read here, as the runtime orders their chunks.

One thread serves every engine. Whoever renders faster than real time also calls `keep_up`.
"""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np

from synthaudio.dsp.graph.maths import Samples
from synthaudio.dsp.nodes.sound_files import LoopPoints, Recording, opened, read_at, read_header
from synthaudio.runtime.core.ramp import NEVER
from synthaudio.runtime.engine import Engine
from synthaudio.runtime.mixer import patch
from synthaudio.runtime.mixer.disk import CHUNK, Disk
from synthaudio.runtime.mixer.sinc import FASTEST
from synthaudio.schema.errors import PresetError

LONGEST_BLOCK = 2048  # frames between calls of `keep_up`
HEAD = 4 * CHUNK  # frames that stay in memory, so that a play begins at once
_SAFE_LEAD = LONGEST_BLOCK * FASTEST + CHUNK // 2
_POLL = 0.02  # seconds
_IDLE = 10  # seconds after which a file that nobody reads is closed


class StreamedFile:
    """A streamed file is read a chunk at a time. Its frames go on counting through a loop."""

    def __init__(self, path: Path, loops: bool) -> None:
        self._path, self._header = path, read_header(path)
        frames, marked = self._header.frames, self._header.loop
        is_usable = marked and marked.start < min(marked.end, frames)
        loop = LoopPoints(marked.start, min(marked.end, frames)) if marked and is_usable else None
        self.loop = (loop or LoopPoints(0, frames)) if loops else None
        self._open: dict[int, tuple[Any, float]] = {}  # by next frame: a file, and its last use
        self.frames, self.is_stereo = frames, self._header.channels > 1

    def recording(self, trouble: int) -> patch.Recording:
        self.read(0, head := np.empty((2, HEAD), np.float32))
        self.close_idle(0)
        frames = NEVER if self.loop else self._header.frames
        return patch.Recording(head.ravel(), frames, self._header.rate, trouble)

    def read(self, first: int, out: Samples) -> None:
        """Fill an array that is shaped (2, frames). Raises `PresetError` if the file fails."""
        sound, _ = self._open.pop(first, None) or (opened(self._path), 0)
        try:
            done = 0
            while done < out.shape[1]:
                place, end = self._place_of(first + done)
                if (frames := min(end - place, out.shape[1] - done)) <= 0:
                    break
                out[:, done : done + frames] = self._decoded(sound, place, frames)
                done += frames
            out[:, done:] = 0
        except BaseException:
            sound.close()
            raise
        if twin := self._open.get(following := first + out.shape[1]):
            twin[0].close()
        self._open[following] = sound, time.monotonic()

    def _place_of(self, frame: int) -> tuple[int, int]:
        """Return where a frame lies in the file, and how far one may read from there."""
        if not (loop := self.loop):
            return frame, self._header.frames
        if frame >= loop.end:
            frame = loop.start + (frame - loop.start) % (loop.end - loop.start)
        return frame, loop.end

    def _decoded(self, sound: Any, place: int, frames: int) -> Samples:
        try:
            samples = read_at(sound, place, frames)
        except (OSError, RuntimeError) as error:  # libsndfile's errors are of the second kind
            raise PresetError(f"cannot read {self._path}: {error}") from None
        if samples.shape != (frames, self._header.channels) or not np.isfinite(samples).all():
            raise PresetError(f"{self._path} is damaged, or has changed")
        return Recording(samples.T, sound.samplerate, None, self._header.speakers).stereo()

    def close_idle(self, seconds: float) -> None:
        for frame, (sound, used) in list(self._open.items()):
            if time.monotonic() - used >= seconds:
                sound.close()
                del self._open[frame]


class _Feeder:
    """A feeder fills one engine's orders for chunks."""

    def __init__(self, disk: Disk) -> None:
        self.disk, self.files = disk, WeakValueDictionary[int, StreamedFile]()
        self.kept: list[object] = []
        self._reading = threading.RLock()

    def fill_orders(self) -> None:
        with self._reading:
            while chunk := self.disk.next_order():
                is_read = False
                try:
                    with suppress(PresetError, KeyError):  # the runtime reports it
                        self.files[chunk.file].read(chunk.first, chunk.samples.reshape(2, -1))
                        is_read = True
                finally:
                    chunk.deliver(is_read)
            for file in list(self.files.values()):
                file.close_idle(_IDLE)


_feeders = WeakKeyDictionary[Engine, _Feeder]()
_threads: list[threading.Thread] = []


def feed(engine: Engine, files: Mapping[int, StreamedFile], keep: bool = True) -> None:
    """Serve an engine's orders for these files. Without `keep`, their plan keeps them alive."""
    if not files:
        return
    feeder = _feeders.setdefault(engine, _Feeder(engine.disk))
    feeder.files.update(files)
    feeder.kept += files.values() if keep else ()
    if not any(thread.is_alive() for thread in _threads):  # as after a fork
        _threads[:] = [threading.Thread(target=_serve, name="synthaudio disk", daemon=True)]
        _threads[0].start()


def is_fed(engine: Engine) -> bool:
    return bool(_feeders) and engine in _feeders


def keep_up(engine: Engine) -> None:
    """Wait for the disk if an engine could run out within `LONGEST_BLOCK`."""
    if is_fed(engine) and (feeder := _feeders[engine]).disk.take_lead() < _SAFE_LEAD:
        feeder.fill_orders()


def _serve() -> None:
    while True:
        for reference in _feeders.keyrefs():
            _fill(reference())
        time.sleep(_POLL)


def _fill(engine: Engine | None) -> None:
    if engine:
        _feeders[engine].fill_orders()
