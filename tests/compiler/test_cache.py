"""The disk cache is private and bounded, and never gives back anything damaged or stale."""

import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import soundfile
from support import RATE, command, lone

import synthaudio as sa
from synthaudio.compiler import cache, llvm
from synthaudio.compiler.kernels.traced_program import TracedProgram
from synthaudio.compiler.machine_code import MachineCode, cached
from synthaudio.plan import machine
from synthaudio.plan.voicings import kernel_for

KEY, OTHER = cache.key_of("one"), cache.key_of("other")
DYING = sa.expr("exp(-99 * time)")
NOTICE = "compiling its runtime"
posix = pytest.mark.skipif(sys.platform == "win32", reason="this needs POSIX's modes or signals")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("SYNTHAUDIO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def afresh(preset):
    """Render as a new process would, with only the disk to remember kernels."""
    kernel_for.cache_clear()
    llvm.forget()
    return sa.render(preset)


def test_a_key_depends_on_where_its_parts_are_divided():
    assert cache.key_of(b"ab", b"c") != cache.key_of(b"a", b"bc")


@posix
def test_the_folder_is_private_whatever_the_umask(home):
    usual = os.umask(0)
    try:
        cache.write(KEY, b"code")
    finally:
        os.umask(usual)
    assert cache.read(KEY) == b"code"
    assert [path.stat().st_mode & 0o777 for path in (home, cache.folder())] == [0o700] * 2


@posix
@pytest.mark.parametrize("flaw", ["group", "others", "outer", "owner", "link"])
def test_a_folder_that_someone_else_could_write_to_is_not_used(flaw, home, monkeypatch):
    cache.write(KEY, b"code")
    folder = cache.folder()
    if flaw == "owner":
        monkeypatch.setattr(os, "getuid", lambda: folder.stat().st_uid + 1)
    elif flaw == "link":
        folder.symlink_to(folder.rename(home / "elsewhere"))
    else:
        (home if flaw == "outer" else folder).chmod(0o720 if flaw == "group" else 0o702)
    cache.write(OTHER, b"more")
    assert cache.read(KEY) is None
    assert cache.folder() is None
    assert os.listdir(folder) == [KEY]


def test_a_user_with_no_home_gets_no_cache_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("SYNTHAUDIO_CACHE")
    monkeypatch.setattr(cache, "user_cache_path", lambda *_: type(tmp_path)("~/.cache"))
    monkeypatch.chdir(tmp_path)
    cache.write(KEY, b"code")
    assert not os.listdir(tmp_path)


def test_the_entries_that_have_gone_unused_for_longest_make_way(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 16_000)
    monkeypatch.setattr(cache, "_TRIM_EVERY", 1000)
    folder = cache.folder()
    for name in "notes.txt", ".1-abandoned.part":
        (folder / name).write_bytes(b"text")
        os.utime(folder / name, (0, 0))
    cache.write(KEY, b"in use")
    for number in range(1, 200):
        cache.write(key := cache.key_of(number), bytes(300))
        os.utime(folder / key, (number, number))
        if number == 1:
            os.utime(folder / KEY, (0, 0))
        assert cache.read(KEY)
        assert sum(entry.stat().st_size for entry in folder.iterdir()) <= 16_000
    cache.write(OTHER, bytes(20_000))
    kept = set(os.listdir(folder))
    assert {"notes.txt", cache.key_of(199), cache.key_of(170)} <= kept
    assert not {".1-abandoned.part", cache.key_of(1), OTHER} & kept


DAMAGES = {
    "empty": lambda entry, other: b"",
    "truncated": lambda entry, other: entry[:-1],
    "half written": lambda entry, other: entry[: len(entry) // 2].ljust(len(entry), b"\xff"),
    "one bit": lambda entry, other: entry[:-9] + bytes([entry[-9] ^ 1]) + entry[-8:],
    "foreign": lambda entry, other: other,
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_entry_is_rebuilt(damage):
    sound = afresh(preset := lone(sa.Saw() * DYING))
    entries = {path: path.read_bytes() for path in cache.folder().iterdir()}
    assert len(entries) >= 3  # the kernel, its object code and the saw's table
    for (path, entry), other in zip(entries.items(), np.roll(list(entries), 1), strict=True):
        path.write_bytes(DAMAGES[damage](entry, entries[other]))
        assert cache.read(path.name) is None
    assert np.array_equal(afresh(preset), sound)
    assert all(cache.read(path.name) for path in entries)


def test_a_kernel_is_rebuilt_whichever_one_entry_has_gone():
    sound = afresh(preset := lone(sa.Square() * DYING))
    for path in list(cache.folder().iterdir()):
        path.unlink()
        assert np.array_equal(afresh(preset), sound)


def test_a_warm_run_neither_traces_nor_compiles(monkeypatch):
    sound = afresh("laser")
    monkeypatch.setattr(TracedProgram, "__init__", None)
    monkeypatch.setattr(llvm, "_compiler", None)
    assert np.array_equal(afresh("laser"), sound)


def test_a_changed_param_gets_a_new_kernel():
    nodes = {"out": {"type": "ramp", "start": "level", "points": [{"at": 0.01, "to": 0}]}}
    peaks = [afresh(lone(nodes=nodes, params={"level": n})).max() for n in (0.25, 0.5)]
    assert peaks[1] == pytest.approx(2 * peaks[0])


def test_a_changed_sample_file_gets_a_new_kernel(tmp_path):
    path, peaks = tmp_path / "clip.wav", []
    for level in 0.25, 0.5:
        soundfile.write(path, level * np.hanning(999), RATE, "FLOAT")
        peaks.append(afresh(lone(sa.Sample(path))).max())
    assert peaks[1] == pytest.approx(2 * peaks[0])


class Scale(sa.Processor):
    factor = 1.0

    def tick(self, state, input):
        return input * Scale.factor


@pytest.mark.parametrize("is_effect", [False, True])
def test_a_changed_node_of_a_users_own_gets_a_new_kernel(is_effect, monkeypatch):
    peaks, out = [], sa.Sine() * DYING
    for factor in 0.25, 0.5:
        monkeypatch.setattr(Scale, "factor", factor)
        peaks.append(afresh(lone(out, effects=[Scale()]) if is_effect else lone(Scale(out))).max())
    assert peaks[1] == pytest.approx(2 * peaks[0])


# This writes, reads and trims a few shared entries, and fails if one reads back wrongly.
CHURN = """
import sys
from synthaudio.compiler import cache
cache.MAX_BYTES, cache._TRIM_EVERY = 400_000, 50_000
for turn in range(300):
    key = cache.key_of((int(sys.argv[1]) + turn) % 9)
    cache.write(key, key.encode() * 1000)
    key = cache.key_of(turn % 9)
    assert cache.read(key) in (None, key.encode() * 1000)
"""


@posix
def test_many_processes_share_the_folder():
    workers = [subprocess.Popen([sys.executable, "-c", CHURN, str(n)]) for n in range(4)]
    assert [worker.wait() for worker in workers] == [0] * 4
    assert all(cache.read(name) for name in os.listdir(cache.folder()))


def test_those_that_want_the_same_code_at_once_compile_it_once():
    code, compiled = llvm.assemble("define i32 @run() { ret i32 7 }", llvm.host()), []

    def compile():
        compiled.append(time.sleep(0.2))
        return MachineCode(code, [])

    threads = [threading.Thread(target=cached, args=("source", compile)) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(compiled) == 1


def test_a_process_that_is_stuck_holds_up_the_others_only_for_a_while(monkeypatch):
    monkeypatch.setattr(cache, "_LONGEST_WAIT", 0.1)
    with cache.locked(), cache.locked():
        cache.write(KEY, b"code")
    assert cache.read(KEY) == b"code"


@pytest.mark.slow
def test_the_first_build_says_once_why_it_waits_and_the_next_is_silent(tmp_path, home):
    first = command("build", "kick", "snare", "laser", "--out", tmp_path / "out", "--jobs", 3)
    assert (first.returncode, first.stderr.count(NOTICE)) == (0, 1)
    assert str(home) in first.stderr
    assert NOTICE not in command("render", "kick", tmp_path / "kick.wav", check=True).stderr


def test_with_no_folder_to_write_to_everything_still_works(home, monkeypatch, caplog):
    home.write_text("a file is in the way")
    code = machine.runtime_code(llvm.host())  # conftest has compiled it already
    monkeypatch.setattr(machine, "compile_classes", lambda *_: code)
    assert machine.runtime_code.__wrapped__(llvm.host()) is code
    assert "set SYNTHAUDIO_CACHE" in caplog.text
    assert afresh("kick").any()


# LLVM is made to take for ever here, so the command can end only by not waiting for it.
ENDLESS = """
import runpy, threading
from synthaudio.compiler import llvm
llvm._optimised = lambda *_: print("in LLVM", flush=True) or threading.Event().wait()
runpy.run_module("synthaudio", run_name="__main__")
"""


@posix
@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_the_first_compile(tmp_path):
    program = [sys.executable, "-c", ENDLESS, "render", "kick", tmp_path / "kick.wav"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(program, **pipes) as process:
        try:
            assert process.stdout.readline() == "in LLVM\n"
            process.send_signal(signal.SIGINT)
            (notice,) = process.communicate(timeout=60)[1].splitlines()
        finally:
            process.kill()
    assert (process.returncode, NOTICE in notice) == (130, True)
    assert os.listdir(tmp_path) == ["cache"]
