"""What is true of the library's presets, and of each family. The orchestra has its own tests."""

import math
import re
from functools import cache
from itertools import combinations

import numpy as np
import pyloudnorm
import pytest
from scipy import signal
from support import RATE, ROOT, db, difference_db, lone, peak_db

import synthaudio as sa
from synthaudio.preset.finding import bundled_names, find

CATEGORIES = {
    *("Footsteps", "Doors and lifts", "Objects", "Ambience", "Nature", "Game", "Interface"),
    *("Drums", "Instruments", "Music"),
}
DRUMS = {"snare": 38, "clap": 39, "hat_closed": 42, "tom": 45, "hat_open": 46, "cymbal": 49}
PROGRAMS = {"electric_piano": 5, "bell": 15, "pluck": 25, "flute": 74, "lead": 82, "pad": 90}
LIBRARY = [name for folder in (".", "effects", "music") for name in bundled_names(folder)]
AMBIENCES = [
    *("hum", "wind", "rain", "engine", "fire", "stream", "ocean", "bubbles", "birds", "crickets"),
    *("frog", "heartbeat", "breathing", "siren", "clock", "helicopter", "telephone", "applause"),
]
EFFECTS = [
    *(f"footstep_{ground}" for ground in ("wood", "gravel", "metal", "carpet", "snow")),
    *("door_chains", "door_slide", "paper", "click", "confirm", "error"),
    *("coin", "jump", "hit", "laser", "explosion", "spell"),
    *("thunder", "growl", "gunshot", "glass_break", "whoosh", "church_bell"),
]
# The rest are pieces, or rebuilt from games, whose offsets and sudden stops they keep.
ORIGINALS = [*DRUMS, *PROGRAMS, *AMBIENCES, *EFFECTS]
LENGTHS = {"Music": {"bars": 3}, "Ambience": {"duration": 4}, "Instruments": {"duration": 1}}

load = cache(sa.load)


def each(names):
    return pytest.mark.parametrize("name", list(names))


def excerpt(name, **options):
    """All of a sound, or so much of one that can go on."""
    return sa.render(load(name), **LENGTHS.get(load(name).category, {}), **options)


@cache
def plain(name):
    return excerpt(name)


@cache
def shape(name):
    return sa.render(load(name)).shape


