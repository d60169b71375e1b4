"""The bassline generator draws notes from a scale, and favours the root."""

from collections.abc import Iterator
from fractions import Fraction

from synthaudio.dsp.graph.node import fixed
from synthaudio.dsp.graph.rng import RandomStream
from synthaudio.dsp.graph.signal import Number
from synthaudio.music.generators.base import PassContext
from synthaudio.music.generators.tonal import PhraseGenerator, scale_field
from synthaudio.music.patterns import Step


def _move_cost(before: int, after: int, root: int) -> float:
    """Return the cost of a move, in semitones. Repeated notes and high notes cost extra."""
    return (abs(after - before) or 6) + (after - root) / 4


class Bassline(PhraseGenerator, tag="bassline"):
    """A bassline draws notes from two octaves of a scale by default, and favours the root.

    Under `chords`, each chord begins with its lowest root, and strong beats take chord tones.
    """

    usual_scale = "harmonic_minor"
    scale: str | None = scale_field(usual_scale)
    root_weight: Number = fixed(
        "Extra chances of the low root in the first letter", 5, span=(0, 1000)
    )
    octaves: Number = fixed("The range above the root", 2, span=(1, 4), whole=True)
    smooth: Number | None = fixed(
        "How much it favours small steps and low notes. Above 0 it also keeps to bar lines and"
        " chord tones, and ends on the root. By default 0, or 0.5 under `chords`",
        None,
        span=(0, 1),
    )

    def phrase(
        self, context: PassContext, rng: RandomStream, letter: str, bars: int
    ) -> Iterator[Step]:
        key, meter, total = self.key(context), context.meter, bars * context.meter.bar
        lean, octaves, smooth = self.numbers(context, "root_weight", "octaves", "smooth")
        lean = lean if letter == self.form[0] else 0
        smooth = (0.5 if key.chords else 0) if smooth is None else smooth
        tidy = bool(smooth or key.chords)
        span = meter.bar if smooth and max(self.lengths) <= meter.bar else total
        offset, pitch, last_chord = Fraction(0), key.root, None
        while offset < total:
            position, room = context.start + offset, span - offset % span
            room = min(room, key.chords.left(position)) if key.chords else room
            length, chord = self.next_length(rng, room), key.chord(position)
            (low_root,), classes = key.pitches(0, 11, chord[:1]), key.passing(chord)
            if smooth and offset + length == total:
                classes = chord[:1]
            elif tidy and meter.is_strong(offset):
                classes = chord
            # Each octave brings both its ends, so the root between two is in the pool twice.
            pool = [p for n in range(octaves) for p in key.pitches(12 * n, 12 * n + 12, classes)]
            pool = [low_root] if tidy and chord != last_chord else pool
            weights = [
                (1 + lean * (p == low_root)) * 0.5 ** (smooth * _move_cost(pitch, p, key.root))
                for p in pool
            ]
            pitch, last_chord = rng.pick(pool, weights), chord
            yield key.step(pitch, length)
            offset += length
