"""The commands that describe, copy and check presets, and what all commands share."""

import json

import pytest
from support import EXAMPLES, command

import synthaudio as sa
from synthaudio.cli.main import run
from synthaudio.preset.finding import bundled_names, find


@pytest.fixture
def said(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def say(*arguments):
        status = run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return say


def test_version():
    assert command("--version").stdout == f"synthaudio {sa.__version__}\n"


def test_no_command_gives_help(said):
    status, out, _ = said()
    assert status == 0
    assert "render" in out


@pytest.mark.parametrize(
    "arguments", [["rendre"], ["render"], ["render", "kick", "a.wav", "--set", "x"]]
)
def test_a_wrong_command_line_is_one_message(arguments):
    done = command(*arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


def test_list_has_every_bundled_preset_under_a_heading(said):
    lines = said("list")[1].splitlines()
    assert sorted(line.split()[0] for line in lines if line.startswith(" ")) == bundled_names()
    assert lines.index("Drums") < lines.index(next(line for line in lines if " kick " in line))


@pytest.mark.parametrize(
    "name", [*bundled_names("."), EXAMPLES / "crypt.toml", EXAMPLES / "corridor.toml"]
)
def test_show_names_every_knob_node_and_scene(said, name):
    status, out, _ = said("show", name)
    preset, named = (
        sa.load(name),
        {line.split()[0] for line in out.splitlines() if line.startswith(" ")},
    )
    nodes = [node for instrument in preset.instruments.values() for node in instrument.nodes]
    assert status == 0
    assert named >= {*preset.knobs, *nodes, *preset.scenes, *preset.use}
    assert " object at " not in out


def test_show_gives_units_and_follows_the_signal(said):
    out = said("show", EXAMPLES / "laser.toml")[1]
    assert "sine(freq = 55 Hz)" in out
    assert out.index("  sweep") < out.index("  tone") < out.index("  soft") < out.index("  out")


def test_new_copies_and_never_overwrites(said, tmp_path):
    assert said("new", "kick")[0] == 0
    assert (tmp_path / "kick.toml").read_bytes() == find("kick").read_bytes()
    (tmp_path / "kick.toml").write_text("mine")
    status, _, error = said("new", "kick")
    assert (status, (tmp_path / "kick.toml").read_text()) == (2, "mine")
    assert "already" in error


@pytest.mark.parametrize("name", bundled_names("."))
def test_a_copy_of_any_bundled_preset_loads(said, name):
    assert said("new", name, "mine")[0] == 0
    assert sa.load("mine.toml").knobs.keys() == sa.load(name).knobs.keys()


@pytest.mark.parametrize("out", [".", "..", "link.toml"])
def test_new_needs_a_free_name(said, tmp_path, out):
    (tmp_path / "link.toml").symlink_to("elsewhere.toml")
    status, _, error = said("new", "kick", out)
    assert (status, error.split()[1]) == (2, out)
    assert [path.name for path in tmp_path.iterdir()] == ["link.toml"]


def test_new_will_not_part_a_preset_from_its_files(said, tmp_path):
    status, _, error = said("new", EXAMPLES / "crypt.toml")
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert "laser.toml" in error


def test_check_reports_every_mistake_of_every_file(said, tmp_path):
    (tmp_path / "a.toml").write_text('tempoo = 90\nmeter = "fast"\n')
    (tmp_path / "b.toml").write_text('[instruments.x.nodes]\nout = { type = "sien" }\n')
    status, out, error = said("check", "a.toml", "kick", "b.toml")
    assert (status, out) == (2, "kick: ok\n")
    assert [line.split()[1] for line in error.splitlines()] == [
        "a.toml:1:",
        "a.toml:2:",
        "b.toml:2:",
    ]
    assert 'did you mean "sine"' in error


def test_check_takes_a_folder(said):
    status, out, _ = said("check", EXAMPLES)
    assert (status, len(out.splitlines())) == (0, len(list(EXAMPLES.rglob("*.toml"))))


def test_schema_is_json(said):
    assert "instruments" in json.loads(said("schema")[1])["properties"]


def test_check_refuses_names_that_a_build_would(tmp_path, capsys):
    (path := tmp_path / "a.toml").write_text(
        'extends = "coin"\n[export]\nvariations = 2\nname = "x"'
    )
    assert run(["check", str(path)]) == 2
    assert "a.toml:4: export.name: two files would be called" in capsys.readouterr().err
