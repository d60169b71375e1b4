"""`check` warns where the notes between bar lines do not fill whole bars."""

import random
import re
import warnings
from fractions import Fraction

import pytest
from sequencing import piece
from support import ROOT, command

import synthaudio as sa
from synthaudio.preset.checks.bar_lines import wrong_bars

PHRASES = {"half": "x H", "two": "x W | x W", "upbeat": "x Q | x W"}
WALTZ_LATER = {"timeline": [{"at": "2:1", "meter": "3/4"}]}


def causes(track, **keys):
    phrases = PHRASES if "$" in track else {}
    return [slip.cause for slip in wrong_bars(piece(track, **{"phrases": phrases, **keys}))]


@pytest.mark.parametrize(
    ("notes", "keys", "cause"),
    [
        ("x W | x H. | x W", {}, "bar 2 is 1 beat too short for 4/4"),
        ("x W x E | x W", {}, "bar 1 is 1/2 of a beat too long for 4/4"),
        ("| x Q | x W", {}, "bar 1 is 3 beats too short for 4/4"),
        ("x W | x H", {}, "bar 2 is 2 beats too short for 4/4"),
        ("x Q | x W | x H", {}, "bar 3 is 2 beats too short for 4/4"),
        ("x W | x H. (x 12)*2 |", {}, "bar 2 is 1/3 of a beat too short for 4/4"),
        ("x H. | x H | x H.", {"meter": "6/8"}, "bar 2 is 2 beats too short for 6/8"),
        ("$two+5 | $two x Q. | x W", {}, "bars 3 to 4 are 1.5 beats too long for 4/4"),
        ("x W | (x W | x H.) | x W", {}, "bar 2 can be 1 beat too short for 4/4"),
        ("x W | x H. x H | x W", {}, "bar 2 is 1 beat too long for 4/4"),
        ("x W | x H. | x H | x W", WALTZ_LATER, "bar 3 is 1 beat too short for 3/4"),
    ],
)
def test_a_wrong_bar_is_named_with_how_wrong_it_is(notes, keys, cause):
    assert causes(notes, **keys) == [cause]


@pytest.mark.parametrize(
    ("track", "keys"),
    [
        ("x H. x H", {}),
        ("| x W || x W~W | $half*2 | (x W | x H x H) | (x W)? |", {}),
        ("x Q | x W | x W", {}),
        ("x Q | x W | x H. |", {}),
        ("$upbeat | x W | x H.", {}),
        ("x W | x H. x Q~Q | x H. | x W", {}),
        ("x W | (x 67)*67 | x 2.6667 x 2.6667 x Q", {}),
        ({"notes": "x W | x Q", "repeat": 1}, {}),
        ("$a x H.", {"phrases": {"a": "x W | x Q"}}),
        ("x W | x H. | x W x H. | x H.", WALTZ_LATER),
        ({"steps": "x... | x... | x..."}, {}),
    ],
)
def test_what_players_write_is_left_alone(track, keys):
    assert causes(track, **keys) == []


def test_one_changed_length_is_found_in_any_meter():
    chance = random.Random(5)
    for _ in range(100):
        beats, unit = chance.randint(3, 13), chance.choice([2, 4, 8, 16])
        bars = [[f"x {unit}"] * beats for _ in range(chance.randint(2, 9))]
        keys, wrong = {"meter": f"{beats}/{unit}"}, chance.randrange(1, len(bars))
        assert causes(" | ".join(map(" ".join, bars)), **keys) == []
        share = chance.randint(2, 9)
        bars[wrong][chance.randrange(beats)] = f"x {unit * share}"
        (cause,) = causes(" | ".join(map(" ".join, bars)), **keys)
        assert cause.startswith(f"bar {wrong + 1} is {1 - Fraction(1, share)} of a beat too short")


def test_check_gives_the_file_line_and_key_and_loading_says_nothing(tmp_path):
    (tmp_path / "inner.toml").write_text('phrases.a = "x W | x H | x W"')
    (path := tmp_path / "song.toml").write_text(
        'use = ["organ", "./inner.toml"]\nchords = "C W | F W G Q | C W"\n'
        'tracks = [{ instrument = "organ", chords = "C W | F H. | G7 W" }]'
    )
    done = command("check", path.name, cwd=tmp_path)
    assert done.returncode == 0
    assert done.stderr.splitlines() == [
        "warning: song.toml:2: chords: bar 2 is 1 beat too long for 4/4",
        "warning: song.toml:3: tracks[1].chords: bar 2 is 1 beat too short for 4/4",
        "warning: inner.toml:1: phrases.a: bar 2 is 2 beats too short for 4/4",
    ]
    with warnings.catch_warnings(action="error"):
        sa.load(path)


def test_the_bundled_presets_and_the_manual_have_whole_bars(tmp_path):
    paths = [*(ROOT / "presets").glob("*.toml"), *(ROOT / "docs" / "examples").glob("*.toml")]
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for text in re.findall(r"^```toml\n(.*?)^```", page.read_text("utf-8"), re.S | re.M):
            if "|" in text:
                paths.append(tmp_path / f"{len(paths)}.toml")
                paths[-1].write_text(text, "utf-8")
    assert [(path.name, slip) for path in paths for slip in wrong_bars(sa.load(path))] == []
