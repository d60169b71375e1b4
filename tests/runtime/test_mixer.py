"""Layers feed layers, and they and their voices have a volume, a pause and a speed."""

import math

import numpy as np
import pytest
from mixing import FADE, KINDS, SMOOTH, TONES, hertz_of, holding, roughness, write_game
from scipy import signal
from support import RATE, db, difference_db, lone, peak_db, pull

import synthaudio as sa

SAME = -90  # dBFS: slow values are interpolated to 80 dB under a peak of -20


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    return sa.load(write_game(tmp_path_factory.mktemp("game")))


def untouched(game, sound, frames, rate=RATE):
    return holding(game, sound, rate)[0].render(frames)


def line(frames, start, end, first, last):
    return np.interp(np.arange(frames), [start, end], [first, last])[:, None]


def test_volumes_multiply_along_a_chain_of_layers(game):
    engine, _ = holding(game, "plain")
    engine.volume(0.5, layer="steps")
    engine.volume(0.1, layer="music")
    engine.volume(0.2, layer="sfx", fade=0.05, at=1001 / RATE)
    wanted = untouched(game, "plain", 6000) * 0.5 * line(6000, 1001, 3401, 1, 0.2)
    assert difference_db(engine.render(6000), wanted) < SAME


def test_a_scene_leaves_a_volume_alone():
    scenes = {"a": {"layers": {"x": 1}}, "b": {"layers": {"x": 0.5}}}
    engine = sa.Engine(lone("0.5").replace(layers={"x": {}}, scenes=scenes, scene="a"))
    engine.play("it", gate=math.inf, layer="x")
    full = engine.render(2000)[-1]
    engine.volume(0.25, layer="x")
    engine.scene("b")
    assert engine.render(2000)[-1] == pytest.approx(full * 0.125)


@pytest.mark.parametrize("sound", KINDS)
def test_a_voice_fades_to_its_volume_and_to_a_stop(game, sound):
    engine, voice = holding(game, sound)
    voice.volume(0.5, fade=0.02, at=1001 / RATE)
    voice.stop(fade=0.03, at=3003 / RATE)
    gain = line(6000, 1001, 1961, 1, 0.5) * line(6000, 3003, 4443, 1, 0)
    audio = engine.render(6000)
    # Effects and oversampling filter the bends of the fade, and lag it by about a frame.
    limit = db(0.1 / 960) if sound in ("treated", "fine") else SAME
    assert difference_db(audio, untouched(game, sound, 6000) * gain) < limit
    assert peak_db(audio[4500:]) < -120


@pytest.mark.parametrize(("sound", "rate"), [*((k, RATE) for k in KINDS), ("plain", 44_100)])
def test_a_pause_shifts_a_voice_by_exactly_its_length(game, sound, rate):
    (engine, _), fade = holding(game, sound, rate), round(0.005 * rate)
    engine.pause("world", at=2001 / rate)
    engine.resume("world", at=5004 / rate)
    audio, plain = pull(engine, 9000), untouched(game, sound, 9000, rate)
    assert difference_db(audio[:2001], plain[:2001]) < SAME
    assert peak_db(audio[2001 + fade + 50 : 5004]) < -120
    back = 5004 + 2 * fade + 50
    assert difference_db(audio[back:], plain[back - 3003 : -3003]) < SAME
    fades = 2 if sound == "posted" else 1  # `post` fades too, and multiplies the voices
    assert sound == "hiss" or roughness(audio) < fades * SMOOTH * (RATE / rate) ** 2


@pytest.mark.parametrize("length", [1, 100, 239, 240, 241, 500])
def test_a_brief_pause_does_not_click(game, length):
    engine, _ = holding(game, "plain")
    engine.pause("sfx", at=2000 / RATE)
    engine.resume("sfx", at=(2000 + length) / RATE)
    audio, shift = engine.render(5000), length if length >= FADE else 0
    assert roughness(audio) < SMOOTH + 0.1 / FADE  # the fade turns round, which is two bends
    assert difference_db(audio[4000:], untouched(game, "plain", 5000 - shift)[-1000:]) < SAME


