"""Tools for the tests of nodes, effects and the compiler."""

import numpy as np
import soundfile
from support import RATE, db, difference_db, lone, peak_db

import synthaudio as sa
from synthaudio.api.offline import Rendering
from synthaudio.compiler.kernels.reference import reference_kernel
from synthaudio.preset.options import Export

RATES = [22_050, 44_100, 48_000, 96_000]
SLOW_RATE = 8_000  # for the numpy path, which takes a millisecond a frame


def fitted(audio, frames):
    """That many frames as float64, with trimmed silence put back, and mono as a flat array."""
    audio = np.pad(audio[:frames].astype(float), ((0, max(0, frames - len(audio))), (0, 0)))
    return audio[:, 0] if audio.shape[1] == 1 else audio


def heard(out, seconds=0.1, nodes=None, *, rate=RATE, seed=None, **settings):
    """The first `seconds` of one note, which stops a little later."""
    preset = lone(out, nodes, **{"stop": seconds + 0.01, **settings})
    return fitted(sa.render(preset, rate=rate, seed=seed), round(seconds * rate))


def clock(signal, rate=RATE):
    """The time of each frame."""
    return np.arange(len(signal)) / rate


def played(timeline, out, nodes=None, params=None, **settings):
    """A preset of one instrument and a timeline. An entry with no other command plays it."""
    commands = [e if e.keys() & {"set", "release"} else {"play": "it", **e} for e in timeline]
    return lone(out, nodes, params, **settings).replace(timeline=commands)


def recorded(path, samples, rate=RATE):
    soundfile.write(path, samples, rate, subtype="FLOAT")
    return path


def source(folder, samples, rate=RATE):
    """An instrument's `out` that plays these samples, mono or stereo."""
    file = recorded(folder / "source.wav", samples, rate)
    if samples.ndim == 1:
        return sa.Sample(file)
    return [sa.Sample(file, channel=side) for side in ("left", "right")]


def white(frames, seed=0, channels=()):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, (frames, *channels)).astype(np.float32)


def impulse(rate=RATE):
    return sa.Ramp([{"at": 1 / rate, "to": 0, "curve": "step"}], start=1)


def spectrum(signal, rate=RATE):
    """Hertz, and the amplitude of a sine there. The window leaks -150 dB beyond 8 bins."""
    window = np.kaiser(len(signal), 20)
    sizes = abs(np.fft.rfft(signal * window)) * 2 / window.sum()
    return np.fft.rfftfreq(len(signal), 1 / rate), sizes


def aliasing_db(signal, freq, rate=RATE):
    """The power of all that is not a harmonic of `freq`, against the power of the harmonics."""
    hertz, sizes = spectrum(signal, rate)
    harmonic = abs(hertz - freq * np.round(hertz / freq)) < 8 * hertz[1]
    return db(np.linalg.norm(sizes[~harmonic]) / np.linalg.norm(sizes[harmonic & (hertz > 10)]))


def pitch(signal, rate=RATE):
    """In hertz, from the first and last rising zero crossings."""
    before = np.flatnonzero((signal[:-1] < 0) & (signal[1:] >= 0))
    crossings = before + signal[before] / (signal[before] - signal[before + 1])
    return rate * (len(crossings) - 1) / (crossings[-1] - crossings[0])


def error_db(preset, rate=SLOW_RATE, frames=150):
    """The compiled path's worst sample against numpy's, relative to the peak."""
    rendering = Rendering(preset, Export(rate=rate), reference_kernel, block=frames)
    expected = rendering.folded(next(iter(rendering))).T
    assert abs(expected).max() > 1e-3, "silence would prove nothing"
    return difference_db(sa.render(preset, rate=rate)[:frames], expected) - peak_db(expected)


def assert_close(actual, expected, within):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=within, equal_nan=False)
