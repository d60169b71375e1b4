"""Polyphony, legato, the length of a voice, pan, post and oversampling."""

import numpy as np
import pytest
from soundlab import aliasing_db, assert_close, clock, fitted, heard, played, spectrum
from specimens import random_graph
from support import RATE, difference_db, lone, pull

import synthaudio as sa


def mono(preset, seconds):
    return fitted(sa.render(preset), round(seconds * RATE))


def test_the_notes_values_reach_expressions():
    play = {"at": 0.01, "note": "C4", "velocity": 0.25, "gate": 0.3}
    for name, value in ("freq", 261.62557), ("note", -9), ("velocity", 0.25), ("gate", 0.3):
        assert sa.render(played([play], name))[1000, 0] == pytest.approx(value)
    assert sa.render(played([play], "time"))[960, 0] == pytest.approx(0.01)


def test_velocity_acts_only_where_it_is_read():
    assert sa.render(played([{"at": 0, "velocity": 0.1}], 1))[0, 0] == 1


@pytest.mark.parametrize("count", [2, 9, 64])
def test_notes_add_up(count):
    timeline = [{"at": 37 * n / RATE, "note": n / 2 - 20} for n in range(count)]
    audio = mono(played(timeline, sa.Sine() / count), 0.1)
    ages = np.maximum(clock(audio)[:, None] - 37 * np.arange(count) / RATE, 0)
    freqs = 440 * 2 ** ((np.arange(count) / 2 - 20) / 12)
    assert_close(audio, np.sin(2 * np.pi * freqs * ages).mean(axis=1), 2e-5)


def test_a_fifth_note_starts_on_time_while_the_oldest_of_four_fades():
    timeline = [{"at": n / 10, "note": n - 36, "gate": 1} for n in range(5)]
    limited, free = (mono(played(timeline, sa.Sine(phase=0.1), voices=n), 0.5) for n in (4, 5))
    oldest = mono(played(timeline[:1], sa.Sine(phase=0.1)), 0.5)
    gone = np.clip((clock(oldest) - 0.4) / 0.005, 0, 1)
    assert_close(limited, free - oldest * gone, 1e-5)


def test_a_finished_voice_is_not_counted_against_the_limit():
    timeline = [{"at": 0, "gate": 1}, *({"at": n / 10, "gate": 0.01} for n in range(1, 6))]
    assert mono(played(timeline, 1, voices=2), 1).min() == 1


def test_legato_keeps_phase_time_and_chance_and_changes_the_note():
    timeline = [{"at": 0, "gate": 0.1}, {"at": 0.1, "gate": 0.1, "note": 12, "velocity": 0.5}]

    def joined(out):
        return mono(played(timeline, out, legato=True), 0.2)

    tone = joined(sa.Sine("freq / 3"))
    assert_close(joined("time"), clock(tone), 1e-6)
    assert np.ptp(joined(sa.Random())) == 0
    assert_close(joined("velocity")[[4700, 5100]], [1, 0.5], 1e-6)
    cycles = 440 / 3 * (clock(tone) + np.maximum(clock(tone) - 0.1, 0))
    assert_close(tone, np.sin(2 * np.pi * cycles), 0.02)  # the new pitch may take a sample
    assert_close(joined(sa.ADSR(attack=0.01, sustain=1))[480:], 1, 1e-6)


def test_legato_notes_that_do_not_touch_start_afresh():
    timeline = [{"at": 0, "gate": 0.05}, {"at": 0.1, "gate": 0.05, "note": 12}]
    preset = played(timeline, ["time", "note"], legato=True, glide=0.1)
    assert_close(sa.render(preset)[5280], [0.01, 12], 1e-6)


def test_glide_is_a_straight_line_in_pitch():
    timeline = [{"at": 0, "gate": 0.1}, {"at": 0.1, "gate": 0.2, "note": 12}]
    freq = mono(played(timeline, "freq", legato=True, glide=0.05), 0.3)
    np.testing.assert_allclose(freq, 440 * 2 ** np.clip((clock(freq) - 0.1) / 0.05, 0, 1), 2e-5)


