import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
from sequencing import QUARTER, Performance, piece, source_of, steps_of

import synthaudio as sa
from synthaudio.music.notation import Notes, read_length
from synthaudio.music.pitch import named_pitch, pitch_name
from synthaudio.plan.plan import Plan
from synthaudio.runtime.core.time import QUARTER as TICKS


def played(*tracks, **keys):
    return Performance(piece(*tracks, **keys))


@pytest.mark.parametrize(
    ("name", "index"),
    [("A4", 0), ("C4", -9), ("Bb2", -23), ("F#3", -15), ("B#3", -9), ("Cb4", -10), ("C-1", -69)],
)
def test_scientific_names(name, index):
    assert played(f"{name} Q").pitches == [index]


def test_every_midi_key_reads_back_from_its_name():
    assert all(named_pitch(pitch_name(pitch)) == pitch for pitch in range(-69, 59))


@pytest.mark.parametrize(
    ("word", "quarters"),
    {
        "W": 4,
        "H": 2,
        "Q": 1,
        "E": "1/2",
        "S": "1/4",
        "4": 1,
        "12": "1/3",
        "0.5": 8,
        "Q.": "3/2",
        "4.": "3/2",
        "H..": "7/2",
        "H~E": "5/2",
        "q.~12~12": "13/6",
        "17": "4/17",
    }.items(),
)
def test_lengths_are_exact(word, quarters):
    assert read_length(word) == Fraction(quarters)


@pytest.mark.parametrize(
    "notes",
    [
        [0, 2, -12, 2],
        [0.0, 2.0, -12.0, 2.0],
        ["A4", "H", "A3", 2],
        "0 2 -12 2",
        "A4 H | A3 H |",
        "a4 h\n a3 Q~Q",
        np.array([0, 2, -12, 2]),
        (Fraction(0), Fraction(2), np.float32(-12), np.int8(2)),
    ],
)
def test_lists_and_strings_say_the_same(notes):
    assert played({"notes": notes}).notes == played("A4 H A3 H").notes


def test_a_computed_divisor_stands_for_its_fraction():
    assert Notes().read([1e-5, 8 / 3]).extent({}).length == Fraction(3, 2)
    assert sa.Euclid(step=Fraction(8, 3)).replace(pulses=1).step == Fraction(3, 2)


def test_rests_fractions_and_the_instruments_own_pitch():
    instruments = {"tone": {"note": "C3", "nodes": {"out": 0}}}
    heard = played("x Q - Q 0.5 Q", instruments=instruments)
    assert (heard.beats, heard.pitches) == ([0, 2], [-21, 0.5])


def test_a_chord_sounds_together():
    heard = played("C4+E4+G4 H 0+-5 Q")
    assert (heard.beats, heard.pitches) == ([0, 0, 0, 2, 2], [-9, -5, -2, 0, -5])


def test_a_velocity_covers_the_notes_of_its_chord_before_it():
    heard = played("A4@0.5 Q C4+E4@0.25+G4 Q")
    assert [note.velocity for note in heard.notes] == [0.5, 0.25, 0.25, 1]


def test_a_grid_has_sixteenths_unless_told_otherwise():
    assert played({"steps": "x..x ..x."}).beats == [0, 0.75, 1.5]
    heard = played({"steps": "x-o | 3", "step": "E"})
    assert heard.spans == [(0, 0.5), (1, 1.5), (1.5, 2)]
    assert [note.velocity for note in heard.notes] == [1, 0.5, 1 / 3]


def test_alternatives_are_picked_evenly_on_each_pass():
    heard = played({"notes": "(A3 Q | C4 E E4 E)", "repeat": 1000})
    lows, thirds, fifths = (heard.pitches.count(pitch) for pitch in (-12, -9, -5))
    assert (lows + thirds, thirds, heard.end) == (1000, fifths, 1000 * QUARTER)
    assert abs(lows - 500) < 64  # four standard deviations


def test_an_optional_part_keeps_its_length():
    heard = played({"notes": "(0 E 1 E)? 2 Q", "repeat": 1000})
    assert [note.on / QUARTER for note in heard.notes if note.pitch == 2] == [*range(1, 2000, 2)]
    assert heard.pitches.count(0) == heard.pitches.count(1)
    assert abs(heard.pitches.count(0) - 500) < 64


