"""`synthaudio render` as people use it, and as it fails."""

import os
import re
import signal
import subprocess
import sys
import time

import pytest
import soundfile
from export_tools import STEP, names, read, tone, write
from support import EXAMPLES, command, peak_db

import synthaudio as sa
from synthaudio.cli.main import run

LASER = EXAMPLES / "laser.toml"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, limits or terminals")


def render(*arguments):
    return run(["render", *map(str, arguments)])


def test_one_closing_line_and_no_heavy_import(tmp_path):
    path = tmp_path / "OUT.WAV"
    done = command("render", LASER, path, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    audio = read(path)
    assert done.stdout == f"{path}: {len(audio) / 48_000:.3f} s, peak {peak_db(audio):.1f} dBFS\n"
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "numpy" in imported
    assert not imported & {"scipy", "soundfile", "rich", "matplotlib", "multiprocessing"}


def test_flags_do_what_the_options_do(tmp_path):
    flags = "--set power=1 --seed 4 --note C4 --duration 1 --rate 22050 --channels 2 --bits 24"
    assert render(LASER, tmp_path / "a.flac", *flags.split(), "--peak", "-6") == 0
    options = {"seed": 4, "note": -9, "duration": 1, "rate": 22_050, "channels": 2, "bits": 24}
    sa.save(LASER, tmp_path / "b.flac", params={"power": 1}, peak=-6, **options)
    assert (tmp_path / "a.flac").read_bytes() == (tmp_path / "b.flac").read_bytes()


def test_flags_win_over_the_export_table(tmp_path):
    table = "[export]\nrate = 8000\nbits = 24\nloudness = -30\nstems = true\nbars = 4\n"
    preset, path = write(tmp_path / "a.toml", STEP + table), tmp_path / "a.wav"
    assert render(preset, path, "--rate", 16_000, "--peak", -2, "--no-stems", "--duration", 1) == 0
    info = soundfile.info(path)
    assert (info.samplerate, info.subtype, info.frames) == (16_000, "PCM_24", 16_000)
    assert peak_db(read(path)) == pytest.approx(-2, abs=0.01)
    assert names(tmp_path) == ["a.toml", "a.wav"]


@pytest.mark.slow
def test_the_plot_shows_a_tone_as_a_line(tmp_path):
    from matplotlib.image import imread

    rows = []
    for freq in (100, 1000, 10_000):
        sa.save(tone(freq=freq), tmp_path / "$音_{.wav", plot=tmp_path / "a.png")
        brightness = imread(tmp_path / "a.png")[240:530, 300:700, :3].mean(axis=(1, 2))
        rows.append(brightness.argmax())
    assert rows[0] - rows[1] == pytest.approx(rows[1] - rows[2], rel=0.1)  # a decade each
    assert rows[0] - rows[1] > 80


@pytest.mark.parametrize(
    ("out", "flags", "said"),
    [
        ("a.aiff", "", ".wav, .flac"),
        ("a", "", ".wav, .flac"),
        ("a.mid", "", "synthaudio midi"),
        ("a.flac", "--bits 32", "16 or 24"),
        ("a.flac", "--rate 96001", "multiple of 10"),
        ("a.opus", "--rate 44100", "48000"),
        ("a.mp3", "--rate 96000", "44100"),
        ("a.ogg", "--rate 384000", "192000"),
        ("a.wav", "--bits 8", "bits"),
        ("a.wav", "--variations 0", "variations"),
        ("a.wav", "--variations 99999999", "variations"),
        ("a.wav", "--loudness 3", "loudness"),
        ("a.wav", "--peak nan", "peak"),
        ("a.wav", "--set pwer=1", "power"),
        ("a.wav", "--duration 1 --bars 1", "not both"),
        ("a.wav", "--plot a.wav", ".png"),
        ("a.wav", "--plot nowhere/a.png", "there is no folder nowhere"),
    ],
)
def test_a_mistake_leaves_the_old_file(tmp_path, monkeypatch, capsys, out, flags, said):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / out, "old")
    assert render(LASER, out, *flags.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert said in line
    assert names(tmp_path) == [out] and (tmp_path / out).read_text() == "old"


def test_a_missing_folder_is_named(tmp_path, capsys):
    assert render(LASER, tmp_path / "no" / "a.ogg") == 2
    assert f"there is no folder {tmp_path / 'no'}" in capsys.readouterr().err
    assert names(tmp_path) == []


@pytest.mark.parametrize("extension", ["wav", "flac", "mp3"])
def test_a_runaway_never_reaches_a_file(tmp_path, capsys, extension):
    text = '[instruments.howl.nodes]\nd = { type = "delay", input = "out", time = 0.001 }\n'
    preset = write(tmp_path / "a.toml", text + 'out = "1 + 3 * d"')
    assert render(preset, tmp_path / f"a.{extension}") == 2
    assert "howl" in capsys.readouterr().err
    assert names(tmp_path) == ["a.toml"]


def test_any_layer_gets_a_file_of_its_own_beside_the_mix(tmp_path):
    layers = ["../x", "x", "X", "/", "a\\b:c", "ベース", "y" * 500]
    preset = tone(0.1).replace(
        tracks=[{"instrument": "it", "layer": n, "steps": "x"} for n in layers]
    )
    (tmp_path / "out").mkdir()
    sa.save(preset, tmp_path / "out" / "a.wav", stems=True)
    suffixes = ["x", "x_2", "X_3", "layer", "a_b_c", "ベース", "y" * 40]
    assert set(names(tmp_path)) == {"out", "out/a.wav", *(f"out/a_{s}.wav" for s in suffixes)}


@pytest.mark.parametrize("line", ['extension = "wav/../../x"', 'plot = "x.png"', 'out = "x.wav"'])
def test_an_export_table_cannot_name_a_file(tmp_path, line):
    with pytest.raises(sa.PresetError, match=r"a\.toml:\d+: export\."):
        sa.load(write(tmp_path / "a.toml", f"{STEP}[export]\n{line}"))


def test_a_presets_own_sample_is_not_overwritten(tmp_path):
    (sample,) = sa.save(tone(), tmp_path / "a.wav")
    text = '[instruments.a.nodes]\nout = { type = "sample", file = "a.wav", rate = 2 }'
    with pytest.raises(sa.PresetError, match="reads this file"):
        sa.save(write(tmp_path / "a.toml", text), sample)


@posix
@pytest.mark.parametrize(
    ("extension", "seconds"),
    [("wav", 5), ("flac", 5), ("ogg", 5), ("opus", 5), ("mp3", 5), ("wav", 99)],
)
@pytest.mark.sweep(6)
def test_a_full_disk_leaves_the_old_file(tmp_path, extension, seconds):
    import resource

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    preset = write(tmp_path / "a.toml", '[instruments.a.nodes]\nout = { type = "noise" }')
    path = write(tmp_path / f"b.{extension}", "old")
    flags = ["--duration", seconds, "--peak", -6, "--stems"]
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    done = command("render", preset, path, *flags, preexec_fn=little_room, env=environment)
    assert done.returncode == 2
    assert re.fullmatch(rf"error: .*b(_main)?\.{extension}: File too large\n", done.stderr)
    assert names(tmp_path) == ["a.toml", path.name] and path.read_text() == "old"


@posix
@pytest.mark.parametrize("verb", ["render", "build"])
@pytest.mark.slow
def test_ctrl_c_leaves_the_old_file(tmp_path, verb):
    nodes = 'hiss = { type = "noise" }\nlevel = { type = "adsr" }\nout = "hiss * level"'
    preset = write(tmp_path / "a.toml", f"[instruments.a.nodes]\n{nodes}")
    path = write(tmp_path / "a_01.opus", "old")
    where = {
        "render": [tmp_path / "a.opus"],
        "build": ["--out", tmp_path, "--extension", "opus", "--jobs", "2"],
    }
    flags = ["--duration", "200", "--variations", "9", "--peak", "-6"]
    program = [sys.executable, "-m", "synthaudio", verb, preset, *where[verb], *flags]
    with subprocess.Popen(program, stderr=subprocess.PIPE, start_new_session=True) as process:
        while not list(tmp_path.glob(".*")) and process.poll() is None:
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60)[1] == b""
    assert process.returncode == 130
    assert set(names(tmp_path)) - {"index.html", "manifest.json"} == {"a.toml", path.name}
    assert path.read_text() == "old"


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize(
    "moment",
    ["weakref.finalize(set(), signal.raise_signal, stop)", "eval('signal.raise_signal(stop)')"],
)
@pytest.mark.sweep(4)
def test_ctrl_c_stops_it_at_an_awkward_moment(tmp_path, moment, stop):
    script = f"""
import signal, time, weakref
from synthaudio.cli import main, render

def work(args):
    stop = signal.{stop}
    {moment}
    for _ in range(1000):
        time.sleep(0.01)

render.run = work
main.main()
"""
    write(tmp_path / "awkward.py", script)
    program = [sys.executable, "-m", "awkward", "render", "kick", "out.wav"]
    done = subprocess.run(program, cwd=tmp_path, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (130, b"")


@posix
@pytest.mark.parametrize(("delay", "shown"), [(0, True), (1e9, False)])
def test_only_long_work_gets_a_progress_bar(tmp_path, monkeypatch, delay, shown):
    monkeypatch.setattr("synthaudio.cli.progress.DELAY", delay)
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = os.openpty()
    with open(terminal, "w", encoding="utf-8") as stderr, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stderr)
        assert render(LASER, tmp_path / "a.wav") == 0
        print("end", file=stderr, flush=True)
        said = b""
        while not said.endswith(b"end\r\n"):
            said += os.read(screen, 65_536)
    os.close(screen)
    assert (b"%" in said) == shown
