import zlib
from collections import Counter
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import pytest
from scipy.stats import chisquare
from sequencing import BAR, Performance, piece, source_of, steps_of

import synthaudio as sa
from synthaudio.music.harmony import SCALES

SEEDS = range(60)
CHORDS = "Am W F W C H G H E W"
A_MINOR = {0, 2, 3, 5, 7, 8, 10}


class Drawn(NamedTuple):
    start: Fraction
    length: Fraction
    pitch: float


def draw(generator, seed=0, chords=None, meter="4/4"):
    steps = steps_of({"generate": generator}, seed, chords=chords, meter=meter)
    starts = accumulate((length for _, length in steps), initial=Fraction(0))
    drawn = (Drawn(t, length, pitch) for t, (pitch, length) in zip(starts, steps, strict=False))
    return [note for note in drawn if note.pitch is not None]


def part(line, start, length):
    return [n._replace(start=n.start - start) for n in line if start <= n.start < start + length]


def chord_at(start):
    """The pitch classes of CHORDS, the root first."""
    bars = [[0, 3, 7]] * 2 + [[8, 0, 3]] * 2 + [[3, 7, 10], [10, 2, 5]] + [[7, 11, 2]] * 2
    return bars[int(start % 16 // 2)]


def leaps(lines):
    return np.array([abs(b.pitch - a.pitch) for line in lines for a, b in pairwise(line)])


@pytest.mark.parametrize("meter", ["4/4", "3/4", "7/8", "6/8", "1/4", "5/16"])
@pytest.mark.parametrize("chords", [None, "Dm7 Q. Bb 12 A7 W~E"])
@pytest.mark.parametrize(
    "generator",
    [
        sa.Bassline(),
        sa.Bassline(lengths=["Q.", 12, 0.5], smooth=1, bars=3),
        sa.Melody(),
        sa.Melody(lengths=["Q.", 12, 1], bars=1, rests=1),
        sa.Melody(bars=7, form="A", below=0, scale="whole_tone"),
        sa.Arpeggio(step="E.", order="random"),
        sa.Euclid(pulses=5, steps=13),
    ],
    ids=repr,
)
@pytest.mark.sweep(3)
def test_a_pass_is_filled_exactly(generator, chords, meter):
    for seed in range(3):
        source, this = source_of({"generate": generator}, seed, chords=chords, meter=meter)
        lengths = [step.length for step in iter(source.next_step, None)]
        assert sum(lengths) == source.length(this)
        assert min(lengths) > 0


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("kind", [sa.Bassline, sa.Melody, sa.Arpeggio])
def test_notes_keep_to_the_scale(kind, scale):
    pitches = {note.pitch for note in draw(kind(root="D3", scale=scale), len(scale))}
    assert {(pitch + 19) % 12 for pitch in pitches} <= set(SCALES[scale])


def test_the_modes_are_the_textbooks():
    patterns = {"dorian": "2122212", "phrygian": "1222122", "lydian": "2221221"}
    patterns |= {"mixolydian": "2212212", "locrian": "1221222", "harmonic_minor": "2122131"}
    for name, steps in patterns.items():
        assert "".join(map(str, np.diff([*SCALES[name], 12]))) == steps


class TestBassline:
    POOL = (-12, -10, -9, -7, -5, -4, -1, 0, 0, 2, 3, 5, 7, 8, 11, 12)

    @pytest.fixture(scope="class")
    @classmethod
    def lines(cls):
        return [draw(sa.Bassline(root="A3"), seed) for seed in range(150)]

    def test_it_is_three_of_one_phrase_and_one_of_another(self, lines):
        for line in lines:
            a, again, third, b = (part(line, 16 * n, 16) for n in range(4))
            assert a == again == third != b
            assert sum(note.length for note in a) == sum(note.length for note in b) == 16

    @pytest.mark.parametrize(("start", "extra_roots"), [(0, 5), (48, 0)])
    def test_pitches_come_from_the_pool_with_a_weighted_root(self, lines, start, extra_roots):
        odds = Counter(self.POOL + (-12,) * extra_roots)
        seen = Counter(note.pitch for line in lines for note in part(line, start, 16))
        assert seen.keys() == odds.keys()
        expected = [odds[pitch] / odds.total() * seen.total() for pitch in seen]
        assert chisquare(list(seen.values()), expected).pvalue > 0.001

    def test_quarters_and_eighths_have_equal_chance(self, lines):
        seen = Counter(note.length for line in lines for note in part(line, 0, 15))
        assert seen.keys() == {1, 0.5}
        assert chisquare(list(seen.values())).pvalue > 0.001

    def test_each_chord_begins_with_its_root_and_strong_beats_are_chord_tones(self):
        for seed in SEEDS:
            line = draw(sa.Bassline(root="A2", form="AB"), seed, CHORDS)
            pitches = {note.start: note.pitch for note in line}
            assert [pitches[start] for start in (0, 4, 8, 10, 12)] == [-24, -16, -21, -14, -17]
            assert all(n.pitch % 12 in chord_at(n.start) for n in line if n.start % 2 == 0)
            assert all(-24 <= note.pitch <= 0 for note in line)

    def test_smooth_walks_and_comes_home(self, lines):
        smooth = [draw(sa.Bassline(root="A3", smooth=1, form="AB"), seed) for seed in SEEDS]
        assert np.mean(leaps(smooth) <= 4) > 0.8 > 0.4 > np.mean(leaps(lines) <= 4)
        assert all(line[-1].pitch % 12 == 0 for line in smooth)


class TestMelody:
    @pytest.fixture(scope="class")
    @classmethod
    def free(cls):
        return [draw(sa.Melody(), seed) for seed in SEEDS]

    @pytest.fixture(scope="class")
    @classmethod
    def led(cls):
        return [draw(sa.Melody(), seed, CHORDS) for seed in SEEDS]

    def test_strong_beats_and_long_notes_are_chord_tones(self, free, led):
        for lines, chord in ((free, lambda _: (0, 3, 7)), (led, chord_at)):
            stressed = [n for line in lines for n in line if n.start % 2 == 0 or n.length >= 2]
            assert all(note.pitch % 12 in chord(note.start) for note in stressed)

    def test_it_moves_mostly_by_step(self, free, led):
        for lines in (free, led):
            moves = leaps(part(line, start, 16) for line in lines for start in (0, 32))
            assert np.mean((moves == 1) | (moves == 2)) > 0.6
            assert np.mean(moves == 0) < 0.15
            assert np.mean((moves == 6) | (moves > 7)) < 0.01

    def test_the_motif_returns(self, free, led):
        same_shape = []
        for line in free + led:
            first, third = part(line, 0, 4), part(line, 8, 4)
            assert [note[:2] for note in first] == [note[:2] for note in third]
            shapes = [np.sign(np.diff([note.pitch for note in bar])) for bar in (first, third)]
            same_shape.append(np.array_equal(*shapes))
        assert np.mean(same_shape) > 0.75

    def test_letters_repeat_and_differ(self, free):
        for line in free:
            a, again, b, last = (part(line, 16 * n, 16) for n in range(4))
            assert a == again == last != b

    def test_phrases_resolve_on_a_long_note(self, free):
        for line in free:
            ends = [part(line, 16 * n, 16)[-1] for n in range(4)]
            assert [note.pitch % 12 for note in ends] == [0, 0, 7, 0]
            assert all(note.length >= 2 for note in ends)

    def test_it_rises_to_a_peak_and_falls(self, free):
        first, _, third, last = (
            np.mean([note.pitch for line in free for note in part(line, 4 * bar, 4)])
            for bar in range(4)
        )
        assert third > max(first, last) + 2

    def test_it_keeps_to_its_range_and_uses_it(self, free, led):
        pitches = [[note.pitch for note in line] for line in free + led]
        assert all(min(line) >= -5 and max(line) <= 12 for line in pitches)
        assert all(max(line) - min(line) >= 7 for line in pitches)

    def test_seeds_give_different_tunes(self, free):
        assert len({tuple(part(line, 0, 16)) for line in free}) == len(free)

    def test_the_scale_bends_to_a_chord_from_outside_it(self, led):
        for note in (note for line in led for note in line):
            under_e_major = note.start % 16 >= 12
            assert note.pitch % 12 in (A_MINOR - {10} | {11} if under_e_major else A_MINOR)


def test_the_scale_is_chosen_to_fit_the_chords():
    line = draw(sa.Bassline(root="A3", smooth=0), 0, "F W G W Am W Dm W")
    assert {note.pitch % 12 for note in line} == A_MINOR


def test_the_root_defaults_to_the_first_chords_near_the_instruments_pitch():
    assert draw(sa.Arpeggio(), 0, "F W")[0].pitch == -4
    assert draw(sa.Arpeggio(), 0, "C W")[0].pitch == 3


@pytest.mark.parametrize(
    ("keys", "pitches"),
    [
        ({}, [0, 3, 7, 0, 3, 7, 0, 3]),
        ({"order": "down", "scale": "major"}, [7, 4, 0, 7, 4, 0, 7, 4]),
        ({"order": "updown"}, [0, 3, 7, 3, 0, 3, 7, 3]),
        ({"octaves": 2, "root": 0.5}, [0.5, 3.5, 7.5, 12.5, 15.5, 19.5, 0.5, 3.5]),
    ],
)
def test_arpeggio_orders(keys, pitches):
    assert [note.pitch for note in draw(sa.Arpeggio(step=8, **keys))] == pitches


def test_a_random_arpeggio_follows_the_chords_and_never_stutters():
    line = draw(sa.Arpeggio(order="random", step="E."), 1, CHORDS)
    assert all(note.pitch % 12 in chord_at(note.start) for note in line)
    assert {0, 4, 8, 10, 12} <= {note.start for note in line}
    assert leaps([part(line, 0, 4)]).min() > 0


def test_euclid_spreads_hits_as_evenly_as_can_be():
    assert [note.start * 4 for note in draw(sa.Euclid(pulses=3, steps=8))] == [0, 3, 6]
    assert [note.start * 4 for note in draw(sa.Euclid(pulses=3, steps=8, rotate=2))] == [0, 2, 5]
    assert draw(sa.Euclid(pulses=0)) == []
    for steps in range(1, 20):
        for pulses in range(1, steps + 1):
            hits = [int(n.start) for n in draw(sa.Euclid(pulses=pulses, steps=steps, step=4))]
            twice = np.array(hits + [hit + steps for hit in hits])
            assert len(hits) == pulses
            # Maximal evenness: spans of any number of hits differ by a step at most.
            assert all(np.ptp(twice[n:] - twice[:-n]) <= 1 for n in range(1, pulses + 1))


@pytest.mark.parametrize("kind", ["bassline", "melody"])
def test_a_line_is_drawn_once_unless_it_evolves(kind):
    def passes(**keys):
        track = {"generate": {"type": kind, "form": "A", "bars": 2, **keys}, "repeat": 2}
        notes = Performance(piece(track)).notes
        return [
            [(n.on % (2 * BAR), n.pitch) for n in notes if n.on // (2 * BAR) == p] for p in (0, 1)
        ]

    (once, again), (first, second) = passes(), passes(evolve=True)
    assert once == again == first != second


def test_a_generators_own_seed_pins_it():
    tracks = [{"generate": sa.Melody(seed=5), "detune": shift} for shift in (0, -12)]
    heard = Performance(piece(*tracks))
    assert heard.pitches[::2] == [pitch + 12 for pitch in heard.pitches[1::2]]
    assert Performance(piece(*tracks), seed=9).notes == heard.notes


def test_numbers_follow_params_from_the_next_pass():
    preset = piece(
        {"generate": sa.Euclid(pulses="busy", steps=4, step=4), "repeat": 2},
        params={"busy": 1},
        timeline=[{"at": "1:2", "set": "busy", "value": 2}],
    )
    assert Performance(preset).beats == [0, 4, 6]


@pytest.mark.parametrize(
    ("generate", "cause"),
    [
        ({"type": "basline"}, 'did you mean "bassline"'),
        ({"type": "melody", "scale": "dorain"}, 'did you mean "dorian"'),
        ({"type": "melody", "form": "A1"}, "a letter for each phrase"),
        ({"type": "melody", "lengths": [128]}, "shortest length"),
        ({"type": "euclid", "pulses": 9}, "9 do not fit in 8 steps"),
    ],
)
def test_mistakes(generate, cause):
    with pytest.raises(sa.PresetError, match=cause):
        piece({"generate": generate})


@pytest.mark.parametrize("chords", ["Am", "Am W H W", "Axyz W", "Am X"])
def test_wrong_chords(chords):
    with pytest.raises(sa.PresetError, match="chords: "):
        piece(chords=chords)


@pytest.mark.parametrize(
    ("track", "chords", "checksum"),
    [
        ({"notes": "(0 E | 1 E | (2 S)? 3 S)*32"}, None, 1136521736),
        ({"generate": sa.Bassline()}, None, 259945261),
        ({"generate": sa.Bassline()}, CHORDS, 3822887420),
        ({"generate": sa.Melody()}, None, 1030876460),
        ({"generate": sa.Melody(evolve=True)}, CHORDS, 2022943033),
        ({"generate": sa.Arpeggio(order="random")}, CHORDS, 1194611002),
        ({"generate": sa.Euclid(evolve=True)}, None, 2920398327),
    ],
)
def test_a_seed_gives_the_notes_that_it_always_has(track, chords, checksum):
    """People choose seeds by ear, so these may never change."""
    notes = Performance(piece(track, chords=chords, seed=1, bars=32)).notes
    rows = [(note.on, note.off, round(note.pitch), round(note.velocity * 100)) for note in notes]
    assert zlib.crc32(repr(rows).encode()) == checksum
