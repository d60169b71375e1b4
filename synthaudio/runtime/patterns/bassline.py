"""A bassline draws its notes from a scale, and favours the root."""

from dataclasses import dataclass

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.core.formula import Number
from synthaudio.runtime.core.maths import power
from synthaudio.runtime.patterns.form import Form, Phrases
from synthaudio.runtime.patterns.harmony import NO_CHORD, Chord, class_of
from synthaudio.runtime.patterns.steps import Pass, Step


@dataclass(eq=False)
class Bassline:
    """These are the settings of a bassline generator."""

    form: Form
    root_weight: Number
    octaves: Number
    smooth: Number


class BasslineSource:
    _settings: Bassline
    _phrases: Phrases
    _root_weight: float
    _octaves: int
    _smooth: float
    _span: Wide  # no note crosses a multiple of this
    _offset: Wide  # in the phrase
    _pitch: int  # of the last note
    _chord: Chord  # under the last note
    _choices: list[int]
    _weights: list[float]

    def __init__(self, settings: Bassline) -> None:
        self._settings, self._phrases = settings, Phrases(settings.form)
        self._choices = []
        self._weights = []

    def length(self, this: Pass) -> Wide:
        return self._settings.form.length(this)

    def begin(self, this: Pass) -> None:
        settings, params, bar = self._settings, this.params, this.meter.bar
        self._phrases.begin(this)
        self._root_weight = params.read(settings.root_weight)
        self._octaves, self._smooth = params.whole(settings.octaves), params.read(settings.smooth)
        keeps_to_bars = self._smooth > 0 and all(each <= bar for each in settings.form.lengths)
        self._span = bar if keeps_to_bars else self._phrases.length
        self._offset = self._phrases.length

    def next_step(self) -> Step | None:
        phrase, key = self._phrases, self._phrases.key
        if self._offset == phrase.length:
            if not phrase.advance():
                return None
            self._offset, self._pitch, self._chord = 0, key.root, NO_CHORD
        position = phrase.start + self._offset
        length = phrase.pick_length(key.room(position, self._span - self._offset % self._span))
        chord = key.chord(position)
        self._pitch, self._chord = self._pick_pitch(chord, length), chord
        self._offset += length
        if key.is_break(position):
            self._chord = NO_CHORD
            return Step(None, length)
        return key.step(self._pitch, length)

    def _pick_pitch(self, chord: Chord, length: Wide) -> int:
        phrase, root = self._phrases, self._phrases.key.root
        low_bass = root + (chord.bass - root) % 12
        self._list_choices(chord, length, low_bass)
        lean = self._root_weight if phrase.has_first_letter else 0.0
        self._weights.clear()
        for pitch in self._choices:
            # The cost is in semitones. Repeated notes and high notes cost extra.
            cost = (abs(pitch - self._pitch) or 6) + (pitch - root) * 0.25
            self._weights.append((1 + lean * (pitch == low_bass)) * power(0.5, self._smooth * cost))
        return self._choices[phrase.rng.weighted(self._weights)]

    def _list_choices(self, chord: Chord, length: Wide, low_bass: int) -> None:
        phrase, key = self._phrases, self._phrases.key
        is_tidy = self._smooth > 0 or key.chords is not None
        self._choices.clear()
        if is_tidy and chord != self._chord:
            self._choices.append(low_bass)
            return
        classes = key.passing(chord)
        if self._smooth and self._offset + length == phrase.length:
            classes = class_of(chord.bass)
        elif is_tidy and phrase.meter.is_strong(self._offset):
            classes = chord.classes | class_of(chord.bass)
        # Each octave brings both its ends, so the root between two is listed twice.
        for octave in range(self._octaves):
            key.add_pitches(self._choices, 12 * octave, 12 * octave + 12, classes)
