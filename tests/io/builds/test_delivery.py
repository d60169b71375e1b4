"""Matrices, names, pruning and game engines: what it takes to hand a set of sounds over."""

import configparser
import json
import os
import random
import struct
import sys

import numpy as np
import pyloudnorm
import pytest
from export_tools import STEP, chunks, names, read, tone, write
from soundlab import pitch
from support import command

import synthaudio as sa
from synthaudio.cli.main import run
from synthaudio.io.rendering.variations import sound_paths, variations_of

BEEP = """
params.weight = { default = 0.5, min = 0, max = 1 }
instruments.beep.nodes = { a = { type = "sine" }, b = { type = "adsr" }, out = "a * b * weight" }
scenes = { calm = {}, "../up" = {} }
[export]
"""
MATRIX = 'matrix = { weight = [0.2, 1], note = ["C3", "A4"] }\n'


def sounds_in(folder):
    return [name for name in names(folder) if name.endswith((".wav", ".ogg"))]


def built(tmp_path, table="", **options):
    write(tmp_path / "in" / "beep.toml", BEEP + table)
    return sa.build(tmp_path / "in", tmp_path / "out", jobs=1, **options)


def test_each_combination_gets_its_own_sound_under_the_studios_name(tmp_path):
    manifest = built(
        tmp_path, MATRIX + 'name = "ui/sfx_{name}_{weight}_{note}_{n:02}"\nvariations = 1'
    )
    files = manifest["sounds"]["beep"]["files"]
    assert [file["path"] for file in files] == [
        f"ui/sfx_beep_{weight}_{note}_01.wav" for weight in (0.2, 1) for note in ("C3", "A4")
    ]
    for file in files:
        audio, chosen = read(tmp_path / "out" / file["path"])[2000:20_000, 0], file["matrix"]
        assert audio.max() == pytest.approx(chosen["weight"], abs=0.001)
        assert pitch(audio) == pytest.approx({"C3": 130.81, "A4": 440}[chosen["note"]], abs=0.05)
    times = [(tmp_path / "out" / file["path"]).stat().st_mtime_ns for file in files]
    assert sa.build(tmp_path / "in", tmp_path / "out", jobs=1) == manifest
    assert times == [(tmp_path / "out" / file["path"]).stat().st_mtime_ns for file in files]


DRONE = """
params.weight = { default = 0.5, min = 0, max = 1 }
instruments.drone.nodes = { a = { type = "sine" }, out = "a * weight" }
"""
DRONE_EXPORT = """
extends = "_drone.toml"
[export]
matrix.weight = [0.05, 0.9]
name = "amb_{name}_{weight}"
"""


@pytest.mark.slow
def test_one_build_delivers_thirty_presets_and_a_second_does_nothing(tmp_path, capsys):
    write(tmp_path / "in" / "_drone.toml", DRONE)
    for n in range(30):
        write(tmp_path / "in" / f"d{n}.toml", f"{DRONE_EXPORT}note = {n - 36}")
    out = tmp_path / "out"
    flags = "--loop --duration 0.5 --loudness -23 --rate 8000 --jobs 1"
    arguments = ["build", str(tmp_path / "in"), "--out", str(out), *flags.split()]
    assert run(arguments) == 0
    files = [out / f"amb_d{n}_{weight}.wav" for n in range(30) for weight in (0.05, 0.9)]
    assert sounds_in(out) == sorted(file.name for file in files)
    for file in files:
        audio = read(file)[:, 0]
        assert struct.unpack_from("<2I", chunks(file)["smpl"], 44) == (0, 3999)
        # Over the seam it bends no more than a sine of its pitch, or than dither makes it.
        bends = abs(np.diff(np.tile(audio, 2), 2))
        assert bends[3997:4001].max() <= np.median(bends) * 2 + 6 / 2**15
        heard = pyloudnorm.Meter(8000).integrated_loudness(np.tile(audio, 20))
        assert heard == pytest.approx(-23, abs=0.5)
    times, manifest = [f.stat().st_mtime_ns for f in files], (out / "manifest.json").read_bytes()
    assert run(arguments) == 0
    assert capsys.readouterr().out.endswith("0 built, 30 up to date, 0 failed\n")
    assert times == [file.stat().st_mtime_ns for file in files]
    assert manifest == (out / "manifest.json").read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names are always Unicode")
def test_a_name_that_the_locale_cannot_spell_is_refused(tmp_path):
    preset = write(tmp_path / "beep.toml", BEEP + 'variations = 1\nname = "é{n}"')
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = command("render", preset, tmp_path / "a.wav", env=ascii_only)
    assert done.returncode == 2
    assert "beep.toml:7: export.name: " in done.stderr and "UTF-8" in done.stderr


