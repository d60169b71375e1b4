"""A game that PyInstaller has frozen, with no flags."""

import os
import subprocess
import sys

import pytest
from live_recordings import match, stretches
from support import RATE

import synthaudio as sa

pytest.importorskip("PyInstaller")

GAME = """
import ctypes, synthaudio as sa
with sa.Player("necromancer", scene="battle", latency=0.25) as player:
    ctypes.PyDLL(None).sleep(3)  # it keeps the GIL
    print(sa.Player.devices(), player.error)
"""


def test_a_frozen_game_compiles_its_runtime_and_plays_with_no_gap(card, tmp_path):
    (tmp_path / "game.py").write_text(GAME)
    # It must find the package as it was installed, and nothing that has been compiled before.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["SYNTHAUDIO_CACHE"] = environment["PYINSTALLER_CONFIG_DIR"] = str(tmp_path / "new")
    for program in ([sys.executable, "-m", "PyInstaller", "game.py"], ["dist/game/game"]):
        options = {"cwd": tmp_path, "env": environment, "text": True, "timeout": 900}
        result = subprocess.run(program, capture_output=True, **options)
        assert result.returncode == 0, result.stderr
    assert result.stdout == "['default'] None\n" and "compiling its runtime" in result.stderr

    heard = card.recording()
    found = match(heard, sa.Engine("necromancer", scene="battle").render(20 * RATE))
    assert len(stretches(heard)) == 1
    assert found.difference_db < -80 and found.seconds > 2.5