def played(name, plays):
    """One take for each set of options, played in turn on one engine."""
    engine, (frames, channels) = sa.Engine(load(name)), shape(name)
    takes = []
    for options in plays:
        engine.play(name, **options)
        takes.append(engine.render(frames * 3 // 2)[:, :channels])
    return takes


def loudness(audio):
    """LUFS of the loudest 400 ms, with pyloudnorm's K-weighting."""
    window = round(0.4 * RATE)
    weighted = np.pad(audio.astype(float), ((1, window), (0, 0)))
    for stage in pyloudnorm.Meter(RATE)._filters.values():
        weighted = signal.lfilter(stage.b, stage.a, weighted, axis=0)
    energy = np.cumsum(np.sum(weighted**2, axis=1))
    return -0.691 + 10 * np.log10(np.max(energy[window:] - energy[:-window]) / window)


def pitch_near(audio, hertz):
    """The centre of the power within a whole tone of `hertz`. Vibrato and chorus average out."""
    mono, size = audio[:, 0], 2**18
    power = abs(np.fft.rfft(mono * np.hanning(len(mono)), size)) ** 2
    freqs = np.fft.rfftfreq(size, 1 / RATE)
    near = abs(freqs / hertz - 1) < 0.12
    assert power[near].sum() > 0.1 * power.sum(), "there is hardly any sound at that pitch"
    return np.average(freqs[near], weights=power[near])


def onsets(audio, apart):
    """The seconds at which the level peaks, within 10 dB of its highest and so far `apart`."""
    hop = RATE // 50
    levels = np.pad(audio[: len(audio) // hop * hop, 0].reshape(-1, hop).std(axis=1), 1)
    return signal.find_peaks(levels, prominence=0.3 * levels.max(), distance=apart * 50)[0] / 50


def cents(ratio):
    return 1200 * np.log2(ratio)


# Every preset


@each(LIBRARY)
def test_it_says_what_it_is_and_what_its_knobs_do(name):
    preset = load(name)
    knobs = [knob for key, knob in preset.params.items() if "." not in key]
    assert preset.description.endswith(".")
    assert preset.category in CATEGORIES
    assert len(knobs) >= (1 if preset.category == "Music" else 2)
    for knob in knobs:
        assert {"min", "max", "description"} <= knob.given.keys()


@each(LIBRARY)
@pytest.mark.sweep(13)
def test_each_knob_changes_the_sound_and_never_clips_it(name):
    ceiling = -1 if name in ORIGINALS else 0
    assert -20 < peak_db(plain(name)) < ceiling
    for key, knob in load(name).params.items():
        if "." in key:  # a used preset's, which has its own turn
            continue
        low, high = (excerpt(name, params={key: end}) for end in (knob.min, knob.max))
        for audio in (low, high):
            assert np.isfinite(audio).all(), key
            assert -30 < peak_db(audio) < ceiling, key
        assert difference_db(low, high) > peak_db(plain(name)) - 20, key


# A compressor on the master, which velocity comes before, exists to undo differences of level.
@each(n for n in LIBRARY if load(n).category != "Music" and not load(n).master.effects)
@pytest.mark.sweep(13)
def test_it_follows_velocity(name):
    play = {"play": name, "seed": 0}
    timeline = [{**play, "at": 0, "velocity": 0.5}, {**play, "at": 13}]
    soft, hard = np.split(sa.render(sa.Preset(use=[name], timeline=timeline)), [13 * RATE])
    assert db(np.linalg.norm(soft) / np.linalg.norm(hard)) < -3


def test_the_manual_lists_every_preset_with_its_knobs():
    page = (ROOT / "docs" / "library.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", page, re.MULTILINE)
    listed = {name: re.findall(r"`(\w+)`", knobs) for name, knobs in rows}
    assert listed == {
        name: [key for key in load(name).params if "." not in key] for name in LIBRARY
    }


# Level and finish


@each(ORIGINALS)
def test_it_is_one_plain_instrument_which_is_cheap_to_play(name):
    preset = load(name)
    assert list(preset.instruments) == [name]
    assert not preset.given.keys() & {"tracks", "timeline", "layers", "master", "duration"}
    assert not preset.instruments[name].given.keys() & {"effects", "legato", "post"}


@each(ORIGINALS)
@pytest.mark.sweep(13)
def test_it_is_as_loud_as_the_others_or_as_its_peaks_allow(name):
    takes = played(name, [{"seed": seed} for seed in range(3 if name in AMBIENCES else 9)])
    typical, peaks = np.median([loudness(take) for take in takes]), list(map(peak_db, takes))
    assert max(peaks) < -1
    assert typical < -17
    assert typical > -19 or np.median(peaks) > -3


@each(ORIGINALS)
def test_it_has_no_offset_and_no_click_at_either_end(name):
    audio = plain(name)
    assert peak_db(audio.mean(axis=0)) < -50
    assert peak_db(audio[0]) < -80
    # A voice that is cut short fades in 1 ms, so look further back than that.
    assert peak_db(audio[-RATE // 500 :]) < peak_db(audio) - 30


# Drums and instruments


@each(DRUMS)
def test_a_drum_has_its_general_midi_key_and_ignores_the_length_of_its_note(name):
    def struck(hold):
        track = {"instrument": name, "notes": "x W", "hold": hold}
        return sa.render(sa.Preset(use=[name], tracks=[track]))

    assert load(name).instruments[name].midi.drum == DRUMS[name]
    assert difference_db(struck(0.01), struck(1)) < -100


@each(PROGRAMS)
@pytest.mark.sweep(3)
def test_an_instrument_is_in_tune_and_even_from_c1_to_c7(name):
    notes = range(-45, 28, 6)
    takes = played(name, [{"note": note} for note in notes])
    for note, take in zip(notes, takes, strict=True):
        hertz = 440 * 2 ** (note / 12)
        # Five cents is about the least that a listener can tell.
        assert abs(cents(pitch_near(take[:RATE], hertz) / hertz)) < 5, note
        assert loudness(take) == pytest.approx(-18, abs=3), note


@each(PROGRAMS)
def test_an_instrument_plays_chords_and_follows_the_gate(name):
    def chord(gate):
        engine = sa.Engine(load(name))
        for note in ("A3", "E4"):
            engine.play(name, note=note, gate=gate)
        return engine.render(2 * RATE)[round(1.3 * RATE) :]

    held = chord(math.inf)
    assert load(name).instruments[name].midi.program == PROGRAMS[name]
    assert not chord(0.2).any()
    for hertz in (220, 329.63):
        assert pitch_near(held, hertz) == pytest.approx(hertz, rel=0.005)


# Effects


def outline(audio):
    """dB in third octaves by 20 ms: coarse enough that a mere change of noise barely shows."""
    freqs, _, power = signal.spectrogram(audio[:, 0], RATE, "hann", 1920, 960)
    edges = np.searchsorted(freqs, 100 * 2 ** (np.arange(22) / 3))
    return db(np.sqrt(np.add.reduceat(power, edges)))


def variety(takes):
    """How far two takes typically differ, in dB, weighted by where their sound is."""
    outlines = [outline(np.pad(take, ((960, 1920), (0, 0)))) for take in takes]
    floor = np.max(outlines) - 40
    return np.median(
        [
            np.average(
                abs(np.maximum(a, floor) - np.maximum(b, floor)),
                weights=10 ** (np.maximum(a, b) / 20),
            )
            for a, b in combinations(outlines, 2)
        ]
    )


@each(EFFECTS)
@pytest.mark.sweep(8)
def test_an_effect_differs_from_seed_to_seed_and_from_play_to_play(name):
    takes = played(name, [{}] * 6 + [{"seed": seed} for seed in (*range(6), 0)])
    # Fresh noise under the same envelope, as in the snare, makes about 1 dB.
    assert variety(takes[:6]) > 2
    assert variety(takes[6:12]) > 2
    assert difference_db(takes[6], takes[12]) < -70


@each(bundled_names("effects"))
def test_an_effect_has_few_enough_knobs_for_a_game_to_drive(name):
    assert len(load(name).params) <= 4


@pytest.mark.parametrize(("strokes", "size"), [(1, 0.5), (4, 0), (6, 1)])
def test_the_church_bell_tolls_as_often_as_it_is_told(strokes, size):
    audio = sa.render(load("church_bell"), params={"strokes": strokes, "size": size, "distance": 0})
    # The highest modes die between strokes, so each stroke stands out in them.
    clang = signal.sosfilt(signal.butter(4, 4000 / 4**size, "high", fs=RATE, output="sos"), audio.T)
    assert len(onsets(clang.T, apart=0.8)) == strokes


# Ambiences


def recurrence(preset, params=None):
    """The best match of an early 4 s with any later time in two minutes, over the usual match.

    Chance alone gives between 5 and 8.
    """
    rate = 16_000
    audio = sa.render(preset, params=params, duration=125, rate=rate)[rate : 125 * rate, 0]
    early, later = audio[: 4 * rate], audio[4 * rate :]
    size = 2**21
    # With every frequency weighed alike, a few steady tones cannot pass for a repeat.
    cross = np.fft.rfft(later, size) * np.fft.rfft(early * np.hanning(len(early)), size).conj()
    match = abs(np.fft.irfft(cross / (abs(cross) + 1e-20)))
    return match.max() / np.sqrt(np.mean(match**2))


def has_a_loop(name):
    """Of all the sources of chance, only a `noise` node comes round again."""
    return '"noise"' in find(name).read_text(encoding="utf-8")


@each(name for name in AMBIENCES if name not in bundled_names("effects") or has_a_loop(name))
@pytest.mark.sweep(4)
def test_an_ambience_does_not_repeat(name):
    # A buzz has so many harmonics that it half matches itself at any time, so leave it out.
    assert recurrence(load(name), {"buzz": 0} if name == "hum" else None) < 10


def test_the_longest_noise_loop_would_be_caught_repeating():
    assert recurrence(lone(sa.Noise(seconds=60) * 0.01 + sa.Sine() * 0.5)) > 100


@each(AMBIENCES)
def test_an_ambience_lasts_as_long_as_it_is_asked_to(name):
    assert shape(name)[0] >= 5 * RATE
    assert 4 <= len(plain(name)) / RATE < 4.51  # with its release


@each(AMBIENCES)
@pytest.mark.sweep(11)
def test_a_held_ambience_follows_its_knobs_until_it_is_released(name):
    engine = sa.Engine(load(name))

    def held(**turned):
        voice = engine.play(name, gate=math.inf, seed=0)
        engine.render(RATE // 2)
        for key, value in turned.items():
            voice.set(key, value)
        audio = engine.render(3 * RATE)
        voice.release()
        assert not engine.render(RATE)[-RATE // 4 :].any()
        return audio

    untouched = held()
    assert difference_db(held(), untouched) < -70
    for key, knob in load(name).params.items():
        far_end = knob.min if knob.default == knob.max else knob.max
        assert difference_db(held(**{key: far_end}), untouched) > -30, key


@pytest.mark.parametrize(("rpm", "cylinders"), [(1500, 4), (6000, 4), (3000, 6), (2400, 8)])
def test_the_engine_fires_each_cylinder_once_in_two_turns(rpm, cylinders):
    engine = sa.Engine("engine", params={"cylinders": cylinders})
    engine.play("engine", gate=math.inf)
    engine.render(20 * RATE)  # well past the length that it has by default
    engine.set("rpm", rpm, fade=0.5)
    audio = engine.render(3 * RATE)[RATE:]
    firings = rpm / 60 / 2 * cylinders
    assert pitch_near(audio, firings) == pytest.approx(firings, rel=0.01)


@pytest.mark.parametrize(
    ("name", "knob", "value", "period"),
    [
        ("heartbeat", "bpm", 50, 1.2),
        ("heartbeat", "bpm", 150, 0.4),
        ("clock", "rate", 1, 1),
        ("clock", "rate", 4, 0.25),
        ("breathing", "rate", 40, 1.5),
    ],
)
def test_a_beat_keeps_the_time_that_its_knob_names(name, knob, value, period):
    beats = onsets(sa.render(load(name), params={knob: value}, duration=20), apart=0.7 * period)
    # A heart and lungs wander on purpose, by a few percent.
    assert np.mean(np.diff(beats)) == pytest.approx(period, rel=0.05)


@each(name for name in bundled_names("effects") if name in AMBIENCES)
@pytest.mark.sweep(3)
def test_an_ambience_differs_from_play_to_play(name):
    engine, takes = sa.Engine(load(name)), []
    for _ in range(4):
        engine.play(name, gate=2)
        takes.append(engine.render(3 * RATE))
    assert variety(takes) > 2
