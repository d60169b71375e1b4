"""Swing moves the offbeats of its grid, counted from the bar line, and nothing else."""

import random
from itertools import pairwise

import pytest
from sequencing import Performance, piece


def beats(notes, swing=0.5, meter="4/4", **keys):
    return Performance(piece({"notes": notes, "swing": swing, **keys}, meter=meter)).beats


@pytest.mark.parametrize("swing", [0.2, 0.3333, 0.5, 0.9])
@pytest.mark.parametrize("count", [3, 5, 6, 7, 12])
def test_tuplets_stay_even(count, swing):
    even = [n / count for n in range(count + 1)]
    assert beats(f"(0 {4 * count})*{count} 0 Q", swing) == pytest.approx(even, abs=1e-4)


def test_an_offbeat_swings_whatever_comes_before_it():
    assert beats("(0 24)*3 0 E 0 Q") == pytest.approx([0, 1 / 6, 1 / 3, 0.75, 1], abs=1e-4)
    assert beats("0 Q. 0 Q 0 E 0 Q") == [0, 1.75, 2.75, 3]


def test_notes_between_the_steps_stay_unless_the_offbeat_overtakes_them():
    assert beats("(0 S)*4", 0.25) == [0, 0.25, 0.625, 0.75]
    assert beats("(0 S)*4", 0.75) == [0, 0.25, 0.875, 0.9375]
    assert beats("0 E. 0 S", 0.75) == [0, 0.75]


def test_steps_count_from_each_bar_line():
    assert beats("(0 E)*6", meter="3/8") == [0, 0.75, 1, 1.5, 2.25, 2.5]
    # The bar line cuts this offbeat's step in half, and so its swing.
    assert beats("0 Q 0 E 0 Q", meter="3/8", step=4) == [0, 1.25, 1.5]


@pytest.mark.parametrize(
    ("at", "expected"), [(0.25, [0.75, 1, 1.75, 2]), (0.3, [0.6, 1.35, 1.6, 2.35])]
)
def test_a_restarted_track_swings_with_the_bar_unless_it_is_between_steps(at, expected):
    song = piece(
        {"notes": "(0 E)*4", "swing": 0.5, "layer": "a", "repeat": 1},
        scenes={"again": {"restart": ["a"]}},
        timeline=[{"at": at, "scene": "again"}],
    )
    assert Performance(song).beats[1:] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(20))
def test_any_rhythm_keeps_its_order_and_its_beats(seed):
    chance = random.Random(seed)
    lengths = chance.choices(["Q", "E", "S", "32", "12", "24", "20", "E."], k=30)
    notes = " ".join(f"0 {length}" for length in lengths)
    straight, swung = beats(notes, 0), beats(notes, chance.uniform(0.1, 0.9))
    assert all(earlier < later for earlier, later in pairwise(swung))
    for written, heard in zip(straight, swung, strict=True):
        assert heard == written if written % 1 < 0.5 else written <= heard < int(written) + 1
