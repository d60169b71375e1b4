"""The pool from which the runtime makes its objects."""

import math

import numpy as np
from support import RATE, difference_db, lone, pull

import synthaudio as sa
from synthaudio.plan import memory


def faults(engine):
    return [event.name for event in engine.events() if event.kind == "fault"]


def test_nested_presets_give_their_memory_back_and_leave_no_trace_in_it():
    effects = [sa.Echo(0.01, max_time=0.5, feedback=0), sa.Reverb(0.05)]
    inner = lone(sa.Noise(seed=1), gate=0.02, oversample=2, effects=effects)
    engine, plays, sizes = sa.Engine(lone(0, gate=0).replace(use={"inner": inner})), [], []
    for _ in range(1024):  # so that the table of voices' names has grown as far as it will
        engine.play("it")
        engine.render(64)
    for _ in range(30):
        engine.play("inner", seed=1)
        plays.append(pull(engine, 2**16, 4096))
        sizes.append(engine._engine.instance.pool.touched)
    assert sizes[-1] == sizes[1] and abs(plays[0]).max() > 0.1
    assert max(difference_db(play, plays[0]) for play in plays) < -120


def test_when_the_pool_is_full_a_play_is_dropped_and_the_rest_goes_on(monkeypatch):
    for reserve in "QUEUE_BYTES", "DISK_BYTES", "_SOLOS":
        monkeypatch.setattr(memory, reserve, 0)
    layers = {f"layer{n}": {} for n in range(40)}
    big = lone(0.01, effects=[sa.Echo(5, wet=0)]).replace(layers=layers)
    engine = sa.Engine(big)
    for layer in layers:
        engine.play("it", layer=layer, gate=math.inf)
    heard = pull(engine, RATE // 10)[-1, 0]
    assert 8 <= round(heard / 0.01) < 40 and np.isclose(heard, round(heard, 2))
    (fault,) = faults(engine)
    assert "no memory left" in fault


def test_a_game_may_play_every_instrument_on_several_layers():
    instruments = {
        f"i{n}": {"nodes": {"out": 0.001}, "effects": [sa.Echo(1, wet=0)]} for n in range(12)
    }
    engine = sa.Engine(sa.Preset(instruments=instruments, layers={name: {} for name in "abcdefgh"}))
    for name in instruments:
        for layer in "abcdefgh":
            engine.play(name, layer=layer)
    assert np.isclose(pull(engine, 1000)[-1, 0], 0.096) and not faults(engine)
