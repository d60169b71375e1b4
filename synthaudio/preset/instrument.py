"""An instrument is a graph of nodes, together with the rules for its voices."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from synthaudio.dsp.effects.effect import EFFECTS, Effect
from synthaudio.dsp.graph.expression import NAME
from synthaudio.dsp.graph.node import (
    LONGEST,
    NODE,
    Node,
    NumberKind,
    Processor,
    When,
    fixed,
    live,
    once,
)
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.graph.wiring import MAX_NODES, Graph
from synthaudio.music.pitch import Pitch
from synthaudio.schema.errors import KeyPath, Mistakes, PresetError
from synthaudio.schema.kinds import Flag, ListOf, Nested, TableOf, Text
from synthaudio.schema.record import Kind, Leaf, Record, Schema, field

NOTE_NAMES = ("freq", "note", "velocity", "gate", "time")
MAX_VOICES = 1024
GATE = NumberKind(When.FIXED, (0, math.inf), "s")
PAN = (-1, 1)


class _GraphStep(Kind):
    """The value is a node, an expression, or a stereo pair of them."""

    one = NumberKind(When.LIVE)
    pair = ListOf(one, 2, 2)

    def read(self, value: Any) -> Any:
        if isinstance(value, list | tuple) and len(value) != 2:
            raise PresetError(f"a list here is [left, right], but this has {len(value)} entries")
        return (self.pair if isinstance(value, list | tuple) else self.one).read(value)

    def schema(self, definitions: Schema) -> Schema:
        simple = {"type": ["number", "string"]}
        return {"anyOf": [NODE.schema(definitions), simple, self.pair.schema(definitions)]}

    def describe(self) -> str:
        return "node or expression"

    def leaves(self, value: Any, path: KeyPath) -> Iterator[Leaf]:
        return (self.pair if isinstance(value, tuple) else self.one).leaves(value, path)


class Midi(Record):
    """The table names the General MIDI program or drum that stands for the instrument."""

    program: Number | None = fixed("A program, counted from 1", None, "", (1, 128), True)
    drum: Number | None = fixed("A key of the drum channel", None, "", (0, 127), True)

    def check(self) -> None:
        if len(self.given) > 1:
            raise PresetError("give a program or a drum, not both")


class Instrument(Record):
    """An instrument is a sound that can be played at any pitch, many notes at a time."""

    nodes: Mapping[str, Any] = field(
        TableOf(_GraphStep(), MAX_NODES),
        "The graph, in any order; `out` is what sounds, or `[left, right]`",
    )
    note: Number = field(Pitch(), "The pitch when whoever plays it names none", "A4")
    gate: Number = fixed(
        "How long it is held when whoever plays it does not say", 0.5, "s", (0, LONGEST)
    )
    oneshot: bool = field(Flag(), "Tracks do not change its gate", False)
    voices: Number = fixed(
        "Most notes at once; past it the oldest fades in 5 ms", 64, "", (1, MAX_VOICES), True
    )
    legato: bool = field(Flag(), "Touching notes share one voice", False)
    glide: Number = fixed("The slide in pitch between legato notes", 0, "s", (0, 60))
    stop: Number | None = once("Sets the length of a voice outright", None, "s", (0, 1e30))
    tail: Number = once(
        "Extra life once the gate and the envelopes have finished", 0, "s", (0, 3600)
    )
    oversample: Number = fixed("1, 2, 4 or 8: runs the graph that much faster", 1, "", (1, 8), True)
    pan: Number = live("The place of each voice, added to the note's", 0, span=PAN)
    effects: Sequence[Effect | Processor] = EFFECTS
    post: Number | None = live(
        "A signal of the newest note that multiplies the effects' output", None
    )
    layer: str | None = field(Text(), "The layer that it feeds unless told otherwise", None)
    midi: Midi = field(Nested(Midi), "`{ program = 39 }` or `{ drum = 36 }`", {})

    def check(self) -> None:
        mistakes = Mistakes()
        if "out" not in self.nodes:
            mistakes.add(
                '"out" is missing: name the signal that sounds, as in out = "tone"', "nodes"
            )
        for name, step in self.nodes.items():
            if not re.fullmatch(NAME, name):
                mistakes.add(
                    "a node's name is letters, digits and _, for use in expressions", "nodes", name
                )
            if isinstance(step, tuple) and name != "out":
                mistakes.add('only "out" can be a [left, right] pair', "nodes", name)
        if isinstance(self.oversample, int) and self.oversample not in (1, 2, 4, 8):
            mistakes.add(f"expected 1, 2, 4 or 8, not {self.oversample}", "oversample")
        mistakes.raise_if_any()

    @property
    def outputs(self) -> tuple[str, ...]:
        """Return the names of the graph's steps that are heard: one for mono, two for stereo."""
        return ("#left", "#right") if isinstance(self.nodes["out"], tuple) else ("out",)

    def graph(self, params: Collection[str]) -> Graph:
        """Return the nodes as a graph, with a step for each setting that can read them.

        Raises `PresetError` if a name is unknown.
        """
        steps = dict(self.nodes)
        paths: dict[str, KeyPath] = {name: ("nodes", name) for name in steps}
        if isinstance(steps.get("out"), tuple):
            steps |= zip(self.outputs, steps.pop("out"), strict=True)
            paths |= {name: ("nodes", "out", side) for side, name in enumerate(self.outputs)}
        for setting in ("pan", "post", "stop", "tail"):
            if getattr(self, setting) is not None:
                steps[f"#{setting}"], paths[f"#{setting}"] = getattr(self, setting), (setting,)
        return Graph(steps, {*params, *NOTE_NAMES}, paths, read_once=("#stop", "#tail"))

    def native_rate(self, params: Collection[str]) -> int | None:
        """Return the rate at which its voices must run, if a node that is heard asks for one."""
        graph = self.graph(params)
        heard = (graph.steps[name] for name in graph.reachable(self.outputs))
        return max((n.native_rate() or 0 for n in heard if isinstance(n, Node)), default=0) or None
