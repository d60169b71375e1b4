"""Whatever numbers reach compiled code, it stays in its memory, and says what went wrong."""

import numpy as np
import pytest
from soundlab import SLOW_RATE, heard, impulse, played
from specimens import EFFECTS, NODES, SOURCE, as_effect, numbers, random_graph, specimen
from support import lone, pull

import synthaudio as sa
from synthaudio.dsp.graph.maths import LookupTable
from synthaudio.dsp.graph.node import When

pytestmark = pytest.mark.filterwarnings("ignore:(?s).*which is held at")
# A preset can only write finite numbers, so each is a quotient: inf, -inf, NaN, and so on.
EXTREMES = [(1, 0), (-1, 0), (0, 0), (1e30, 1), (-1e30, 1), (2**31, 1), (1e-30, 1e10), (0, 1)]
PACES = {"steady": 1, "slow": sa.expr("1 - 200 * time"), "audio-rate": sa.Sine(900)}


def quotient(name):
    return sa.expr(f"top_{name} / bottom_{name}")


def quotient_params(names):
    wide = {"min": -1e30, "max": 1e30}
    tops = {f"top_{name}": {"default": 0.3, **wide} for name in names}
    return tops | {f"bottom_{name}": {"default": 1, **wide} for name in names}


def survives(out, names, nodes=None):
    """Play each extreme into each quotient, and into all; a sound note must then be unharmed."""
    preset = lone(out, nodes, quotient_params(names), gate=0.004, stop=0.01)
    engine = sa.Engine(preset, rate=SLOW_RATE)
    engine.play("it", seed=1)
    healthy = pull(engine, 128)
    for top, bottom in EXTREMES:
        for chosen in (names, *([name] for name in names)):
            params = {f"top_{n}": top for n in chosen} | {f"bottom_{n}": bottom for n in chosen}
            engine.play("it", params=params)
        assert np.isfinite(pull(engine, 128)).all()
    engine.play("it", seed=1)
    assert np.array_equal(pull(engine, 128), healthy)


@pytest.mark.parametrize("pace", PACES)
@pytest.mark.parametrize("tag", NODES)
@pytest.mark.sweep(10)
def test_extremes_in_every_input_of_a_node(tag, pace, tmp_path):
    table, names = specimen(tag, tmp_path), numbers(tag, When.LIVE, When.ONCE)
    table |= {name: quotient(name) for name in numbers(tag, When.ONCE)}
    table |= {name: quotient(name) * PACES[pace] for name in numbers(tag, When.LIVE)}
    survives(table, names)


def test_extremes_in_playheads_tables_and_triggers(tmp_path):
    a, b, c = map(quotient, names := ["a", "b", "c"])
    file = specimen("sample", tmp_path)["file"]
    driven = sa.Sample([file, file], position=a * sa.Sine(900), loop=True)
    again = sa.Sample(file, start=a, end=b, trigger=c * sa.Sine(900))
    table = sa.expr(f"{list(range(20))}[top_c / bottom_c]")
    survives(driven + again + sa.Wavetable(file, size=100, position=b) + table, names)


def test_extremes_in_lists_of_inputs():
    a, b, c = names = ["a", "b", "c"]
    points = [
        {"at": quotient(a), "to": quotient(b), "curve": "exp"},
        {"at": quotient(b), "toward": quotient(c), "tau": quotient(a)},
        {"at": quotient(c) + "gate", "to": quotient(a)},
    ]
    survives(sa.Ramp(points) + sa.Harmonics([quotient(a)], phases=[quotient(b)]), names)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.sweep(5)
def test_extremes_in_random_graphs(seed):
    nodes = random_graph(100 + seed, 16)
    nodes |= {"n0": sa.Saw(quotient("a") * 1000) * quotient("b"), "n1": quotient("c") * nodes["n1"]}
    survives(None, ["a", "b", "c"], nodes)


@pytest.mark.parametrize("tag", EFFECTS)
@pytest.mark.sweep(3)
def test_extremes_in_every_input_of_an_effect(tag):
    names = [name for name in numbers(tag, When.LIVE) if name != "input"]
    usual = as_effect(specimen(tag))
    effect = usual | {name: quotient(name) for name in names}
    engine = sa.Engine(lone(SOURCE, None, quotient_params(names), effects=[effect]), rate=SLOW_RATE)
    engine.play("it", gate=60)
    for name in names:
        sane = usual.get(name, EFFECTS[tag].fields[name].default)
        for top, bottom in [*EXTREMES, (1000 if sane is None else sane, 1)]:
            engine.set(f"top_{name}", top)
            engine.set(f"bottom_{name}", bottom)
            assert np.isfinite(pull(engine, 128)).all()
    assert np.isfinite(audio := pull(engine, SLOW_RATE)).all()
    assert 1e-4 < abs(audio[-1000:]).max() < 10, "it must recover"


