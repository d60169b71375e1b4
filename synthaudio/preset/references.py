"""Checks that need the whole preset: every name leads somewhere, and nothing goes round in a cycle."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from synthaudio.effects.dynamics import Compressor
from synthaudio.graph.node import Amount, Node, When
from synthaudio.graph.signal import CONSTANTS, Signal, names_in, terms
from synthaudio.graph.wiring import Graph
from synthaudio.music.patterns import Extent, Pattern
from synthaudio.preset import commands
from synthaudio.preset.arrangement import MAIN
from synthaudio.preset.model import Preset
from synthaudio.preset.names import find_instrument, find_playable
from synthaudio.preset.params import Param, find_param, settings
from synthaudio.spec.errors import KeyPath, Mistakes, PresetError, at_key, unknown
from synthaudio.spec.record import Leaf

MAX_PRESETS = 512
MAX_STEPS = 1_000_000  # in one pass of a track
MAX_PHRASE_CHAIN = 12


def check_references(preset: Preset) -> None:
    if preset.size > MAX_PRESETS:
        raise PresetError(
            f"with all that they use in turn, these are over {MAX_PRESETS} presets"
        ).under("use")
    mistakes = Mistakes()
    for name in preset.params:
        with mistakes.at("params", name):
            find_param(preset.knobs, name)
    for name, instrument in preset.instruments.items():
        with mistakes.at("instruments", name):
            instrument.graph(preset.knobs)
    _check_numbers(preset, mistakes)
    _check_tracks(preset, mistakes)
    _check_routing(preset, mistakes)
    voices = {
        c.voice: c.play for _, c in preset.commands() if isinstance(c, commands.Play) and c.voice
    }
    for path, command in preset.commands():
        with mistakes.at(*path):
            check_command(preset, command, voices)
    for path, scene in ((("scene",), preset.scene), (("export", "scene"), preset.export.scene)):
        with mistakes.at(*path):
            check_name("scene", scene, preset.scenes)
    for name, value in preset.export.set.items():
        with mistakes.at("export", "set", name):
            find_param(preset.knobs, name).range.read(value)
    mistakes.report()


def check_name(what: str, name: str | None, known: Collection[str]) -> None:
    if name is not None and name not in known:
        raise PresetError(unknown(what, name, known))


def check_expression(kind: Amount, value: Signal, params: Mapping[str, float]) -> None:
    """For a number that is read from the params alone."""
    if any(isinstance(term, Node) for term in terms(value)):
        raise PresetError("a node cannot go here; use a number, or an expression of params")
    for name in sorted(names_in(value) - CONSTANTS.keys()):
        check_name("param", name, params)
    kind.resolve(value, params)


def _check_numbers(preset: Preset, mistakes: Mistakes) -> None:
    defaults = settings(preset.knobs, None)
    pending = list(preset.leaves())
    while pending:
        path, kind, value = pending.pop()
        if not isinstance(kind, Amount) or not isinstance(value, Signal):
            continue
        with mistakes.at(*path):
            if kind.when is When.FIXED:
                check_expression(kind, value, defaults)
            elif path[0] != "instruments" or path[2] == "effects":  # the rest are in a graph
                Graph({"#": value}, defaults, {"#": ()})
            elif isinstance(value, Node):
                pending += [leaf for leaf in value.leaves(path) if _is_fixed(leaf)]


def _is_fixed(leaf: Leaf) -> bool:
    return isinstance(leaf.kind, Amount) and leaf.kind.when is When.FIXED


def in_order(needs: Mapping[str, Iterable[str]]) -> list[str]:
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise PresetError(f"{' -> '.join(error.args[1])} is a cycle") from None


def phrase_extents(phrases: Mapping[str, Pattern]) -> dict[str, Extent]:
    extents: dict[str, Extent] = {}
    depths: dict[str, int] = {}
    for name in in_order({name: phrase.phrase_names() for name, phrase in phrases.items()}):
        with at_key(name):
            depths[name] = 1 + max(
                (depths[inner] for inner in phrases[name].phrase_names()), default=0
            )
            if depths[name] > MAX_PHRASE_CHAIN:
                raise PresetError(f"phrases insert each other more than {MAX_PHRASE_CHAIN} deep")
            extents[name] = _limited(phrases[name].extent(extents))
    return extents


def _limited(extent: Extent) -> Extent:
    if extent.steps > MAX_STEPS:
        raise PresetError(f"this expands to more than {MAX_STEPS:,} notes a pass")
    return extent


def _check_tracks(preset: Preset, mistakes: Mistakes) -> None:
    for index, track in enumerate(preset.tracks):
        with mistakes.at("tracks", index, "instrument"):
            find_instrument(preset, track.instrument)
    patterns: dict[KeyPath, Pattern] = {("phrases", name): p for name, p in preset.phrases.items()}
    patterns |= {("tracks", n, "notes"): t.notes for n, t in enumerate(preset.tracks) if t.notes}
    before = len(mistakes)
    for path, pattern in patterns.items():
        for name in sorted(pattern.phrase_names()):
            with mistakes.at(*path):
                check_name("phrase", name, preset.phrases)
    if len(mistakes) == before:
        with mistakes.at("phrases"):
            extents = phrase_extents(preset.phrases)
            for path, pattern in patterns.items():
                with mistakes.at(*path):
                    _limited(pattern.extent(extents))


def keys_of(effects: Sequence[Any]) -> Iterator[tuple[int, str]]:
    """The layers under which these effects duck."""
    for index, effect in enumerate(effects):
        if isinstance(effect, Compressor) and effect.key:
            yield index, effect.key


def layer_order(preset: Preset) -> list[str]:
    """Each layer after those that send to it or that it ducks under."""
    needs = {
        name: [key for _, key in keys_of(bus.effects)] for name, bus in preset.all_layers.items()
    }
    for name, layer in preset.layers.items():
        for target in layer.sends:
            needs[target].append(name)
    feeds = [(track.instrument, track.layer) for track in preset.tracks]
    feeds += [(c.play, c.layer) for _, c in preset.commands() if isinstance(c, commands.Play)]
    for name, instrument in preset.instruments.items():
        for fed in {layer for played, layer in feeds if played == name} or {None}:
            needs[fed or instrument.layer or MAIN] += [
                key for _, key in keys_of(instrument.effects)
            ]
    return in_order(needs)


def _check_routing(preset: Preset, mistakes: Mistakes) -> None:
    named: list[tuple[KeyPath, str]] = []
    buses: dict[KeyPath, Any] = {("master",): preset.master}
    buses |= {("layers", name): layer for name, layer in preset.layers.items()}
    buses |= {("instruments", name): instrument for name, instrument in preset.instruments.items()}
    for path, bus in buses.items():
        named += [((*path, "effects", index, "key"), key) for index, key in keys_of(bus.effects)]
        named += [((*path, "sends", target), target) for target in getattr(bus, "sends", ())]
    for name, scene in preset.scenes.items():
        named += [(("scenes", name, "layers", layer), layer) for layer in scene.layers]
        named += [(("scenes", name, "restart", n), layer) for n, layer in enumerate(scene.restart)]
    before = len(mistakes)
    for path, name in named:
        with mistakes.at(*path):
            check_name("layer", name, preset.all_layers)
    if len(mistakes) == before:
        with mistakes.at("layers"):
            layer_order(preset)


def check_setting(params: Mapping[str, Param], name: str, value: Any) -> None:
    """A written value must be in range; an expression's is held within it as it plays."""
    param = find_param(params, name)
    if not isinstance(value, Signal):
        param.range.read(value)


def check_command(preset: Preset, command: commands.Command, voices: Mapping[str, str]) -> None:
    verb = next(iter(command.fields))
    with at_key(verb):
        match command:
            case commands.Play():
                params = find_playable(preset, command.play).preset.knobs
            case commands.Set():
                check_name("voice", command.voice, voices)
                owner = (
                    find_playable(preset, voices[command.voice]).preset if command.voice else preset
                )
                check_setting(owner.knobs, command.set, command.value)
            case commands.Release() | commands.Move():
                check_name("voice", getattr(command, verb), voices)
            case commands.Fade():
                check_name("layer", command.fader, preset.all_layers)
            case commands.Enter():
                check_name("scene", command.scene, preset.scenes)
    if isinstance(command, commands.Play):
        for name, value in command.params.items():
            with at_key("params", name):
                check_setting(params, name, value)
