"""`synthaudio show` describes a preset's knobs, graph and arrangement."""

import argparse
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from synthaudio.music.patterns import Pattern
from synthaudio.music.pitch import Pitch, pitch_name
from synthaudio.preset.instrument import Instrument
from synthaudio.preset.loading.loader import Preset, load
from synthaudio.schema.record import Kind, Record

from .options import add_preset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_preset(parser)


def run(args: argparse.Namespace) -> None:
    preset = load(args.preset)
    print(": ".join(filter(None, (preset.name, preset.description))))
    for heading, lines in _sections(preset):
        if lines:
            print(f"\n{heading}")
            width = max(map(len, lines))
            for name, text in lines.items():
                print(f"  {name:{width}}  {text}".rstrip())


def _sections(preset: Preset) -> Iterator[tuple[str, Mapping[str, str]]]:
    knobs = {}
    for name, param in preset.knobs.items():
        span = param.range.span()
        knobs[name] = f"{param.default:g}{f' ({span})' if span else ''}  {param.description}"
    yield "Knobs", knobs
    yield "Uses", {alias: used.description for alias, used in preset.use.with_libraries().items()}
    for name, module in preset.modules.items():
        inputs = {
            key: f"input, {_written(default)} by default" for key, default in module.inputs.items()
        }
        nodes = {key: _written(node) for key, node in module.nodes.items()}
        yield f"Module {name}  {module.description}".rstrip(), inputs | nodes
    for name, instrument in preset.instruments.items():
        yield (
            f"Instrument {name}  {_keys(instrument, 'nodes')}".rstrip(),
            _graph(instrument, preset),
        )
    tracks = {f"{n}.": _keys(track) for n, track in enumerate(preset.tracks, 1)}
    yield f"Tracks, at {_written(preset.tempo)} quarter notes a minute in {preset.meter}", tracks
    yield "Layers", {name: _keys(layer) for name, layer in preset.layers.items()}
    yield "Scenes", {name: _keys(scene, "timeline") for name, scene in preset.scenes.items()}
    yield "Master", {key: _written(value) for key, value in preset.master.given.items()}
    yield (
        "Timeline",
        {f"{n}.": _keys(command) for n, command in enumerate(preset.timeline[:50], 1)}
        | ({"...": f"{len(preset.timeline)} in all"} if len(preset.timeline) > 50 else {}),
    )


def _graph(instrument: Instrument, preset: Preset) -> dict[str, str]:
    """Describe an instrument's nodes, in the order in which the signal flows."""
    order = dict.fromkeys(step.partition("|")[0] for step in instrument.graph(preset.knobs).order)
    names = [name for name in order if name in instrument.nodes and name != "out"]
    return {name: _written(instrument.nodes[name]) for name in (*names, "out")}


def _keys(record: Record, *skipped: str) -> str:
    given = {key: value for key, value in record.given.items() if key not in skipped}
    shown = {key: _written(value, record.fields[key].kind) for key, value in given.items()}
    return ", ".join(f"{key} = {text}" for key, text in shown.items())


def _written(value: Any, kind: Kind | None = None) -> str:
    match value:
        case float() if isinstance(kind, Pitch):
            return pitch_name(value)
        case bool():
            return str(value).lower()
        case float():
            return f"{value:g} {getattr(kind, 'unit', '')}".rstrip()
        case Fraction():
            return f"{float(4 / value):g}"
        case Pattern():
            return "..."
        case Record():
            return f"{getattr(value, 'tag', '')}({_keys(value)})"
        case Mapping():
            return f"{{{', '.join(f'{key} = {_written(item)}' for key, item in value.items())}}}"
        case tuple() if type(value) is tuple:
            return f"[{', '.join(map(_written, value))}]"
    return str(value)
