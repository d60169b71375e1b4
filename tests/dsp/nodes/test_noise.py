"""Noise, dust, perlin, random, and the rules of chance."""

import numpy as np
import pytest
from scipy import signal as scipy_signal
from scipy import stats
from soundlab import assert_close, heard, played
from support import RATE, lone

import synthaudio as sa
from synthaudio.dsp.graph import rng
from synthaudio.runtime.core.rng import RandomStream

COLORS = ["white", "pink", "brown", "metallic"]
CHANCY = {
    "white": sa.Noise(),
    "pink": sa.Noise("pink"),
    "dust": sa.Dust(5000),
    "perlin": sa.Perlin(200, octaves=2),
    "random": sa.Random(),
}
each_chancy_node = pytest.mark.parametrize("node", CHANCY.values(), ids=CHANCY)


def two_notes(node, seed=0, **play):
    preset = played([{"at": 0, **play}, {"at": 0.1, **play}], node, stop=0.05)
    audio = np.pad(sa.render(preset, seed=seed)[:, 0], (0, RATE))
    return audio[:2000], audio[4800:6800]


def test_white_noise_is_uniform_and_uncorrelated():
    noise = heard(sa.Noise(), 2)
    assert stats.kstest(noise, "uniform", (-1, 2)).pvalue > 0.001
    correlation = np.fft.irfft(abs(np.fft.rfft(noise)) ** 2)
    assert abs(correlation[1:] / correlation[0]).max() < 5.5 / np.sqrt(len(noise))


@pytest.mark.parametrize(("color", "slope"), [("white", 0), ("pink", -3.01), ("brown", -6.02)])
def test_a_color_falls_by_its_decibels_an_octave(color, slope):
    hertz, power = scipy_signal.welch(heard(sa.Noise(color), 4), RATE, nperseg=4096)
    band = (hertz > 100) & (hertz < 16_000)
    assert_close(np.polyfit(np.log2(hertz[band]), 10 * np.log10(power[band]), 1)[0], slope, 0.1)


@pytest.mark.parametrize("seconds", [0.01, 4])
@pytest.mark.parametrize("color", COLORS[1:])
def test_colored_noise_has_an_rms_of_a_half_and_no_offset(color, seconds):
    noise = heard(sa.Noise(color, seconds=seconds), seconds)
    assert_close([noise.std(), noise.mean()], [0.5, 0], 1e-4)


def test_metallic_noise_is_steady_partials():
    sizes = abs(np.fft.rfft(heard(sa.Noise("metallic"), 4)))
    assert 120 <= (sizes > sizes.max() / 1000).sum() <= 128


@pytest.mark.parametrize("color", COLORS)
def test_noise_is_a_loop_that_is_read_like_a_tape(color):
    def tape(sample_rate=RATE, **settings):
        node = sa.Noise(color, **{"seconds": 0.05, "start": 0, "seed": 1, **settings})
        return heard(node, rate=sample_rate)

    plain = tape()
    halves = np.interp(np.arange(4800) / 2, np.arange(4800), plain)
    assert (plain[:2400] == plain[2400:]).all()
    assert_close(tape(start=0.01), np.roll(plain, -480), 1e-6)
    assert_close(tape(rate=2)[:2400], plain[::2], 1e-6)
    assert_close(tape(rate=-1)[1:], plain[:0:-1], 1e-6)
    assert_close(tape(rate=0.5), halves, 1e-6)
    assert_close(tape(96_000)[::2], plain, 1e-6)


def test_dust_has_its_density():
    dust = heard(sa.Dust(500), 8)
    assert abs(np.count_nonzero(dust) - 4000) < 4 * np.sqrt(4000)
    assert stats.kstest(dust[dust != 0], "uniform").pvalue > 0.001
    gaps = np.diff(np.flatnonzero(dust))
    assert_close(gaps.std() / gaps.mean(), 1, 0.08)  # as in any Poisson process


def test_dust_of_no_density_is_silent():
    assert not heard(sa.Dust(0), 1).any()


