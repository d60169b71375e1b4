"""The forms that people really type sound just like the clean form."""

import unicodedata
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soundfile

import synthaudio as sa

CLEAN = Path(__file__).with_name("everything.toml")


def sound(source):
    return sa.render(source, rate=8000)


@cache
def clean_sound():
    return sound(CLEAN)


@pytest.mark.parametrize(
    "changes",
    [
        {"# Most": "\ufeff# Most", "\n": "\r\n"},
        {"\n": " \t\n\n  ", " = ": "\t=  "},
        {'"Bb3"': '"b♭3"', '"C4"': '" c4 "', "A3 E": "a3 e", "(Bb3": "(B♭3"},
        {'"lowpass"': '"Low-pass"', '"saw"': '" SAW "', '"pink"': '"Pink"', '"exp"': '"Exp"'},
        {"harmonic_minor": "Harmonic minor", '"footstep"': '" Footstep"', '"3/4"': '"3 / 4"'},
        {'"$riff ': '"""\n| $riff |\n ', " Q | ": "   Q\n", '*2 - E"': ' *2 - E |"""'},
        {"40.0": "40", "voices = 4": "voices = 4.0", "seed = 3": "seed = 3.0", "q = 2": 'q = "2"'},
        {"wobble * 3": "wobble×3", "freq * spread": " freq*spread\\n", "hiss * 0.1": "hiss * .1"},
        {'{ type = "sine", freq = 5 }': '{\n  type = "sine",\n  freq = 5,\n}'},
        {"wobble =": '"колебание" =', "wobble": "колебание", "level =": '"स्तर" =', "level": "स्तर"},
        {"length =": '"dur\xe9e" =', '"length"': '"dure\u0301e"', '"calm"': '"calm "'},
    ],
    ids=lambda changes: ascii(next(iter(changes.values())))[:20],
)  # fmt: skip
@pytest.mark.sweep(3)
def test_another_way_of_writing_it(write, changes):
    text = CLEAN.read_text("utf-8")
    for clean, typed in changes.items():
        assert clean in text
        text = text.replace(clean, typed)
    assert abs(clean_sound()).max() > 0.05
    np.testing.assert_array_equal(sound(write(text, "Mein Stück 音.TOML")), clean_sound())


@pytest.mark.parametrize(("stored", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_paths_from_other_systems(write, stored, typed):
    folder = unicodedata.normalize(stored, "sons d'été")
    write('[instruments.it.nodes]\nout = { type = "sample", file = "a.wav" }', f"{folder}/a.toml")
    with open(f"{folder}/a.wav", "wb") as file:
        soundfile.write(file, np.full(800, 0.5), 8000, format="WAV")
    text = unicodedata.normalize(typed, 'extends = ".\\\\sons d\'été\\\\a.toml"')
    assert sound(write(text))[400, 0] == pytest.approx(0.5)