@pytest.mark.filterwarnings("ignore:.*all alike")
@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        (MATRIX, {"note": "G2"}, ["a_0.2_G2", "a_1_G2"]),
        (
            MATRIX,
            {"params": {"weight": 0.7}, "note": 3, "variations": 2},
            ["a_0.7_3_01", "a_0.7_3_02"],
        ),
        ('matrix.scene = ["calm"]\nname = "{scene}-{weight:.2f}-{seed:03}"', {}, ["calm-0.50-000"]),
        ('variations = 1\nname = "./{ name }_{ n: 02 }"', {}, ["a_01"]),
        ('variations = 3\nname = "x{n}"', {"variations": False}, ["a"]),
    ],
)
def test_names_when_saving_one_preset(tmp_path, table, options, expected):
    files = sa.save(write(tmp_path / "beep.toml", BEEP + table), tmp_path / "a.wav", **options)
    assert [file.stem for file in files] == expected


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (MATRIX + 'name = "{name}_{note}"', 'export.name: two files would be called "a_C3.wav"'),
        ('matrix.note = ["C3", "c3"]', "export.matrix: two files"),
        ('variations = 2\nname = "{name}"', "two files"),
        (MATRIX + 'name = "../{weight}{note}"', "would leave the folder"),
        (MATRIX + 'name = "..\\\\{weight}{note}"', "would leave the folder"),
        (MATRIX + 'name = "/tmp/{weight}{note}"', "would leave the folder"),
        (MATRIX + 'name = "link/{weight}{note}"', "through a symbolic link"),
        ('matrix.scene = ["calm", "../up"]\nname = "{scene}"', "would leave the folder"),
        (MATRIX + 'name = "C:{weight}{note}"', "on every system"),
        (MATRIX + 'name = "{weight}{note}/nul"', "on every system"),
        (
            MATRIX + 'name = "{wieght}"',
            'export.name: unknown field "wieght"; did you mean "weight"',
        ),
        (MATRIX + 'name = "{name.__class__}"', "unknown field"),
        (MATRIX + 'name = "{n:999999999}"', "cannot read the format"),
        (MATRIX + 'name = "{weight}{note}.WAV"', 'export.name: leave out ".WAV"'),
        (MATRIX + 'name = "{name"', "braces do not pair up"),
        ("matrix.wieght = [1]", r"beep.toml:6: export.matrix.wieght: .* did you mean"),
        ("matrix.weight = [0, 2]", r"export.matrix.weight\[2\]: 2 is out of range"),
        ('matrix.note = ["H9"]', r"export.matrix.note\[1\]: "),
        ('matrix.scene = ["clam"]', 'did you mean "calm"'),
        (MATRIX + "variations = 9000", "36,000 files"),
        ("limit = true", "export.limit: this needs a `loudness`"),
    ],
)
def test_a_bad_set_is_refused_before_anything_is_written(tmp_path, table, message):
    (out := tmp_path / "out").mkdir()
    (out / "link").symlink_to(tmp_path)
    with pytest.raises(sa.PresetError, match=message):
        sa.save(write(tmp_path / "beep.toml", BEEP + table), out / "a.wav")
    assert sounds_in(tmp_path) == []


@pytest.mark.parametrize("seed", range(3))
def test_no_template_crashes_or_leaves_the_folder(tmp_path, seed):
    dice, preset = random.Random(seed), sa.load(write(tmp_path / "beep.toml", BEEP + MATRIX))
    bits = [
        *"{}./\\:! _é\0",
        "..",
        "{name}",
        "{note}{weight}",
        "{n:02}",
        "{n!r}",
        "{weight:.1f}",
        "{}",
    ]
    accepted = 0
    for _ in range(400):
        options = preset.export.replace(name="".join(dice.choices(bits, k=dice.randint(1, 5))))
        try:
            files = sound_paths(options, preset, variations_of(preset, options), tmp_path / "a.wav")
        except sa.PresetError:
            continue
        accepted += 1
        assert len(set(files)) == 4 and all(f.resolve().is_relative_to(tmp_path) for f in files)
    assert accepted > 5


def test_a_knob_goes_to_the_presets_that_have_it_and_partial_presets_are_not_built(tmp_path):
    write(tmp_path / "in" / "_base.toml", STEP)
    write(tmp_path / "in" / "step.toml", 'extends = "_base.toml"')
    manifest = built(tmp_path, params={"weight": 0.1})
    assert (list(manifest["sounds"]), manifest["errors"]) == (["beep", "step"], {})
    assert manifest["sounds"]["beep"]["files"][0]["peak"] == -20
    with pytest.warns(UserWarning, match='unknown param "wait"'):
        assert list(built(tmp_path, params={"wait": 1})["errors"]) == ["beep", "step"]
    assert "_base" in sa.build(tmp_path / "in" / "_base.toml", tmp_path / "out", jobs=1)["sounds"]


