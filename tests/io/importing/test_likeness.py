"""Imported presets sound like npm's jsfxr and zzfx, and hold only what they use."""

import json
import math
import re
import tomllib

import numpy as np
import pytest
from import_tools import THEIR_RATE, imported, match, match_of, originals

import synthaudio as sa
from synthaudio.io.importing import preset_text
from synthaudio.io.importing.parsing import parse

FORMATS = ["jsfxr", "zzfx"]
HALF_AND_HALF = ["typical"] * 25 + ["anywhere"] * 25


@pytest.mark.slow
@pytest.mark.parametrize(
    ("format", "kind"), [("jsfxr", "typical"), ("jsfxr", "anywhere"), ("zzfx", "typical")]
)
def test_45_of_50_sounds_match_in_spectrum_level_and_length(format, kind):
    matches = [match_of(sound, THEIR_RATE) for sound in originals(format, [kind] * 50, seed=1)]
    assert sum(match.is_close for match in matches) >= 45, matches


@pytest.mark.slow
def test_zzfx_settings_from_anywhere_have_the_right_length_and_match_unless_they_have_noise():
    for sound in originals("zzfx", ["anywhere"] * 18, seed=1, takes=1):
        found = match_of(sound, THEIR_RATE)
        assert abs(found.length) <= 0.005, sound.texts
        assert found.is_close or parse(sound.texts[0]).noise, (found, sound.texts)


SLIDING = {"wave_type": 2, "p_base_freq": 0.8, "p_freq_ramp": -0.68, "p_repeat_speed": 0.92}
REBOUNDING = {"wave_type": 1, "p_base_freq": 0.06, "p_freq_ramp": -0.4, "p_freq_dramp": 0.6}
FRAME_FOR_FRAME = {
    "a sine past Nyquist": ("zzfx", [1, 0, 15_000, 0, 0.3, 0.1, 0, 1, 90]),
    "a crushed square": ("zzfx", [1, 0, 661, 0, 0.3, 0.1, 5, 0.16, 0, -39, 0, 0, 0, 0, 0, 0.9]),
    "the noise shape": ("zzfx", [1, 0, 313, 0, 0.3, 0.1, 4, 1, 2, -40, 0, 0, 0, 0, 0, 0.3]),
    "noise, while its powers are exact": ("zzfx", [1, 0, 900, 0, 0.03, 0.004, 1, *[0] * 6, 2]),
    "vibrato": ("jsfxr", SLIDING | {"p_vib_strength": 0.6, "p_vib_speed": 0.7}),
    "a rebound": ("jsfxr", REBOUNDING | {"p_arp_mod": -0.5, "p_arp_speed": 0.2, "p_duty": 1}),
}


@pytest.mark.parametrize("name", FRAME_FOR_FRAME)
@pytest.mark.sweep(3)
def test_a_sound_that_hangs_on_its_phase_follows_the_originals_wave(name):
    format, settings = FRAME_FOR_FRAME[name]
    (original,) = originals(format, [settings], takes=1)
    # 1 dB is about the least change that is heard.
    assert (found := match_of(original, THEIR_RATE)).distance < 1, found


def test_zzfxs_jitter_is_the_sine_of_the_frames_fifth_power():
    preset = tomllib.loads(preset_text(str([1, 0, 440, 0, 3, *[0] * 8, 1])))
    preset["instruments"]["sound"]["nodes"]["out"] = "jitter"
    jitter = sa.render(sa.Preset(**preset), rate=THEIR_RATE)[: 3 * THEIR_RATE, 0]
    assert abs(jitter - [math.sin(frame**5) for frame in range(len(jitter))]).max() < 0.01


@pytest.mark.parametrize(
    ("format", "settings"),
    [
        ("jsfxr", {"wave_type": 0, "p_duty": 0.4, "p_arp_mod": 0.4, "p_arp_speed": 0.6}),
        ("jsfxr", {"wave_type": 1, "p_duty": 1, "p_env_attack": 0.2, "p_env_punch": 0.5}),
        ("jsfxr", {"wave_type": 1, "p_lpf_freq": 0.3, "p_lpf_ramp": 0.1, "p_lpf_resonance": 0.8}),
        ("jsfxr", {"wave_type": 2, "p_freq_ramp": -0.3, "p_freq_limit": 0.2, "p_pha_ramp": 0.3}),
        ("jsfxr", {"wave_type": 3, "p_hpf_freq": 0.3, "p_hpf_ramp": -0.2}),
        ("zzfx", [1, 0, 300, 0.02, 0.1, 0.1, 1, 2, 3, -9, 150, 0.07, 0.05, 0, 0, 0, 0, 1, 0, 0.4]),
        ("zzfx", [2, 0, 410, 0, 0.1, 0, 3, 1, 0, 0, 0, 0, 0, 0, 9, 0, 0.03, 0.5, 0.05, 0, -700]),
        ("zzfx", [1, 0, 170, 0, 0.2, 0.1, 5, 0.6, -5, 0, 0, 0, 0, 0, 0, 0.1, 0.05, 1, 0, 0, 900]),
    ],
)
@pytest.mark.sweep(4)
def test_each_part_matches_at_48_khz_too(format, settings):
    (original,) = originals(format, [settings])
    assert (found := match_of(original, 48_000)).is_close, found


def test_the_measure_notices_a_wrong_pitch_level_or_length():
    (original,) = originals("zzfx", [[1, 0, 300, 0, 0.1, 0.1, 2]])
    preset = imported(original.texts[0])

    def turned(**params):
        return match(original.takes, sa.render(preset, params=params)[:, 0])

    assert turned().is_close
    assert turned(pitch=330).distance > 3
    assert turned(volume=0.15).level == pytest.approx(turned().level - 6.02, abs=0.01)
    assert turned(release=0.12).length == pytest.approx(0.02, abs=0.002)


def test_randomness_moves_the_pitch_as_far_as_it_does_in_zzfx():
    def pitches(takes, rate):
        return [abs(np.fft.rfft(take, rate)).argmax() for take in takes]

    (original,) = originals("zzfx", [[1, 0.2, 1000]], takes=40, steady=False)
    preset = imported(original.texts[0])
    ours = pitches([sa.render(preset, seed=seed)[:, 0] for seed in range(40)], 48_000)
    for found in ours, pitches(original.takes, THEIR_RATE):
        assert 800 <= min(found) < 850 and 1150 < max(found) <= 1200


@pytest.mark.parametrize("format", FORMATS)
def test_presets_are_short_and_use_every_knob_and_node(format):
    for original in originals(format, HALF_AND_HALF, takes=0):
        text = preset_text(original.texts[0])
        preset = tomllib.loads(text)
        instrument = preset["instruments"]["sound"]
        read = json.dumps([instrument["stop"], *instrument["nodes"].values()])
        words = set(re.findall(r"\w+", re.sub(r'"type": "\w+"|"\w+":', "", read)))
        assert {*preset["params"], *instrument["nodes"]} - words == {"out"}, text
        assert len(text.splitlines()) <= 75


def test_a_simple_sound_has_a_simple_preset():
    preset = tomllib.loads(preset_text("[,0,440]"))
    assert list(preset["params"]) == ["volume", "pitch", "attack", "release"]
    assert list(preset["instruments"]["sound"]["nodes"]) == ["wave", "level", "out"]
