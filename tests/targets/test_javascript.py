"""A web export checks its calls at once, and its types do so before that."""

import json

import pytest
from target_tools import GAME, Recorder, exported, in_node, in_python, needs, run

pytestmark = needs("node")

MISTAKES = [
    ("play", ("blop",), {}, 'unknown sound "blop"; did you mean "blip"?'),
    ("play", ("blip",), {"velocty": 1}, 'did you mean "velocity"?'),
    ("play", ("blip",), {"params": {"pich": 1}}, 'did you mean "pitch"?'),
    ("play", ("blip",), {"pan": 3}, "pan: 3 is out of range"),
    ("play", ("blip",), {"note": "H4"}, "note: expected a note"),
    ("play", ("blip",), {"position": [1, 2]}, "position: expected [x, y, z]"),
    ("play", ("blip",), {"seed": 0.5}, "seed: expected a whole number"),
    ("play", ("drip",), {}, "cave: this level is not loaded"),
    ("play", (), {}, "name: this is missing"),
    ("scene", ("Wild",), {}, 'did you mean "wild"?'),
    ("scene", ("wild",), {"at": "soon"}, "at: expected"),
    ("scene", ("constructor",), {}, "unknown scene"),
    ("set", ("pitch", "high"), {}, "expected a number"),
    ("fader", ("lo", 1), {}, 'did you mean "low"?'),
    ("load", ("cove",), {}, 'did you mean "cave"?'),
    ("restore", (None,), {}, "state.version"),
    ("render", (-1,), {}, "frames: -1 is out of range"),
]


def test_a_mistake_throws_with_its_cause_and_changes_nothing():
    calls = [(0, *mistake[:3]) for mistake in MISTAKES]
    rendering = [(0, "render", (9000,), {})]
    folder = exported(GAME, "web")
    audio, reports = in_node(folder, {}, calls + rendering)
    for (*call, cause), report in zip(MISTAKES, reports, strict=False):
        assert cause in report["error"], call
    assert (audio == in_node(folder, {}, rendering).audio).all()


def test_a_state_passes_between_python_and_javascript():
    before = Recorder(GAME)
    before.load("cave"), before.set("cave.size", 0.9), before.tempo(100), before.render(70_001)
    before.scene("wild", at="bar"), before.volume(0.5, layer="low")
    state = json.loads(json.dumps(before.state()))
    after = Recorder(GAME)
    after.load("cave"), after.restore(state), after.render(200_000), after.events(), after.state()
    folder = exported(GAME, "web")
    assert in_node(folder, {}, before.calls).reports[-1] == state
    assert in_node(folder, {}, after.calls).reports == in_python(GAME, {}, after.calls).reports


@needs("tsc")
@pytest.mark.slow
def test_the_types_name_what_the_preset_has(tmp_path):
    for file in exported(GAME, "web").glob("game.*s"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    wrong = [
        'player.play("blop")',
        'player.scene("tame")',
        'player.set("size", 1)',
        'player.fader("middle", 1)',
        'player.scene("wild", { at: "soon" })',
        'voice.set("size", 1)',
        "voice.move([1, 2])",
        "Engine.open({ params: { pich: 1 } })",
    ]
    (tmp_path / "use.ts").write_text(
        """import { Engine, Player } from "./game.js";
        const player = await Player.open({ scene: "calm", params: { pitch: 300 } });
        const voice = player.play("blip", { gate: Infinity, position: [-4, 0, 0], note: "C4" });
        voice.move([4, 0, 0], { fade: 1 });
        voice.set("pitch", 200, { at: "2:1" });
        player.scene("wild", { at: "bar", fade: "2 beats" });
        player.load("cave").unload();
        const block: Float32Array = (await Engine.open({ seed: 3 })).render(256);
        """
        + "".join(f"// @ts-expect-error\n{line};\n" for line in wrong)
    )
    options = "--strict", "--noEmit", "--target", "es2022", "--module", "es2022"
    assert run("tsc", *options, "use.ts", cwd=tmp_path) == ""