@pytest.mark.parametrize("octaves", [1, 4])
def test_perlin_wanders_smoothly_within_one_and_does_not_repeat(octaves):
    wander = heard(sa.Perlin(20, octaves=octaves), 30, rate=8000)
    assert 0.5 < abs(wander).max() <= 1
    assert abs(np.diff(wander)).max() < 4 * octaves * 20 / 8000
    correlation = np.fft.irfft(abs(np.fft.rfft(wander)) ** 2)
    assert abs(correlation[2000:-2000]).max() < 0.3 * correlation[0]


def test_perlin_is_the_same_curve_at_any_rate():
    node = sa.Perlin(30, octaves=3)
    assert_close(heard(node, 1, rate=96_000)[::2], heard(node, 1), 1e-3)


def test_random_is_drawn_once_a_note_and_evenly():
    timeline = [{"at": n / 100} for n in range(1000)]
    audio = sa.render(played(timeline, sa.Random(2, max=5), stop=0.005))[:, 0]
    draws = audio[::480]
    assert (draws == audio[100::480]).all()
    assert stats.kstest(draws, "uniform", (2, 3)).pvalue > 0.001
    assert abs(np.corrcoef(draws[1:], draws[:-1])[0, 1]) < 0.12


@each_chancy_node
def test_chance_follows_the_seed_and_the_note_count(node):
    first, second = two_notes(node)
    assert np.array_equal((first, second), two_notes(node))
    assert not np.allclose(first, second)
    assert not np.allclose(first, two_notes(node, seed=1)[0])


@each_chancy_node
def test_a_seed_on_a_node_or_a_play_pins_it(node):
    notes = [*two_notes(node.replace(seed=7)), *two_notes(node.replace(seed=7), seed=1)]
    assert all(np.array_equal(notes[0], note) for note in notes)
    assert not np.allclose(notes[0], two_notes(node.replace(seed=8))[0])
    pinned = played([{"at": 0, "seed": 7}, {"at": 0.1, "seed": 7}], node, stop=0.05)
    audio = sa.render(pinned)
    assert np.array_equal(audio[:2000], audio[4800:6800])
    assert np.array_equal(audio, sa.render(pinned, seed=1))


@each_chancy_node
def test_unrelated_edits_do_not_reroll(node):
    alone = heard("mine", nodes={"mine": node})
    edited = heard(["mine", "other"], nodes={"other": node.replace(), "mine": node}, voices=2)
    assert_close(edited[:, 0], alone, 1e-6)
    assert not np.allclose(edited[:, 1], alone)


def test_another_instrument_does_not_reroll():
    preset = played([{"at": 0.1, "pan": -1}], sa.Noise())
    other = {"play": "other", "pan": 1}
    fuller = preset.replace(
        instruments={"other": preset.instruments["it"], **preset.instruments},
        timeline=[other, *preset.timeline],
    )
    assert np.array_equal(sa.render(fuller)[:, 0], sa.render(preset)[:, 0])


PINNED = {
    "white": [-0.7204919, -0.0933061, -0.6589867],
    "pink": [0.3402941, 0.5694627, -0.0339062],
    "brown": [-1.2961205, -1.4209303, -1.4215549],
    "metallic": [0.6383787, 0.6230642, -0.0182731],
    "dust": [0.7690108, 0.3103607, 0.6398662],
    "perlin": [-0.6124408, -0.096045, 0.352752],
    "random": [0.9959928, 0.9959928, 0.9959928],
    "reverb": [-0.0098338, -0.0882487, -0.0107042],
}


@pytest.mark.parametrize("name", PINNED)
def test_random_streams_never_change(name):
    """Recorded once. A change here changes the sound of every preset ever written."""
    nodes = {**CHANCY, **{color: sa.Noise(color) for color in COLORS}, "dust": sa.Dust(RATE)}
    if name == "reverb":
        preset = lone(1, stop=0.01, effects=[sa.Reverb(0.1, dry=0)])
    else:
        preset = lone(nodes[name], stop=0.01)
    assert_close(sa.render(preset, seed=3)[[0, 100, 200], 0], PINNED[name], 2e-6)


def test_keys_and_draws_are_pinned_to_the_bit():
    assert rng.derive(3, "laser", "Бас") == 1374162279
    assert (rng.uniforms(12345, 3) * 2**24).tolist() == [13676933, 14410623, 13243611]
    stream = RandomStream()
    stream.restart(rng.derive(3, "track"))
    assert stream.uniform() * 2**32 == 2433668611
