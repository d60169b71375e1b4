"""Modules: what their names mean, how they are shared, and how their mistakes read."""

import pickle
import warnings

import jsonschema
import numpy as np
import pytest
import tomli
from soundlab import assert_close, clock, heard
from support import RATE, cuts_a_voice, difference_db, lone, peak_db

import synthaudio as sa
from synthaudio.dsp.graph.node import NODE_TYPES
from synthaudio.preset.loading.json_schema import json_schema

POT = """
[modules.bubble]
inputs = { trigger = 0, size = 1 }

[modules.bubble.nodes]
pitch = { type = "random", trigger = "trigger", min = 400, max = 900 }
age   = { type = "since", trigger = "trigger" }
tone  = { type = "sine", freq = "pitch / size * (1 + 9 * age)" }
level = { type = "ramp", trigger = "trigger", points = [{at = 0.002, to = 0.2}, {at = 0.08, to=0}] }
out   = "tone * level"

[instruments.pot.nodes]
drops = { type = "pulse", freq = 7, jitter = 0.8 }
water = { type = "bubble", trigger = "drops", size = 1.4 }
out   = "water"
"""
SCALE = {"inputs": {"input": 0, "by": 2}, "nodes": {"out": "input * by"}}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="pot.toml"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return save


def value(out, nodes=None, **keys):
    preset = sa.Preset(instruments={"it": {"nodes": {**(nodes or {}), "out": out}}}, **keys)
    return sa.render(preset)[0].tolist()


def test_a_module_sounds_as_its_nodes_would_and_fits_the_schema(saved):
    assert -15 < peak_db(sa.render(saved(POT))) < -13
    jsonschema.validate(tomli.loads(POT), json_schema())
    chirp = sa.Module({"out": sa.Sine("low * (1 + time)")}, inputs={"low": "freq"})
    assert np.array_equal(heard(chirp(low=300)), heard(sa.Sine("300 * (1 + time)")))
    assert np.array_equal(heard(chirp()), heard(sa.Sine("freq * (1 + time)")))


def test_a_module_sees_its_inputs_the_params_and_the_note_but_no_node_outside():
    inner = {
        "inputs": {"velocity": "velocity * 3"},
        "nodes": {"out": "freq + size + velocity + pi"},
    }
    nodes = {"freq": 1, "size": 1, "velocity": 9, "pi": 3}
    found = value({"type": "m"}, nodes, modules={"m": inner}, params={"size": 1000})
    assert found == pytest.approx([1443 + np.pi])


def test_each_use_has_its_own_state_and_chance():
    hiss = sa.Module({"out": sa.Noise()})
    left, right = heard([hiss(), hiss()]).T
    assert abs(np.corrcoef(left, right)[0, 1]) < 0.05


def test_modules_use_each_other_in_any_order_and_inputs_reach_keys_read_at_the_start():
    modules = {
        "outer": {"inputs": {"n": 1}, "nodes": {"out": {"type": "inner", "many": "n + 1"}}},
        "inner": {
            "inputs": {"many": 1},
            "nodes": {"out": {"type": "scale", "input": 1, "count": "many"}},
        },
        "scale": SCALE,
    }
    assert value({"type": "outer", "n": "size"}, modules=modules, params={"size": 4}) == [10]


def test_feedback_may_pass_through_a_delay_inside_a_module():
    lag = sa.Module({"out": sa.Delay("input", time=1 / RATE)}, inputs={"input": 0})
    assert_close(
        heard(sa.Pulse(0) + 0.5 * lag("out"), 0.001), 0.5 ** np.arange(48), 1e-5
    )  # the trim


def test_a_module_may_take_the_name_of_a_built_in_node():
    loud = {
        "inputs": {"input": 0},
        "nodes": {"d": {"type": "drive", "input": "input"}, "out": "d * 2"},
    }
    assert value({"type": "drive", "input": 9}, modules={"drive": loud}) == [2]


def test_a_used_presets_modules_are_in_scope_and_read_its_params():
    kit = sa.Preset(params={"by": 5}, modules={"scale": {"nodes": {"out": "by"}}})
    assert value({"type": "scale"}, use={"kit": kit}, params={"by": 1, "kit.by": 7}) == [7]
    two = {"a": kit, "b": kit}
    assert value({"type": "b.scale"}, use=two, params={"b.by": 3}) == [3]
    with pytest.raises(sa.PresetError, match=r'"scale" could be "a.scale" or "b.scale"'):
        value({"type": "scale"}, use=two)


