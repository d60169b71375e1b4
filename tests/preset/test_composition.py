"""`use`, `extends` and params. The instruments give steady levels, which show what was meant."""

import numpy as np
import pytest
from support import cuts_a_voice

import synthaudio as sa

pytestmark = cuts_a_voice
LEVEL = """
[params]
level = { default = 0.25, min = 0, max = 1 }
[instruments.hum]
gate = 0.1
[instruments.hum.nodes]
out = "level * velocity"
"""
TRACK = '[[tracks]]\ninstrument = "%s"\nnotes = "A4 Q"\n'


@pytest.fixture
def heard(write):
    """The level of a preset early in its first note."""
    write(LEVEL, "hum.toml")
    write(LEVEL + "[master]\ngain = 2", "sub/loud.toml")
    return lambda text, **options: sa.render(write(text), rate=8000, **options)[400, 0]


@pytest.mark.parametrize(
    ("use", "name", "played", "in_a_track"),
    [
        ('["hum.toml"]', "hum", 0.25, 0.25),
        ('["./hum.toml", "hum.toml"]', "hum.hum", 0.25, 0.25),
        ('["sub/loud.toml"]', "loud", 0.5, 0.25),  # only `play` brings its master along
        ('["sub/loud.toml"]', "loud.hum", 0.25, 0.25),
        ('["sub/loud.toml"]', "hum", 0.25, 0.25),
        ('{ hum = "sub/loud.toml" }', "hum", 0.5, 0.25),
        ('{ a = "hum.toml", b = "sub/loud.toml" }', "b", 0.5, 0.25),
    ],
)
def test_what_a_name_plays(heard, use, name, played, in_a_track):
    assert heard(f'use = {use}\ntimeline = [{{ play = "{name}" }}]') == pytest.approx(played)
    assert heard(f"use = {use}\n" + TRACK % name) == pytest.approx(in_a_track)


def test_a_local_instrument_comes_first(heard):
    text = 'use = ["hum.toml"]\ntimeline = [{ play = "%s" }]\ninstruments.hum.nodes.out = 0.75'
    assert (heard(text % "hum"), heard(text % "hum.hum")) == pytest.approx((0.75, 0.25))


def test_a_name_that_could_be_two_things_is_an_error(heard):
    with pytest.raises(sa.PresetError, match=r'"hum" could be "a\.hum" or "b\.hum"'):
        heard('use = { a = "hum.toml", b = "hum.toml" }\n' + TRACK % "hum")


def test_two_files_of_one_name_need_aliases(write, heard):
    write(LEVEL, "sub/hum.toml")
    with pytest.raises(sa.PresetError, match="alias = source"):
        heard('use = ["hum.toml", "sub/hum.toml"]')


@pytest.mark.parametrize("key", ["a.level", '"a.level"', "a.level.default"])
def test_each_alias_has_its_own_params(heard, key):
    text = 'use = { a = "hum.toml", b = "hum.toml" }\ntimeline = [{ play = "a" }, { play = "b" }]'
    text += f"\n[params]\n{key} = 0.5"
    assert heard(text) == pytest.approx(0.75)
    assert heard(text, params={"b.level": 0.125}) == pytest.approx(0.625)
    with pytest.raises(sa.PresetError, match="use 0 to 1"):
        heard(text, params={"a.level": 2})


def test_params_reach_through_presets_that_use_presets(write, heard):
    write(
        'use = ["../hum.toml"]\ntimeline = [{ play = "hum" }]\nparams.hum.level = 0.5', "sub/m.toml"
    )
    text = 'use = ["sub/m.toml"]\ntimeline = [{ play = "m", velocity = 0.5 }]\n'
    assert heard(text) == pytest.approx(0.25)
    assert heard(text + "params.m.hum.level = 1") == pytest.approx(0.5)
    assert heard(text + 'master.gain = "m.hum.level"') == pytest.approx(0.125)


