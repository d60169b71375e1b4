"""The cues of a whole performance are gathered into parts here. Time is still in frames."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from synthaudio.api.piece import Piece
from synthaudio.dsp.graph.node import Node, current
from synthaudio.dsp.graph.signal import Signal, terms
from synthaudio.io.midi.curves import RATE, Automation, Curve, FieldCurve
from synthaudio.music.midi.controllers import MODULATION, SENDS
from synthaudio.music.pitch import MIDI_A4
from synthaudio.plan.catalogue import Catalogue, within
from synthaudio.preset.arrangement import Master
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import Export
from synthaudio.runtime.commands import Dial
from synthaudio.runtime.core.controls import BEND, LEVEL, PAN, Own, at_rest
from synthaudio.runtime.core.ramp import NEVER, Ramp
from synthaudio.runtime.cues import (
    NONE,
    Cue,
    Cut,
    Event,
    EventKind,
    FaderMove,
    Gate,
    Glide,
    LayerDial,
    NestedStart,
    Note,
    ParamChange,
    Route,
    TempoChange,
)
from synthaudio.schema.errors import PresetError

MAX_NOTES = 400_000
_MARKERS = (EventKind.MARK, EventKind.SCENE)


@dataclass(eq=False)
class MidiPart:
    """A part is what one track plays, or what commands play on one instrument into one layer."""

    name: str
    program: int  # counted from 0
    drum: int | None
    gains: list[Automation]  # to be multiplied
    pans: list[Automation]  # to be added
    bend: Curve
    amounts: dict[int, Automation]  # by controller: the orchestra's modulation and sends
    notes: "list[PlayedNote]" = field(default_factory=list)

    def gain(self, frame: int) -> float:
        return abs(math.prod(curve.at(frame) for curve in self.gains))


@dataclass(slots=True, eq=False)
class PlayedNote:
    """A played note is one note of a part, timed in frames."""

    part: MidiPart
    start: int
    end: float
    pitch: float  # in MIDI's numbers
    velocity: float
    pan: float  # on top of its part's


class _PresetState:
    """The state holds the curves and parts of a playing preset: the outermost, or a used one.

    A used preset also has the gains and pans of the layers around it. Each time that it is played
    into the same layer, it reuses the same state.
    """

    def __init__(
        self, names: Catalogue, name: str, gains: list[Automation], pans: list[Automation]
    ) -> None:
        self.names, self.preset, self.name = names, names.preset, name
        self._gains, self._pans = gains, pans
        self.params = {name: Curve(knob.default) for name, knob in self.preset.knobs.items()}
        self.by_control = {names.controls[name]: curve for name, curve in self.params.items()}
        self.faders, self.volumes = ([Curve(1.0) for _ in names.layers] for _ in range(2))
        self.controls: dict[int, dict[int, Curve]] = defaultdict(
            lambda: {control: Curve(at_rest(control).to) for control in (LEVEL, PAN, BEND)}
        )
        self.wheels: dict[int, Curve] = defaultdict(lambda: Curve(0.0))  # by track
        self.parts: dict[tuple[int, Route], MidiPart] = {}
        self.inner: dict[tuple[int, int], _PresetState] = {}

    def begin(self, frame: int, params: Mapping[str, Ramp]) -> None:
        for name, curve in self.params.items():
            curve.follow(frame, params[name])
        for curve in (*self.faders, *self.volumes):
            curve.follow(frame, Ramp(1.0))
        for index, track in enumerate(self.preset.tracks):
            pan = FieldCurve(track, "pan", self.params).at(frame)
            self.controls[index][PAN].follow(frame, Ramp(pan))

    def _through(self, layer: int) -> tuple[list[Automation], list[Automation]]:
        """Return the gains and pans between a layer and the master."""
        bus = self.preset.all_layers[list(self.names.layers)[layer]]
        gain, pan = (
            [] if _has_nodes(getattr(bus, name)) else [FieldCurve(bus, name, self.params)]
            for name in ("gain", "pan")
        )
        gains, pans = self._gains, self._pans
        if bus.output:
            gains, pans = self._through(self.names.layers[bus.output])
        return [*gains, *gain, self.faders[layer], self.volumes[layer]], [*pans, *pan]

    def alias_of(self, start: NestedStart) -> str:
        return list(self.names.sounds)[start.sound]

    def state_for(self, start: NestedStart) -> "_PresetState":
        if (key := (start.sound, start.layer)) not in self.inner:
            alias, through = self.alias_of(start), self._through(start.layer)
            self.inner[key] = _PresetState(
                self.names.nested[alias], f"{self.name}{alias}.", *through
            )
        return self.inner[key]

    def part_for(self, note: Note) -> MidiPart:
        key = note.track, note.route
        if key not in self.parts:
            played = list(self.names.instruments.values())[note.route.instrument]
            name, midi, scope = played.instrument_name, played.instrument.midi, played.scope
            params = {name: curve.at(note.frame) for name, curve in self.params.items()}
            if note.track != NONE:
                track = self.preset.tracks[note.track]
                name = track.name or name
                if track.midi.given:
                    midi, scope = track.midi, ""
            program, drum = (current(midi, n, within(scope, params)) for n in ("program", "drum"))
            gains, pans = self._through(note.route.layer)
            own, pan = self.controls[note.track], played.instrument.pan
            self.parts[key] = MidiPart(
                self.name + name,
                (program or 1) - 1,
                drum,
                [*gains, own[LEVEL]],
                [*pans, own[PAN], Curve(pan if isinstance(pan, float) else 0.0)],
                own[BEND],
                self._amounts(note) if self.preset.orchestra else {},
            )
        return self.parts[key]

    def _amounts(self, note: Note) -> dict[int, Automation]:
        sends = self.preset.all_layers[list(self.names.layers)[note.route.layer]].sends
        amounts: dict[int, Automation] = {MODULATION: self.wheels[note.track]}
        for name, controller in SENDS.items():
            if name in sends and not _has_nodes(sends[name]):
                amounts[controller] = FieldCurve(Master(gain=sends[name]), "gain", self.params)
        return amounts

    def all_parts(self) -> Iterator[MidiPart]:
        """Yield every part, beginning with the tracks in the preset's order."""
        for key in sorted(self.parts, key=lambda key: math.inf if key[0] == NONE else key[0]):
            yield self.parts[key]
        for state in self.inner.values():
            yield from state.all_parts()


