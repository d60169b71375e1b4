"""`synthaudio match` finds hidden settings, and writes a preset that makes their sound."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
import soundfile
from export_tools import names, write
from scipy.signal import resample_poly
from support import difference_db

import synthaudio as sa
from synthaudio.cli.main import run
from synthaudio.io.matching.match import Match

BEEP = """
[params]
pitch = { default = 400, min = 100, max = 4000 }
ring = { default = 0.1, min = 0.05, max = 0.3 }
volume = { default = 0.5, min = 0.1, max = 1 }
loose = 3
[instruments.beep.nodes]
tone = { type = "sine", freq = "pitch * freq / 440" }
level = { type = "adsr", attack = 0.002, decay = "ring", sustain = 0 }
out = "tone * level * volume"
"""


def record(preset, rate=48_000, **options):
    sound = resample_poly(sa.render(preset, **options), rate, 48_000)
    soundfile.write("target.wav", np.pad(0.3 * sound, ((rate // 3, 0), (0, 0))), rate)


def match(*arguments):
    """The clock must not decide a test, so the search has all the time that it wants."""
    return run(["match", "--time", "3600", *map(str, arguments)])


def distances(report):
    return [float(figure) for figure in re.findall(r"([\d.]+) dB", report)]


def written(path="out.toml"):
    return tomllib.loads(Path(path).read_text("utf-8"))


@pytest.mark.parametrize(
    ("preset", "hidden", "rate"),
    [
        ("zap.toml", {"power": 0.83}, 44_100),
        ("zap.toml", {"power": 0}, 22_050),
        ("kick", {"pitch": 233, "length": 0.31, "click": 0.6}, 96_000),
        ("coin", {"leap": 3.4, "retro": 0.9, "decay": 0.25}, 48_000),
        ("snare", {"snap": 0.2, "decay": 0.55}, 8000),
    ],
)
@pytest.mark.sweep(5)
def test_hidden_settings_are_found(zap, capsys, preset, hidden, rate):
    record(preset, rate, params=hidden, channels=2)
    assert match(preset, "target.wav", "out.toml") == 0
    before, after = distances(capsys.readouterr().out)
    assert after < before / 10
    for name, knob in sa.load("out.toml").knobs.items():
        assert knob.default == pytest.approx(hidden[name], abs=0.02 * (knob.max - knob.min))


@pytest.mark.slow
def test_a_hidden_seed_is_found_unless_one_is_given(zap):
    record(zap, params={"power": 0.9}, seed=2)
    assert match(zap, "target.wav", "out.toml") == 0
    assert (written()["seed"], written()["params"]) == (2, {"power": 0.9})
    assert match(zap, "target.wav", "held.toml", "--seed", 77, "--time", 0.5) == 0
    assert written("held.toml")["seed"] == 77


def test_a_render_at_another_rate_is_matched_at_that_rate(zap, capsys):
    hidden = ["--set", "power=0.813", "--seed", "7"]
    assert run(["render", "zap.toml", "target.wav", "--rate", "96000", *hidden]) == 0
    assert match(zap, "target.wav", "out.toml", "--seed", 7) == 0
    before, after = distances(capsys.readouterr().out)[-2:]
    assert after < before / 30
    assert (written()["params"], written()["export"]) == ({"power": 0.813}, {"rate": 96_000})


@pytest.mark.slow
def test_a_far_pitch_is_found_and_an_idle_knob_stays(zap):
    record(write(Path("beep.toml"), BEEP), params={"pitch": 3100, "ring": 0.2, "volume": 0.9})
    assert match("beep.toml", "target.wav", "out") == 0
    assert written()["params"] == {"pitch": 3100, "ring": 0.2, "volume": 0.5}


def test_the_output_plays_what_was_matched_from_any_folder(zap, monkeypatch):
    beep = write(Path("my sounds/bé.toml"), BEEP + "[export]\nset = { loose = 4 }").absolute()
    record(beep, params={"pitch": 700, "ring": 0.2}, note="C5")
    (out := Path("far/away/out.toml").absolute()).parent.mkdir(parents=True)
    assert match(beep, "target.wav", out, "--note", "C5", "--set", "ring=0.2") == 0
    assert written(out)["extends"] == "./../../my sounds/bé.toml"
    assert written(out)["params"] == {"pitch": 700, "ring": 0.2, "volume": 0.5, "loose": 4}
    monkeypatch.chdir("far")
    assert run(["render", str(out), "again.wav", "--bits", "32"]) == 0
    wanted = sa.render(beep, params={"pitch": 700, "ring": 0.2}, note="C5")
    assert difference_db(soundfile.read("again.wav")[0], wanted) < -100


def test_the_params_of_a_used_preset_are_turned(zap):
    write(Path("duel.toml"), 'use = ["zap.toml"]\ntimeline = [{ at = 1.5, play = "zap" }]')
    record("duel.toml", params={"zap.power": 0.1})
    assert match("duel.toml", "target.wav", "out.toml") == 0
    assert sa.load("out.toml").knobs["zap.power"].default == pytest.approx(0.1, abs=0.005)


@pytest.mark.slow
def test_settings_that_fail_or_are_silent_are_passed_over(zap):
    risky = BEEP.replace('* volume"', '* sqrt(0.25 - ring) * (pitch > 500)"')
    record(write(Path("beep.toml"), risky), params={"pitch": 900, "ring": 0.24})
    assert match("beep.toml", "target.wav", "out.toml") == 0
    assert written()["params"] == pytest.approx({"pitch": 900, "ring": 0.24, "volume": 0.5}, 0.01)


@pytest.mark.slow
def test_a_search_that_runs_out_of_time_says_so_and_is_plotted(zap, capsys):
    record("snare")
    assert match(zap, "target.wav", "out.toml", "--time", 0.1, "--plot", "both.svg") == 0
    before, after = distances(report := capsys.readouterr().out)
    assert after <= before and "out of time" in report
    assert "<!-- target.wav -->" in (plot := Path("both.svg").read_text("utf-8"))
    assert "<!-- zap, " in plot


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("zap.toml zeros.wav out.toml", "zeros.wav: it is silent"),
        ("zap.toml dither.wav out.toml", "dither.wav: it is silent"),
        ("zap.toml offset.wav out.toml", "offset.wav: it is silent"),
        ("zap.toml empty.wav out.toml", "empty.wav is empty"),
        ("zap.toml nan.wav out.toml", "NaN"),
        ("zap.toml zap.toml out.toml", "cannot read zap.toml as sound"),
        ("zap.toml targe.wav out.toml", 'did you mean "target.wav"?'),
        ("plain.toml target.wav out.toml", "plain.toml:2: params: no param has a range"),
        ("zap.toml target.wav out.toml --set power=1", "none is left to turn"),
        ("zap.toml target.wav out.toml --set powr=1", 'did you mean "power"?'),
        ("zap.toml target.wav out.toml --time nan", "time: "),
        ("zap.toml target.wav zap.toml", "zap.toml is there already"),
        ("zap.toml target.wav target.wav", "name ends in .toml"),
        ("zap.toml target.wav nowhere/out.toml", "there is no folder nowhere"),
        ("zap.toml target.wav out.toml --plot target.wav", "a plot's name must end in"),
        ("zap.toml target.wav out.toml --plot nowhere/a.png", "there is no folder nowhere"),
    ],
)
def test_a_mistake_is_refused_before_the_search(zap, capsys, monkeypatch, arguments, cause):
    record(zap)
    dither = np.random.default_rng(0).integers(-1, 2, 999, np.int16)
    for name, sound in {"zeros": np.zeros(99), "dither": dither, "empty": np.zeros(0)}.items():
        soundfile.write(f"{name}.wav", sound, 48_000)
    soundfile.write("offset.wav", np.full(999, 0.25), 48_000)
    soundfile.write("nan.wav", [0.5, np.nan], 48_000, "FLOAT")
    write(Path("plain.toml"), re.sub(r", max = [\d.]+", "", BEEP))
    files = {name: Path(name).read_bytes() for name in names(zap.parent)}
    monkeypatch.delattr(Match, "attempt")
    assert match(*arguments.split()) == 2
    assert cause in capsys.readouterr().err
    assert files == {name: Path(name).read_bytes() for name in names(zap.parent)}


def test_a_file_that_appears_during_the_search_is_kept(zap, capsys, monkeypatch):
    record(zap, params={"power": 0.8})
    real = Match.attempt
    monkeypatch.setattr(
        Match, "attempt", lambda *given: write(Path("out.toml"), "# mine") and real(*given)
    )
    assert match(zap, "target.wav", "out.toml") == 2
    assert Path("out.toml").read_text() == "# mine"
    assert "power  0.5 -> 0.8" in capsys.readouterr().out


# This is the real command, which gets Ctrl-C once it has halved the distance.
INTERRUPTED = """
import signal
from synthaudio.cli.main import main
from synthaudio.io.matching.match import Match

def attempt(match, setting, real=Match.attempt):
    if match.best.distance < match.first.distance / 2:
        signal.raise_signal(signal.SIGINT)
    return real(match, setting)

Match.attempt = attempt
main()
"""


@pytest.mark.slow
def test_ctrl_c_keeps_the_best_so_far(zap):
    record(zap, params={"power": 0.8})
    command = [sys.executable, "-c", INTERRUPTED, "match", "zap.toml", "target.wav", "out.toml"]
    done = subprocess.run([*command, "--time", "3600"], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (130, "")
    before, after = distances(done.stdout)
    assert after < before / 2 and "interrupted" in done.stdout
    assert sa.load("out.toml").knobs["power"].default == pytest.approx(0.8, abs=0.1)
    assert names(zap.parent) == ["out.toml", "target.wav", "zap.toml"]