def test_stop_sets_the_length_outright_and_fades_the_last_millisecond():
    audio = sa.render(lone(sa.ADSR(attack=0, release=5), stop=0.1, gate=3))[:, 0]
    assert len(audio) == 4800
    assert_close(audio, np.minimum((0.1 - clock(audio)) / 0.001, 1), 1e-5)
    assert len(sa.render(lone(1, stop=0.1, gate=0.01))) == 4800


def test_tail_adds_to_the_length():
    audio = sa.render(lone(1, gate=0.1, tail=0.2))[:, 0]
    assert_close(len(audio) / RATE, 0.3, 0.0011)
    assert abs(np.diff(audio, append=0)).max() < 1.01 / 48


@pytest.mark.parametrize("pan", [-1, -0.3, 0.5, 1])
def test_pan_is_constant_power_with_gain_one_in_the_centre(pan):
    angle = (pan + 1) * np.pi / 4
    assert_close(heard(1, pan=pan)[0], np.sqrt(2) * np.array([np.cos(angle), np.sin(angle)]), 1e-6)


def test_pan_can_move():
    audio = heard(1, pan=sa.Sine(20) * 2)
    assert_close((audio**2).sum(axis=1), 2, 1e-4)
    assert (audio[600, 0], audio[1800, 1]) == (0, 0)


def test_a_sound_is_mono_unless_something_in_it_is_stereo():
    assert heard(1, effects=[sa.Lowpass(), sa.Echo(0.01), sa.Compressor()]).ndim == 1
    assert heard([1, 0.5])[0].tolist() == [1, 0.5]
    for effect in sa.Reverb(0.01), sa.Chorus(), sa.Echo(0.01, bounce=True):
        assert heard(1, effects=[effect]).ndim == 2


def test_post_of_the_newest_note_multiplies_the_effects():
    gate = sa.Ramp([{"at": 0.1, "to": 0}], start=1)
    timeline, settings = [{"at": 0}, {"at": 0.15}], {"stop": 0.01, "effects": [sa.Reverb(0.5)]}
    whole, gated = (mono(played(timeline, sa.Saw(), post=p, **settings), 0.3) for p in (None, gate))
    age = np.arange(len(whole)) % 7200 / RATE
    assert_close(gated, whole * np.maximum(1 - age / 0.1, 0)[:, None], 1e-5)


@pytest.mark.parametrize(
    "harsh", [sa.Drive(sa.Sine(), gain=6), sa.Sine(phase=sa.Sine() * 2)], ids=["drive", "fm"]
)
def test_oversampling_cleans_up_distortion_and_deep_fm(harsh):
    plain, fast = (heard(harsh, 0.6, note="B6", oversample=n)[4800:] for n in (1, 8))
    assert aliasing_db(plain, 1975.533) > -50
    assert aliasing_db(fast, 1975.533) < -80


@pytest.mark.parametrize("oversample", [2, 4, 8])
def test_oversampling_adds_no_delay_and_keeps_the_level(oversample):
    voice = (sa.Sine(1000) + sa.Sine(15_000)) * sa.ADSR(attack=0.01)
    plain, fast = (mono(played([{"at": 0.01}], voice, oversample=n), 0.4) for n in (1, oversample))
    assert_close(fast, plain, 2e-3)  # the corners of the envelope spill past the pass band
    assert_close(fast[1200:], plain[1200:], 2e-4)


@pytest.mark.parametrize("oversample", [1, 2, 8])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.sweep(4)
def test_block_size_changes_nothing(seed, oversample):
    timeline = [{"at": 0.0123 * n, "note": 3 * n, "gate": 0.03} for n in range(6)]
    timeline += [{"at": 0.02, "set": "level", "value": 0.02, "fade": 0.03}]
    nodes = random_graph(seed, 12)
    out = f"level * ({nodes['out']})"
    preset = played(timeline, out, nodes, {"level": 0.05}, oversample=oversample, voices=3)
    sizes = np.random.default_rng(seed)
    whole = pull(sa.Engine(preset), 6000, 6000)
    for block in 256, lambda: int(sizes.choice([1, 2, 7, 31, 127, 129, 700])):
        assert difference_db(pull(sa.Engine(preset), 6000, block), whole) < -100


def test_a_saw_keeps_its_harmonics_when_oversampled():
    plain, fast = (spectrum(heard(sa.Saw(1000), 0.5, oversample=n))[1] for n in (1, 4))
    assert_close(fast[500:9001:500], plain[500:9001:500], 1e-4)
