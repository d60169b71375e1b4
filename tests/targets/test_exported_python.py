"""`Engine` and `Player` play the folder of a C export."""

import json
import os
import shutil
import sys
from contextlib import closing

import pytest
from live_recordings import match
from live_tools import Card
from support import RATE, difference_db
from target_tools import GAME, exported, run

import synthaudio as sa
from synthaudio.targets.exporting import export

SHIPPED = """
import sys, time
import synthaudio as sa

assert sa.Engine(sys.argv[1]).render(999).any()
with sa.Player(sys.argv[1]) as player:
    player.scene("wild", at="2:1")
    while player.clock.bar < 3 and not player.error:
        time.sleep(0.01)
    print(player.error, player.state()["scene"], player.peak() > 0, 0 < player.load < 1)
    print([event.name for event in player.events() if event.kind == "mark"][0])
print([name for name in sys.modules if "llvmlite" in name])
"""


def assert_plays(program, tmp_path):
    with closing(Card(tmp_path)) as card:
        said = run(*program, exported(GAME, "c"), env={**os.environ, **card.environment})
    assert said == "None wild True True\nroar\n[]\n"
    engine = sa.Engine(GAME)
    engine.scene("wild", at="2:1")
    heard = match(card.recording(), engine.render(20 * RATE))
    assert heard.difference_db < -80 and heard.seconds > 1.5


@pytest.mark.slow
def test_a_player_plays_it_without_the_compiler(tmp_path):
    assert_plays([sys.executable, "-c", SHIPPED], tmp_path)


@pytest.mark.slow
def test_a_game_freezes_without_the_compiler(tmp_path):
    (tmp_path / "game.py").write_text(SHIPPED)
    environment = {**os.environ, "PYINSTALLER_CONFIG_DIR": str(tmp_path / "config")}
    freezing = "-m", "PyInstaller", "game.py", "--exclude-module", "llvmlite"
    run(sys.executable, *freezing, cwd=tmp_path, env=environment)
    assert list((tmp_path / "dist").rglob("*llvmlite*")) == []
    assert_plays([tmp_path / "dist" / "game" / "game"], tmp_path)


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda engine: engine.play("blop"), "blip"),
        (lambda engine: engine.play("blip", pan=3), "pan"),
        (lambda engine: engine.play("drip"), "not loaded"),
        (lambda engine: engine.play("blip").move((1, 2)), "position"),
        (lambda engine: engine.scene("wild", at="soon"), "at"),
        (lambda engine: engine.restore({**engine.state(), "scene": "tame"}), "tame"),
        (lambda engine: engine.restore([]), "table"),
    ],
)
def test_a_mistake_raises_at_once(call, cause):
    with pytest.raises(sa.PresetError, match=cause):
        call(sa.Engine(exported(GAME, "c")))


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"interface": 2}, "a newer synthaudio"),
        ({"libraries": {"plan9-mips": "game.so"}}, "--platform"),
        ({"rates": [44_100]}, "--rate 48000"),
        ({"prefix": "other"}, "game.synthaudio.json"),
        ({"params": []}, "does not match"),
    ],
)
def test_an_export_that_cannot_play_says_why(change, cause, tmp_path):
    manifest = shutil.copytree(exported(GAME, "c"), tmp_path / "out") / "game.synthaudio.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(sa.PresetError, match=cause):
        sa.Engine(manifest.parent)


def test_a_new_export_is_heard_while_the_old_one_plays_on(tmp_path):
    export("kick", tmp_path, "c", name="sound")
    old = sa.Engine(tmp_path)
    export("coin", tmp_path, "c", name="sound")
    for engine, name in (sa.Engine(tmp_path), "coin"), (old, "kick"):
        engine.play(name), (wanted := sa.Engine(name)).play(name)
        assert difference_db(engine.render(9000), wanted.render(9000)) < -90
