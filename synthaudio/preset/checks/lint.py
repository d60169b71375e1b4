"""Lint warns of things that a preset may say, but that its writer is unlikely to have meant."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cache
from itertools import islice

from synthaudio.dsp.graph.expansion import BUILT_IN, PARAM
from synthaudio.dsp.graph.functions import CONSTANTS
from synthaudio.dsp.graph.node import Node, NumberKind, When, current, is_triggered
from synthaudio.dsp.graph.signal import Number, Signal, evaluate, is_pair, names_in, terms
from synthaudio.music.chord_symbols import NO_CHORD, Chord
from synthaudio.music.patterns import Alternatives, Pattern, Repeat, Series, Step
from synthaudio.music.pitch import Pitch, hertz, is_named, mistaken_for_midi, pitch_name
from synthaudio.preset.contents import Contents
from synthaudio.preset.finding import is_bundled
from synthaudio.preset.instrument import Instrument
from synthaudio.schema.errors import KeyPath, Mistake, PresetError, nearest
from synthaudio.schema.record import Leaf

_MOST_WARNINGS = 20


def lint_preset(preset: Contents) -> None:
    """Issue warnings for the likely slips in a preset."""
    warn(preset, _findings(preset))


def warn(preset: Contents, findings: Iterable[Mistake]) -> None:
    """Issue the first few findings as warnings, each with its file, line and key."""
    if first := list(islice(findings, _MOST_WARNINGS)):
        ours = {s.label for s in preset.source.chain() if is_bundled(s.path)}
        for finding in preset.source.locate(PresetError(*first)).mistakes:
            if finding.file not in ours:  # what it inherits from a bundled preset is meant
                warnings.warn(str(finding), stacklevel=2)


def _findings(preset: Contents) -> Iterator[Mistake]:
    params = {name: param.default for name, param in preset.knobs.items()}
    yield from _misspelt_layers(preset)
    yield from _pitches_among_chords(preset)
    for name, instrument in preset.instruments.items():
        yield from _in_instrument(("instruments", name), instrument, params)
    for leaf in preset.leaves():
        path, kind, value = leaf
        if isinstance(value, Pattern):
            causes = dict.fromkeys(_in_pattern(value, preset.meter.bar))
            yield from (Mistake(cause, path) for cause in islice(causes, 1))
        elif isinstance(kind, Pitch) and (cause := mistaken_for_midi(value)):
            yield Mistake(cause, path)
        elif path[0] not in ("instruments", "modules") or path[2] == "effects":
            yield from _out_of_range(leaf, params)


def _misspelt_layers(preset: Contents) -> Iterator[Mistake]:
    """Yield layer names that look misspelt. Feeding a layer creates it, so they raise no error."""
    fed = {track.layer for track in preset.tracks} | {i.layer for i in preset.instruments.values()}
    fed |= {target for layer in preset.layers.values() for target in layer.sends}
    fed |= {layer.output for layer in preset.layers.values()}
    fed |= {entry.layer for entry in preset.use.entries.values()}
    in_scenes = {name for scene in preset.scenes.values() for name in scene.layers}
    for name in sorted(filter(None, fed - preset.layers.keys() - in_scenes)):
        if meant := nearest(name, preset.layers.keys() - fed):
            yield Mistake(f'nothing feeds the layer "{meant}"; is "{name}" meant to be that?')


def _pitches_among_chords(preset: Contents) -> Iterator[Mistake]:
    """Yield pitches such as G7 in tracks that play chord symbols, where they look like one."""

    @cache
    def lone_pitches(pattern: Pattern) -> frozenset[float | Chord | None]:
        """Return one chord symbol if there are any, and the pitches that could be taken for one."""
        own = [step.tones[0][0] for step in pattern.steps() if len(step.tones) == 1]
        found = {NO_CHORD if isinstance(p, Chord) else p for p in own if _is_like_a_chord(p)}
        inserted = (preset.phrases[name] for name in pattern.phrase_names(preset.phrases))
        return frozenset(found).union(*map(lone_pitches, inserted))

    for index, track in enumerate(preset.tracks):
        found = lone_pitches(written) if (written := track.notes or track.chords) else frozenset()
        pitches = [pitch for pitch in found if isinstance(pitch, float)]
        if pitches and (track.chords or NO_CHORD in found):
            name = pitch_name(max(pitches))
            chord = f"{name[:-1]}{'maj' if name[-1] == '6' else 'dom'}{name[-1]}"
            cause = f'in notes and phrases, "{name}" is a pitch; for the chord, write "{chord}"'
            yield Mistake(cause, ("tracks", index, "chords" if track.chords else "notes"))


def _is_like_a_chord(pitch: float | Chord | None) -> bool:
    if isinstance(pitch, float):
        return is_named(pitch) and pitch_name(pitch)[-1] in "679"
    return pitch is not None


def _in_instrument(
    path: KeyPath, instrument: Instrument, params: Mapping[str, float]
) -> Iterator[Mistake]:
    graph, note = instrument.graph(params), current(instrument, "note", params)
    gate = current(instrument, "gate", params)
    steady = {"note": note, "freq": hertz(note), "velocity": 1.0, "gate": gate}
    steady |= {BUILT_IN + name: value for name, value in steady.items()}
    steady |= {mark + name: value for name, value in params.items() for mark in ("", PARAM)}
    steady = {name: value for name, value in steady.items() if name not in graph.steps}
    for name in graph.order:
        value = _steady_value(graph.steps[name], steady)
        if value is not None and not graph.is_sum(name):
            steady[name] = value
    timed = set() if "time" in params else graph.depending_on(["time"], nodes_move=False)
    for key in dict.fromkeys(graph.hidden_indices):
        cause = 'here "index" is your own param or node, and not the number of the copy; rename it'
        yield Mistake(cause, (*path, *key))
    leaves = [leaf for leaf in instrument.leaves(path) if leaf.path[2] in ("pan", "stop", "tail")]
    read_again = set[KeyPath]()
    for inner, node in graph.nodes():
        leaves += (own := list(node.leaves((*path, *inner))))
        read_again.update(leaf.path for leaf in own if is_triggered(node))
        yield from (
            finding._replace(path=(*path, *inner, *finding.path)) for finding in node.lint()
        )
    for leaf in leaves:
        key, kind, value = leaf
        is_once = isinstance(kind, NumberKind) and kind.when is When.ONCE and key not in read_again
        if is_once and names_in(value) & timed:
            cause = "this is read once, as the note starts, when `time` is 0; for a value that"
            yield Mistake(f"{cause} moves, use `time` on the node's output or in a live key", key)
        yield from _out_of_range(leaf, steady)


def _steady_value(number: Number, known: Mapping[str, float]) -> float | None:
    if is_pair(number) or any(isinstance(term, Node) for term in terms(number)):
        return None
    if all(name in known or name in CONSTANTS for name in names_in(number)):
        return evaluate(number, known)
    return None


def _out_of_range(leaf: Leaf, known: Mapping[str, float]) -> Iterator[Mistake]:
    path, kind, written = leaf
    if isinstance(kind, NumberKind) and kind.when is not When.FIXED and isinstance(written, Signal):
        value = _steady_value(written, known)
        if value is not None and (value < kind.low or value > kind.high):
            held = min(max(value, kind.low), kind.high)
            cause = f'"{written!r}" gives {value:g}, which is held at {held:g}'
            yield Mistake(f"{cause}; keep it within range: {kind.span()}", path)


def _in_pattern(pattern: Pattern | Step, bar: Fraction) -> Iterator[str]:
    if isinstance(pattern, Step):
        yield from filter(None, (mistaken_for_midi(pitch) for pitch, _ in pattern.tones))
    elif isinstance(pattern, Repeat):
        choice = pattern.inner
        if isinstance(choice, Alternatives) and all(_is_a_bar(o, bar) for o in choice.options):
            yield (
                "inside brackets, | is a random choice and not a bar line; to play each bar in"
                " turn leave it out, or to choose give each its own brackets: ((A4 W) | (B4 W))"
            )
        yield from _in_pattern(choice, bar)
    elif isinstance(pattern, Series | Alternatives):
        for part in pattern.parts if isinstance(pattern, Series) else pattern.options:
            yield from _in_pattern(part, bar)


def _is_a_bar(option: Series, bar: Fraction) -> bool:
    return all(isinstance(part, Step) for part in option.parts) and option.extent({}).length == bar
