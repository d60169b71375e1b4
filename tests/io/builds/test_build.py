"""Batches, their manifest and their page."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyloudnorm
import pytest
from export_tools import STEP, names, read, tone, write
from in_process import run_command
from support import RATE

import synthaudio as sa
from synthaudio.cli.main import run

HOSTILE = '</p></section><script>document.title="x"</script><img src=x onerror=alert(1)> &amp; $a'
BEAT = """
use = ["../step.toml"]
bars = 1
tracks = [{ instrument = "step", layer = "feet", steps = "x...x..x" }]
[export]
extension = ".OGG"
quality = 10  # at the default, Vorbis itself takes 0.25 dB from this noise
loop = true
stems = true
loudness = -30
"""


@pytest.fixture
def sounds(tmp_path):
    write(tmp_path / "in" / "step.toml", STEP + "[export]\nvariations = 2\nseed = 5")
    write(tmp_path / "in" / "music" / "beat.toml", BEAT)
    return tmp_path / "in"


def build(capsys, *arguments):
    """The counts that the command ends with."""
    run(["build", *map(str, arguments), "--jobs", "1"])
    return capsys.readouterr().out.split(": ")[-1].strip()


def contents(folder):
    return {name: (folder / name).read_bytes() for name in names(folder) if "." in name}


def test_each_preset_follows_its_table_and_the_manifest_is_true(sounds, tmp_path):
    out = tmp_path / "out"
    done = run_command("build", sounds, "--out", out, "--jobs", 2)
    assert (done.returncode, done.stderr) == (0, "")
    manifest = json.loads((out / "manifest.json").read_text())
    files = [file for sound in manifest["sounds"].values() for file in sound["files"]]
    assert [(f["path"], f["seed"], f["layer"], f["loop"]) for f in files] == [
        ("music/beat.ogg", 0, None, {"start": 0, "length": 2 * RATE}),
        ("music/beat_feet.ogg", 0, "feet", {"start": 0, "length": 2 * RATE}),
        ("step_01.wav", 5, None, None),
        ("step_02.wav", 6, None, None),
    ]
    for file in files:
        audio = read(out / file["path"])
        assert audio.shape == (file["frames"], file["channels"])
        audio = np.tile(audio, (30 if file["loop"] else 1, 1))
        padded = np.pad(audio[:, 0], (0, max(0, 19_200 - len(audio))))
        heard = pyloudnorm.Meter(RATE).integrated_loudness(padded)
        assert heard == pytest.approx(file["loudness"], abs=0.3)
    for path in sa.save(sounds / "step.toml", tmp_path / "step.wav"):
        assert path.read_bytes() == (out / path.name).read_bytes()


def test_only_what_has_changed_is_built_again(sounds, tmp_path, capsys):
    sa.save(tone(), sounds / "take.wav")
    text = '[instruments.a.nodes]\nout = { type = "sample", file = "take.wav" }'
    write(sounds / "tape.toml", text + '\n[export]\nnote = "1 + 2"')
    out = tmp_path / "out"

    def built(*flags):
        return int(build(capsys, sounds, "--out", out, *flags).split()[0])

    assert (built(), built()) == (3, 0)
    sa.save(tone(0.2), sounds / "take.wav")
    assert built() == 1
    write(sounds / "step.toml", STEP.replace("0.6", "0.5"))
    assert built() == 2
    (out / "step.wav").unlink()
    write(out / "tape.wav", "damaged")
    assert built() == 2
    sounds = sounds.rename(tmp_path / "moved")
    assert (built(), built("--force"), built("--bits", 24)) == (0, 3, 3)
    write(out / "manifest.json", '{"generator": "synthaudio", "sounds": {"step": 1}}')
    assert built("--bits", 24) == 3


@pytest.mark.parametrize("stream", ["true", "false"])
def test_a_changed_recording_is_built_again(tmp_path, capsys, stream):
    entry = f'use.line = {{ file = "line.wav", stream = {stream} }}'
    preset = write(tmp_path / "say.toml", entry + '\ntimeline = [{ play = "line" }]')
    for level in (0.5, 0.2):
        sa.save(tone(level), tmp_path / "line.wav")
        assert build(capsys, preset, "--out", tmp_path / "out").startswith("1 built")
        assert read(tmp_path / "out" / "say.wav").max() == pytest.approx(level, abs=0.01)


def test_building_one_preset_keeps_the_others_in_the_manifest(sounds, tmp_path):
    everything = sa.build(sounds, tmp_path / "out", jobs=1)
    assert sa.build([sounds / "step.toml"], tmp_path / "out", force=True, jobs=1) == everything


def test_broken_presets_are_reported_and_stop_no_other(sounds, tmp_path):
    write(sounds / "a_typo.toml", "temp = 3")
    write(sounds / "b_howl.toml", '[instruments.howl.nodes]\nout = "exp(1000 * time) ** 9"')
    write(sounds / "step_01.toml", STEP)
    done = run_command("build", sounds, "nonesuch", "--out", tmp_path / "out")
    assert done.returncode == 2 and done.stdout.endswith("2 built, 0 up to date, 4 failed\n")
    for said in ("a_typo.toml:1", "instruments.howl", "both write step_01.wav", "nonesuch"):
        assert said in done.stderr
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_text())
    assert list(manifest["errors"]) == ["a_typo", "b_howl", "nonesuch", "step_01"]
    assert list(manifest["sounds"]) == ["music/beat", "step"]


def test_a_games_own_page_is_not_replaced(sounds, tmp_path):
    write(tmp_path / "game" / "index.html", "<canvas>")
    with pytest.raises(FileExistsError, match="did not write it"):
        sa.build(sounds, tmp_path / "game")
    assert contents(tmp_path / "game") == {"index.html": b"<canvas>"}


def test_variations_are_matched_across_workers(sounds, tmp_path):
    with pytest.warns(UserWarning, match="not -5"):
        manifest = sa.build(sounds / "step.toml", tmp_path, variations=8, loudness=-5, jobs=2)
    files = manifest["sounds"]["step"]["files"]
    assert len({file["loudness"] for file in files}) == 1
    assert max(file["true_peak"] for file in files) == -1


def test_threads_make_the_same_bytes_and_are_left_running(sounds, tmp_path):
    sa.build(sounds, tmp_path / "here", jobs=1)
    with ThreadPoolExecutor(3) as pool:
        sa.build(sounds, tmp_path / "there", executor=pool)
        assert pool.submit(int).result() == 0
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


@pytest.mark.slow
def test_a_dask_cluster_makes_the_same_bytes(sounds, tmp_path):
    dask = pytest.importorskip("distributed")
    write(sounds / "howl.toml", '[instruments.howl.nodes]\nout = "exp(1000 * time) ** 9"')
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster,
        dask.Client(cluster) as client,
        pytest.warns(UserWarning, match="instruments.howl"),
    ):
        sa.build(sounds, tmp_path / "there", executor=client.get_executor())
        sa.build(sounds, tmp_path / "here", jobs=1)
    assert "step_02.wav" in contents(tmp_path / "there")
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


@pytest.mark.slow
def test_the_page_plays_in_a_browser_and_text_stays_text(sounds, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    write(sounds / "é #%'&.toml", f"description = '{HOSTILE}'\n{STEP}")
    write(sounds / "broken.toml", '"<img src=x>" = 1')
    with pytest.warns(UserWarning, match="broken"):
        manifest = sa.build(sounds, tmp_path / "out", jobs=1)
    seconds = [file["seconds"] for sound in manifest["sounds"].values() for file in sound["files"]]
    play = """async all => {
        for (const audio of all) { await audio.play(); audio.pause(); }
        return all.map(audio => audio.duration);
    }"""
    widths = """async all => {
        for (const image of all) { image.loading = "eager"; await image.decode(); }
        return all.map(image => image.naturalWidth);
    }"""
    flags = ["--autoplay-policy=no-user-gesture-required", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=flags).new_page()
        page.goto((tmp_path / "out" / "index.html").as_uri())
        assert page.title() == "Sounds" and page.locator("section script").count() == 0
        assert HOSTILE in page.inner_text("body") and "<img src=x>" in page.inner_text(".error")
        assert page.locator("img").evaluate_all(widths) == [240] * 5
        assert page.locator("audio").evaluate_all(play) == pytest.approx(seconds, abs=0.01)
        assert page.locator("audio[loop]").count() == 2
        for words, shown in [("STEP 02", ["step_02.wav"]), ("onerror", ["é #%'&.wav"])]:
            page.get_by_label("Search").fill(words)
            assert page.locator("figcaption a:visible").all_inner_texts() == shown
            assert page.locator("section:visible").count() == 1