def test_a_play_sets_params_for_its_own_voice(heard):
    plays = '[{ play = "loud", params = { level = 0.125 } }, { play = "loud" }]'
    assert heard(f'use = ["sub/loud.toml"]\ntimeline = {plays}') == pytest.approx(0.75)


def test_a_whole_preset_keeps_its_tempo_and_is_transposed_from_its_first_instrument(write):
    tune = 'tempo = 60\ninstruments.it = { note = "C4", nodes.out = "note" }\n'
    write(tune + '[[tracks]]\ninstrument = "it"\nnotes = "A4 Q B4 Q"', "tune.toml")
    text = 'tempo = 240\nuse = ["tune.toml"]\ntimeline = [{ play = "tune", note = "E4" }]'
    audio = sa.render(write(text), rate=8000)[:, 0]
    assert audio[[7900, 8100, 15_900]] == pytest.approx([4, 6, 6])
    assert len(audio) == pytest.approx(16_000, abs=16)  # once through, and the last 1 ms fade


def test_a_users_names_hide_the_built_in_ones(heard):
    text = '[params]\nvelocity = 0.5\nmix = 0.5\n[instruments.it.nodes]\npi = 0.25\nout = "%s"'
    assert heard(text % "mix(0, velocity * pi, mix)") == pytest.approx(0.0625)


BASE = """
bars = 2
timeline = [{ mark = "a" }, { mark = "b" }]
use = { near = "../hum.toml" }
[params]
ranged = { default = 0.5, min = 0, max = 1 }
plain = 3
[instruments.it]
gate = 2
midi = { program = 1 }
[instruments.it.nodes]
tone = { type = "square", width = 0.2, freq = 100 }
type = "1"
out = "tone"
[export]
bits = 24
"""


@pytest.fixture
def child(write):
    write(LEVEL, "hum.toml")
    write(BASE, "sub/base.toml")
    return lambda text: sa.load(write(f'extends = "sub/base.toml"\n{text}'))


@pytest.mark.parametrize("change", ["{ freq = 200 }", '{ type = "Square", freq = 200 }'])
def test_tables_merge_by_key(child, change):
    it = child(f'[instruments.it.nodes]\ntone = {change}\ntype = "2"').instruments["it"]
    assert (it.gate, it.nodes["tone"].width, it.nodes["tone"].freq) == (2, 0.2, 200)


def test_a_node_of_another_type_starts_afresh(child):
    tone = child('instruments.it.nodes.tone = { type = "saw" }').instruments["it"].nodes["tone"]
    assert isinstance(tone, sa.Saw)
    assert not tone.given


def test_lists_replace(child):
    assert [command.mark for command in child('timeline = [{ mark = "c" }]').timeline] == ["c"]


def test_a_param_keeps_what_is_not_changed(child):
    knobs = child("[params]\nranged = 1\nplain = { max = 5 }\nnear.level = 0").knobs
    assert {name: (knob.default, knob.max) for name, knob in knobs.items()} == {
        "ranged": (1, 1),
        "plain": (3, 5),
        "near.level": (0, 1),
    }


def test_what_is_not_inherited(child):
    preset = child("duration = 1\ninstruments.it.midi = { drum = 36 }")
    assert (preset.bars, preset.export.bits, preset.instruments["it"].midi.program) == (
        None,
        16,
        None,
    )


def test_extending_without_a_change_keeps_the_sound(write):
    np.testing.assert_array_equal(sa.render(write('extends = "footstep"')), sa.render("footstep"))


def test_python_objects_can_be_extended():
    base = sa.Preset(instruments={"it": sa.Instrument(nodes={"out": sa.Square(width=0.2)})})
    preset = sa.Preset(extends=base, instruments={"it": {"nodes": {"out": {"freq": 50}}}})
    assert preset.instruments["it"].nodes["out"].given == {"width": 0.2, "freq": 50}
