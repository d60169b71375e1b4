"""What `Engine` and `Player` share: the checks on commands, faults, and flat memory."""

import gc
import math
import sys

import numpy as np
import pytest
from support import RATE, difference_db, lone, pull

import synthaudio as sa
from synthaudio.runtime.engine import MAX_WAITING

STEADY = {"nodes": {"out": 0.25}}


def faults(engine):
    return [event.name for event in engine.events() if event.kind == "fault"]


def test_each_wrong_name_or_value_raises_at_once(game):
    engine = sa.Engine(game)
    voice = engine.play("hum")
    for mistake, message in [
        (lambda: engine.play("hun"), 'did you mean "hum"'),
        (lambda: engine.play("hum", layer="lo"), 'did you mean "low"'),
        (lambda: engine.play("hum", params={"pich": 1}), 'did you mean "pitch"'),
        (lambda: engine.play("hum", params={"pitch": "pitch"}), "params: expected a number"),
        (lambda: engine.play("hum", position=(1, 2)), "position: expected 3 entries"),
        (lambda: engine.play("hum", velocity="pitch"), "velocity: expected a number"),
        (lambda: engine.play("hum", at="soon"), 'at: expected "now"'),
        (lambda: engine.play("hum", at=-1), "at: "),
        (lambda: engine.set("pitch", math.nan), "value: "),
        (lambda: engine.fader("hi", 1), "unknown layer"),
        (lambda: engine.scene("mild"), 'did you mean "wild"'),
        (lambda: engine.tempo(0), "out of range"),
        (lambda: engine.listener((0, math.inf, 0)), "listener"),
        (lambda: voice.set("pich", 1), 'did you mean "pitch"'),
        (lambda: voice.move("here"), "position"),
    ]:
        with pytest.raises(sa.PresetError, match=message):
            mistake()


def test_a_voice_is_held_changed_within_its_range_and_released():
    engine = sa.Engine(lone("level", params={"level": {"default": 0.1, "min": 0, "max": 0.4}}))
    one, _ = (engine.play("it", gate=math.inf) for _ in range(2))
    assert pull(engine, 2 * RATE, 4096)[-1] == pytest.approx(0.2)
    one.set("level", 99)
    assert pull(engine, 1000)[-1] == pytest.approx(0.5)
    one.release()
    assert pull(engine, 1000)[-1] == pytest.approx(0.1)


def test_a_nan_voice_takes_no_other_voice_of_its_instrument_with_it():
    preset = lone(
        "0.25 * min(sqrt(until - time), 1) + 0.001 * sqrt(until - time)", params={"until": 9}
    )
    alone, both = sa.Engine(preset), sa.Engine(preset)
    for engine in (alone, both):
        engine.play("it", gate=math.inf)
    both.play("it", gate=math.inf, params={"until": 0.01})
    heard, expected = pull(both, 4096), pull(alone, 4096)
    assert np.isfinite(heard).all()
    assert difference_db(heard[512:], expected[512:]) < -120
    assert (heard >= expected - 1e-6).all()
    assert len(faults(both)) == 1


def test_an_enormous_gain_gives_silence_and_a_fault():
    loud = {"a": {"gain": 1e30, "sends": {"b": 1e30}}, "b": {"gain": 1e30}}
    engine = sa.Engine(sa.Preset(instruments={"it": {**STEADY, "layer": "a"}}, layers=loud))
    engine.play("it")
    assert not pull(engine, 1024).any()
    assert "no longer finite" in faults(engine)[0]


RUNAWAY = {
    "scene": "a",
    "scenes": {
        "a": {"timeline": [{"at": 0.01, "scene": "b"}]},
        "b": {"timeline": [{"scene": "c"}]},
        "c": {"timeline": [{"scene": "b"}]},
    },
}


@pytest.mark.parametrize("inside", [False, True])
def test_music_that_is_too_dense_stops_and_the_rest_keeps_its_time(inside):
    ramp = {"clock": {"nodes": {"out": "time"}}}
    keys = {"use": {"wild": sa.Preset(duration=9, **RUNAWAY)}, "timeline": [{"play": "wild"}]}
    engine = sa.Engine(sa.Preset(instruments=ramp, **(keys if inside else RUNAWAY)))
    engine.play("clock", gate=math.inf)
    heard = pull(engine, RATE // 2)
    assert difference_db(heard[:, 0], np.arange(RATE // 2) / RATE) < -120
    assert "fall within a second" in faults(engine)[0]
    assert not engine._engine.performance.nested.keys


def test_a_flood_of_commands_for_later_still_lets_a_release_and_a_scene_through():
    engine = sa.Engine(sa.Preset(instruments={"it": STEADY}, scenes={"end": {}}))
    held = engine.play("it", gate=math.inf)
    pull(engine, 256)
    for _ in range(MAX_WAITING + 100):
        engine.mark("later", at=1000)
    waiting = engine._engine.performance.sequencer.player.inbox.slots.waiting
    assert waiting == MAX_WAITING - 1, "the next beat waits too"
    held.release()
    engine.scene("end")
    assert not pull(engine, 1024)[-1].any() and engine.clock.scene == "end"
    assert len(faults(engine)) == 1


@pytest.mark.slow
def test_memory_stays_flat_under_steady_commands(game):
    """`benchmarks/gaps.py growth` does this for an hour, and measures the whole process."""
    whole = lone(0.1, gate=0.01).replace(master={"gain": 0.5})
    preset = sa.load(game)
    few = {name: each.replace(voices=4) for name, each in preset.instruments.items()}
    engine = sa.Engine(preset.replace(use={"whole": whole}, instruments=few), rate=8000)

    def used_after(rounds):
        for step in range(rounds):
            engine.play("hum", gate=math.inf).move((1, 0, step))  # never released, so stolen
            engine.play("blip", at="beat").set("pitch", 300)
            engine.play("whole")
            engine.scene(("calm", "wild")[step % 2], fade=0.1)
            engine.tempo(200 + step % 7)
            engine.render(800)
            engine.events()
        gc.collect()
        return sys.getallocatedblocks(), engine._engine.instance.pool.touched

    # The pool grows 8 kB at a time when chance brings a new peak, so there must be rounds enough
    # for a leak to outweigh that.
    early, late = used_after(1200), used_after(3000)
    objects, pool_bytes = np.subtract(late, early)
    assert objects < 3000, "one object left behind in each round would make 3,000"
    assert pool_bytes < 8 * 3000, "and so many words"
