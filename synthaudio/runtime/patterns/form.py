"""A form arranges phrases by letters, as in AABA. Equal letters share a seed, and so repeat."""

from dataclasses import dataclass

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.core.formula import Number
from synthaudio.runtime.core.rng import RandomStream, hashed
from synthaudio.runtime.core.time import Meter
from synthaudio.runtime.patterns.harmony import Key, Tonality
from synthaudio.runtime.patterns.steps import Pass


@dataclass(eq=False)
class Form:
    tonality: Tonality
    letters: list[int]  # the checksum of each
    bars: Number
    lengths: list[Wide]

    def length(self, this: Pass) -> Wide:
        return len(self.letters) * this.params.whole(self.bars) * this.meter.bar


class Phrases:
    """This goes through the phrases of one pass, and holds what is known of the present one."""

    form: Form
    rng: RandomStream
    key: Key
    meter: Meter
    bars: int
    start: Wide
    _seed: int
    _number: int

    def __init__(self, form: Form) -> None:
        self.form, self.rng = form, RandomStream()

    def begin(self, this: Pass) -> None:
        self.key, self.meter = self.form.tonality.key(this), this.meter
        self.bars, self._seed, self._number = this.params.whole(self.form.bars), this.key, -1
        self.start = this.start - self.length

    def advance(self) -> bool:
        """Move to the next phrase, and say whether there is one."""
        if self._number + 1 == len(self.form.letters):
            return False
        self._number += 1
        self.start += self.length
        self.rng.restart(hashed(self._seed).with_name(self.letter).key)
        return True

    @property
    def length(self) -> Wide:
        return self.bars * self.meter.bar

    @property
    def letter(self) -> int:
        return self.form.letters[self._number]

    @property
    def has_first_letter(self) -> bool:
        return self.letter == self.form.letters[0]

    def pick_length(self, room: Wide) -> Wide:
        """Pick one of the form's lengths that fits in `room`, or `room` itself if none does."""
        wanted = self.rng.below(sum(length <= room for length in self.form.lengths))
        for length in self.form.lengths:
            wanted -= length <= room
            if wanted < 0:
                return length
        return room
