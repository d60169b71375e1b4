"""Voice leading chooses the octave of each note of a chord, so that the voices move little."""

from synthaudio.runtime.patterns.harmony import class_of

REACH = 9  # semitones to either side of the centre. A bound keeps a long piece from drifting
_CLUSTER = 3  # semitones: three notes within this sound like a smear
_BASS_GAP = 3  # the fewest semitones between a slash bass and the chord
_FAR = 2**20  # more than any movement


class VoiceLeading:
    """This voices each chord from the one before it."""

    pitches: list[int]  # of the latest chord, from low to high
    _before: list[int]
    _trial: list[int]
    _costs: list[int]

    def __init__(self) -> None:
        self.pitches = []
        self._before = []
        self._trial = []
        self._costs = []

    def move_to(self, classes: int, centre: int) -> None:
        """Voice a chord with the fewest clusters, then the least movement, then nearest the centre.

        A class that is in reach only once has no choice. The others are tried in both octaves.
        """
        self.pitches, self._before = self._before, self.pitches
        lowest, best = centre - REACH, _FAR * _FAR * _FAR
        choices = sum(classes & class_of(p) != 0 for p in range(lowest, centre + REACH - 11))
        for raised in range(1 << choices):
            self._lay_out(classes, lowest, raised)
            distance = sum(abs(pitch - centre) for pitch in self._trial)
            cost = (self._clusters() * _FAR + self._movement()) * _FAR + distance
            if cost < best:
                best, self.pitches, self._trial = cost, self._trial, self.pitches

    def bass(self, pitch_class: int) -> int:
        """Return the nearest pitch of a class that lies clear below the latest chord."""
        highest = self.pitches[0] - _BASS_GAP
        return highest - (highest - pitch_class) % 12

    def _lay_out(self, classes: int, lowest: int, raised: int) -> None:
        """Write a trial voicing. Each bit of `raised` lifts a note an octave, lowest first."""
        self._trial.clear()
        for octave in range(2):
            bits = raised
            for pitch in range(lowest, lowest + 12):
                if classes & class_of(pitch):
                    if bits & 1 == octave:
                        self._trial.append(pitch + 12 * octave)
                    bits >>= 1

    def _clusters(self) -> int:
        trial = self._trial
        return sum(trial[n] - trial[n - 2] <= _CLUSTER for n in range(2, len(trial)))

    def _movement(self) -> int:
        """Return the semitones that all voices move. They may split or merge, but never cross."""
        few, many, costs = self._before, self._trial, self._costs
        if len(few) > len(many):
            few, many = many, few
        if not few:
            return 0
        # `costs[n]` is the least for the notes of `many` so far, if the last pairs with `few[n]`.
        costs.clear()
        for n in range(len(few)):
            costs.append(_FAR if n else abs(many[0] - few[0]))
        for index in range(1, len(many)):
            for n in range(len(few) - 1, -1, -1):
                costs[n] = abs(many[index] - few[n]) + min(costs[n], costs[max(n - 1, 0)])
        return costs[-1]
