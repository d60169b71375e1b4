"""A performance is over when nothing new can begin, and what has begun has died away."""

import math

LONGEST_TAIL = 60  # seconds after the last voice
SILENT = 1e-6
_STILLNESS = 0.05  # seconds: more than a cycle of anything audible


class Tail:
    """A tail listens to the blocks after a piece has ended, to tell when its sound is over."""

    last_voice: float  # the latest frame at which a voice is known to have sounded
    cap: float  # the frame at which to give up
    is_capped: bool  # whether it was still sounding then
    is_cut_short: bool  # whether this, or any preset that it has played, was capped
    is_over: bool
    _rate: int
    _longest_gap: float
    _quiet_since: int

    def __init__(self, rate: int, longest_gap: float) -> None:
        self._rate, self._longest_gap = rate, longest_gap
        self.last_voice, self._quiet_since = 0.0, -1
        self.cap, self.is_capped, self.is_cut_short, self.is_over = math.inf, False, False, False

    @property
    def has_died_away(self) -> bool:
        return self.is_over and not self.is_capped

    def listen(self, frame: int, last_voice: float, has_voices: bool, peak: float) -> None:
        """Take note of the block that ends at `frame`. A voice that never ends is not the last."""
        self.last_voice = max(self.last_voice, min(last_voice, frame))
        self.cap = self.last_voice + LONGEST_TAIL * self._rate
        if has_voices or self._quiet_since < 0 or peak > SILENT:
            self._quiet_since = frame
        quiet = float(frame - self._quiet_since) / self._rate
        self.is_capped |= frame >= self.cap and quiet < _STILLNESS
        self.is_cut_short |= self.is_capped
        self.is_over = frame >= self.cap or quiet >= self._longest_gap + _STILLNESS
