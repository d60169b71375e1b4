import json
from pathlib import Path

import pytest
import tomli
from jsonschema import Draft202012Validator
from support import EXAMPLES

from synthaudio.preset.finding import BUNDLED
from synthaudio.preset.loading.json_schema import json_schema

SCHEMA = json.loads(json.dumps(json_schema(), allow_nan=False))
VALIDATOR = Draft202012Validator(SCHEMA)
FILES = [*EXAMPLES.glob("*.toml"), *Path(__file__).parent.glob("*.toml")]


def test_it_is_a_schema():
    Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("path", sorted(FILES), ids=lambda path: path.stem)
def test_it_accepts_real_presets(path):
    VALIDATOR.validate(tomli.loads(path.read_text("utf-8")))


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(BUNDLED.rglob("*.toml")), ids=lambda path: path.stem)
def test_it_accepts_the_whole_library(path):
    VALIDATOR.validate(tomli.loads(path.read_text("utf-8")))


@pytest.mark.parametrize(
    "text",
    [
        'extends = "kick"\ninstruments.kick.nodes.tone = { freq = 50 }',
        'use = ["footstep"]\nparams.footstep.weight = 1\nexport.set.footstep.weight = 1',
        'timeline = [{ play = "a", gate = inf, at = "2:1" }]',
    ],
)
def test_it_accepts_partial_tables_and_dotted_names(text):
    VALIDATOR.validate(tomli.loads(text))


@pytest.mark.parametrize(
    "text",
    [
        "temp = 100",
        "tempo = 0",
        "format = 2",
        'seed = "7"',
        'use = "kick"',
        'params.x = "half"',
        '[tracks]\ninstrument = "a"',
        "[[tracks]]\ntempo = 100",
        "instruments.a.legato = 1",
        'instruments.a.nodes.out = { type = "sawtooth" }',
        'instruments.a.nodes.out = { type = "sine", width = 0.5 }',
        'instruments.a.nodes.out = { type = "noise", color = "green" }',
        'instruments.a.nodes.out = { type = "ramp", points = [{ at = 0, too = 1 }] }',
        "instruments.a.nodes.out = [1, 2, 3]",
        'master.effects = [{ type = "sine" }]',
        'master.effects = [{ type = "reverb", seconds = 99 }]',
        "timeline = [{ at = 1 }]",
        'timeline = [{ play = "a", scene = "b" }]',
        "export.rate = 44",
    ],
)
def test_it_rejects_typical_mistakes(text):
    assert not VALIDATOR.is_valid(tomli.loads(text))
