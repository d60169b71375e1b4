"""These steps and measures are shared by the tests of the studio's page."""

import numpy as np
import pytest
from support import RATE


def spectrum(audio):
    window = np.hanning(len(audio))
    return abs(np.fft.rfft(audio.mean(axis=1) * window, 4 * RATE)) * 2 / window.sum()


def pitch(audio):
    return pytest.approx(spectrum(audio).argmax() / 4, rel=0.01)


def replace(studio, old, new):
    text = studio.text.input_value()
    assert old in text
    studio.text.fill(text.replace(old, new))


def choose(studio, name):
    studio.page.get_by_role("listbox").get_by_text(name, exact=True).click()


def values(studio):
    return [studio.page.get_by_label(f"Value of {n}").input_value() for n in ("ratio", "level")]