@pytest.mark.parametrize("sound", KINDS)
def test_a_play_on_a_paused_layer_waits(game, sound):
    engine = sa.Engine(game)
    engine.pause("sfx")
    engine.play(sound, gate=0.05, layer="steps", at=500 / RATE)
    engine.resume("sfx", at=3001 / RATE)
    audio, plain = engine.render(9000), holding(game, sound, gate=0.05)[0].render(5999)
    assert not audio[:3001].any()
    if sound != "hiss":  # whose noise depends on the frame
        assert difference_db(audio[3001:], plain) < SAME


def test_tracks_keep_to_the_beat_through_a_pause_and_effects_ring_on():
    echo = {"type": "echo", "time": 0.1, "feedback": 0.5}
    preset = lone("0.1 * (time < 0.01)", stop=0.02).replace(
        tempo=240,
        layers={"x": {}, "wet": {"effects": [echo]}},
        tracks=[{"instrument": "it", "notes": "C4 Q", "layer": "x"}],
    )
    engine = sa.Engine(preset)
    engine.pause("x", at=0.1)
    engine.resume("x", at=0.6)
    sounding = engine.render(RATE)[:, 0] > 0.01
    assert np.flatnonzero(np.diff(sounding, prepend=False) & sounding).tolist() == [0, 36_000]

    engine = sa.Engine(preset.replace(tracks=[]))
    engine.play("it", layer="wet")
    engine.pause("wet", at=0.05)
    assert peak_db(engine.render(RATE // 2)[9600:]) > -50


@pytest.mark.parametrize("sound", TONES)
@pytest.mark.parametrize("how", ["speed", "pitch"])
def test_speed_and_pitch_change_the_frequency_without_a_click(game, sound, how):
    engine, voice = holding(game, sound)
    before = engine.render(3001)
    if how == "speed":
        engine.speed(0.5, layer="world")
    else:
        voice.pitch(-12)
    slow = engine.render(6000)
    engine.speed(1, layer="world")
    voice.pitch(0)
    again = engine.render(6000)
    assert hertz_of(slow[1000:]) == pytest.approx(220, abs=0.02)
    assert hertz_of(again[1000:]) == pytest.approx(440, abs=0.02)
    assert roughness(np.concatenate([before, slow, again])[1000:]) < SMOOTH


def test_speeds_and_pitch_multiply(game):
    engine, voice = holding(game, "plain", 44_100)
    engine.speed(0.5, layer="steps")
    engine.speed(3, layer="sfx")
    engine.render(1000)
    voice.pitch(7)
    audio = engine.render(6000)[1000:]
    assert hertz_of(audio, 44_100) == pytest.approx(440 * 1.5 * 2 ** (7 / 12), abs=0.02)


@pytest.mark.parametrize("sound", ["plain", "fine", "lined", "hiss", "whole", "short", "long"])
@pytest.mark.parametrize(("up", "down"), [(2, 1), (2, 3)])
def test_a_layer_at_another_speed_is_its_sound_resampled(game, sound, up, down):
    engine, _ = holding(game, sound, gate=0.1)
    engine.speed(down / up, layer="world")
    plain = holding(game, sound, gate=0.1)[0].render(9000).astype(float)
    wanted = signal.resample_poly(plain, up, down, window=("kaiser", 10))
    # Noise has something near the cutoff, and a recording begins and ends with a bend.
    limit = -70 if sound in ("hiss", "short", "long") else SAME
    assert difference_db(engine.render(len(wanted)), wanted) < limit


def test_what_is_sped_past_nyquist_does_not_alias():
    preset = lone("tone * min(time * 100, 1)", {"tone": {"type": "sine", "freq": 10_000}})
    engine = sa.Engine(preset)
    engine.play("it", gate=math.inf).pitch(24)
    assert peak_db(engine.render(4000)[1000:]) < -80


def test_a_pitched_voice_leaves_its_neighbours_alone(game):
    engine, voice = holding(game, "plain")
    engine.play("plain", gate=math.inf, layer="steps", pan=-1)
    voice.pitch(5, at=0.02)
    voice.stop(at=0.05)
    alone = holding(game, "plain", pan=-1)[0].render(6000)
    assert difference_db(engine.render(6000)[3000:], alone[3000:]) < SAME


@pytest.mark.parametrize("sound", ["plain", "whole", "long"])
@pytest.mark.parametrize(("source", "ears", "factor"), [(30, 0, 1), (-30, 0, 2), (0, 20, 1)])
def test_doppler_follows_the_formula(game, sound, source, ears, factor):
    engine, voice = holding(game, sound, position=(0, 0, 100), doppler=factor)
    voice.move((0, 0, 100 + source), fade=1)
    for step in range(40):
        engine.listener((0, 0, ears * step / 60), at=step / 60)
    wanted = 440 * (343 + factor * ears) / (343 + factor * source)
    assert hertz_of(engine.render(30_000)[20_000:]) == pytest.approx(wanted, abs=0.1)


def test_there_is_no_doppler_unless_it_is_asked_for(game):
    engine, voice = holding(game, "plain", position=(0, 0, 100))
    voice.move((0, 0, 130), fade=1)
    assert hertz_of(engine.render(12_000)[2000:]) == pytest.approx(440, abs=0.01)


@pytest.mark.parametrize("sound", ["plain", "hiss", "whole", "long"])
def test_occlusion_is_two_low_passes_and_a_loss_of_12_db(game, sound):
    engine, voice = holding(game, sound)
    voice.occlude(1, at=0.02)
    voice.occlude(0, at=0.1)
    audio, plain = engine.render(8000), untouched(game, sound, 8000)
    pole = 1 / (1 + 2 * math.pi * 500 / RATE)
    wanted = 0.25 * signal.lfilter([(1 - pole) ** 2], np.poly([pole, pole]), plain, axis=0)
    assert difference_db(audio[2000:4800], wanted[2000:4800]) < SAME
    assert difference_db(audio[5100:], plain[5100:]) < SAME
    assert sound == "hiss" or roughness(audio[500:]) < SMOOTH


@pytest.mark.parametrize("mute", ["fader", "volume"])
def test_a_key_before_the_fader_ducks_though_its_layer_is_silent(mute):
    def level(pre_fader):
        duck = {"type": "compressor", "key": "talk", "threshold_db": -40, "pre_fader": pre_fader}
        engine = sa.Engine(lone("0.5").replace(layers={"talk": {}, "bed": {"effects": [duck]}}))
        engine.fader("talk", 0) if mute == "fader" else engine.volume(0, layer="talk")
        engine.play("it", gate=math.inf, layer="talk")
        engine.play("it", gate=math.inf, layer="bed")
        return db(engine.render(RATE)[-1, 0])

    open_level = level(False)
    assert level(True) == pytest.approx(-40 + (open_level + 40) / 4, abs=0.1)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ({"a": {"output": "b"}, "b": {"output": "a"}}, "a.*b.*a"),
        ({"a": {"output": "a"}}, "a.*a"),
        ({"a": {"output": "b"}, "b": {"sends": {"a": 1}}}, "a.*b.*a|b.*a.*b"),
        ({"a": {"output": "wrld"}, "world": {}}, 'layers.a.output.*"wrld".*"world"'),
    ],
)
def test_layers_that_cannot_be_wired_are_refused(layers, message):
    with pytest.raises(sa.PresetError, match=message):
        lone("0").replace(layers=layers)


def test_wrong_commands_are_refused_at_once(game):
    engine, voice = holding(game, "plain")
    for call, message in [
        (lambda: engine.pause("wrld"), '"wrld".*"world"'),
        (lambda: engine.volume(1, layer="nowhere"), "nowhere"),
        (lambda: engine.speed(0, layer="sfx"), "speed"),
        (lambda: voice.pitch(math.nan), "pitch"),
        (lambda: voice.occlude(2), "occlude"),
        (lambda: voice.volume(-1), "volume"),
    ]:
        with pytest.raises(sa.PresetError, match=message):
            call()