def test_pruning_removes_only_what_was_built_and_is_no_longer_made(tmp_path):
    out = tmp_path / "out"
    for name in ("in/deep/gone", "in/edited", "in/broken", "other/kept"):
        write(tmp_path / f"{name}.toml", STEP + "[export]\nvariations = 2")
    sa.build(tmp_path / "other", out, jobs=1)
    built(tmp_path, "matrix.weight = [0.1, 0.2]")
    built(tmp_path, "matrix.weight = [0.1]")
    write(out / "mine.wav", "a user's own")
    write(out / "edited_01.wav", "a user's edit")
    (out / "kept_02.wav").unlink()
    (tmp_path / "in/deep/gone.toml").unlink()
    (tmp_path / "in/edited.toml").rename(tmp_path / "in/_edited.toml")
    write(tmp_path / "in/broken.toml", "oops")
    assert "beep_0.2.wav" in sounds_in(out)
    with pytest.warns(UserWarning, match="broken"):
        manifest = built(tmp_path, 'extension = "ogg"', prune=True)
    kept = [
        "beep.ogg",
        "broken_01.wav",
        "broken_02.wav",
        "edited_01.wav",
        "kept_01.wav",
        "mine.wav",
    ]
    assert sounds_in(out) == kept
    assert list(manifest["sounds"]) == ["beep", "broken"]
    assert not [name for name in names(out) if "deep" in name or "beep_" in name]


def test_pruning_stays_in_the_folder_and_waits_for_a_whole_build(tmp_path):
    outside, out = write(tmp_path / "precious.wav", ""), tmp_path / "out"
    manifest = built(tmp_path)
    empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    manifest["leftovers"] = {"../precious.wav": {"sound": "beep", "sha256": empty}}
    (out / "manifest.json").write_text(json.dumps(manifest, indent=2))
    built(tmp_path, prune=True)
    (tmp_path / "in").rename(tmp_path / "moved")
    with pytest.warns(UserWarning, match="there is no file"):
        sa.build(tmp_path / "in", out, jobs=1, prune=True)
    assert outside.exists() and sounds_in(out) == ["beep.wav"]


def godot_settings(path):
    parser = configparser.ConfigParser()
    parser.read(f"{path}.import")
    return parser


def test_a_wav_for_godot_loops_as_godot_plays_it(tmp_path):
    (path,) = sa.save(
        tone(freq=100), tmp_path / "a.wav", loop=True, duration=1, engine="godot", bits=24
    )
    audio, settings = read(path)[:, 0], godot_settings(path)
    end = int(settings["params"]["edit/loop_end"])
    assert (settings["remap"]["importer"], settings["params"]["edit/loop_mode"]) == ('"wav"', "2")
    assert struct.unpack_from("<2I", chunks(path)["smpl"], 44) == (0, end) == (0, len(audio) - 1)
    # It plays up to and including `loop_end`, and then goes on from the second frame.
    played = np.concatenate([audio, audio[1:]])
    assert abs(played - 0.5 * np.sin(2 * np.pi * 100 * np.arange(96_001) / 48_000)).max() < 1e-3


def test_godots_own_settings_are_kept(tmp_path):
    sa.save(tone(), path := tmp_path / "a.ogg", engine="godot")
    assert names(tmp_path) == ["a.ogg"]
    text = '[remap]\n\nimporter="oggvorbisstr"\nuid="uid://b1"\n\n[params]\n\nloop=false\nbpm=90\n'
    write(tmp_path / "a.ogg.import", text)
    sa.save(tone(), path, engine="godot", loop=True)
    settings = godot_settings(path)
    assert dict(settings["params"]) == {"loop": "true", "bpm": "90", "loop_offset": "0"}
    assert settings["remap"]["uid"] == '"uid://b1"'
    sa.save(tone(), path, engine="godot")
    assert godot_settings(path)["params"]["loop"] == "false"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.flac", {"engine": "Godot"}),
        ("a.opus", {"engine": "unity"}),
        ("a.wav", {"engine": "unreal", "bits": 32}),
    ],
)
def test_what_an_engine_cannot_import_is_refused(tmp_path, name, options):
    with pytest.raises(sa.PresetError, match=f"{options['engine'].title()} imports"):
        sa.save(tone(), tmp_path / name, **options)


def test_the_flags_and_what_the_commands_say(tmp_path, capsys):
    preset, out = (
        write(tmp_path / "in" / "step.toml", STEP + "[export]\nvariations = 2"),
        tmp_path / "out",
    )
    for flags in ([], ["--no-variations", "--prune", "--loudness", "-20", "--limit"]):
        assert run(["build", str(preset), "--out", str(out), "--jobs", "1", *flags]) == 0
    assert capsys.readouterr().out.endswith("1 built, 0 up to date, 2 pruned, 0 failed\n")
    assert sounds_in(out) == ["step.wav"]
    assert (
        run(
            [
                "render",
                "hum",
                str(out / "hum.ogg"),
                "--parts",
                "--engine",
                "godot",
                "--duration",
                "1",
            ]
        )
        == 0
    )
    assert (out / "hum_loop.ogg.import").exists()
    assert run(["midi", "pluck", str(out / "a.mid")]) == 0
    assert capsys.readouterr().out.endswith("a.mid: 1.000 s, 1 note on 1 track\n")
