"""These are the studio's slow jobs. Each runs in a worker, which is killed to cancel it."""

import hashlib
import io
import warnings
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from synthaudio.dsp.graph.node import current
from synthaudio.dsp.graph.signal import Signal, names_in
from synthaudio.io.export.saving import save
from synthaudio.io.midi.performance import MidiScore
from synthaudio.io.midi.ticks import TickMap
from synthaudio.io.midi.writing import save_midi
from synthaudio.plan.catalogue import within
from synthaudio.plan.plan import Plan
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import Export
from synthaudio.preset.params import settings
from synthaudio.schema.errors import Mistake, PresetError, key_name
from synthaudio.studio.drafts import Draft
from synthaudio.studio.graphs import PROBE_GAIN, graphs_of, probing, unarranged
from synthaudio.targets.bundle import Bundler
from synthaudio.targets.manifest import manifest_for, with_levels
from synthaudio.targets.web.files import CPU, script_for
from synthaudio.targets.web.wasm import module_for

RATE = 48_000
_MOST_NOTES, _MOST_BARS = 20_000, 2000  # of a piano roll


class Answer(NamedTuple):
    """An answer is data for JSON, and the bytes of a module or a file."""

    data: dict[str, Any]
    content: bytes = b""


class Settings(NamedTuple):
    """These are what the page has chosen, as the flags of `synthaudio render` would."""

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


def build(preset: Preset, chosen: Settings, is_unarranged: bool = False) -> Answer:
    """Make the preset's web export, and describe what the page needs to offer its controls."""
    played = unarranged(preset) if is_unarranged else preset
    whole = with_levels(played)
    params = settings(whole.knobs, chosen.fitted(preset).params)
    bundler = Bundler(whole, params, RATE, CPU)
    plan, module = bundler.plan, module_for(bundler, is_draft=True)
    manifest = manifest_for(bundler, played, [RATE])
    # The page gives every param's value, so a script need not change with the sliders.
    manifest["params"] = [[n, c, whole.knobs[n].default, *r] for n, c, _, *r in manifest["params"]]
    script = script_for("preset", manifest)
    plays_itself = whole.tracks or any(whole.commands())
    data = {
        "script": script,
        "stamp": hashlib.sha256(
            f"{script}{_read_at_the_start(preset, params)}".encode() + module
        ).hexdigest(),
        "kind": "music" if whole.tracks else "timeline" if plays_itself else "sound",
        "description": preset.description,
        "seed": str(preset.seed),
        "knobs": [
            {"name": name, **{key: getattr(knob, key) for key in knob.fields}}
            for name, knob in preset.knobs.items()
        ],
        "sounds": _sounds(plan),
        "gate": _length(whole, params) if plan.names.lone else None,
        "lastEntry": max((c.at for c in whole.timeline if isinstance(c.at, float)), default=0),
        "scene": preset.scene,
        "scenes": list(preset.scenes),
        "layers": [_layer(preset, name) for name, _ in manifest["layers"]],
        "graphs": graphs_of(preset),
    }
    return Answer(data, module)


def _read_at_the_start(preset: Preset, params: Mapping[str, float]) -> dict[str, float]:
    """Return the params that set a tempo or a scene. Only a new player would hear them change."""
    values = (leaf.value for leaf in preset.leaves() if leaf.path[0] in ("tempo", "scenes"))
    names = {name for value in values if isinstance(value, Signal) for name in names_in(value)}
    return {name: value for name, value in params.items() if name in names}


def _sounds(plan: Plan) -> list[dict[str, Any]]:
    names, sounds = plan.names, []
    for name in dict.fromkeys([*plan.preset.instruments, *plan.preset.use]):
        if found := names.playable.get(name):
            played = names.instrument_of(found)
            note = played and current(played.instrument, "note", within(played.scope, plan.params))
            is_held = bool(played and not played.instrument.oneshot)
            sounds.append({"name": name, "note": float(note or 0), "isHeld": is_held})
    return sounds


def _length(preset: Preset, params: Mapping[str, float]) -> float | None:
    """Return the seconds for which a render holds a lone instrument, if the preset says."""
    duration, bars, tempo = (current(preset, key, params) for key in ("duration", "bars", "tempo"))
    return float(duration or (bars or 0) * preset.meter.bar * 60 / tempo) or None


def _layer(preset: Preset, name: str) -> dict[str, Any]:
    layer = preset.all_layers[name]
    return {"name": name, "output": layer.output, "sends": list(layer.sends)}


def probe(preset: Preset, chosen: Settings, instrument: str, node: str) -> Answer:
    """Build one node alone. Its samples must be multiplied by `scale`."""
    data, module = build(probing(preset, instrument, node), chosen)
    return Answer({**data, "scale": 1 / PROBE_GAIN}, module)


def piano_roll(preset: Preset, chosen: Settings) -> Answer:
    """List the bar lines and the notes of one playing, in quarter notes."""
    params, seed, scene = chosen.fitted(preset)
    score = MidiScore(preset, Export(set=params, seed=seed, scene=scene))
    ticks = TickMap(score.tempo_changes)
    parts = {name: n for n, name in enumerate(dict.fromkeys(part.name for part in score.parts))}
    played = sorted((note for part in score.parts for note in part.notes), key=lambda n: n.start)
    notes = [
        [
            ticks.tick(note.start) / ticks.resolution,
            ticks.tick(int(min(note.end, score.end))) / ticks.resolution,
            note.pitch if note.part.drum is None else note.part.drum,
            parts[note.part.name],
            note.part.gain(note.start) > 0 or note.part.gain(int(min(note.end, score.end))) > 0,
        ]
        for note in played[:_MOST_NOTES]
    ]
    length, bars = ticks.tick(score.end) / ticks.resolution, [0.0]
    meters = [(tick / ticks.resolution, 4 * n / unit) for tick, (n, unit) in ticks.meters()]
    while bars[-1] < length and len(bars) < _MOST_BARS:
        usual = bars[-1] + next((size for at, size in reversed(meters) if at <= bars[-1]), 4)
        bars.append(min([usual, *(at for at, _ in meters if at > bars[-1])]))
    return Answer({"parts": list(parts), "notes": notes, "bars": bars, "length": length})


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
