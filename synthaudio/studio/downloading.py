"""This job makes the files that the page offers to download."""

import io
import zipfile
from pathlib import Path
from typing import Any

from synthaudio.io.midi.writing import save_midi
from synthaudio.io.rendering.saving import save
from synthaudio.preset.loading.loader import Preset
from synthaudio.studio.jobs import Answer, Settings


def download(
    preset: Preset, chosen: Settings, extension: str, variations: int | None, scratch: Path
) -> Answer:
    """Make the file that `render` or `midi` would. Several come as one zip."""
    params, seed, scene = chosen.fitted(preset)
    path = scratch / f"{preset.name}.{extension}"
    if extension == "mid":
        save_midi(preset, path, params=params, seed=seed, scene=scene)
    else:
        given = {"seed": seed, "scene": scene, "variations": variations}
        options: dict[str, Any] = {key: v for key, v in given.items() if v is not None}
        save(preset, path, params=params, **options)
    first, *others = sorted(scratch.iterdir())
    if not others:
        return Answer({"name": first.name}, first.read_bytes())
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for file in first, *others:
            archive.write(file, file.name)
    return Answer({"name": f"{preset.name}.zip"}, content.getvalue())