def _has_nodes(value: object) -> bool:
    return isinstance(value, Signal) and any(isinstance(term, Node) for term in terms(value))


class MidiScore:
    """A score holds the parts that a preset plays. Only the outermost gives tempos and markers."""

    def __init__(self, preset: Preset, options: Export) -> None:
        self.title = preset.name
        self.tempo_changes: list[TempoChange] = []
        self.markers: list[tuple[int, str]] = []
        piece = Piece(preset, options.replace(rate=RATE))
        self._plan, self._outermost = piece.plan, _PresetState(piece.plan.names, "", [], [])
        self._cues: list[list[Cue]] = [[]]  # of each performance
        self._nested: dict[tuple[int, int], int] = {}  # the performance that each play began
        with preset.locating_errors():
            self._gather(piece)
        params = {name: Ramp(value) for name, value in piece.plan.params.items()}
        self._collect(0, self._outermost, 0, params, 0)
        self.end, self.parts = piece.ended, list(self._outermost.all_parts())

    def _gather(self, piece: Piece) -> None:
        notes = 0
        for performance, cue in piece.cues():
            self._cues[performance].append(cue)
            if isinstance(cue, NestedStart):
                self._nested[performance, cue.id] = len(self._cues)
                self._cues.append([])
            if (notes := notes + isinstance(cue, Note | NestedStart)) > MAX_NOTES:
                raise PresetError(f"this has more than {MAX_NOTES:,} notes; ask for fewer bars")

    def _collect(
        self,
        performance: int,
        state: _PresetState,
        origin: int,
        params: Mapping[str, Ramp],
        pan: float,
    ) -> None:
        state.begin(origin, params)
        shared = {state.names.controls[name]: params[name] for name in state.params}
        notes, own, starts = dict[int, PlayedNote](), dict[int, Ramp](), []
        for cue in self._cues[performance]:
            match cue:
                case Own():
                    own[cue.control] = cue.ramp
                    continue
                case Note():
                    notes[cue.id] = _played(cue, own, state, pan)
                case Gate():
                    notes[cue.id].end = cue.off
                case Cut() if cue.id in notes:
                    notes[cue.id].end = min(notes[cue.id].end, cue.frame)
                case LayerDial() if cue.dial == Dial.VOLUME:
                    state.volumes[cue.layer].glide(cue.frame, cue.value, cue.until)
                case ParamChange() if cue.control in state.by_control:
                    shared[cue.control] = cue.ramp
                    state.by_control[cue.control].glide(cue.frame, cue.ramp.to, cue.until)
                case Glide() if cue.track != NONE and cue.control in state.by_control:
                    state.wheels[cue.track].glide(cue.frame, cue.value, cue.until)
                case Glide() if cue.track != NONE:
                    state.controls[cue.track][cue.control].glide(cue.frame, cue.value, cue.until)
                case FaderMove():
                    state.faders[cue.layer].follow(cue.frame, cue.ramp)
                case NestedStart():
                    ramps = {
                        name: own.get(n, shared[n]) for name, n in state.names.controls.items()
                    }
                    starts.append((cue, within(f"{state.alias_of(cue)}.", ramps)))
                case TempoChange() if state is self._outermost:
                    self.tempo_changes.append(cue)
                case Event() if state is self._outermost and cue.kind in _MARKERS:
                    is_mark = cue.kind == EventKind.MARK
                    names = self._plan.marks if is_mark else list(state.names.scenes)
                    self.markers.append((cue.frame, names[cue.name]))
            own.clear()
        for start, inner in starts:
            nested = self._nested[performance, start.id]
            self._collect(nested, state.state_for(start), start.frame, inner, pan + start.pan)


def _played(note: Note, own: Mapping[int, Ramp], state: _PresetState, pan: float) -> PlayedNote:
    if note.track == NONE:
        pan += note.pan.to
    else:  # a track that has been rewound starts with its controls at rest, and no cue says so
        for control, curve in state.controls[note.track].items():
            curve.follow(
                note.frame, note.pan if control == PAN else own.get(control, at_rest(control))
            )
    part, end = state.part_for(note), math.inf if note.off == NEVER else note.off
    part.notes.append(PlayedNote(part, note.frame, end, note.pitch + MIDI_A4, note.velocity, pan))
    return part.notes[-1]
