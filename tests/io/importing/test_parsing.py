"""The parser reads settings as people paste them, and refuses all else with the cause."""

import json
import random
import tomllib

import pytest
from import_tools import imported, originals

from synthaudio import PresetError
from synthaudio.io.importing import preset_text
from synthaudio.io.importing.parsing import LONGEST_SOURCE, parse
from synthaudio.io.importing.settings import JSFXR_RANGES, ZZFX_RANGES, Jsfxr, Zzfx


@pytest.fixture(scope="module")
def written_by_jsfxr():
    return [sound.texts for sound in originals("jsfxr", ["typical"] * 8, takes=0)]


@pytest.mark.parametrize(
    "text",
    [
        "[,,500,.04,,1e-1,,,-2]",
        "zzfx(...[,,500,.04,,.1,,,-2]); // Heart [2] (final)",
        "zzfx(1, 0.05, 5e2, +.04, 0, .1, 0, 1, -2.)",
        "zzfx(undefined,undefined,500,.04,0,.1,0,1,-2);",
        "[null, null, 500, 0.04, null, null, null, null, -2,]",
        "\ufeff  zzfx( ...[ , , 500 /* Hz */,\r\n .04,,,,,-2 ] ) ;\r\n",
        "const heart = new Sound([,,500,.04,,,,,-2]); // LittleJS",
        "new ZZFXSound([,,500,.04,,,,,-2])",
        "ZZFX.play(...[,,500,.04,,,,,-2])",
    ],
)
def test_zzfx_is_read_however_it_is_written(text):
    assert parse(text) == Zzfx(frequency=500, attack=0.04, slide=-2)


def test_a_call_with_no_arguments_is_the_default_sound():
    assert parse("zzfx()") == parse("[]") == parse("[,,,]") == Zzfx()


def test_a_link_holds_what_the_json_does(written_by_jsfxr):
    for text, link in written_by_jsfxr:
        given, code = json.loads(text), link.partition("#")[2]
        assert parse(text) == Jsfxr(**{key: given[key] for key in Jsfxr._fields})
        assert parse(link)[:-1] == pytest.approx(parse(text)[:-1], abs=2e-7)  # float32
        for form in code, f"#{code}", f'"{code}"', f" {link}\r\n", f"sfxr.me/index.html#{code}":
            assert parse(form) == parse(link)


def test_json_is_read_however_it_is_written():
    want = Jsfxr(wave_type=1, p_base_freq=0.5)
    assert parse('{"wave_type": "1", "p_base_freq": 0.5, "p_vib_delay": null}') == want
    assert parse('\ufeffvar sound = {\r\n"wave_type": 1,\r\n"p_base_freq": 5e-1\r\n};') == want


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "expected jsfxr's JSON or link, or ZzFX's array or call"),
        ("alert(1)", 'not "alert\\(1\\)"'),
        ("[1,2", "expected jsfxr's JSON"),
        ("zzfx(1, 0, 2*220)", 'frequency: expected a number, not "2\\*220"'),
        ("zzfx(1, 0, Math.random())", "frequency: expected a number"),
        ("[1,0,NaN]", "frequency: expected a number"),
        ("[1,0,1e999]", "frequency: expected -1000000 to 1000000, not inf"),
        ("[1,0,220,-1]", "attack: expected 0 to 60, not -1"),
        (f"[{'0,' * 24}]", "up to 21 numbers, not 24"),
        ("zzfx(...[1]); zzfx(...[2])", "several arrays"),
        ("[[1,0,220],[1,0,330]]", "several arrays"),
        ('{"wave_type": 1', "not JSON"),
        ('{"name": "x"}', "none of jsfxr's keys"),
        ('{"wave_type": 4}', "wave_type: expected 0 to 3"),
        ('{"wave_type": 1.5}', "expected 0, 1, 2 or 3"),
        ('{"wave_type": true}', "expected a number, not true"),
        ('{"p_duty": NaN}', "p_duty: expected -2 to 2"),
        ('{"p_duty": 0, "p_base_frq": 1}', 'did you mean "p_base_freq"'),
        ('{"p_env_sustain": 0, "p_env_decay": 0}', "takes no time"),
        ('{"p_freq_limit": 0.5}', "starts below p_freq_limit"),
        ("https://sfxr.me/#34T6Pk", "too short"),
        ("#" + "z" * 200, "too long"),
        ("#" + "0" * 120, 'never has "0"'),
        ("#" + "z" * 121, "damaged"),
        pytest.param('{"a":' + "[" * 9000, "nested too deeply|not JSON", id="deep"),
        pytest.param(" " * LONGEST_SOURCE + "[]", "over 10,000 characters", id="long"),
    ],
)
def test_anything_else_is_refused_with_the_cause(text, cause):
    with pytest.raises(PresetError, match=cause):
        preset_text(text)


def test_text_is_never_taken_for_a_path(tmp_path):
    (tmp_path / "sound.txt").write_text("[1,0,440]")
    with pytest.raises(PresetError, match="expected jsfxr's JSON"):
        preset_text(str(tmp_path / "sound.txt"))


def test_damaged_text_gives_a_preset_or_a_short_refusal(written_by_jsfxr):
    rng, outcomes = random.Random(1), []
    seeds = [*written_by_jsfxr[0], "zzfx(...[1.1,,300,.02,.1,.2,2,.7,-3,4,90,.05,.1,.4,7,.2,.1]);"]
    pieces = [
        *"[](){},.:;\"'#-+eE019 \n\\\0é٣\ud800",
        "...",
        "//",
        "/*",
        "1e400",
        "null",
        "9" * 400,
    ]
    for _ in range(1500):
        text = rng.choice(seeds)
        for _ in range(rng.choice([1, 1, 1, 3])):
            at = rng.randrange(len(text) + 1)
            text = (
                text[:at]
                + rng.choice(rng.choice([pieces, ["", *"0123456789"]]))
                + text[at + rng.choice([0, 0, 1, 1, 9]) :]
            )
        try:
            outcomes.append(
                "out" in tomllib.loads(preset_text(text))["instruments"]["sound"]["nodes"]
            )
        except PresetError as error:
            assert all(0 < len(str(mistake)) < 600 for mistake in error.mistakes), text
    assert all(outcomes)
    assert 100 < len(outcomes) < 1400


@pytest.mark.slow
def test_settings_at_their_limits_give_presets_that_load():
    rng, loaded = random.Random(2), 0

    def drawn(ranges):
        for name, (low, high) in ranges.items():
            yield (
                name,
                min(max(rng.choice([low, high, 0, 0, 1, -1, 1e-8, rng.random()]), low), high),
            )

    for _ in range(100):
        imported(str([number for _, number in drawn(ZZFX_RANGES)]))
        try:
            imported(json.dumps(dict(drawn(JSFXR_RANGES), wave_type=rng.randrange(4))))
            loaded += 1
        except PresetError as error:
            assert "empty in jsfxr too" in str(error)
    assert loaded > 50
