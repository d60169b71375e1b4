"""`$riff+5` inserts a phrase at another pitch."""

import random

import pytest
from midi_support import messages
from sequencing import Performance, piece

import synthaudio as sa


def pitches(notes, **phrases):
    return Performance(piece(notes, phrases=phrases)).pitches


def test_a_phrase_moves_up_and_down():
    assert pitches("$a $a+5 $a-12 $a+0.5 $a−1", a="0 Q 3 Q") == [
        0,
        3,
        5,
        8,
        -12,
        -9,
        0.5,
        3.5,
        -1,
        2,
    ]


def test_it_sounds_as_if_it_were_written_out():
    moved = piece("$a+7*2", phrases={"a": "C4+E4@0.5 E D4+F4+A4 E - E x E E4 Q"})
    written = piece("(G4+B4@0.5 E A4+C5+E5 E - E x E B4 Q)*2")
    assert (sa.render(moved) == sa.render(written)).all()


def test_transposing_draws_no_chance():
    line = "(0 S | 1 S)*16 (2 S)?*16"
    assert pitches("$a+3?*8", a=line) == [pitch + 3 for pitch in pitches("$a?*8", a=line)]


def test_a_name_that_looks_transposed_keeps_its_meaning():
    phrases = {"a": "0 Q", "a-1": "10 Q", "a+5": "20 Q", "b2": "$a-1"}
    assert pitches("$a-1 $a+5 $a-2 $a-1-1 $a+5+5 $b2+1", **phrases) == [10, 20, -2, 9, 25, 11]


def test_nested_transpositions_add_up():
    chance = random.Random(1)
    for _ in range(30):
        phrases, expected = {"p0": "0 S 1+2 S"}, {"p0": [0, 1, 2]}
        for level in range(1, 5):
            parts = [(chance.choice([*phrases]), chance.randint(-12, 12)) for _ in range(3)]
            phrases[f"p{level}"] = " ".join(f"${name}{shift:+}" for name, shift in parts)
            expected[f"p{level}"] = [p + shift for name, shift in parts for p in expected[name]]
        assert pitches("$p4", **phrases) == expected["p4"]


def test_midi_export_is_transposed_too(tmp_path):
    sa.save_midi(piece("$a $a+5", phrases={"a": "C4 Q E4 Q"}), tmp_path / "it.mid")
    struck = [m.note for m in messages(tmp_path / "it.mid", "note_on") if m.velocity]
    assert struck == [60, 64, 65, 69]


@pytest.mark.parametrize(
    ("notes", "complaint"),
    [
        ("$rif+5", r'tracks\[1\].notes: unknown phrase "rif\+5"; did you mean "riff"'),
        ("$riff+", "unknown phrase"),
        ("$riff+440", r"tracks\[1\].notes: \$riff\+440 moves notes by 440 semitones"),
        ("$high+29", "by 129 semitones in all; the limit is 128"),
    ],
)
def test_mistakes(notes, complaint):
    with pytest.raises(sa.PresetError, match=complaint):
        pitches(notes, riff="0 Q", high="$riff+100")


def test_a_phrase_may_not_insert_itself_at_another_pitch():
    with pytest.raises(sa.PresetError, match="a -> a is a cycle"):
        pitches("$a", a="0 Q $a+1")
