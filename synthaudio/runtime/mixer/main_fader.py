"""The main fader applies the volume and the pause of the whole engine."""

from synthaudio.runtime.core.ramp import SHORTEST_FADE
from synthaudio.runtime.mixer.blocks import Block
from synthaudio.runtime.mixer.fader import Fader


class MainFader:
    """A main fader has a clock of its own, which runs on through a pause."""

    frame: int
    _rate: int
    _is_paused: bool
    _stops_at: int
    _running: Fader
    _volume: Fader

    def __init__(self, rate: int) -> None:
        self.frame, self._rate, self._is_paused, self._stops_at = 0, rate, False, 0
        self._running, self._volume = Fader(1.0), Fader(1.0)

    @property
    def stands_still(self) -> bool:
        return not self.frames_left(1)

    def frames_left(self, frames: int) -> int:
        """Return how many of the next frames come before a pause has faded out."""
        return min(max(self._stops_at - self.frame, 0), frames) if self._is_paused else frames

    def set_paused(self, is_paused: bool) -> None:
        if is_paused != self._is_paused:
            self._is_paused, self._stops_at = is_paused, self._fade_end(0.0)
            self._running.fade(float(not is_paused), self.frame, self._stops_at)

    def set_volume(self, value: float, seconds: float) -> None:
        self._volume.fade(value, self.frame, self._fade_end(seconds))

    def _fade_end(self, seconds: float) -> int:
        """Return the end of a fade that begins now. Only on the first frame may it take no time."""
        shortest = SHORTEST_FADE if self.frame else 0.0
        return self.frame + round(max(seconds, shortest) * self._rate)

    def apply(self, block: Block) -> None:
        """Fade the next block, which from then on is numbered by this clock."""
        block.start, block.end = self.frame, self.frame + block.frames
        self._running.apply(block)
        self._volume.apply(block)
        self.frame = block.end
