"""Filters and shapers against the Audio EQ Cookbook, scipy and closed forms."""

import numpy as np
import pytest
from scipy import signal as scipy_signal
from soundlab import RATES, assert_close, clock, heard, impulse, pitch, played
from support import RATE

import synthaudio as sa

TWO_POLES = ["lowpass", "highpass", "bandpass", "notch", "allpass", "peak", "lowshelf", "highshelf"]
# Low, high, sharp and broad: (freq, q, gain_db).
SETTINGS = [(30, 0.7071, 6), (440, 10, -12), (1000, 0.3, 18), (9000, 2, -3)]


def cookbook(tag, freq, q, gain_db, rate):
    """Robert Bristow-Johnson's biquad coefficients, as (b, a)."""
    angle, a = 2 * np.pi * freq / rate, 10 ** (gain_db / 40)
    cos, alpha = np.cos(angle), np.sin(angle) / (2 * q)
    poles = [1 + alpha, -2 * cos, 1 - alpha]

    def shelf(cos, sign):
        centre, edge = a + 1 + (a - 1) * cos, 2 * np.sqrt(a) * alpha
        return np.array([centre + edge, sign * 2 * (a - 1 + (a + 1) * cos), centre - edge])

    return {
        "lowpass": (np.array([1, 2, 1]) * (1 - cos) / 2, poles),
        "highpass": (np.array([1, -2, 1]) * (1 + cos) / 2, poles),
        "bandpass": ([alpha, 0, -alpha], poles),
        "notch": ([1, -2 * cos, 1], poles),
        "allpass": (poles[::-1], poles),
        "peak": (
            [1 + alpha * a, -2 * cos, 1 - alpha * a],
            [1 + alpha / a, -2 * cos, 1 - alpha / a],
        ),
        "lowshelf": (a * shelf(-cos, 1), shelf(cos, -1)),
        "highshelf": (a * shelf(cos, -1), shelf(-cos, 1)),
    }[tag]


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("tag", TWO_POLES)
def test_a_two_pole_filter_has_the_cookbooks_impulse_response(tag, rate):
    names = ("cutoff", "q", "boost")
    timeline = [
        {"at": n, "params": dict(zip(names, row, strict=True))} for n, row in enumerate(SETTINGS)
    ]
    node = {"type": tag, "input": impulse(rate), "freq": "cutoff", "q": "q", "gain_db": "boost"}
    params = {name: {"default": 1, "min": -100, "max": 1e4} for name in names}
    audio = sa.render(played([*timeline, {"at": 9}], node, params=params, stop=0.5), rate=rate)
    for n, row in enumerate(SETTINGS):
        expected = scipy_signal.lfilter(*cookbook(tag, *row, rate), scipy_signal.unit_impulse(4000))
        # A few float32 roundings of the largest sample, or of the impulse itself.
        assert_close(audio[n * rate :, 0][:4000], expected, 1e-6 * max(1, abs(expected).max()))


@pytest.mark.parametrize("tag", ["lowpass", "highpass"])
def test_the_default_q_is_butterworths(tag):
    noise = heard(sa.Noise(seed=1))
    expected = scipy_signal.lfilter(*scipy_signal.butter(2, 700, tag, fs=RATE), noise)
    assert_close(heard({"type": tag, "input": sa.Noise(seed=1), "freq": 700}), expected, 2e-5)


@pytest.mark.parametrize("tag", TWO_POLES)
def test_a_filter_as_an_effect_is_the_same_filter_on_each_side(tag):
    sides, table = [sa.Noise(seed=1), sa.Saw()], {"type": tag, "q": 3, "gain_db": 4}
    expected = scipy_signal.lfilter(*cookbook(tag, 1000, 3, 4, RATE), heard(sides), axis=0)
    assert_close(heard(sides, effects=[table]), expected, 1e-5)


