"""A web export is small, and what makes it so loses nothing."""

import gzip
import json
import random

import numpy as np
import pytest
import soundfile
from support import ROOT
from target_tools import GAME, Recorder, assert_same, exported, needs, run

from synthaudio.targets.web.minifying import minified
from synthaudio.targets.web.wasm import compressed

pytestmark = needs("node")

UNPACK = """
import { readFileSync, writeFileSync } from "node:fs";
writeFileSync("unpacked", await unpacked(readFileSync("packed")));
"""
AWKWARD = r"""
const [ONE, TWO] = [1, 2];
const KEYS = ["left", "right"];
// A comment with a `tick, and a "quote.
/** @type {(left: number) => string} */
const label = (left, right = TWO) => `a  ${left > ONE ? `b ${{ right }.right}` : "c }"} // left`;
function mixed({ left, right = 4, label: other }, ...rest) {
  let count = 0;
  for (; count < left; ) count++;
  const halves = left / 2 / right, pattern = /[/"] left\//.test('" left/');
  const sum = count + +rest[0] - -left;
  return { count, halves, pattern, other, ONE, ...{ sum }, left: right ? left : count };
}
class Box {
  left = 3;
  static right(left) {
    return left;
  }
  get count() {
    const [, left, , right] = [0, this.left, 0, Box.right(5)];
    return left * right;
  }
}
const labels = [label(1), label(2)];
export const names = [labels, mixed({ left: 3, label: "x" }, "7"), new Box().count, KEYS];
"""


@pytest.mark.parametrize(
    ("name", "most"), [("footstep", 40_000), ("necromancer", 150_000), ("wind", 150_000)]
)
@pytest.mark.slow
def test_the_script_and_the_webassembly_are_small_once_gzipped(name, most):
    files = [*exported(name, "web").glob("*.wasm"), *exported(name, "web").glob("*.js")]
    assert len(files) == 2
    assert sum(len(gzip.compress(file.read_bytes())) for file in files) <= most


@pytest.mark.parametrize("rates", [(48_000, 44_100), (44_100, 48_000)])
@pytest.mark.slow
def test_the_runtime_that_rates_share_has_what_each_needs(rates):
    """Only at 44.1 kHz does this sound need the resampler."""
    for rate in rates:
        engine = Recorder("footstep", rate=rate)
        engine.play("footstep"), engine.render(rate // 2)
        assert_same("web", engine, rates=rates)


def contents(kind):
    draw = random.Random(kind)
    return {
        "one byte": b"\xfd",
        "zeros": bytes(2**17),
        "ones": b"\xff" * 20_000,
        "noise": draw.randbytes(2**17),
        "prefixes": bytes(draw.choices(b"\xfd\xfc\x0c\x80\xff\x20\x21", k=20_000)),
        "runs": b"".join(draw.randbytes(1) * draw.randrange(2000) for _ in range(100)),
    }[kind]


@pytest.mark.parametrize("kind", ["runs", "one byte", "zeros", "ones", "noise", "prefixes"])
@pytest.mark.sweep(6)
def test_a_browser_unpacks_any_bytes_as_they_were(kind, tmp_path):
    start, rest = contents(kind), b"this part is not packed"
    (tmp_path / "packed").write_bytes(compressed(start + rest, len(start)))
    core = (ROOT / "synthaudio/targets/web/core.js").read_text("utf-8")
    (tmp_path / "unpack.mjs").write_text(core + UNPACK, "utf-8")
    run("node", "unpack.mjs", cwd=tmp_path)
    assert (tmp_path / "unpacked").read_bytes() == start + rest


@pytest.mark.slow
def test_a_recording_costs_no_more_than_its_samples(tmp_path):
    def size(frames):
        noise = np.random.default_rng(1).uniform(-0.5, 0.5, frames).astype(np.float32)
        soundfile.write(tmp_path / f"{frames}.wav", noise, 48_000, "FLOAT")
        preset = tmp_path / f"hiss{frames}.toml"
        preset.write_text(
            f'[instruments.hiss.nodes]\nout = {{ type = "sample", file = "{frames}.wav" }}'
        )
        (module,) = exported(preset, "web").glob("*.wasm")
        return len(gzip.compress(module.read_bytes()))

    assert size(7000) - size(2000) < 4 * 5000


def test_a_minified_module_gives_the_same_values(tmp_path):
    def names_of(source):
        (tmp_path / "module.mjs").write_text(source, "utf-8")
        program = 'import("./module.mjs").then(({ names }) => console.log(JSON.stringify(names)))'
        return json.loads(run("node", "-e", program, cwd=tmp_path))

    assert names_of(small := minified(AWKWARD)) == names_of(AWKWARD)
    assert len(small) < 0.65 * len(AWKWARD)
    assert "mixed" not in small


@needs("oxlint")
@pytest.mark.slow
def test_minifying_renames_nothing_that_the_browser_defines(tmp_path):
    """A global that the minifier does not know would get a short name, which nothing declares."""
    (tmp_path / "game.mjs").write_bytes((exported(GAME, "web") / "game.js").read_bytes())
    worklet = dict.fromkeys(
        ["AudioWorkletProcessor", "registerProcessor", "currentTime"], "readonly"
    )
    settings = {"env": {"browser": True, "builtin": True}, "globals": worklet}
    (tmp_path / "lint.json").write_text(json.dumps(settings))
    run("oxlint", "-c", "lint.json", "-A", "all", "-D", "no-undef", "game.mjs", cwd=tmp_path)
