"""A reel plays a long recording: its head from memory, and the rest as the disk delivers it."""

from collections import deque

from synthaudio.compiler.subset.library import Floats
from synthaudio.runtime.core.faults import DISK_LATE
from synthaudio.runtime.core.ramp import NEVER, SHORTEST_FADE
from synthaudio.runtime.mixer.blocks import Block, Workspace
from synthaudio.runtime.mixer.disk import AHEAD, CHUNK, FAILED, READY, Chunk
from synthaudio.runtime.mixer.patch import Recording

_RUN_OUT = 512  # frames after its end, by which a tape has played what it read ahead


class Reel:
    """A reel's clock runs at its file's rate, and reads `origin` at the file's first frame."""

    _recording: Recording
    _origin: int
    _gain: float
    _fade: int
    _played: int  # this and the next three count from the file's first frame
    _ordered: int
    _end: int
    _fade_from: int
    _chunks: deque[Chunk]
    _workspace: Workspace

    def __init__(self, recording: Recording, origin: int, gain: float, space: Workspace) -> None:
        self._recording, self._origin, self._gain, self._workspace = recording, origin, gain, space
        self._played, self._ordered = 0, len(recording.head) // 2
        self._end = self._fade_from = recording.frames
        self._fade = round(SHORTEST_FADE * recording.rate)
        self._chunks = deque()

    @property
    def is_over(self) -> bool:
        return self._played >= self._end + _RUN_OUT

    @property
    def is_endless(self) -> bool:
        return self._end == NEVER

    def release(self, frame: int) -> None:
        """Fade out from that frame on."""
        if frame - self._origin + self._fade < self._end:
            self._fade_from = frame - self._origin
            self._end = self._fade_from + self._fade

    def render(self, until: int) -> Block:
        out, head = self._workspace.silence(), self._recording.head
        out.wake()
        self._copy(head, 0, out)
        for chunk in self._chunks:
            if chunk.status == READY:
                self._copy(chunk.samples, chunk.first, out)
            elif chunk.first < min(until - self._origin, self._end):
                self._workspace.faults.report(DISK_LATE)
        first = out.start - self._origin
        for index in range(max(self._fade_from - first, 0), out.frames):
            gain = max(self._end - first - index, 0) / self._fade
            out.side(0)[index] = out.side(0).item(index) * gain
            out.side(1)[index] = out.side(1).item(index) * gain
        self.wind_to(until)
        return out

    def _copy(self, samples: Floats, first: int, out: Block) -> None:
        """Copy what the block needs of a stretch of the file, whose sides lie one after another."""
        length, offset = len(samples) // 2, out.start - self._origin - first
        start, end = max(offset, 0), min(offset + out.frames, length)
        for channel in range(2 if start < end else 0):
            side = samples[channel * length + start : channel * length + end]
            out.side(channel)[start - offset : end - offset] = side * self._gain

    def wind_to(self, until: int) -> None:
        """Move on to that frame, and order what is to come."""
        disk, self._played = self._workspace.disk, until - self._origin
        while self._chunks and self._chunks[0].first + CHUNK <= self._played:
            disk.give_back(self._chunks.popleft())
        self._ordered = max(self._ordered, self._played - self._played % CHUNK)
        while self._ordered < min(self._played + AHEAD * CHUNK, self._end):
            if not (ordered := disk.order(self._recording.trouble, self._ordered)):
                break
            self._chunks.append(ordered)
            self._ordered += CHUNK
        for chunk in self._chunks:
            if chunk.status == FAILED and chunk.first < self._end:
                self._workspace.faults.report(self._recording.trouble)
                self.release(self._origin + chunk.first - self._fade)
            if chunk.status != READY and chunk.first < self._end:
                disk.lead = min(disk.lead, chunk.first - self._played)

    def free(self) -> None:
        while self._chunks:
            self._workspace.disk.give_back(self._chunks.pop())
