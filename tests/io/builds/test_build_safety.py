"""A build overwrites no input, notices every change, and loses no entry of its manifest."""

import json
import os
import stat
import sys
import threading

import pytest
from export_tools import STEP, names, tone, write

import synthaudio as sa
from synthaudio.cli.main import run
from synthaudio.io.builds import manifest
from synthaudio.io.builds.batch import Build
from synthaudio.io.builds.pool import LocalPool
from synthaudio.io.sound_files.progress import no_progress

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs links or file modes")


def playing(file):
    return f'[instruments.a.nodes]\nout = {{ type = "sample", file = "{file}" }}\n'


def build(*arguments):
    return run(["build", *arguments, "--jobs", "1"])


def listed(folder):
    sounds = json.loads((folder / "manifest.json").read_bytes())["sounds"]
    return sorted(file["path"] for sound in sounds.values() for file in sound["files"])


@pytest.fixture(autouse=True)
def door(tmp_path, monkeypatch):
    """Work in a folder that has a preset called door."""
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "door.toml", STEP)


def record(path, level=0.5):
    path.parent.mkdir(exist_ok=True)
    sa.save(tone(level, seconds=0.05), path)
    return path.read_bytes()


READERS = {
    "a sample": playing("door.wav"),
    "another spelling": playing("parts/../door.wav"),
    "an impulse": STEP + '[master]\neffects = [{ type = "reverb", impulse = "door.wav" }]',
    "its base": 'extends = "parts/tape.toml"',
    "a used preset": 'use = ["parts/tape.toml"]\n' + STEP,
    "an unknown key": "temp = 3\n" + playing("door.wav"),
    "a missing quote": playing("door.wav").replace('.wav"', ".wav"),
    "the base of a broken preset": 'extends = "parts/tape.toml"\ntemp =',
}


@pytest.mark.parametrize("reader", READERS)
def test_a_recording_that_any_preset_reads_is_kept(tmp_path, capsys, reader):
    recording = record(tmp_path / "door.wav")
    write(tmp_path / "parts" / "tape.toml", playing("../door.wav"))
    write(tmp_path / "slam.toml", READERS[reader])
    assert build("door.toml", "slam.toml", "click", "--out", ".", "--force") == 2
    assert '"slam" reads this file, so "door" may not replace it' in capsys.readouterr().err
    assert (tmp_path / "door.wav").read_bytes() == recording
    assert "click.wav" in listed(tmp_path)


@pytest.mark.parametrize(
    ("name", "flags"), [("door_02.wav", ["--variations", "2"]), ("door_main.wav", ["--stems"])]
)
def test_a_variation_or_a_stem_replaces_no_recording(tmp_path, name, flags):
    recording = record(tmp_path / name)
    write(tmp_path / "slam.toml", playing(name))
    assert build(".", "--out", ".", *flags) == 2
    assert (tmp_path / name).read_bytes() == recording


@posix
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_recording_is_known_through_a_link(tmp_path, link):
    record(tmp_path / "take.wav")
    link("take.wav", "door.wav")
    write(tmp_path / "slam.toml", playing("take.wav"))
    assert build(".", "--out", ".") == 2
    assert os.path.samefile("take.wav", "door.wav") and listed(tmp_path) == ["slam.wav"]


def test_a_recording_that_an_earlier_build_read_is_kept_until_it_is_not_read(tmp_path):
    recording = record(tmp_path / "door.wav")
    write(tmp_path / "slam.toml", playing("door.wav"))
    assert [build(name, "--out", ".") for name in ("slam.toml", "click", "door.toml")] == [0, 0, 2]
    assert (tmp_path / "door.wav").read_bytes() == recording
    write(tmp_path / "slam.toml", STEP)
    assert build(".", "--out", ".") == 0


def test_a_preset_that_is_not_utf8_still_protects_its_recording(tmp_path):
    recording = record(tmp_path / "door.wav")
    (tmp_path / "slam.toml").write_text("# café\n" + playing("door.wav"), "latin-1")
    assert build(".", "--out", ".") == 2
    assert (tmp_path / "door.wav").read_bytes() == recording


