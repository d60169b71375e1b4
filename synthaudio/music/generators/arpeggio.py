"""The arpeggio generator plays chords one note at a time."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import cycle

from synthaudio.dsp.graph.node import fixed
from synthaudio.dsp.graph.rng import RandomStream
from synthaudio.dsp.graph.signal import Number
from synthaudio.music.generators.base import PassContext
from synthaudio.music.generators.tonal import TonalGenerator
from synthaudio.music.notation import Length
from synthaudio.music.patterns import Step
from synthaudio.schema.kinds import Choice
from synthaudio.schema.record import field


class Arpeggio(TonalGenerator, tag="arpeggio"):
    """An arpeggio plays each chord's notes in turn, or without `chords`, the tonic chord's."""

    order: str = field(
        Choice(("up", "down", "updown", "random"), "order"), "The direction through the chord", "up"
    )
    octaves: Number = fixed("The range above the root", 1, span=(1, 4), whole=True)
    step: Fraction = field(Length(), "The length of each note", 16)
    bars: Number | None = fixed(
        "The length of a pass; by default that of the chords, or 1", None, span=(1, 64), whole=True
    )

    def length(self, context: PassContext) -> Fraction:
        (bars,) = self.numbers(context, "bars")
        if context.chords and not bars:
            return context.chords.length
        return int(bars or 1) * context.meter.bar

    def draw(self, context: PassContext) -> Iterator[Step]:
        key, rng, total = self.key(context), RandomStream(context.seed), self.length(context)
        (octaves,) = self.numbers(context, "octaves")
        offset = Fraction(0)
        while offset < total:
            position, span = context.start + offset, total - offset
            span = min(span, key.chords.left(position)) if key.chords else span
            walk = self._walk(key.pitches(0, 12 * octaves - 1, key.chord(position)), rng)
            steps, rest = divmod(span, self.step)
            for _ in range(steps):
                yield key.step(next(walk), self.step)
            if rest:
                yield key.step(next(walk), rest)
            offset += span

    def _walk(self, pitches: list[int], rng: RandomStream) -> Iterator[int]:
        if self.order == "random":
            return _shuffling(pitches, rng)
        orders = {"up": pitches, "down": pitches[::-1], "updown": pitches + pitches[-2:0:-1]}
        return cycle(orders[self.order])


def _shuffling(pitches: list[int], rng: RandomStream) -> Iterator[int]:
    """Yield pitches at random for ever, but never the same one twice running."""
    pitch = None
    while True:
        pitch = rng.pick([other for other in pitches if other != pitch])
        yield pitch