@pytest.mark.parametrize(
    ("tag", "name"), [(tag, name) for tag in NODES | EFFECTS for name in numbers(tag, When.FIXED)]
)
def test_an_extreme_size_is_refused(tag, name, tmp_path):
    for extreme in (np.inf, np.nan, 1e30, -1, "1 / 0", "0 / 0", "1e30 * 1"):
        table = specimen(tag, tmp_path) | {name: extreme}
        with pytest.raises(sa.PresetError, match=name):
            sa.render(lone(table) if tag in NODES else lone(1, effects=[table]))


@pytest.mark.filterwarnings("ignore:.*still sounds")
@pytest.mark.parametrize("setting", ["pan", "post", "stop", "tail"])
@pytest.mark.parametrize("extreme", ["1 / 0", "-1 / 0", "0 / 0", "1e30 * 1", "-1e30 * 1"])
def test_an_extreme_setting_of_an_instrument_ends_in_finite_sound_or_an_error(setting, extreme):
    preset = lone(0.5, gate=0.01, **{setting: f"{extreme} * velocity"})
    if setting == "post" or (setting, extreme) == ("pan", "0 / 0"):
        with pytest.raises(sa.PresetError, match="NaN or ran away"):
            sa.render(preset, rate=SLOW_RATE)
    else:
        assert abs(sa.render(preset, rate=SLOW_RATE)).max() < 0.71


class Wild(sa.Processor):
    """Uses its input, unchecked, as an index into a table and a line."""

    def tick(self, state, input):
        index, line = input.astype(np.int32), state.line(4)
        earlier = line.read(index)
        line.write(state.constant(1))
        return sum(LookupTable(np.ones(8, np.float32)).four(index)) + earlier


@pytest.mark.parametrize("index", ["* 1e30", "* 3e9", "* 1e5", "* 20", "/ 0", "* 0 / 0"])
def test_no_index_reaches_outside_a_table_or_a_line(index):
    assert set(heard(Wild(f"noise {index}"), nodes={"noise": sa.Noise()})) <= {4, 5}


@pytest.mark.parametrize(
    ("nodes", "culprit"),
    [
        ({"out": "sqrt(0.05 - time)"}, "out"),
        ({"out": "0.5 * ratio", "ratio": "1 / (time > 0.01)"}, "ratio"),
        ({"out": sa.Lowpass("log2(time)")}, "out"),
        ({"out": "0.01 + 1.01 * back", "back": sa.Delay("out", time=0)}, "out"),
        ({"out": sa.Delay("root", time=0.01), "root": "sqrt(wave)", "wave": sa.Sine()}, "root"),
    ],
)
def test_nan_and_runaway_name_the_instrument_and_the_node(nodes, culprit):
    preset = sa.Preset(
        instruments={"calm": {"nodes": {"out": 0.1}}, "siren": {"nodes": nodes}},
        timeline=[{"play": "calm"}, {"play": "siren"}],
    )
    with pytest.raises(sa.PresetError, match=f"instruments.siren: .*first at nodes.{culprit};"):
        sa.render(preset)
    assert np.allclose(pull(sa.Engine(preset), 20_000)[-100:], 0.1), "live, the rest plays on"


def test_nan_in_an_effect_names_its_bus():
    preset = lone(1, layer="cave").replace(layers={"cave": {"effects": [sa.Echo(wet="0 / 0")]}})
    with pytest.raises(sa.PresetError, match=r"layers\.cave"):
        sa.render(preset)


def test_a_huge_control_signal_is_not_a_runaway():
    assert heard("tanh(1e20 * wave)", nodes={"wave": sa.Sine()}).max() == 1


@pytest.mark.parametrize(
    ("out", "effects"),
    [
        (sa.Lowpass(impulse(), freq=300, q=2), []),
        (sa.Ladder(impulse(), resonance=0.5), []),
        (sa.Smooth(impulse(), seconds=0.003), []),
        (sa.Ramp([{"at": 0, "toward": 0, "tau": 0.005}], start=1), []),
        (impulse() + sa.Delay("out", time=0.001) * 0.7, []),
        (impulse(), [sa.Highpass(freq=100), sa.Peak(gain_db=6)]),
        (impulse(), [sa.Echo(0.003, damping=0.8), sa.Chorus(), sa.Compressor(), sa.Limiter()]),
    ],
)
def test_a_tail_reaches_zero_and_does_not_linger_among_the_denormals(out, effects):
    tail = pull(sa.Engine(played([{"at": 0}], out, stop=3, effects=effects)), 96_000, 4800)
    denormal = (tail != 0) & (abs(tail) < np.finfo(np.float32).tiny)
    assert tail.any()
    assert denormal.sum() <= 256
    assert not tail[-4800:].any()
