"""A track's notes or its generator are converted here to what the runtime plays."""

import zlib
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

import numpy as np

from synthaudio.dsp.graph.signal import Name
from synthaudio.music import chord_symbols, generators, harmony, patterns
from synthaudio.music.generators.tonal import PhraseGenerator, TonalGenerator
from synthaudio.music.harmony import SCALES, fitting_scale
from synthaudio.music.midi.channels import CONTROLS
from synthaudio.music.midi.pattern import WHEEL_PARAM, WHEEL_ROW, MidiPattern
from synthaudio.music.patterns import phrase_extents
from synthaudio.plan.formulas import Formulas
from synthaudio.plan.times import ticks
from synthaudio.preset.arrangement import Track
from synthaudio.preset.commands import KNOB
from synthaudio.preset.contents import Contents
from synthaudio.preset.names import find_instrument
from synthaudio.runtime.core import controls
from synthaudio.runtime.core.formula import Formula
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.patterns.arpeggio import Arpeggio, Order
from synthaudio.runtime.patterns.bassline import Bassline
from synthaudio.runtime.patterns.euclid import Euclid
from synthaudio.runtime.patterns.form import Form
from synthaudio.runtime.patterns.harmony import NO_CHORD, Chord, Progression, Tonality, class_of
from synthaudio.runtime.patterns.melody import Melody
from synthaudio.runtime.patterns.recorded import Recorded
from synthaudio.runtime.patterns.sources import Pattern
from synthaudio.runtime.patterns.steps import CUT, Step, Tone
from synthaudio.runtime.patterns.written import ChordLeaf, Group, Grouping, Leaf, Written

# What each kind of row in a MIDI pattern stands for: its controls, then a cut, then a note.
_ROW_KINDS = (*(getattr(controls, name.upper()) for name in CONTROLS), CUT, controls.NOTE)


def checksum(name: str | int) -> int:
    """Return what the runtime's `Hash` takes in place of a name."""
    return zlib.crc32(str(name).encode(errors="replace"))


class Patterns:
    """This converts the patterns of one preset, whose tracks share its phrases and chords."""

    def __init__(
        self, preset: Contents, formulas: Formulas, chords: harmony.Progression | None
    ) -> None:
        self._preset, self._formulas, self._written_chords = preset, formulas, chords
        self._extents, self._phrases = phrase_extents(preset.phrases), dict[str, Group]()
        self._chords = chords and Progression(
            [*map(_chord, chords.chords)], [ticks(end) for end in chords.ends]
        )

    def of(self, track: Track) -> Pattern:
        if track.generate:
            return self._generator(track.generate)
        if isinstance(pattern := track.pattern, MidiPattern):
            return self._recorded(pattern, find_instrument(self._preset, track.instrument).scope)
        return Written(self._group(pattern), ticks(pattern.extent(self._extents).length))

    def _recorded(self, pattern: MidiPattern, scope: str) -> Recorded:
        """Convert a MIDI part. Its mod wheel moves its voices' param, if their preset has one."""
        rows, turned = pattern.rows(), NONE
        is_wheel = rows[1] == WHEEL_ROW
        if param := self._preset.knobs.get(scope + WHEEL_PARAM):
            rows[2][is_wheel] = rows[2][is_wheel].clip(param.min, param.max)
            reading = self._formulas.number(Name(scope + WHEEL_PARAM), KNOB)
            assert isinstance(reading, Formula)
            turned = reading.instructions[0].a  # the param's control
        else:
            rows = tuple(column[~is_wheel] for column in rows)
        starts, kinds, *columns = rows
        meanings = np.array([*_ROW_KINDS, turned])
        return Recorded(
            ticks(pattern.tick), ticks(pattern.length), starts, meanings[kinds], *columns
        )

    def _group(self, pattern: patterns.Pattern) -> Group:
        match pattern:
            case patterns.Series():
                parts = [
                    _leaf(p.tones, *p.length.as_integer_ratio())
                    if isinstance(p, patterns.Step)
                    else self._group(p)
                    for p in pattern.parts
                ]
                return Group(Grouping.SERIES, parts)
            case patterns.Alternatives():
                return Group(Grouping.CHOICE, [*map(self._group, pattern.options)])
            case patterns.Maybe():
                return Group(Grouping.MAYBE, [self._group(pattern.inner)])
            case patterns.Repeat():
                return Group(Grouping.SERIES, [self._group(pattern.inner)], pattern.times)
        assert isinstance(pattern, patterns.Phrase)
        name, semitones = pattern.meaning(self._preset.phrases)
        if name not in self._phrases:
            self._phrases[name] = self._group(self._preset.phrases[name])
        phrase = self._phrases[name]
        return Group(Grouping.SERIES, [phrase], transpose=semitones) if semitones else phrase

    def _generator(self, generator: generators.Generator) -> Pattern:
        read = {name: self._formulas.field(generator, name) for name in generator.fields}
        match generator:
            case generators.Euclid():
                counts = read["pulses"], read["steps"], read["rotate"]
                return Euclid(*counts, ticks(generator.step), read["note"], generator.evolve)
            case generators.Arpeggio():
                tonality, order = self._tonality(generator), Order[generator.order.upper()]
                return Arpeggio(
                    tonality, order, read["octaves"], ticks(generator.step), read["bars"]
                )
            case generators.Bassline():
                smooth = (
                    (0.5 if self._chords else 0.0) if read["smooth"] is None else read["smooth"]
                )
                return Bassline(self._form(generator), read["root_weight"], read["octaves"], smooth)
        assert isinstance(generator, generators.Melody)
        return Melody(self._form(generator), read["below"], read["above"], read["rests"])

    def _form(self, generator: PhraseGenerator) -> Form:
        letters, bars = [*map(checksum, generator.form)], self._formulas.field(generator, "bars")
        return Form(self._tonality(generator), letters, bars, [*map(ticks, generator.lengths)])

    def _tonality(self, generator: TonalGenerator) -> Tonality:
        def scale_on(tonic: int) -> int:
            name, chords = generator.scale, self._written_chords
            if not name and chords:
                name = fitting_scale(tonic, chords.chords, generator.usual_scale)
            return _classes(tonic + step for step in SCALES[name or generator.usual_scale])

        root = self._formulas.field(generator, "root")
        return Tonality(root, [scale_on(tonic) for tonic in range(12)], self._chords)


def _classes(pitches: Iterable[int]) -> int:
    return sum(set(map(class_of, pitches)))


def _chord(chord: chord_symbols.Chord) -> Chord:
    return Chord(chord.tones[0], _classes(chord.tones), chord.bass) if chord.tones else NO_CHORD


@lru_cache(maxsize=4096)
def _leaf(written: tuple[patterns.Tone, ...], top: int, bottom: int) -> Leaf | ChordLeaf:
    tones, length = [], ticks(Fraction(top, bottom))
    for pitch, velocity in written:
        if isinstance(pitch, chord_symbols.Chord):
            return ChordLeaf(_chord(pitch), velocity, length)
        tones.append(Tone(pitch, velocity))
    return Leaf(Step(tones if len(tones) > 1 else tones[0] if tones else None, length))
