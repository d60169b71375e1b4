"""Sends, outputs and sidechains decide the order in which layers are mixed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from synthaudio.dsp.effects.dynamics import Compressor
from synthaudio.preset.arrangement import MAIN
from synthaudio.preset.commands import Play
from synthaudio.preset.contents import Contents
from synthaudio.schema.errors import dependency_order


def sidechain_keys(effects: Sequence[Any]) -> Iterator[tuple[int, str]]:
    """Yield the index and the sidechain layer of each of these effects that ducks under one."""
    for index, effect in enumerate(effects):
        if isinstance(effect, Compressor) and effect.key:
            yield index, effect.key


def layer_order(preset: Contents) -> list[str]:
    """Return the layers, each after those that feed it or that it ducks under."""
    needs = {
        name: [key for _, key in sidechain_keys(bus.effects)]
        for name, bus in preset.all_layers.items()
    }
    for name, layer in preset.layers.items():
        for target in (*layer.sends, *filter(None, [layer.output])):
            needs[target].append(name)
    fed = defaultdict[str, set[str | None]](set)
    for track in preset.tracks:
        fed[track.instrument].add(track.layer)
    for _, command in preset.commands():
        if isinstance(command, Play):
            fed[command.play].add(command.layer)
    for name, instrument in preset.instruments.items():
        for target in sorted({layer or instrument.layer or MAIN for layer in fed[name] or {None}}):
            needs[target] += [key for _, key in sidechain_keys(instrument.effects)]
    return dependency_order(needs)
