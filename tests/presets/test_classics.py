"""The sounds after the two JS13K games, held to what is known of the originals."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from support import EXAMPLES, RATE, db, difference_db, peak_db

import synthaudio as sa

# Where the originals are cut off, or have faded to nothing, in seconds.
LENGTHS = {
    "bass": 1.6,
    "bass_wet": 1.6,
    "door_creak": 2,
    "door_latch": 0.55,
    "elevator_chime": 4,
    "elevator_door": 4,
    "elevator_door_mixed": 4,
    "elevator_motion": 7,
    "elevator_rumble": 2,
    "flashlight": 0.1,
    "footstep": 1.2,
    "horn": 2.5,
    "kick": 0.5,
    "organ": 0.5,
    "organ_wet": 3.5,
    "rustle": 0.27,
    "violin": 0.325,
}
PITCHED = ["bass", "organ", "violin", "horn"]
each = pytest.mark.parametrize("name", LENGTHS)


@cache
def sound(name):
    return sa.render(name)


def part(audio, start, end):
    return audio[round(start * RATE) : round(end * RATE)].mean(axis=1, dtype=float)


def level_db(audio, start, end):
    return db(np.sqrt(np.mean(part(audio, start, end) ** 2)))


def spectrum(audio, start, end):
    """The amplitude of a steady sine at each whole number of hertz."""
    samples = part(audio, start, end)
    window = np.hanning(len(samples))
    return abs(np.fft.rfft(samples * window, RATE)) * 2 / window.sum()


def strongest(audio, start, end, low=20, high=20_000):
    return low + spectrum(audio, start, end)[low:high].argmax()


def played(name, **play):
    return sa.render(sa.Preset(use=[name], timeline=[{"play": name, **play}]))


def tracked(name, notes):
    return sa.render(sa.Preset(use=[name], tracks=[{"instrument": name, "notes": notes}]))


@each
def test_lasts_as_long_as_the_original(name):
    assert len(sound(name)) / RATE == pytest.approx(LENGTHS[name], rel=0.1)


@each
@pytest.mark.sweep(3)
def test_peaks_in_range_for_any_seed(name):
    assert all(-12 < peak_db(sa.render(name, seed=seed)) < -1 for seed in range(4))


@each
@pytest.mark.sweep(4)
def test_every_knob_is_described_and_acts(name):
    preset = sa.load(name)
    assert preset.description and preset.category and len(preset.params) >= 2
    for knob, param in preset.params.items():
        assert param.description
        far = max(param.min, param.max, key=lambda end: abs(end - param.default))
        # Vibrato only comes to a held note, and a stab is too short.
        held = {"duration": 1} if knob == "vibrato" else {}
        turned = sa.render(preset, params={knob: far}, **held)
        assert difference_db(turned, sa.render(preset, **held) if held else sound(name)) > -40, knob


@each
@pytest.mark.sweep(13)
def test_no_corner_of_the_knobs_clips_or_falls_silent(name):
    knobs = sa.load(name).params
    corners = list(product(*((param.min, param.max) for param in knobs.values())))
    for seed, corner in enumerate(corners):
        audio = sa.render(name, seed=seed, params=dict(zip(knobs, corner, strict=True)))
        assert -30 < peak_db(audio) < 0, corner


@pytest.mark.parametrize("name", sorted(LENGTHS.keys() - {"elevator_door_mixed"}))
def test_half_the_velocity_is_half_the_amplitude(name):
    assert difference_db(2 * played(name, velocity=0.5), played(name)) < -90


def test_the_mixed_door_squeezes_velocity():
    soft, hard = (peak_db(played("elevator_door_mixed", velocity=v)) for v in (0.25, 1))
    assert 0.5 < hard - soft < 6


@pytest.mark.parametrize(
    ("name", "start", "end", "hertz"),
    [
        ("elevator_chime", 2, 3, 1651),
        ("elevator_motion", 2, 3, 100),
        ("elevator_rumble", 1.76, 2, 45 + 45 * np.exp(-1.88 / 0.5)),
        ("footstep", 0.8, 1.2, 39.14 + 2.06 * np.exp(-1)),
        ("door_creak", 1.45, 1.55, 1046.5 - 523.25 * np.exp(-1)),
        ("elevator_door", 2.4, 2.7, 124.27 + 6.54 * np.exp(-0.75)),
        ("bass", 0, 1, 55),
        ("organ", 0, 0.5, 220),
        ("violin", 0.2, 0.32, 830.61),
        ("horn", 2.1, 2.4, 174.61),
    ],
)
def test_pitch(name, start, end, hertz):
    found = strongest(sound(name), start, end, 20, round(hertz * 1.5))
    assert found == pytest.approx(hertz, rel=0.01, abs=1)


@pytest.mark.parametrize(
    ("name", "start", "span", "tau"),
    [
        ("elevator_chime", 1, 1, 0.5),
        ("elevator_motion", 6, 0.5, 1),
        ("footstep", 0.4, 0.4, 0.2),
        ("door_latch", 0.05, 0.15, 0.05),
        ("rustle", 0.07, 0.08, 0.02),
        ("flashlight", 0, 0.04, 0.01),
        ("bass", 0.2, 0.4, 0.2),
        ("horn", 2.1, 0.2, 0.1),
    ],
)
def test_decay(name, start, span, tau):
    first, second = (level_db(sound(name), at, at + span) for at in (start, start + span))
    # A tenth allows for measuring noise, or a few cycles, over so short a window.
    assert first - second == pytest.approx(db(np.exp(span / tau)), rel=0.1)


def test_the_chime_clangs_then_clears():
    sidebands = [round(abs(1651 + n * 1997.71)) for n in (-3, -2, -1, 1, 2, 3)]
    early, late = (spectrum(sound("elevator_chime"), at, at + 0.8) for at in (0.1, 2.2))
    assert db(early[sidebands] / early[1651]).min() > -12
    assert db(late[sidebands] / late[1651]).max() < -60


def test_the_kick_dives():
    # Its phase is 150 tau (1 - exp(-t / tau)) cycles, which gives the times of the half cycles.
    tau, samples = 0.5 / np.log(150_000), part(sound("kick"), 0.001, 0.1)
    crossings = np.flatnonzero(np.diff(np.sign(samples))) / RATE
    assert np.all(np.diff(crossings, 2) > 0)
    assert len(crossings) == pytest.approx(2 * 150 * tau * (1 - np.exp(-0.1 / tau)), abs=1.5)


def test_the_kick_is_the_same_on_every_note():
    assert difference_db(tracked("kick", "A4 S"), sound("kick")) < -100


def test_the_organ_has_its_six_harmonics():
    found = spectrum(sa.render("organ", params={"low_cut": 20}), 0.1, 0.4)[220:1761:220]
    np.testing.assert_allclose(found / found[0], [1, 0.8, 0.8, 0.8, 0.8, 1, 0, 0], atol=0.01)


@pytest.mark.parametrize(("name", "low", "high"), [("bass_wet", -24, -17), ("organ_wet", -13, -9)])
def test_stereo_width(name, low, high):
    left, right = sound(name).T
    assert low < db(np.linalg.norm(left - right) / np.linalg.norm(left + right)) < high


def test_a_heavier_step_is_lower_longer_and_louder():
    light, heavy = (sa.render("footstep", params={"weight": weight}) for weight in (0, 1))
    assert strongest(heavy, 1, 1.6) == pytest.approx(strongest(light, 0.4, 0.7) / 2, abs=1.5)
    assert len(heavy) > 2 * len(light)
    assert peak_db(heavy) > peak_db(light) + 3


def test_no_two_steps_are_alike():
    assert difference_db(sa.render("footstep", seed=1), sound("footstep")) > -20


def test_the_lift_takes_a_second_and_a_half_a_floor():
    ride = sa.render("elevator_motion", params={"floors": 10})
    assert len(ride) / RATE == pytest.approx(10 * 1.5 + 1, abs=0.002)


@pytest.mark.parametrize("name", PITCHED)
def test_a_chord_sounds_each_of_its_notes(name):
    preset = sa.load(name)
    assert list(preset.instruments) == [name] and preset.instruments[name].midi.program
    singles = [tracked(name, f"{note} H") for note in ("C3", "E3", "G3")]
    assert difference_db(tracked(name, "C3+E3+G3 H"), mixed(singles)) < -90
    for audio, hertz in zip(singles, (130.81, 164.81, 196), strict=True):
        assert strongest(audio, 0.1, 0.6, 100, 230) == pytest.approx(hertz, abs=1.5)


def mixed(sounds):
    frames = max(map(len, sounds))
    return sum(np.pad(audio, ((0, frames - len(audio)), (0, 0))) for audio in sounds)


@pytest.mark.parametrize("name", ["organ", "violin", "horn"])
def test_a_held_note_sustains_without_an_offset_and_ends_with_its_gate(name):
    audio = played(name, note="A4", gate=3)
    assert level_db(audio, 2.5, 3) > level_db(audio, 0.1, 0.6) - 6
    assert db(abs(part(audio, 2, 3).mean())) < level_db(audio, 2, 3) - 40
    assert len(audio) / RATE < 3.6


@pytest.mark.parametrize("name", PITCHED)
def test_every_octave_is_heard_and_none_clips(name):
    audio = tracked(name, " ".join(f"A{octave} Q - H." for octave in range(1, 7)))
    assert all(-18 < peak_db(part(audio, at, at + 2)) < -1 for at in range(0, 12, 2))


@pytest.mark.parametrize("name", ["laser", "corridor", "crypt"])
def test_the_examples_render_unclipped(name):
    assert -20 < peak_db(sa.render(EXAMPLES / f"{name}.toml")) < 0
