"""Musical time becomes a frame only in this module."""

from synthaudio.compiler.subset.library import Wide, wide
from synthaudio.runtime.core.time import ONE, QUARTER, BarBeat, Beats, Meter, Moment, Ticks, exact
from synthaudio.runtime.snapshot import Grid

# The clock counts in subframes, of which a frame has 2 ** 80.
_FRAME_BITS, _RATIO_BITS = 80, 116
_HALF_FRAME = 2 ** (_FRAME_BITS - 1)
# Written tempos put onsets exactly between two frames. This margin makes all of those round up.
_ROUNDING = _HALF_FRAME + 2 ** (_FRAME_BITS - 48)
_TICK_SHARE = 2 ** (_FRAME_BITS + _RATIO_BITS) // QUARTER
_FARTHEST = 2**45  # frames, which is years
# A position that is worked out from a frame is put on this grid if it is within rounding of it.
_GRID, _SLACK = QUARTER // (2**8 * 3**3 * 5**3 * 7 * 11 * 13), QUARTER >> 60


class Clock:
    """A clock holds the tempo and meter in force, and where each began. It keeps no history."""

    rate: int
    tempo: float
    meter: Meter
    _zero: Wide  # the subframe at which this tempo would have had position 0
    _per_tick: Wide  # subframes, shifted left by _RATIO_BITS
    _bar_line: Wide  # where the meter began
    _first_bar: int
    _phrase_bar: int  # from which multiples of bars are counted
    _old_meter: Meter

    def __init__(self, rate: int, meter: Meter, origin: int) -> None:
        self.rate, self.meter, self._old_meter = rate, meter, meter
        self._first_bar, self._phrase_bar, self._bar_line = 1, 1, 0
        self._zero, self._per_tick = wide(origin) << _FRAME_BITS, 0
        self.set_tempo(0, 120)

    def set_tempo(self, position: Wide, tempo: float) -> None:
        self._zero += position * self._per_tick >> _RATIO_BITS
        self.tempo, self._per_tick = tempo, 60 * self.rate * ONE * _TICK_SHARE // exact(tempo)
        self._zero -= position * self._per_tick >> _RATIO_BITS

    def set_meter(self, bar_line: Wide, meter: Meter) -> None:
        if bar_line != self._bar_line:
            self._first_bar, self._old_meter = self.bar_beat(bar_line).bar, self.meter
            self._bar_line = bar_line
        self.meter = meter

    def begin_bar(self, position: Wide) -> Wide:
        """Put a bar line here, and return the length of the bar that this cuts short, if any."""
        short_bar = self.in_bar(position)
        self.set_meter(position, self.meter)
        self._phrase_bar = self._first_bar = self._first_bar + (short_bar != 0)
        return short_bar

    @property
    def grid(self) -> Grid:
        return Grid(self.meter, self._bar_line, self._first_bar, self._phrase_bar, self._old_meter)

    def go_to(self, frame: int, position: Wide, grid: Grid) -> None:
        """Move the clock so that this frame has that position, on that grid of bars."""
        self.meter, self._bar_line, self._first_bar, self._phrase_bar, self._old_meter = grid
        self._zero = (wide(frame) << _FRAME_BITS) - (position * self._per_tick >> _RATIO_BITS)

    def seconds(self, ticks: Wide) -> float:
        """Return how long a length takes, if the tempo holds."""
        return ticks / QUARTER * 60 / self.tempo

    def frames(self, seconds: float) -> int:
        return round(seconds * self.rate)

    def frame(self, position: Wide) -> int:
        """Return the frame that is nearest to a position."""
        if position * self._per_tick >> _RATIO_BITS + _FRAME_BITS > _FARTHEST:
            return _FARTHEST
        subframes = self._zero + (position * self._per_tick >> _RATIO_BITS)
        return int(subframes + _ROUNDING >> _FRAME_BITS)

    def frame_of(self, moment: Moment) -> int:
        match moment:
            case Ticks():
                return self.frame(moment.position)
            case BarBeat():
                return self.frame(self.position_of(moment))
        return moment

    def position_of(self, time: BarBeat) -> Wide:
        """Return the position of a time. Beats past the end of their bar run into the next."""
        bars = time.bar - self._first_bar
        meter = self.meter if bars >= 0 else self._old_meter
        return self._bar_line + bars * meter.bar + (4 * time.beats >> meter.halvings)

    def position(self, frame: int) -> Wide:
        """Return the position of a frame, which is exactly a beat's if one falls on that frame."""
        beat = self.next_line(frame, self.meter.beat)
        return beat if self.frame(beat) == frame else self.exact_position(frame)

    def exact_position(self, frame: int) -> Wide:
        return self._tidied(self._ticks(frame, 0))

    def middle_of(self, frame: int) -> BarBeat:
        """Return the time half a frame on, by which a beat that rounds to this frame has begun."""
        return self.bar_beat(self._tidied(self._ticks(frame, _HALF_FRAME)))

    def _ticks(self, frame: int, subframes: Wide) -> Wide:
        since_zero = (wide(frame) << _FRAME_BITS) + subframes - self._zero
        return since_zero * (1 << _RATIO_BITS) // self._per_tick

    def _tidied(self, position: Wide) -> Wide:
        past = (position + _SLACK) % _GRID
        return position + _SLACK - past if past <= 2 * _SLACK else position

    def bar_beat(self, position: Wide) -> BarBeat:
        bars, within = divmod(position - self._bar_line, self.meter.bar)
        return BarBeat(self._first_bar + int(bars), within << self.meter.halvings >> 2)

    def in_bar(self, position: Wide) -> Wide:
        """Return how far a position lies after its bar line."""
        return (position - self._bar_line) % self.meter.bar

    def next_line(self, frame: int, spacing: Wide) -> Wide:
        """Return the position of the first beat or bar line that falls on `frame` or after it."""
        earliest = self._ticks(frame, -_ROUNDING)
        return earliest + (self._bar_line - earliest) % spacing

    def next_multiple(self, frame: int, length: Beats) -> Wide:
        """Return the position of the first multiple of a length that falls on `frame` or later."""
        earliest, spacing = self._ticks(frame, -_ROUNDING), max(length.ticks(self.meter), 1)
        origin = self._bar_line
        if length.are_bars:
            origin += (self._phrase_bar - self._first_bar) * self.meter.bar
        return earliest + (origin - earliest) % spacing
