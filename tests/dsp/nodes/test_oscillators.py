"""Oscillators against their Fourier series."""

import numpy as np
import pytest
from scipy.special import jv
from soundlab import RATES, aliasing_db, assert_close, clock, heard, pitch, played, spectrum
from support import RATE, db, lone

import synthaudio as sa

TAU = 2 * np.pi
SHAPES = {
    "sine": lambda cycles: np.sin(TAU * cycles),
    "triangle": lambda cycles: 1 - 4 * abs((cycles + 0.25) % 1 - 0.5),
    "saw": lambda cycles: 2 * ((cycles + 0.5) % 1) - 1,
    "square": lambda cycles: np.where(cycles % 1 < 0.5, 1.0, -1.0),
}
SERIES = {
    "triangle": lambda n: 8 / np.pi**2 * np.sin(n * np.pi / 2) / n**2,
    "saw": lambda n: 2 / np.pi * (-1) ** (n + 1) / n,
    "square": lambda n: 4 / np.pi * (n % 2) / n,
}
WAVES = [
    *({"type": shape} for shape in SHAPES),
    *({"type": "square", "width": width} for width in (0.02, 0.1, 0.33, 0.9)),
    {"type": "square", "width": "0.25 * velocity"},
]
PITCHES = [27.5, 41.2, 61.7, 130.8, 277.2, 443.1, 987.8, 1661.2, 2637.3, 3729.3, 4434.9, 4999.1]


def named(wave):
    return "-".join(map(str, wave.values()))


def notes_of(wave, pitches, seconds, rate, **settings):
    """One compiled instrument plays each pitch in turn; a row for each."""
    timeline = [
        {"at": 2 * seconds * n, "note": 12 * np.log2(freq / 440)} for n, freq in enumerate(pitches)
    ]
    audio = sa.render(played(timeline, wave, stop=1.5 * seconds, **settings), rate=rate)[:, 0]
    starts = [round(entry["at"] * rate) for entry in timeline]
    return [audio[start : start + round(seconds * rate)].astype(float) for start in starts]


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("wave", WAVES, ids=named)
@pytest.mark.sweep(10)
def test_a_steady_wave_aliases_below_80_db(wave, rate):
    notes = notes_of(wave, PITCHES, 1, rate)
    worst = max(aliasing_db(note, freq, rate) for note, freq in zip(notes, PITCHES, strict=True))
    assert worst < -80


@pytest.mark.parametrize("shape", SERIES)
def test_a_pitch_that_could_move_but_rests_is_as_clean(shape):
    notes = notes_of({"type": shape}, PITCHES, 1, RATE, legato=True, gate=0.1)
    assert max(aliasing_db(note, freq) for note, freq in zip(notes, PITCHES, strict=True)) < -80