@pytest.mark.parametrize("rate", RATES[:3])
@pytest.mark.parametrize("tag", [*TWO_POLES, "ladder"])
def test_a_cutoff_swept_out_of_the_audio_band_stays_bounded(tag, rate):
    sweep = sa.Ramp([{"at": 0.05, "to": 39_000}, {"at": 0.1, "to": 39_000}, {"at": 0.15, "to": 0}])
    wobble = sa.Sine(900) * 40_000 * "time > 0.2"
    node = {"type": tag, "input": sa.Saw(110) * 0.25, "freq": 1000 + sweep + wobble}
    assert 0.05 < abs(heard(node, 0.4, rate=rate)).max() < 1


def test_a_swept_lowpass_follows_the_textbook_recurrence():
    sweep = sa.Ramp([{"at": 0.1, "to": 200, "curve": "exp"}], start=8000)
    source, band, low, expected = heard(sa.Saw(110)), 0, 0, []
    cutoffs = 8000 * (200 / 8000) ** (clock(source) / 0.1)
    for sample, g in zip(source, np.tan(np.pi * cutoffs / RATE), strict=True):
        first = (band + g * (sample - low)) / (1 + g * (g + 1 / 4))
        expected.append(low + g * first)
        band, low = 2 * first - band, 2 * expected[-1] - low
    assert_close(heard(sa.Lowpass(sa.Saw(110), freq=sweep, q=4)), expected, 1e-4)


@pytest.mark.parametrize("resonance", [0, 0.5, 0.9])
def test_a_quiet_ladder_is_four_poles_in_a_loop(resonance):
    corner = 2 * RATE * np.tan(np.pi * 2000 / RATE)
    poles = np.polyadd(np.poly([-corner] * 4), [4 * resonance * corner**4])
    b, a = scipy_signal.bilinear([corner**4], poles, RATE)
    signal = heard(sa.Ladder(impulse() * 0.001, freq=2000, resonance=resonance)) * 1000
    assert_close(signal, scipy_signal.lfilter(b, a, scipy_signal.unit_impulse(len(signal))), 1e-5)


def test_a_ladder_sings_in_tune_at_a_steady_level():
    song = heard(sa.Ladder(impulse(), freq=880, resonance=1.1), 1)[RATE // 2 :]
    assert abs(1200 * np.log2(pitch(song) / 880)) < 5
    assert 0.1 < abs(song).max() < 1


@pytest.mark.parametrize("rate", [44_100, 96_000])
@pytest.mark.parametrize("seconds", [0.002, 0.3])
def test_smooth_charges_like_an_rc_circuit(seconds, rate):
    signal = heard(sa.Smooth(1, seconds=seconds), 10 * seconds, rate=rate)
    assert_close(signal, 1 - np.exp(-(clock(signal, rate) + 1 / rate) / seconds), 2e-5)


def test_smooth_of_no_time_is_a_wire():
    assert_close(heard(sa.Smooth(sa.Saw(), seconds=0)), heard(sa.Saw()), 1e-6)


@pytest.mark.parametrize("gain", [0.01, 2, 1000])
def test_drive_is_tanh(gain):
    assert_close(heard(sa.Drive(sa.Sine(), gain=gain)), np.tanh(gain * heard(sa.Sine())), 1e-6)


@pytest.mark.parametrize("bits", [1, 3, 8])
def test_crush_rounds_to_its_bits(bits):
    steps = 2 ** (bits - 1)
    crushed = heard(sa.Crush(sa.Noise(seed=1), bits=bits))
    clean = heard(sa.Noise(seed=1))
    assert (crushed * steps % 1 == 0).all()
    assert_close(crushed, clean, 0.5 / steps + 1e-6)


@pytest.mark.parametrize("hold", [1, 2, 6, 7, 100])
def test_crush_holds_each_sample_at_its_rate(hold):
    clean = heard(sa.Noise(seed=1), 1)
    crushed = heard(sa.Crush(sa.Noise(seed=1), bits=24, rate=RATE / hold), 1)
    assert_close(crushed, np.repeat(clean[::hold], hold)[:RATE], 2e-7)