def test_a_library_gives_only_its_modules(saved):
    library = saved(f"library = true\n[params]\nheat = 1\n{POT}")
    preset = sa.load(
        saved('use = ["pot.toml"]\n[instruments.it.nodes]\nout = { type = "bubble" }', "a.toml")
    )
    assert not preset.knobs and not preset.all_uses
    assert library in preset.files()
    assert peak_db(sa.render(library)) > -20


def test_extends_reaches_into_a_module_and_no_stale_kernel_is_used(saved):
    plain = sa.render(saved(POT))
    quiet = saved(
        'extends = "pot.toml"\nmodules.bubble.nodes.out = "tone * level / 2"', "quiet.toml"
    )
    assert difference_db(2 * sa.render(quiet), plain) < -100


def test_as_an_effect_it_has_its_own_oscillator_and_keeps_both_sides():
    wobble = sa.Module({"out": sa.Sine("speed") * "input"}, inputs={"input": 0, "speed": 1})
    effects = [sa.Drive(gain=0.001), wobble(speed="pace"), sa.Drive(gain=1)]
    audio = sa.render(lone([1, -2], params={"pace": 30}, effects=effects))[:4800]
    assert_close(audio, np.outer(np.sin(2 * np.pi * 30 * clock(audio)), [1e-3, -2e-3]), 1e-7)


def test_an_effect_may_widen_and_its_delays_are_waited_for():
    late = sa.Module({"out": ["input", sa.Delay("input.left", time=0.5)]}, inputs={"input": 0})
    audio = sa.render(lone(sa.Pulse(0), gate=0.001).replace(master={"effects": [late()]}))
    assert np.argwhere(audio > 0.5).tolist() == [[0, 0], [RATE // 2, 1]]


def test_a_pair_anywhere_makes_stereo_of_all_that_reads_it():
    nodes = {"both": [100, 300], "tone": sa.Sine("both")}
    audio = heard("tone", 0.05, nodes)
    assert_close(audio, np.sin(2 * np.pi * np.outer(clock(audio), [100, 300])), 1e-5)
    assert heard("tone.right", 0.05, nodes).ndim == 1
    with pytest.raises(sa.PresetError, match=r"pan: this takes one signal"):
        lone(1, nodes, pan="tone")


@pytest.mark.parametrize(
    ("right", "wrong", "line", "key", "cause"),
    [
        (
            '"tone * level"',
            '"tone * levle"',
            10,
            "nodes.out",
            'unknown name "levle"; did you mean "level"',
        ),
        ("min = 400", "mni = 400", 6, "nodes.pitch.mni", 'unknown key "mni"'),
        ('"tone * level"', '"drops"', 10, "nodes.out", 'unknown name "drops"'),
        ("at = 0.08", 'at = "tone +"', 9, "nodes.level.points[2].at", "cannot read"),
        (
            'type = "sine"',
            'type = "sine", count = "age"',
            8,
            "nodes.tone.count",
            "this is read before",
        ),
        (
            'type = "since"',
            'type = "bubble"',
            7,
            "nodes.age.type",
            "bubble -> bubble is a cycle; a module cannot",
        ),
    ],
)
def test_a_mistake_inside_names_both_places_once(saved, right, wrong, line, key, cause):
    file = saved(POT.replace(right, wrong))
    with pytest.raises(sa.PresetError) as error:
        sa.load(file)
    inner = f"{file}:{line}: modules.bubble.{key}: {cause}"
    assert str(error.value).startswith(f"{file}:14: instruments.pot.nodes.water: in {inner}")
    assert len(error.value.mistakes) == 1


def test_a_mistake_in_another_files_module_names_both_files(saved):
    library = saved('[modules.ring]\ninputs.input = 0\nnodes.out = { type = "sine" }', "ring.toml")
    file = saved('use = ["ring.toml"]\nmaster.effects = [{ type = "ring" }]')
    with pytest.raises(sa.PresetError) as error:
        sa.load(file)
    inner = f'{library}:3: modules.ring.nodes.out.freq: unknown name "freq"'
    assert str(error.value).startswith(f"{file}:2: master.effects[1]: in {inner}")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"modules": {"m": {"nodes": {"out": "nope"}}}},
            'modules.m.nodes.out: unknown name "nope"',
        ),
        ({"modules": {"m": {"nodes": {}}}}, 'modules.m.nodes: "out" is missing'),
        ({"modules": {"m": SCALE | {"inputs": {"count": 1}}}}, "modules.m.inputs.count: "),
        ({"modules": {"m": 3}}, "modules.m: expected a table"),
        ({"modules": []}, "modules: expected a table"),
        (
            {"modules": {"m": SCALE}, "master": {"effects": [{"type": "m", "bye": 1}]}},
            'did you mean "by"',
        ),
        (
            {"modules": {"m": {"nodes": {"out": 1}}}, "master": {"effects": [{"type": "m"}]}},
            'called "input"',
        ),
        (
            {"modules": {"scale": SCALE}, "master": {"effects": [{"type": "scael"}]}},
            'did you mean "scale"',
        ),
        ({"master": {"effects": [{"type": "flanger"}]}}, 'add "flanger" to `use`'),
    ],
)
def test_other_mistakes(keys, message):
    with pytest.raises(sa.PresetError, match=message):
        sa.Preset(**keys)


