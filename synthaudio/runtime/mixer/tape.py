"""A tape gives a source of sound a clock of its own, which can pause, slow down or speed up.

while now < out.end:
    source = tape.cue_up(now, out.end)
    ...fill `source`, unless it has no frames...
    now = tape.play(source, out)
"""

import math

from synthaudio.compiler.subset.library import Floats
from synthaudio.runtime.core.ramp import SHORTEST_FADE
from synthaudio.runtime.mixer.blocks import Block
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.emitter import Emitter, occluded_gain
from synthaudio.runtime.mixer.gearing import Gearing
from synthaudio.runtime.mixer.varispeed import LEG, Varispeed

_DOPPLER_LAG = 0.04  # seconds: it evens out a game whose moves do not come on the dot
_WALL = 500  # Hz: the cutoff of a sound that is wholly occluded


class _Muffler:
    """A muffler is two one-pole low-passes, which dull one side of an occluded sound."""

    first: float
    second: float

    def __init__(self) -> None:
        self.first = self.second = 0.0

    def process(self, samples: Floats, emitter: Emitter, start: int, wall: float) -> None:
        for index in range(len(samples)):
            amount = emitter.occlusion.at(start + index)
            share = wall / (wall + amount * amount)
            self.first += (samples.item(index) - self.first) * share + 1e-30
            self.second += (self.first - self.second) * share
            samples[index] = self.second * occluded_gain(amount)


class Tape:
    """A tape asks its source for as many frames as its speed needs, and resamples them."""

    frame: int  # the next that the source is to make, by its own clock
    emitter: Emitter | None  # if the tape has one voice, whose pitch and occlusion it follows
    _gearing: Gearing
    _ratio: float  # the source's sample rate over the output's
    _is_fresh: bool  # whether it is still to make its first frame
    _fade: int
    _level: int  # from 0 while it is paused, to `_fade`
    _owed: int  # frames that it has played since it was paused, and waits for when it resumes
    _varispeed: Varispeed | None
    _is_varied: bool
    _doppler: float
    _mufflers: tuple[_Muffler, _Muffler]
    _now: int
    _until: int
    _lent: int
    _context: Context

    def __init__(self, gearing: Gearing, context: Context, ratio: float = 1.0) -> None:
        self._gearing, self._context, self._ratio = gearing, context, ratio
        self._fade, self._varispeed = round(SHORTEST_FADE * context.workspace.rate), None
        self._mufflers, self.emitter = (_Muffler(), _Muffler()), None
        self.rewind(0, True)

    def rewind(self, frame: int, is_fresh: bool) -> None:
        """Go back to real time. `is_fresh` says that the source has made no sound yet."""
        self.frame, self._is_fresh, self._is_varied, self._owed = frame, is_fresh, False, 0
        self._level, self._doppler = self._fade, 1.0
        left, right = self._mufflers
        left.first = left.second = right.first = right.second = 0.0

    def keep_time_with(self, other: "Tape") -> None:
        """Copy another tape's clock, so that a voice can pass from that one to this."""
        self.frame, self._is_fresh, self._is_varied = other.frame, other._is_fresh, other._is_varied
        self._level, self._owed = other._level, other._owed
        if other._is_varied and other._varispeed:
            self._reader().keep_time_with(other._varispeed)

    @property
    def is_held(self) -> bool:
        """Tell whether the tape is paused, and has faded out."""
        return (self._is_fresh or not self._level) and self._gearing.stands_still()

    def pace(self, frame: int) -> float:
        own = self.emitter.pace(frame) if self.emitter else 1.0
        return self._ratio * self._gearing.pace(frame) * own * self._doppler

    def cue_up(self, now: int, end: int) -> Block:
        """Choose a stretch from `now` on, and return a silent block for the source's part of it."""
        workspace, wanted = self._context.workspace, 0
        self._now, self._until, self._lent = now, self._end_of_stretch(now, end), workspace.lent
        if self._moves():
            self._vary(now)
            wanted = self._until - now
            if self._is_varied:
                self._until = min(self._until, now + self._reader().left)
                wanted = self._reader().wanted(self._until - now)
        workspace.look_at(self.frame, self.frame + wanted)
        self.frame += wanted
        return workspace.silence()

    def _moves(self) -> bool:
        return not self.is_held if self._gearing.stands_still() else not self._owed

    def _end_of_stretch(self, now: int, end: int) -> int:
        if self._gearing.stands_still():
            return end if self.is_held else min(end, now + self._level)
        return min(end, now + self._owed) if self._owed and not self._level else end

    def _vary(self, now: int) -> None:
        emitter, rate = self.emitter, self._context.workspace.rate
        if self._is_fresh and emitter:
            self._doppler = emitter.doppler_shift(now, rate)
        has_doppler = emitter is not None and emitter.doppler != 0
        if not self._is_varied and (has_doppler or self.pace(now) != 1 or self.pace(now + 1) != 1):
            self._is_varied = True
            self._reader().restart(self.pace(now) if self._is_fresh else 1.0, not self._is_fresh)
        if self._is_varied and not self._reader().left:
            if emitter and has_doppler:
                share = min(LEG / (_DOPPLER_LAG * rate), 1.0)
                self._doppler += (emitter.doppler_shift(now, rate) - self._doppler) * share
            self._reader().begin_leg(self.pace(now + LEG))

    def _reader(self) -> Varispeed:
        if not self._varispeed:
            with self._context.region:
                self._varispeed = Varispeed(self._context.workspace.sinc)
        return self._varispeed

    def play(self, source: Block, out: Block) -> int:
        """Add the chosen stretch to `out`, and return the frame at which it ends."""
        workspace = self._context.workspace
        workspace.look_at(self._now, self._until)
        if self._moves():
            sound = workspace.silence()
            if self._is_varied:
                self._reader().write(source)
                self._reader().read(sound)
            else:
                source.start, source.end = sound.start, sound.end
                sound.add(source)
            self._muffle(sound)
            self._follow_pause(sound)
            out.add_part(sound)
            self._is_fresh = False
        elif not self._gearing.stands_still():
            self._owed -= self._until - self._now
        workspace.look_at(out.start, out.end)
        workspace.lent = self._lent
        return self._until

    def _muffle(self, sound: Block) -> None:
        emitter = self.emitter
        if emitter and (emitter.occlusion.to or emitter.occlusion.until > sound.start):
            sound.wake()
            wall, (left, right) = 2 * math.pi * _WALL / self._context.workspace.rate, self._mufflers
            left.process(sound.side(0), emitter, sound.start, wall)
            right.process(sound.side(1), emitter, sound.start, wall)

    def _follow_pause(self, sound: Block) -> None:
        step = -1 if self._gearing.stands_still() else 1
        frames = min(sound.frames, self._level if step < 0 else self._fade - self._level)
        for channel in range(0 if sound.is_silent else 2):
            side = sound.side(channel)
            for index in range(frames):
                side[index] = side.item(index) * (self._level + step * index) / self._fade
        self._level += step * frames
        self._owed = self._fade if step < 0 and not self._level else 0