@pytest.mark.parametrize("top", ["pair.toml", "heir.toml", "user.toml"])
def test_samples_of_one_name_that_change_places_are_noticed(tmp_path, top):
    near, far = tmp_path / "near" / "hit.wav", tmp_path / "far" / "hit.wav"
    loud, soft = record(near, 0.5), record(far, 0.1)
    nodes = [f'{at} = {{ type = "sample", file = "{at}/hit.wav" }}' for at in ("near", "far")]
    pair = ["[instruments.pair.nodes]", *nodes, 'out = "near + far / 10"']
    write(tmp_path / "pair.toml", "\n".join(pair))
    write(tmp_path / "heir.toml", 'extends = "pair.toml"')
    tracks = 'tracks = [{ instrument = "pair", steps = "x" }]'
    write(tmp_path / "user.toml", f'use = ["pair.toml"]\nbars = 1\n{tracks}')

    def peak():
        [sound] = sa.build(top, "out", jobs=1)["sounds"].values()
        return sound["files"][0]["peak"]

    before = peak()
    near.write_bytes(soft)
    far.write_bytes(loud)
    assert peak() - before == pytest.approx(-10.63, abs=0.05)  # from 0.51 to 0.15


def test_builds_that_overlap_are_both_in_the_manifest(tmp_path):
    builds = [Build([name], tmp_path / "out", {}, False) for name in ("door.toml", "click")]
    for each in builds:
        each.run(None, 1, no_progress)
    assert listed(tmp_path / "out") == ["click.wav", "door.wav"]


def test_a_build_waits_while_another_writes_the_manifest(tmp_path, monkeypatch):
    out = tmp_path / "out"
    sa.save("click", "warm.wav")  # so that the second build would be done well within the wait
    first, second = (Build([name], out, {}, False) for name in ("door.toml", "click"))
    rival = threading.Thread(target=second.run, args=(None, 1, no_progress))
    page = manifest.page

    def page_with_a_rival(document):
        if rival.ident is None:
            rival.start()
            rival.join(0.5)
        return page(document)

    monkeypatch.setattr(manifest, "page", page_with_a_rival)
    first.run(None, 1, no_progress)
    rival.join()
    assert listed(out) == ["click.wav", "door.wav"]


def test_each_format_keeps_its_entry_and_stays_up_to_date(tmp_path, capsys):
    for extension in ("ogg", "mp3", "ogg", "mp3"):
        build("door.toml", "--out", "out", "--extension", extension)
    assert [line.split()[1] for line in capsys.readouterr().out.splitlines()] == list("1100")
    assert listed(tmp_path / "out") == ["door.mp3", "door.ogg"]
    (tmp_path / "out" / "door.ogg").unlink()
    build("click", "--out", "out")
    assert listed(tmp_path / "out") == ["click.wav", "door.mp3"]


def test_an_error_stays_in_the_manifest_until_its_preset_is_mended(tmp_path):
    def errors():
        return list(json.loads((tmp_path / "out" / "manifest.json").read_bytes())["errors"])

    write(tmp_path / "typo.toml", "temp = 3")
    assert [build(name, "--out", "out") for name in ("typo.toml", "door.toml")] == [2, 0]
    assert errors() == ["typo"]
    write(tmp_path / "typo.toml", STEP)
    assert build("typo.toml", "--out", "out") == 0 and errors() == []


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_mode(tmp_path, mode):
    def write_all(seed):
        assert build("door.toml", "--out", "out", "--seed", seed) == 0
        assert run(["render", "door.toml", "out/a.flac", "--seed", seed]) == 0
        assert run(["midi", "door.toml", "out/a.mid", "--seed", seed]) == 0
        files = [tmp_path / "out" / name for name in names(tmp_path / "out") if "." in name]
        return {path: path.read_bytes() for path in files}

    before = write_all("1")
    for path in before:
        path.chmod(mode)
    assert write_all("2") != before
    assert [stat.S_IMODE(path.stat().st_mode) for path in before] == [mode] * 6


@pytest.mark.parametrize(("system", "size"), [("win32", 61), ("linux", 100)])
def test_windows_gets_no_more_workers_than_it_can_wait_for(monkeypatch, system, size):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        pool = LocalPool(100, [])
    assert pool.size == size
