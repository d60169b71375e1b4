"""Each bundled module against its maths or physics, and the cookbook that goes with them."""

import re
import warnings
from itertools import product

import numpy as np
import pytest
from scipy import optimize, signal, special
from soundlab import assert_close, clock, fitted, spectrum
from support import RATE, ROOT, db, peak_db

import synthaudio as sa
from synthaudio.preset.finding import bundled_names

PAGE = (ROOT / "docs" / "modules.md").read_text("utf-8")
NAMES = list(bundled_names("modules"))
CLICK = sa.Pulse(0)


def using(name, seconds=1, params=None, **inputs):
    nodes = {"out": {"type": name, **inputs}}
    instrument = {"nodes": nodes, "gate": seconds, "stop": seconds + 0.01}
    return sa.Preset(use=[name], params=params, instruments={"it": instrument})


def sound(name, seconds=1, **inputs):
    return fitted(sa.render(using(name, seconds, **inputs)), round(seconds * RATE))


def response(name, **inputs):
    """The gain at each whole hertz."""
    return abs(np.fft.rfft(sound(name, input=CLICK, **inputs)))


def partial(audio, hertz, rate=RATE, within=0.03):
    """The frequency and size of the highest peak near `hertz`."""
    size = 2**18
    sizes = abs(np.fft.rfft(audio * np.hanning(len(audio)), size)) * 4 / len(audio)
    top = np.where(abs(np.fft.rfftfreq(size, 1 / rate) / hertz - 1) < within, sizes, 0).argmax()
    a, b, c = np.log(sizes[top - 1 : top + 2])
    assert b >= max(a, c), f"there is no peak near {hertz} Hz"
    return (top + (a - c) / (a - 2 * b + c) / 2) * rate / size, sizes[top]


def cents(ratio):
    return abs(1200 * np.log2(ratio))


def hz(note):
    return 440 * 2 ** (note / 12)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.sweep(9)
def test_nothing_clips_at_the_corners_of_the_knobs(name):
    preset = sa.load(name)
    for ends in product(*((knob.min, knob.max) for knob in preset.params.values())):
        audio = sa.render(preset, params=dict(zip(preset.params, ends, strict=True)))
        assert np.isfinite(audio).all(), ends
        assert -30 < peak_db(audio) < 0, ends


def test_the_manual_lists_every_module_with_its_inputs():
    rows = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", PAGE, re.MULTILINE)
    listed = {name: re.findall(r"`(\w+)`", inputs) for name, inputs in rows}
    assert listed == {name: list(sa.load(name).modules[name].inputs) for name in NAMES}


# Effects


