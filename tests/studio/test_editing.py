"""Settings go into a text without disturbing it, and an extension holds just the changes."""

import random

import pytest

import synthaudio as sa
from synthaudio.preset.finding import bundled_names, find
from synthaudio.studio.drafts import Draft
from synthaudio.studio.editing import extending, with_settings
from synthaudio.studio.folder import Folder
from synthaudio.studio.graphs import graphs_of, probing


def defaults(preset):
    return {name: knob.default for name, knob in preset.knobs.items()}


def comments(text):
    return [line.partition("# ")[2] for line in text.splitlines() if "# " in line]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_any_bundled_preset_takes_settings_and_can_be_extended_with_them(tmp_path):
    chance = random.Random(1)
    for name in bundled_names():
        path, knobs = find(name), sa.load(name).knobs
        text = path.read_text("utf-8")
        free = [n for n, knob in knobs.items() if knob.max - knob.min < 1e20]
        turned = {
            n: knobs[n].limit(knobs[n].default + chance.uniform(0, 0.01))
            for n in chance.sample(free, min(len(free), 3))
        }
        edited = with_settings(text, turned, 2**40)
        assert comments(edited) == comments(text)
        assert len(set(text.splitlines()) - set(edited.splitlines())) <= len(turned) + 1
        for written, place in (edited, path), (extending(name, text, edited), tmp_path / "x.toml"):
            preset = Draft(written, place, tmp_path).load()
            assert defaults(preset) == {n: knob.default for n, knob in knobs.items()} | turned
            assert preset.seed == 2**40


@pytest.mark.parametrize(
    "text",
    [
        "[params]\nfar.power   = 0.25  # kept\n",
        '[params]\n"far.power" = 0.25\n',
        "[params.far.power]\ndefault = 0.25 # kept\nmax = 1\n",
        "params = { far = { power = 0.25 } }\n",
        "params.far.power = 0.25\nparams.other = 1\n",
        "[params]\nfar.power = {\n  default = 0.25,  # kept\n  max = 1,\n}\n",
        "[params.other]\ndefault = 1\n[master]\ngain = 1\n[params.far]\npower = 0.25\n",
    ],
)
def test_a_default_is_changed_where_it_was_written(text):
    assert with_settings(text, {"far.power": 0.75}, None) == text.replace("0.25", "0.75")


def test_an_extension_sounds_as_the_edited_text_does(tmp_path):
    text = edited = find("laser").read_text("utf-8")
    for old, new in [
        ('"sine", freq = "pitch * twist"', '"saw", freq = "pitch * twist"'),
        ("max = 1.3", "max = 2"),
        ("to = 0.7", "to = 0.2"),
    ]:
        assert old in text
        edited = edited.replace(old, new)
    (tmp_path / "copy.toml").write_text(edited, "utf-8")
    (tmp_path / "short.toml").write_text(short := extending("laser", text, edited), "utf-8")
    assert len(short.splitlines()) == 6
    assert (sa.render(tmp_path / "short.toml") == sa.render(tmp_path / "copy.toml")).all()
    with pytest.raises(sa.PresetError, match=r"instruments\.laser\.gate: .* save a copy"):
        extending("laser", text, text.replace("gate = 0.05", ""))


def test_each_line_keeps_its_ending(tmp_path):
    (path := tmp_path / "mixed.toml").write_bytes(b"a = 1\r\nb = 2\nc = 3\r\nd = 4\r\ne = 5")
    folder = Folder(tmp_path)
    text, stamp = folder.read("folder/mixed.toml")
    folder.write("folder/mixed.toml", text.replace("3", "30\nf = 6"), stamp)
    assert path.read_bytes() == b"a = 1\r\nb = 2\nc = 30\r\nf = 6\r\nd = 4\r\ne = 5"


def test_a_node_is_probed_within_a_loop_through_the_output(tmp_path):
    text = """[instruments.x]
        gate = 0.1
        [instruments.x.nodes]
        sine = { type = "sine", freq = 1e3 }
        echo = { type = "delay", input = "out", time = 0.01 }
        out = "sine * (time < 0.005) + echo / 2"
    """
    preset = Draft(text, tmp_path / "x.toml", tmp_path).load()
    reads = {node["name"]: node["inputs"] for node in graphs_of(preset)[0]["nodes"]}
    assert reads == {"sine": [], "echo": ["out"], "out": ["sine", "echo"]}
    whole, echo = sa.render(preset), sa.render(probing(preset, "x", "echo")) * 1024
    assert abs(echo[480:2400] - whole[:1920]).max() < 1e-5 < whole[1440:1920].max()