@pytest.mark.parametrize("shape", SERIES)
@pytest.mark.parametrize("freq", [55, 440, 3000])
def test_harmonics_have_their_textbook_size_and_phase_up_to_18_khz(shape, freq):
    bins = np.fft.rfft(heard({"type": shape, "freq": freq}, 0.2)) * 2j / (0.2 * RATE)
    numbers = np.arange(1, 18_000 // freq + 1)
    expected = SERIES[shape](numbers)
    # 0.1 dB, or 80 dB under the fundamental where there should be nothing.
    np.testing.assert_allclose(bins[numbers * freq // 5], expected, rtol=0.012, atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_slow_wave_is_the_textbook_shape_and_keeps_within_one(shape):
    signal = heard({"type": shape, "freq": 2}, 1)
    cycles = 2 * clock(signal)
    clear_of_corners = abs((cycles + 0.125) % 0.25 - 0.125) > 0.01
    assert_close(signal[clear_of_corners], SHAPES[shape](cycles)[clear_of_corners], 1e-3)
    assert abs(signal).max() <= 1.001


@pytest.mark.parametrize("wave", WAVES[:4], ids=named)
def test_a_wave_starts_at_zero_and_rises(wave):
    signal = heard(wave)
    assert abs(signal[0]) < 1e-4
    assert (signal[1:10] > 0).all()


@pytest.mark.parametrize("width", [0.1, 0.25, 0.8])
def test_width_is_the_share_of_a_cycle_that_is_high(width):
    signal = heard(sa.Square(50, width=width), 0.2)
    cycles = 50 * clock(signal) % 1
    assert_close(np.median(signal[cycles < width]), 1, 0.01)
    assert_close(np.median(signal[cycles > width]), -1, 0.01)
    assert_close((signal > 0).mean(), width, 0.002)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("shape", SHAPES)
def test_pitch_and_length_hold_at_every_rate(shape, rate):
    level = sa.ADSR(attack=0.01, release=0.2)
    audio = sa.render(lone(level * "tone", {"tone": {"type": shape}}, note="C4"), rate=rate)[:, 0]
    cents = 1200 * np.log2(pitch(audio[rate // 10 : rate // 2], rate) / 261.6256)
    assert abs(cents) < 0.1
    assert abs(len(audio) / rate - 0.7) < 0.001


def test_a_sine_is_exact():
    signal = heard(sa.Sine(440), 1)
    # Half a step of a 32-bit phase on each of 48,000 frames is 3.5e-5 radians.
    assert_close(signal, np.sin(TAU * 440 * clock(signal)), 4e-5)


def test_a_very_slow_sine_keeps_time():
    signal = heard(sa.Sine(0.05), 20, rate=8000)
    assert_close(signal, np.sin(TAU * 0.05 * clock(signal, 8000)), 160_000 * np.pi / 2**32 + 1e-6)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("phase", [0.25, -0.75, 7.25])
def test_phase_is_in_cycles(shape, phase):
    plain = heard({"type": shape, "freq": 120})
    assert_close(heard({"type": shape, "freq": 120, "phase": phase})[:-100], plain[100:], 1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_negative_pitch_runs_the_wave_backwards(shape):
    assert_close(heard({"type": shape, "freq": -330}), -heard({"type": shape, "freq": 330}), 1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_wave_past_nyquist_is_never_louder_than_its_textbook_size(shape):
    for freq in (24_000, 30_000, 1e9):
        assert abs(heard({"type": shape, "freq": freq}, 0.01)).max() <= 1.001


def test_fm_passes_through_zero():
    signal = heard(sa.Sine(200 + 1500 * sa.Sine(300)), 0.1)
    freq = 200 + 1500 * np.sin(TAU * 300 * clock(signal))
    assert freq.min() < -1000
    assert_close(signal, np.sin(TAU * (np.cumsum(freq) - freq) / RATE), 1e-4)


def test_phase_modulation_has_bessel_sidebands():
    _, sizes = spectrum(heard(sa.Sine(5000, phase=sa.Sine(300) * (2 / TAU)), 1))
    orders = np.arange(-6, 7)
    assert_close(sizes[5000 + 300 * orders], abs(jv(orders, 2)), 1e-4)


def test_a_swept_pitch_does_not_drift_in_phase():
    signal = heard(sa.Sine(sa.Ramp([{"at": 1, "to": 50, "curve": "exp"}], start=2000)), 1)
    freq = 2000 * (50 / 2000) ** clock(signal)
    # 530 cycles, at float32's few parts in 1e7 for the pitch.
    assert_close(signal, np.sin(TAU * (np.cumsum(freq) - freq) / RATE), 5e-3)


@pytest.mark.parametrize("shape", SERIES)
def test_a_gliding_wave_does_not_tick(shape):
    """Nothing may appear under the fundamental, where only ticks and aliases could."""
    glide = sa.Ramp([{"at": 1, "to": 4000, "curve": "exp"}], start=2000)
    hertz, sizes = spectrum(heard({"type": shape, "freq": glide}, 1))
    assert db(np.linalg.norm(sizes[hertz < 1500]) / np.linalg.norm(sizes)) < -80


def test_harmonics_are_the_sum_of_sines_as_given():
    amplitudes, phases = [0.5, 0, 2, -0.25], [0.25, 0.1, -0.4]
    signal = heard(sa.Harmonics(amplitudes, phases=phases), note="A3")
    partials = enumerate(zip(amplitudes, [*phases, 0], strict=True), 1)
    expected = sum(a * np.sin(TAU * (220 * n * clock(signal) + p)) for n, (a, p) in partials)
    assert_close(signal, expected, 1e-4)


def test_harmonics_past_nyquist_are_left_out():
    signal = heard(sa.Harmonics([1] * 8, freq=7000))
    assert_close(signal, sum(np.sin(TAU * 7000 * n * clock(signal)) for n in (1, 2, 3)), 1e-4)


def test_a_harmonic_can_have_an_envelope():
    signal = heard(sa.Harmonics([0, sa.Ramp([{"at": 0.1, "to": 1}])], freq=100))
    assert_close(signal, 10 * clock(signal) * np.sin(TAU * 200 * clock(signal)), 1e-4)
