"""An instrument is a graph of nodes, together with the rules for its voices."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from synthaudio.dsp.effects.effect import EFFECTS, Effect
from synthaudio.dsp.graph.modules import NODES, check_node_names
from synthaudio.dsp.graph.node import (
    LONGEST,
    Node,
    NumberKind,
    Processor,
    When,
    fixed,
    live,
    once,
)
from synthaudio.dsp.graph.signal import Name, Number
from synthaudio.dsp.graph.wiring import Graph
from synthaudio.music.pitch import Pitch
from synthaudio.schema.deferred import is_deferring
from synthaudio.schema.errors import KeyPath, Mistakes, PresetError
from synthaudio.schema.kinds import Flag, LiteralNumber, Nested, Text
from synthaudio.schema.record import Record, field

NOTE_NAMES = ("freq", "note", "velocity", "gate", "time")
MAX_VOICES = 1024
GATE = NumberKind(When.FIXED, (0, math.inf), "s")
PAN = (-1, 1)
_SETTINGS = ("pan", "post", "stop", "tail")  # the keys that can read its nodes
# Nodes that are written within `out` get their chance from these names.
_SIDES = ("#left", "#right")


class Midi(Record):
    """The table names the General MIDI program or drum that stands for the instrument."""

    program: Number | None = fixed("A program, counted from 1", None, "", (1, 128), True)
    drum: Number | None = fixed("A key of the drum channel", None, "", (0, 127), True)

    def check(self) -> None:
        if len(self.given) > 1:
            raise PresetError("give a program or a drum, not both")


class Instrument(Record):
    """An instrument is a sound that can be played at any pitch, many notes at a time."""

    nodes: Mapping[str, Any] = NODES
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
    sample_rate: int | None = field(
        LiteralNumber(8000, 96_000, unit="Hz", whole=True),
        "Run the graph at this rate, times `oversample`, whatever the output's",
        None,
    )
    midi: Midi = field(Nested(Midi), "`{ program = 39 }` or `{ drum = 36 }`", {})

    def check(self) -> None:
        mistakes = Mistakes()
        check_node_names(self.nodes, mistakes)
        if isinstance(self.oversample, int) and self.oversample not in (1, 2, 4, 8):
            mistakes.add(f"expected 1, 2, 4 or 8, not {self.oversample}", "oversample")
        mistakes.raise_if_any()

    def graph(self, params: Collection[str]) -> Graph:
        """Return the nodes as a graph, with a step for each setting that can read them.

        Raises `PresetError` if a name is unknown.
        """
        if is_deferring():  # a graph copies the nodes, which have not yet read their sound files
            return self._wired(params)
        # Linting and compiling ask for the same one several times.
        if vars(self).get("_graph_params") != (names := frozenset(params)):
            vars(self).update(_graph=self._wired(params), _graph_params=names)
        graph: Graph = vars(self)["_graph"]
        return graph

    def _wired(self, params: Collection[str]) -> Graph:
        steps = dict(self.nodes)
        paths: dict[str, KeyPath] = {name: ("nodes", name) for name in steps}
        if isinstance(steps.get("out"), tuple):
            steps |= zip(_SIDES, steps["out"], strict=True)
            paths |= {name: ("nodes", "out", side) for side, name in enumerate(_SIDES)}
            steps["out"] = tuple(map(Name, _SIDES))
        for setting in _SETTINGS:
            if getattr(self, setting) is not None:
                steps[f"#{setting}"], paths[f"#{setting}"] = getattr(self, setting), (setting,)
        mono = [f"#{setting}" for setting in _SETTINGS]
        return Graph(steps, paths, params, NOTE_NAMES, ("#stop", "#tail"), mono)

    def native_rate(self, params: Collection[str]) -> int | None:
        """Return the rate at which its voices must run, if it or a node that is heard has one."""
        if self.sample_rate:
            return self.sample_rate
        graph = self.graph(params)
        heard = (graph.steps[name] for name in graph.reachable(graph.sides("out")))
        return max((n.native_rate() or 0 for n in heard if isinstance(n, Node)), default=0) or None
