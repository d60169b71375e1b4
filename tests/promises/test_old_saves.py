"""A state that a release has saved opens in every later one, and goes on with the same notes.

The notes in each file are those that the game which saved it went on to play. Never edit them.
"""

import json

import pytest
from adaptive_tools import ADAPTIVE, SAVES, Logged
from support import RATE


@pytest.mark.parametrize("name", ["version1-ramp", "version1-bridge", "version1-boss"])
def test_an_old_state_goes_on_as_it_did(name):
    saved, game = json.loads((SAVES / f"{name}.json").read_text("utf-8")), Logged(ADAPTIVE)
    game.restore(saved["state"])
    now = game.state()
    for key in ("scene", "tempo", "params", "faders", "volumes"):
        assert now[key] == saved["state"][key]
    assert game.skip(4 * RATE).track_notes(0, 4 * RATE) == [*map(tuple, saved["notes"])]
