"""A folder that an earlier release built loses nothing when this one builds into it."""

import json
import shutil
from pathlib import Path

import pytest

import synthaudio as sa


@pytest.fixture(params=["built-0.1"])
def folder(request, tmp_path):
    return shutil.copytree(Path(__file__).with_name(request.param), tmp_path / "sounds")


def old_sounds(folder):
    return json.loads((folder / "manifest.json").read_bytes())["sounds"]


def test_its_sounds_stay_in_the_manifest_and_on_the_page(folder):
    then = old_sounds(folder)
    for _ in range(2):  # the second build reads what the first made of the old manifest
        now = sa.build("click", folder, jobs=1)["sounds"]
        assert list(now) == ["click", "music/beat", "step"]
        assert {name: {key: now[name][key] for key in then[name]} for name in then} == then
    page = (folder / "index.html").read_text("utf-8")
    paths = [file["path"] for sound in then.values() for file in sound["files"]]
    assert [page.count(f'<audio src="./{path}"') for path in paths] == [1, 1, 1, 1]


def test_a_new_format_joins_an_old_sound(folder):
    then = old_sounds(folder)["step"]["files"]
    (preset := folder.with_name("step.toml")).write_text('extends = "click"')
    new, *old = sa.build(preset, folder, extension="flac", jobs=1)["sounds"]["step"]["files"]
    assert (new["path"], old) == ("step.flac", then)
