"""Workers that die, builds that are killed, and commands that are told to stop."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest
from export_tools import STEP, names, write
from llvmlite import binding
from support import lone

import synthaudio as sa

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs signals")

# This is the real command, but it does something else first once a sound's file is open.
PROGRAM = """
import os, signal, time
import synthaudio as sa
from synthaudio.cli.main import main
from synthaudio.io.sound_files import encoding

def writer(file, form, real=encoding.wav_writer):
    {action}
    return real(file, form)

encoding.wav_writer = writer
if __name__ == "__main__":
    {start}
"""
DIE = "os.kill(os.getpid(), signal.SIGKILL)"
# The naps are short, since Python misses a signal that comes just as one begins.
STALL = "os.write(1, b'.'); [time.sleep(0.05) for _ in range(1200)]"
BUILD = ["build", "in", "--out", "out", "--jobs", "2"]
RECORDS = ["index.html", "manifest.json"]


@contextmanager
def running(folder, action, arguments, start="main()", ignored=None):
    """Start the program on three presets, whose seeds are 1, 2 and 3."""

    def set_signals():  # the tests may themselves be running with some ignored
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN if number == ignored else signal.SIG_DFL)

    for seed, name in enumerate("abc", 1):
        write(folder / "in" / f"{name}.toml", f"seed = {seed}\n{STEP}")
    write(folder / "program.py", PROGRAM.format(action=action, start=start))
    with subprocess.Popen(
        [sys.executable, "program.py", *arguments],
        cwd=folder,
        bufsize=0,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=set_signals,
    ) as process:
        try:
            yield process
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise


def wait_for_stalls(process, count):
    assert [process.stdout.read(1) for _ in range(count)] == [b"."] * count


def ending(process):
    """Return the status and errors. Workers share the pipes, so this waits for them as well."""
    errors = process.communicate(timeout=30)[1]
    return process.returncode, errors.decode()


def files(folder):
    return [name for name in names(folder) if not name.startswith("pictures")]


@pytest.mark.slow
def test_a_task_whose_worker_dies_is_tried_again(tmp_path):
    action = f"if form.seed == 1 and not os.path.exists('died'): os.mkdir('died'); {DIE}"
    with running(tmp_path, action, BUILD) as process:
        assert ending(process) == (0, "")
    assert (tmp_path / "died").exists()
    assert files(tmp_path / "out") == ["a.wav", "b.wav", "c.wav", *RECORDS]


@pytest.mark.slow
def test_a_preset_that_always_kills_its_worker_fails_alone(tmp_path):
    with running(tmp_path, f"if form.seed == 1: {DIE}", BUILD) as process:
        status, errors = ending(process)
    assert status == 2 and errors.startswith("error: a: its worker died twice, with status -9")
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_bytes())
    assert (list(manifest["sounds"]), list(manifest["errors"])) == (["b", "c"], ["a"])
    assert files(tmp_path / "out") == ["b.wav", "c.wav", *RECORDS]


@pytest.mark.parametrize(
    ("start", "stop"), [("main()", "SIGKILL"), ("sa.build('in', 'out', jobs=2)", "SIGTERM")]
)
def test_the_workers_of_a_killed_build_clean_up_and_end(tmp_path, start, stop):
    with running(tmp_path, STALL, BUILD, start) as process:
        wait_for_stalls(process, 2)
        assert len(list(tmp_path.glob("out/.*.part"))) == 2
        process.send_signal(signal.Signals[stop])
        assert ending(process) == (-signal.Signals[stop], "")
    assert names(tmp_path / "out") == []


@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.sweep(3)
def test_a_stopped_render_leaves_only_the_old_file(tmp_path, stop):
    old = write(tmp_path / "out" / "a.wav", "old")
    with running(tmp_path, STALL, ["render", "in/a.toml", "out/a.wav"]) as process:
        wait_for_stalls(process, 1)
        process.send_signal(signal.Signals[stop])
        assert ending(process) == (130, "")
    assert names(tmp_path / "out") == ["a.wav"] and old.read_text() == "old"


@pytest.mark.parametrize("send", ["kill", "killpg"])  # a terminal signals the workers too
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.slow
def test_a_stopped_build_keeps_what_it_had_finished(tmp_path, stop, send):
    with running(tmp_path, f"if form.seed > 1: {STALL}", BUILD) as process:
        wait_for_stalls(process, 2)  # the third preset starts only once the first is done
        getattr(os, send)(process.pid, signal.Signals[stop])
        assert ending(process) == (130, "")
    assert files(tmp_path / "out") == ["a.wav", *RECORDS]
    assert list(json.loads((tmp_path / "out" / "manifest.json").read_bytes())["sounds"]) == ["a"]


def test_a_hang_up_does_not_stop_a_render_under_nohup(tmp_path):
    action, arguments = "signal.raise_signal(signal.SIGHUP)", ["render", "in/a.toml", "a.wav"]
    with running(tmp_path, action, arguments, ignored=signal.SIGHUP) as process:
        assert ending(process) == (0, "")
    assert (tmp_path / "a.wav").exists()


def test_ctrl_c_waits_until_the_compiler_has_returned(monkeypatch):
    """An exception inside llvmlite can make it free an object twice."""
    parse, survived = binding.parse_assembly, []

    def interrupted_parse(*arguments, **options):
        signal.raise_signal(signal.SIGINT)
        survived.append(True)
        return parse(*arguments, **options)

    monkeypatch.setattr(binding, "parse_assembly", interrupted_parse)
    with pytest.raises(KeyboardInterrupt):
        sa.render(lone("tanh(sin(913 * time)) * exp(-time) / 7", gate=0.01))
    assert survived == [True]