def test_a_repeat_draws_afresh():
    heard = played("(0 S | 1 S)*64")
    assert (len(heard.notes), set(heard.pitches)) == (64, {0, 1})


def test_phrases_nest_and_take_suffixes():
    heard = played("$riff*2 3 Q", phrases={"riff": "0 E $tail", "tail": [1, 16, 2, 16]})
    assert (heard.pitches, heard.end) == ([0, 1, 2, 0, 1, 2, 3], 3 * QUARTER)


def test_a_pattern_is_not_expanded_ahead_of_time():
    group = Plan(piece("((0 Q)*999)*999"), {}, 48_000).score.tracks[0].patterns[0].group
    assert len(pickle.dumps(group)) < 1000


@pytest.mark.parametrize(
    ("notes", "cause"),
    [
        ("", "no notes"),
        ("A4", "needs a length"),
        ([0, 4, 2], "needs a length"),
        ("A Q", "not a pitch"),
        ("440 Q", "not hertz"),
        ("A4 0", "not a length"),
        ("A4 -4", "not a length"),
        ("A4 4096", "out of range"),
        ("A4@2 Q", "velocity from 0 to 1"),
        ("(A4 Q", "never closed"),
        ("A4 Q)", "must follow"),
        ("A4 Q*2", "must follow"),
        ("(A4 Q)*0", "count of at least 1"),
        ("(A4 Q |)", "no notes"),
        ("(" * 50 + "A4 Q" + ")" * 50, "nest more than"),
        ("((0 Q)*9999)*9999", "notes a pass"),
        ("$riff", "unknown phrase"),
        ([[0, 4]], "a pitch or a length"),
        ([True, 4], "a pitch or a length"),
        ([float("nan"), 4], "not a pitch"),
        ([10**400, 4], "not a pitch"),
    ],
)
def test_mistakes_name_their_key_and_cause(notes, cause):
    with pytest.raises(sa.PresetError, match=rf"tracks\[1\].notes: .*{cause}"):
        piece(notes)


def test_phrases_may_not_insert_each_other():
    with pytest.raises(sa.PresetError, match="cycle"):
        piece("$a", phrases={"a": "$b", "b": "0 Q $a"})


def written(chance, depth=0):
    """A random line with no chance in it, and its (pitch, length) pairs."""
    words, steps = [], []
    for _ in range(chance.randint(1, 4)):
        if depth < 3 and chance.random() < 0.3:
            (text, inner), times = written(chance, depth + 1), chance.randint(1, 3)
            words.append(f"({text} | {text})*{times}")
            steps += inner * times
        else:
            pitch, divisor = chance.randint(-40, 30), chance.randint(1, 40)
            dotted = chance.random() < 0.3
            words.append(f"{chance.choice([pitch, pitch_name(pitch)])} {divisor}{'.' * dotted}")
            steps.append((pitch, Fraction(6 if dotted else 4, divisor)))
    return " ".join(words), steps


@pytest.mark.filterwarnings("ignore:.*is a random choice")
def test_random_lines_read_back():
    chance = random.Random(1)
    for _ in range(300):
        text, expected = written(chance)
        pattern = Notes().read(text)
        assert steps_of(text) == expected
        assert pattern.extent({})[:2] == (len(expected), sum(length for _, length in expected))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_mangled_lines_are_played_or_refused():
    chance, refused = random.Random(2), 0
    junk = [*"()|?*$@+-~.x0 9#b\t\0é٣²", "1e9", "nan", "inf", "*99", "..", "A4", " - ", "@.5"]
    for _ in range(4000):
        letters = list(written(chance, 2)[0])
        for _ in range(chance.randint(1, 3)):
            place = chance.randrange(len(letters) + 1)
            letters[place : place + chance.randint(0, 2)] = [chance.choice(junk)]
        try:
            pattern = Notes().read("".join(letters))
        except sa.PresetError:
            refused += 1
            continue
        if not pattern.phrase_names() and (most := pattern.extent({})).steps < 1000:
            steps = iter(source_of({"notes": pattern})[0].next_step, None)
            lengths = [Fraction(step.length, TICKS) for step in steps]
            assert 0 < len(lengths) <= most.steps
            assert 0 < min(lengths) <= sum(lengths) <= most.length + Fraction(len(lengths), TICKS)
    assert 1000 < refused < 3900