def test_the_flanger_is_a_comb_with_feedback():
    late = np.exp(-2j * np.pi * np.arange(RATE // 2 + 1) * 0.001)
    expected = abs(0.5 + 0.5 * late / (1 - 0.5 * late))
    assert_close(response("flanger", delay=0.001, depth=0), expected, 1e-3)


def test_the_flanger_sweeps_by_octaves():
    audio = sound("flanger", 1.1, input=sa.Pulse(1), feedback=0, wet=1, depth=1)
    assert audio[RATE:].argmax() == 0.004 * RATE  # a quarter of a sweep in


def test_the_phaser_has_the_notches_of_six_poles():
    notches = signal.find_peaks(-db(response("phaser", depth=0, feedback=0)), height=40)[0]
    # The filters' warping of frequency is 1.2% at the top notch.
    assert notches == pytest.approx(800 * np.tan(np.radians([15, 45, 75])), rel=0.015)


def test_the_tremolo_dips_by_its_depth_and_can_swing():
    audio = sound("tremolo", input=1, depth=0.6, phase=[0, 0.5])
    assert_close(audio, 0.7 + np.outer(np.cos(2 * np.pi * 5 * clock(audio)), [0.3, -0.3]), 1e-4)


def test_the_ring_modulator_leaves_only_the_sum_and_the_difference():
    sizes = spectrum(sound("ring_modulator", input=sa.Sine(1000)))[1]
    assert_close(sizes[[700, 1000, 1300]], [0.5, 0, 0.5], 1e-4)


@pytest.mark.parametrize("shift", [-12, -5, 1, 7, 12])
def test_the_pitch_shifter_moves_a_tone(shift):
    preset, ratio = (
        using("pitch_shifter", 2, {"x": 0}, input=sa.Sine(), shift="x"),
        2 ** (shift / 12),
    )
    # 1000 Hz has whole cycles between the two taps, and so is exact. The others are not.
    for tone, miss in ((1000, 0), (437, 1), (2113, 1)):
        audio = sa.render(preset, params={"x": shift}, note=12 * np.log2(tone / 440))
        found, size = partial(audio[RATE // 4 : 2 * RATE, 0], tone * ratio, within=0.9)
        assert abs(found - tone * ratio) < 0.1 + miss * abs(ratio - 1) / 0.06
        assert size > (0.45 if miss else 0.98)


def test_grains_are_shifted_spread_and_free_of_clicks():
    audio = sound("grain_cloud", 5, input=sa.Sine(500), shift=7, detune=0)[RATE:]
    hertz, sizes = spectrum(audio[:, 0])
    assert cents(np.average(hertz, weights=sizes**2) / 500 / 2 ** (7 / 12)) < 5
    assert db(sizes[hertz > 1500].max() / sizes.max()) < -70
    assert db(audio.std() / 0.5**0.5) == pytest.approx(0, abs=1.5)
    assert np.corrcoef(audio.T)[0, 1] < 0.9


@pytest.mark.parametrize(
    ("vowel", "size", "formants"),
    [
        (0, 1, [730, 1090, 2440]),
        (1, 1, [530, 1840, 2480]),
        (2, 1, [270, 2290, 3010]),
        (3, 1, [570, 840, 2410]),
        (4, 0.8, [375, 1088, 2800]),
        (1.5, 1, [400, 2065, 2745]),
    ],
)
def test_a_vowel_has_its_formants(vowel, size, formants):
    peaks = signal.find_peaks(response("vowel", vowel=vowel, size=size), prominence=0.1)[0]
    assert peaks == pytest.approx(formants, rel=0.02)


def decay_time(audio, low, high):
    """T30, from Schroeder's backward integral of one band."""
    band = signal.sosfilt(signal.butter(4, [low, high], "band", fs=RATE, output="sos"), audio.T)
    left = db(np.cumsum((band**2).sum(axis=0)[::-1])[::-1] ** 0.5)
    span = (left < left[0] - 5) & (left > left[0] - 35)
    return -60 / np.polyfit(clock(left)[span], left[span], 1)[0]


@pytest.mark.parametrize(("size", "decay"), [(3, 0.5), (12, 1.5), (40, 4)])
def test_the_room_rings_for_its_decay_time(size, decay):
    params = {"size": size, "decay": decay}
    preset = using(
        "room", 5, dict.fromkeys(params, 1), input=CLICK, wet=1, **{k: k for k in params}
    )
    audio = fitted(sa.render(preset, params=params), 5 * RATE)
    # Five per cent is about the least change in a reverb's length that a listener can tell.
    assert decay_time(audio, 200, 800) == pytest.approx(decay, rel=0.05)
    assert decay_time(audio, 6000, 12_000) < 0.6 * decay
    assert abs(np.corrcoef(audio.T)[0, 1]) < 0.2


def test_the_room_neither_clicks_nor_blows_up_as_its_size_jumps():
    size = "[5, 40, 2, 50, 1, 20][time * 2]"
    tone = sa.Sine(300) * "0.1 * smoothstep(0, 0.1, time) * (1 - smoothstep(2.9, 3, time))"
    audio = sound("room", 7, input=tone, size=size, decay=2, wet=1)
    highs = signal.sosfilt(signal.butter(8, 8000, "high", fs=RATE, output="sos"), audio.T)
    assert -30 < peak_db(audio) < -6
    assert peak_db(highs) < peak_db(audio) - 50
    assert peak_db(audio[6 * RATE :]) < peak_db(audio) - 60


# Sources


def bar_ratios():
    """A free bar has cos(x) cosh(x) = 1, and frequencies as the squares of the roots."""
    roots = optimize.newton(lambda x: np.cos(x) - 1 / np.cosh(x), np.pi * np.arange(1.5, 7))
    return (roots / roots[0]) ** 2


def membrane_ratios():
    zeros = np.sort(np.concatenate([special.jn_zeros(m, 3) for m in range(8)]))
    return zeros[:12] / zeros[0]


@pytest.mark.parametrize(
    ("name", "inputs", "ratios"),
    [
        ("struck_bar", {"position": 0}, bar_ratios()),
        ("struck_membrane", {}, membrane_ratios()),
        ("struck_plate", {"aspect": 1}, [1, 2.5, 4, 5, 6.5, 8.5, 9, 10]),
        ("struck_plate", {"aspect": 2}, [1, 1.6, 2.6, 3.4, 4, 5]),
        ("struck_bell", {"warble": 0}, [0.5, 1, 1.2, 1.5, 2, 2.5, 3, 4]),
    ],
)
def test_a_struck_body_has_its_textbook_modes(name, inputs, ratios):
    audio = sound(name, 0.5, decay=10, hardness=1, **inputs)
    for ratio in ratios:
        found, size = partial(audio, 440 * ratio, within=0.005)
        assert cents(found / 440 / ratio) < 1, ratio
        assert size > 1e-3, ratio


@pytest.mark.parametrize(
    ("name", "still", "ratio"),
    [
        ("struck_bar", 0.224, 1),
        ("struck_bar", 0.5, 2.7565),
        ("struck_membrane", 0, 1.5933),
        ("plucked_string", 0.5, 2),
    ],
)
def test_a_mode_is_missing_if_it_is_still_at_the_place_of_the_blow(name, still, ratio):
    missing, present = (spectrum(sound(name, position=at, decay=5))[1] for at in (still, 0.35))
    assert db(missing[round(440 * ratio)] / present[round(440 * ratio)]) < -20


@pytest.mark.parametrize("rate", [44_100, 48_000])
def test_the_plucked_string_is_in_tune_from_e1_to_c7(rate):
    preset = using("plucked_string", 0.6)
    for note in range(-41, 28, 4):
        audio = sa.render(preset, note=note, rate=rate)[: rate * 6 // 10, 0]
        assert cents(partial(audio, hz(note), rate)[0] / hz(note)) < 3, note


def test_the_plucked_string_waits_for_its_trigger_and_falls_60_db_in_its_decay():
    audio = sound("plucked_string", 1.5, trigger="time > 0.2", decay=2, damping=0)
    early, late = (partial(audio[at : at + RATE // 4], 440)[1] for at in (RATE // 4, RATE * 5 // 4))
    assert not audio[: RATE // 5 - 1].any()
    assert db(early / late) == pytest.approx(30, rel=0.02)


def steady_harmonics(name, drive, knob):
    """Check that each note speaks in tune, and give the sizes of harmonics 2 and 3 against 1."""
    preset = using(name, 1.2, {"x": 0}, **{drive: sa.ADSR(attack=0.06), knob: "x"})
    for note, amount in product(range(-33, 16, 6), (0, 0.5, 1)):
        audio = sa.render(preset, note=note, params={"x": amount})[
            RATE * 7 // 10 : RATE * 6 // 5, 0
        ]
        found, size = partial(audio, hz(note))
        assert cents(found / hz(note)) < 5, (note, amount)
        assert size > 0.3, (note, amount)
        hertz, sizes = spectrum(audio)
        yield [sizes[abs(hertz - found * n) < 4].max() / size for n in (2, 3)]


def test_the_bowed_string_speaks_in_tune_with_the_sawtooth_of_helmholtz_motion():
    for harmonics in steady_harmonics("bowed_string", "bow", "pressure"):
        assert_close(db(np.multiply(harmonics, [2, 3])), 0, 3)


def test_the_pipe_speaks_in_tune_with_odd_harmonics():
    for second, third in steady_harmonics("blown_pipe", "breath", "brightness"):
        assert second < 0.03
        assert 0.1 < third < 1 / 3  # which is a square wave's


def test_a_scatter_has_its_density_and_its_range_of_pitch():
    audio = sound(
        "scatter", 20, density=20, freq=4000, spread=0.5, decay=0.0003
    )  # too short to overlap
    is_loud = abs(audio).sum(axis=1) > 1e-6
    hits = (np.diff(np.flatnonzero(is_loud)) > 10).sum()
    assert hits == pytest.approx(400, abs=3 * 400**0.5)  # a Poisson count
    hertz, sizes = spectrum(sound("scatter", 5, density=100, freq=4000, spread=0.5)[:, 0])
    assert np.sum(sizes[(hertz > 2700) & (hertz < 5800)] ** 2) > 0.95 * np.sum(sizes**2)


# The cookbook


@pytest.fixture
def cooked(tmp_path):
    def cook(name):
        text = PAGE.split(f"# {name}.toml\n")[1].split("```")[0]
        (file := tmp_path / f"{name}.toml").write_text(text, "utf-8")
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            audio = sa.render(file)
        assert len(text.splitlines()) < 25
        assert -12 < peak_db(audio) < -1
        assert peak_db(audio[-RATE // 500 :]) < peak_db(audio) - 30
        return audio[:, 0].astype(float)

    return cook


def test_the_fire_roars_steadily_and_crackles_in_bursts(cooked):
    hertz, _, power = signal.spectrogram(cooked("fire")[RATE : 6 * RATE], RATE, "hann", 512)
    lows, highs = power[hertz < 400].sum(axis=0), power[hertz > 2000].sum(axis=0)
    assert lows.mean() > highs.mean()
    assert lows.max() < 20 * np.median(lows)
    assert highs.max() > 100 * np.median(highs)


def test_the_pots_bubbles_rise_in_pitch(cooked):
    hertz, _, power = signal.spectrogram(cooked("pot"), RATE, "hann", 1024, 768, 8192)
    steps = np.diff(np.log2(hertz[power.argmax(axis=0)] + 1))
    glides = steps[(abs(steps) < 0.2) & (power.max(axis=0)[1:] > 0.03 * power.max())]
    assert len(glides) > 100
    assert np.mean(glides > 0) > 0.8


def test_the_glass_is_inharmonic_and_its_high_modes_die_first(cooked):
    audio = cooked("glass")
    early, late = (
        np.array([partial(audio[at : at + RATE // 10], 880 * r)[1] for r in (1, 2.32, 4.25)])
        for at in (0, RATE * 3 // 4)
    )
    assert early.min() > 0.02
    assert np.all(np.diff(late / early) < 0)