@pytest.mark.parametrize(
    ("levels", "copies", "message"), [(10, 10, 'within the module "m'), (200, 1, "12 deep")]
)
@pytest.mark.parametrize("order", [1, -1])
def test_modules_that_multiply_or_nest_too_far_are_refused(levels, copies, message, order):
    modules = {
        f"m{n}": {"nodes": {"out": 0} | {f"n{k}": {"type": f"m{n + 1}"} for k in range(copies)}}
        for n in range(levels)[::order]
    }
    with pytest.raises(sa.PresetError, match=message):
        sa.Preset(modules=modules | {f"m{levels}": SCALE})


@pytest.mark.parametrize(
    "name", ["index", "trigger", "log", "count", "round", "modules", "library"]
)
@cuts_a_voice
def test_an_old_node_or_param_keeps_its_name(name, saved):
    expected = heard(sa.Sine(220))
    graph = f'[instruments.it.nodes]\nout = {{ type = "sine", freq = "110 * {name}" }}\n'
    for text in (f"{graph}{name} = 2", f"[params]\n{name} = 2\n{graph}"):
        assert difference_db(sa.render(saved(text))[:4800, 0], expected) < -90


def test_a_param_called_index_hides_that_of_a_copy_with_a_warning():
    with pytest.warns(UserWarning, match='"index" is your own param'):
        preset = lone(sa.Ramp([], start="index", count=2), params={"index": 5})
    assert sa.render(preset)[0, 0] == 10


def test_a_users_node_keeps_its_own_count_trigger_and_tag(monkeypatch):
    monkeypatch.setitem(NODE_TYPES, "pulse", sa.Pulse)

    class Old(sa.Node, tag="pulse"):
        count: float = 3
        trigger: float = 0.25

        def tick(self, state, count, trigger):
            return count * trigger

    class Fixed(sa.Node):
        count = 4

        def tick(self, state):
            return self.count

    assert value({"type": "pulse", "count": 2, "trigger": 0.5}) == [1]
    assert value(Old(8) + Fixed()) == [6]


def test_a_number_that_an_input_gives_to_a_key_is_checked_and_survives_pickling():
    bank = sa.Module({"out": sa.Perlin(octaves="n", count="n")}, inputs={"n": 2})
    copied = pickle.loads(pickle.dumps(lone(bank(count=3))))
    assert np.array_equal(sa.render(copied), sa.render(lone(bank(count=3))))
    with pytest.raises(sa.PresetError, match=r"modules.module.nodes.out.count: 0 is out of range"):
        lone(bank(n=0))


def test_a_build_notices_a_change_in_a_library(saved, tmp_path):
    user = saved('use = ["pot.toml"]\ninstruments.it.nodes.out = { type = "level" }', "user.toml")
    peaks = []
    for level in (0.1, 0.5):
        saved(f"library = true\nmodules.level.nodes.out = {level}")
        with warnings.catch_warnings(action="ignore"):
            peaks += [
                sa.build(user, tmp_path / "out", jobs=1)["sounds"]["user"]["files"][0]["peak"]
            ]
    assert peaks == [-20, -6.02]


def test_a_nodes_key_takes_a_pair_and_a_lag_may_start_settled():
    audio = heard(sa.Smooth([0.2, sa.expr("0.4 + (time > 0.05)")], seconds=0.01, settled=True))
    assert_close(audio[[0, 2000, -1]], [[0.2, 0.4], [0.2, 0.4], [0.2, 1.4 - np.exp(-5)]], 1e-4)
    with pytest.raises(sa.PresetError, match="cannot be a pair itself"):
        sa.Sine([[1, 2], 3])
    with pytest.raises(sa.PresetError, match=r"effects\[1\].freq: this takes one signal"):
        lone(1, effects=[sa.Lowpass(freq=[100, 200])])


def test_a_helper_module_is_not_shared():
    with pytest.raises(sa.PresetError, match='unknown node type "_room_path"'):
        value({"type": "_room_path"}, use=["room"])
