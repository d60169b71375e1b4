"""The real command works on this system. CI also runs these tests under Wine and QEMU."""

import json
import multiprocessing
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import mido
import numpy as np
import pytest
import soundfile

RATE = 48_000
NAME = "Tür 扉 ♪"  # no single Windows code page holds all of these
TONE = """
[instruments.tone]
[instruments.tone.nodes]
wave = { type = "sine", freq = 1000 }
fade = { type = "ramp", start = 1, points = [{ at = 0.22, to = 1 }, { at = 0.25, to = 0 }] }
out = "wave * fade / 2"
"""
TUNE = """
[instruments.lead.nodes]
wave = { type = "sine", freq = "freq" }
fade = { type = "adsr" }
out = "wave * fade / 4"
[[tracks]]
instrument = "lead"
notes = "C4 Q E4 Q G4 H"
"""


def synthaudio(*arguments):
    """Run the command with no shell, and return its status and all that it printed."""
    with tempfile.TemporaryFile() as log:
        if os.environ.get("SYNTHAUDIO_NO_EXEC"):
            child = multiprocessing.get_context("fork").Process(
                target=as_the_command, args=(arguments, log)
            )
            child.start()
            child.join(300)
            child.kill()
            status = child.exitcode
        else:
            program = [sys.executable, "-m", "synthaudio", *arguments]
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            status = subprocess.run(program, timeout=300, **streams).returncode
        log.seek(0)
        return status, log.read().decode(errors="replace").replace("\r\n", "\n")


def as_the_command(arguments, log):
    """Turn a forked process into the command, since Python under QEMU cannot start a program."""
    sys.stdout = sys.stderr = open(log.fileno(), "w", closefd=False)  # noqa: SIM115
    sys.argv[1:] = arguments
    runpy.run_module("synthaudio", run_name="__main__")


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, "utf-8")


def manifest(folder):
    return json.loads(Path(folder, "manifest.json").read_bytes())


def assert_is_the_tone(name, error):
    """Compare the middle of a file with the sine that `TONE` describes, in any phase."""
    audio, rate = soundfile.read(name)
    middle, angle = audio[2400:9600], 2 * np.pi * 1000 / RATE * np.arange(7200)
    basis = np.stack([np.sin(angle), np.cos(angle)], axis=1)
    weights = 2 * np.mean(basis * middle[:, None], axis=0)
    assert rate == RATE and np.hypot(*weights) == pytest.approx(0.5, abs=error)
    assert np.abs(middle - np.sum(basis * weights, axis=1)).max() < error


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


# Dither and rounding stay within 1.5 steps of 16 bits. A lossy codec may be a tenth out.
@pytest.mark.parametrize(
    ("extension", "error"),
    [("wav", 2**-14), ("flac", 2**-14), ("ogg", 0.05), ("opus", 0.05), ("mp3", 0.05)],
)
@pytest.mark.sweep(5)
def test_render_replaces_a_file_whose_name_is_not_ascii(extension, error):
    out = f"{NAME}.{extension}"
    write("tone.toml", TONE)
    write(out, "old")
    status, said = synthaudio("render", "tone.toml", out)
    assert status == 0 and "peak -6.0 dBFS" in said, said
    assert set(os.listdir()) == {"tone.toml", out}
    assert_is_the_tone(out, error)


def test_a_preset_reads_a_sample_whose_name_is_not_ascii():
    node = f"out = {{ type = 'sample', file = '{NAME}\\{NAME}.wav' }}"
    write(f"{NAME}.toml", f"[instruments.tape.nodes]\n{node}")
    os.mkdir(NAME)
    sample = Path(NAME, f"{NAME}.wav")
    soundfile.write(sample, np.sin(2 * np.pi * 1000 / RATE * np.arange(12_000)) / 2, RATE, "FLOAT")
    status, said = synthaudio("render", f"{NAME}.toml", "out.wav")
    assert status == 0, said
    assert_is_the_tone("out.wav", 2**-14)
    status, said = synthaudio("render", f"{NAME}.toml", str(sample))
    assert status == 2 and "the preset reads this file" in said, said


@pytest.mark.slow
def test_workers_build_the_presets_that_a_wildcard_matches():
    for name in ("a.toml", f"{NAME}.toml", "b.txt"):
        write(f"in [1]/{name}", TONE)
    command = ["build", os.path.join("in [1]", "*.toml"), "--out", NAME, "--jobs", "2"]
    status, said = synthaudio(*command)
    assert status == 0 and said.endswith(": 2 built, 0 up to date, 0 failed\n"), said
    assert list(manifest(NAME)["sounds"]) == [NAME, "a"]
    assert manifest(NAME)["reads"]["a"] == ["../in [1]/a.toml"]
    expected = {"a.wav", f"{NAME}.wav", "index.html", "manifest.json", "pictures"}
    assert set(os.listdir(NAME)) == expected
    assert_is_the_tone(f"{NAME}/{NAME}.wav", 2**-14)
    assert synthaudio(*command)[1].endswith(": 0 built, 2 up to date, 0 failed\n")


def test_midi_writes_the_notes():
    write("tune.toml", TUNE)
    status, said = synthaudio("midi", "tune.toml", f"{NAME}.mid")
    assert status == 0 and said.endswith(".mid: 2.000 s, 3 notes on 1 track\n"), said
    song = mido.MidiFile(f"{NAME}.mid")
    assert [m.note for m in song if m.type == "note_on" and m.velocity] == [60, 64, 67]


def test_check_expands_wildcards_and_reports_each_mistake():
    write("good.toml", TONE)
    write(f"{NAME}.toml", "\ntemp = 3")
    status, said = synthaudio("check", "*.tom?", "*.nothing")
    assert status == 2 and "good.toml: ok\n" in said, said
    assert ".toml:2: " in said and "no file matches *.nothing" in said, said


def test_a_file_that_is_open_elsewhere_is_replaced_or_named():
    """Windows cannot replace an open file. Other systems can, and the reader keeps the old one."""
    write("in/a.toml", TONE)
    shutil.copy("in/a.toml", "in/b.toml")
    write("out/a.wav", "old")
    command = ["build", "in", "--out", "out", "--jobs", "1"]
    with open("out/a.wav", "rb") as held:
        status, said = synthaudio(*command)
        assert held.read() == b"old"
    if sys.platform == "win32":
        assert status == 2 and "a.wav: another program has this file open" in said, said
        assert list(manifest("out")["sounds"]) == ["b"]
        assert not list(Path("out").glob(".*"))
        status, said = synthaudio(*command)
    assert status == 0 and list(manifest("out")["sounds"]) == ["a", "b"], said
    assert_is_the_tone("out/a.wav", 2**-14)
