"""Broken chords."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import cycle

from synthaudio.graph.node import fixed
from synthaudio.graph.rng import Dice
from synthaudio.graph.signal import Number
from synthaudio.music.drawing import Setting
from synthaudio.music.notation import Length
from synthaudio.music.patterns import Step
from synthaudio.music.tonal import Tonal
from synthaudio.spec.kinds import Choice
from synthaudio.spec.record import field


class Arpeggio(Tonal, tag="arpeggio"):
    """The notes of each chord in turn, or without `chords`, those of the scale's own."""

    order: str = field(
        Choice(("up", "down", "updown", "random"), "order"), "Through the chord", "up"
    )
    octaves: Number = fixed("The range above the root", 1, span=(1, 4), whole=True)
    step: Fraction = field(Length(), "The length of each note", 16)
    bars: Number | None = fixed(
        "A pass; by default the chords' length, or 1", None, span=(1, 64), whole=True
    )

    def length(self, setting: Setting) -> Fraction:
        (bars,) = self.numbers(setting, "bars")
        if setting.chords and not bars:
            return setting.chords.length
        return int(bars or 1) * setting.meter.bar

    def draw(self, setting: Setting) -> Iterator[Step]:
        key, dice, total = self.key(setting), Dice(setting.key), self.length(setting)
        (octaves,) = self.numbers(setting, "octaves")
        offset = Fraction(0)
        while offset < total:
            position, span = setting.start + offset, total - offset
            span = min(span, key.chords.left(position)) if key.chords else span
            walk = self._walk(key.pitches(0, 12 * octaves - 1, key.chord(position)), dice)
            steps, rest = divmod(span, self.step)
            for _ in range(steps):
                yield key.step(next(walk), self.step)
            if rest:
                yield key.step(next(walk), rest)
            offset += span

    def _walk(self, pitches: list[int], dice: Dice) -> Iterator[int]:
        if self.order == "random":
            return _shuffling(pitches, dice)
        orders = {"up": pitches, "down": pitches[::-1], "updown": pitches + pitches[-2:0:-1]}
        return cycle(orders[self.order])


def _shuffling(pitches: list[int], dice: Dice) -> Iterator[int]:
    """At random, but never the same twice running."""
    pitch = None
    while True:
        pitch = dice.pick([other for other in pitches if other != pitch])
        yield pitch
