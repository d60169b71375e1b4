"""Bar lines change no sound, but the notes between two of them should fill whole bars."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import islice, pairwise

from synthaudio.music.harmony import Progression
from synthaudio.music.patterns import Extent, Series, Step, phrase_extents
from synthaudio.music.time import Meter
from synthaudio.preset.checks.lint import warn
from synthaudio.preset.commands import SetMeter
from synthaudio.preset.contents import Contents
from synthaudio.schema.errors import Mistake

_SLACK = Fraction(1, 1000)  # quarter notes, for divisors such as 2.6667
_MOST_IN_A_LINE = 3


def warn_of_bar_lines(preset: Contents) -> None:
    """Warn of each bar that is too long or too short, in a preset and in those that it uses."""
    warn(preset, wrong_bars(preset))
    for used in preset.use.values():
        warn_of_bar_lines(used)


def wrong_bars(preset: Contents) -> Iterator[Mistake]:
    changes = [command.meter for _, command in preset.commands() if isinstance(command, SetMeter)]
    bars = _Bars(list(dict.fromkeys([preset.meter, *changes])), preset)
    for path, _, value in preset.leaves():
        line = _as_series(value) if isinstance(value, Progression) else value
        if isinstance(line, Series) and line.bar_lines:
            # A phrase's last bar may be filled where it is inserted, and a last pass just ends.
            ends_freely = path[0] == "phrases" or (
                path[0] == "tracks" and preset.tracks[int(path[1])].repeat == 1
            )
            for cause in islice(bars.slips(line, ends_freely), _MOST_IN_A_LINE):
                yield Mistake(cause, path)


def _as_series(chords: Progression) -> Series:
    lengths = (end - start for start, end in pairwise((Fraction(0), *chords.ends)))
    return Series([Step((), length) for length in lengths], chords.bar_lines)


class _Bars:
    """This measures bars. If the meter changes, a bar may be in any of the piece's meters."""

    def __init__(self, meters: Sequence[Meter], preset: Contents) -> None:
        self._meters, self._phrases = meters, preset.phrases
        self._extents: Mapping[str, Extent] = phrase_extents(preset.phrases)
        self._shortest = min(meter.bar for meter in meters)
        self._common = Fraction(math.gcd(*(int(meter.bar * 16) for meter in meters)), 16)

    def slips(self, line: Series, ends_freely: bool) -> Iterator[str]:
        """Yield what is wrong with each stretch between bar lines that is not whole bars."""
        edges = sorted({0, *line.bar_lines, len(line.parts)})
        stretches = [Series(line.parts[start:end]) for start, end in pairwise(edges)]
        extents = [stretch.extent(self._extents) for stretch in stretches]
        is_open = line.bar_lines[-1] < len(line.parts)
        number, pickup, carried = 1, Fraction(0), Fraction(0)
        for index, (stretch, extent) in enumerate(zip(stretches, extents, strict=True)):
            lengths = [carried + length for length in (extent.length, extent.shortest)]
            length = next((each for each in lengths if not self._is_whole(each)), lengths[0])
            meter, count, excess = self._nearest(length)
            is_last, carried = index == len(stretches) - 1, Fraction(0)
            may_start_late = index == 0 and line.bar_lines[0] > 0
            may_end_early = is_last and is_open and ends_freely
            if self._is_whole(length) or (is_last and self._is_whole(pickup + length)):
                pass
            elif (may_start_late or may_end_early) and self._is_partial(stretch, length):
                pickup = length
            elif not is_last and self._is_tied_over(stretch, length, extents[index + 1].length):
                count, carried = divmod(length, meter.bar)
            else:
                yield _complaint(number, count, excess, meter, extent.shortest != extent.length)
            number += count

    def _is_whole(self, length: Fraction) -> bool:
        mixed = [self._common] if length > 2 * self._shortest else []
        return any(
            (length + _SLACK) % bar <= 2 * _SLACK
            for bar in [*(meter.bar for meter in self._meters), *mixed]
        )

    def _nearest(self, length: Fraction) -> tuple[Meter, int, Fraction]:
        """Return the meter and number of bars that come nearest to a length, and what is over."""
        counts = [(meter, max(1, math.ceil(length / meter.bar - 0.5))) for meter in self._meters]
        fits = [(meter, count, length - count * meter.bar) for meter, count in counts]
        return min(fits, key=lambda fit: abs(fit[2]))

    def _is_partial(self, stretch: Series, length: Fraction) -> bool:
        """Tell whether a stretch is less than a bar, or inserts a phrase that has bar lines."""
        inserted = (self._phrases[name] for name in stretch.phrase_names(self._phrases))
        return length < max(meter.bar for meter in self._meters) or any(
            isinstance(phrase, Series) and phrase.bar_lines for phrase in inserted
        )

    def _is_tied_over(self, stretch: Series, length: Fraction, following: Fraction) -> bool:
        """Tell whether a stretch's last note crosses the bar line, and the next allows for it."""
        last, over = stretch.parts[-1], length % self._nearest(length)[0].bar
        reaches = isinstance(last, Step) and over < min(last.length, length)
        return reaches and self._is_whole(over + following)


def _complaint(first: int, count: int, excess: Fraction, meter: Meter, by_chance: bool) -> str:
    bars = f"bar {first}" if count == 1 else f"bars {first} to {first + count - 1}"
    verb = "can be" if by_chance else "is" if count == 1 else "are"
    beats = (abs(excess) / meter.beat).limit_denominator(1000)
    amount = f"{beats} of a beat" if beats < 1 else f"{float(beats):.4g} beat{'s' * (beats != 1)}"
    return f"{bars} {verb} {amount} too {'long' if excess > 0 else 'short'} for {meter}"
