"""A job takes a draft's preset and the page's settings, and gives an answer. Workers run them."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from synthaudio.preset.loading.loader import Preset
from synthaudio.schema.errors import Mistake, PresetError, key_name
from synthaudio.studio.drafts import Draft


class Answer(NamedTuple):
    """An answer is data for JSON, and the bytes of a module or a file."""

    data: dict[str, Any]
    content: bytes = b""


class Settings(NamedTuple):
    """The settings are the page's choices, which `synthaudio render` would take as flags."""

    params: Mapping[str, float]
    seed: int | None = None
    scene: str | None = None

    def fitted(self, preset: Preset) -> "Settings":
        """Drop what an edit has taken out of the preset, and hold each param within its range."""
        knobs = preset.knobs
        params = {name: knobs[name].limit(v) for name, v in self.params.items() if name in knobs}
        return Settings(params, self.seed, self.scene if self.scene in preset.scenes else None)


def answered(job: Callable[..., Answer], draft: Draft, *arguments: Any) -> Answer:
    """Run a job on a draft's preset. Its mistakes and warnings are part of the answer."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            data, content = job(draft.load(), *arguments)
        except PresetError as error:
            return Answer({"mistakes": [_mistake(draft, m) for m in error.mistakes]})
    messages = dict.fromkeys(str(warning.message) for warning in caught)
    return Answer({**data, "warnings": [_warning(draft, text) for text in messages]}, content)


def _mistake(draft: Draft, mistake: Mistake) -> dict[str, Any]:
    if mistake.file not in (None, draft.label):
        return {"line": None, "text": str(mistake)}
    return {
        "line": mistake.line,
        "text": ": ".join(filter(None, (key_name(mistake.path), mistake.cause))),
    }


def _warning(draft: Draft, text: str) -> dict[str, Any]:
    line, _, rest = text.removeprefix(f"{draft.label}:").partition(": ")
    return {"line": int(line), "text": rest} if line.isdecimal() else {"line": None, "text": text}
