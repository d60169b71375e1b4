"""The cues of a whole performance are gathered into parts here. Time is still in frames."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from synthaudio.api.offline import conduct
from synthaudio.dsp.graph.node import Node, current
from synthaudio.dsp.graph.signal import Signal, terms
from synthaudio.engine.conductor import Conductor
from synthaudio.engine.cues import (
    BEND,
    LEVEL,
    NOTE,
    PAN,
    VELOCITY,
    Cue,
    Event,
    Fader,
    Gate,
    Glide,
    Note,
    Pulse,
    Route,
    Whole,
)
from synthaudio.engine.lines import Line, within
from synthaudio.io.midi.curves import RATE, Automation, Curve, FieldCurve
from synthaudio.music.pitch import MIDI_A4
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import LONGEST_RENDER, Export
from synthaudio.schema.errors import PresetError

MAX_NOTES = 400_000
_STRIDE = 5 * RATE
_AT_REST = {LEVEL: 1.0, PAN: 0.0, BEND: 0.0}


@dataclass(eq=False)
class MidiPart:
    """A part is what one track plays, or what commands play on one instrument into one layer."""

    name: str
    program: int  # counted from 0
    drum: int | None
    gains: list[Automation]  # to be multiplied
    pans: list[Automation]  # to be added
    bend: Curve
    notes: "list[PlayedNote]" = field(default_factory=list)

    def gain(self, frame: int) -> float:
        return abs(math.prod(curve.at(frame) for curve in self.gains))


@dataclass(slots=True, eq=False)
class PlayedNote:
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
        self, preset: Preset, name: str, gains: list[Automation], pans: list[Automation]
    ) -> None:
        self.preset, self.name, self._gains, self._pans = preset, name, gains, pans
        self.params = {name: Curve(knob.default) for name, knob in preset.knobs.items()}
        self.faders = {layer: Curve(1.0) for layer in preset.all_layers}
        self.controls: dict[int | None, dict[str, Curve]] = defaultdict(
            lambda: {name: Curve(value) for name, value in _AT_REST.items()}
        )
        self.parts: dict[tuple[int | None, Route], MidiPart] = {}
        self.inner: dict[tuple[str, str], _PresetState] = {}

    def begin(self, conductor: Conductor) -> None:
        for name, curve in self.params.items():
            curve.follow(conductor.origin, conductor.first_lines[name])
        for curve in self.faders.values():
            curve.follow(conductor.origin, Line(1.0))
        for index, track in enumerate(self.preset.tracks):
            pan = FieldCurve(track, "pan", self.params).at(conductor.origin)
            self.controls[index][PAN].follow(conductor.origin, Line(pan))

    def _through(self, layer: str) -> tuple[list[Automation], list[Automation]]:
        """Return the gains and pans between a layer and the master."""
        bus = self.preset.all_layers[layer]
        gain, pan = (
            [] if _has_nodes(getattr(bus, name)) else [FieldCurve(bus, name, self.params)]
            for name in ("gain", "pan")
        )
        return [*self._gains, *gain, self.faders[layer]], [*self._pans, *pan]

    def state_for(self, whole: Whole[Conductor]) -> "_PresetState":
        alias, layer = key = whole.alias, whole.note.route.layer
        if key not in self.inner:
            name = f"{self.name}{alias}."
            self.inner[key] = _PresetState(self.preset.use[alias], name, *self._through(layer))
        return self.inner[key]

    def part_for(self, note: Note, conductor: Conductor) -> MidiPart:
        key = note.track, note.route
        if key not in self.parts:
            played = conductor.score.parts[note.route.part]
            name, midi = played.local_name, played.settings.midi
            params = {name: curve.at(note.frame) for name, curve in self.params.items()}
            scope = played.scope
            if note.track is not None:
                track = self.preset.tracks[note.track]
                name = track.name or name
                if track.midi.given:
                    midi, scope = track.midi, ""
            program, drum = (current(midi, n, within(scope, params)) for n in ("program", "drum"))
            gains, pans = self._through(note.route.layer)
            own = self.controls[note.track]
            self.parts[key] = MidiPart(
                self.name + name,
                (program or 1) - 1,
                drum,
                [*gains, own[LEVEL]],
                [*pans, own[PAN], FieldCurve(played.settings, "pan", {})],
                own[BEND],
            )
        return self.parts[key]

    def all_parts(self) -> Iterator[MidiPart]:
        """Yield every part, beginning with the tracks in the preset's order."""
        for key in sorted(self.parts, key=lambda key: math.inf if key[0] is None else key[0]):
            yield self.parts[key]
        for state in self.inner.values():
            yield from state.all_parts()


def _has_nodes(value: object) -> bool:
    return isinstance(value, Signal) and any(isinstance(term, Node) for term in terms(value))


class MidiScore:
    """A score holds the parts that a preset plays. Only the outermost gives tempos and markers."""

    def __init__(self, preset: Preset, options: Export) -> None:
        self.title = preset.name
        self.pulses: list[Pulse] = []
        self.markers: list[tuple[int, str]] = []
        self._notes = 0
        conductor = conduct(preset, options.replace(rate=RATE))
        self._outermost = _PresetState(preset, "", [], [])
        with preset.locating_errors():
            self._collect(conductor, self._outermost, 0)
        self.end = conductor.ended or 0
        self.parts = list(self._outermost.all_parts())

    def _collect(self, conductor: Conductor, state: _PresetState, pan: float) -> None:
        state.begin(conductor)
        notes: dict[int, PlayedNote] = {}
        wholes: list[Whole[Conductor]] = []
        for cue in _cues(conductor):
            match cue:
                case Note():
                    notes[cue.id] = self._note(cue, conductor, state, pan)
                case Gate():
                    notes[cue.id].end = cue.off
                case Glide() if cue.id is None:
                    curves = state.params if cue.track is None else state.controls[cue.track]
                    for name in cue.values.keys() & curves.keys():
                        curves[name].glide(cue.frame, cue.values[name], cue.until)
                case Fader():
                    state.faders[cue.layer].follow(cue.frame, cue.line)
                case Whole():
                    self._count()
                    wholes.append(cue)
                case Pulse() if state is self._outermost:
                    self.pulses.append(cue)
                case Event(kind="scene" | "mark") if state is self._outermost:
                    self.markers.append((round(cue.seconds * RATE), cue.name))
        # Nested presets go last, once all of this one's commands to them are queued.
        for whole in wholes:
            self._collect(whole.conductor, state.state_for(whole), pan + whole.note.own[PAN].to)

    def _note(
        self, note: Note, conductor: Conductor, state: _PresetState, pan: float
    ) -> PlayedNote:
        self._count()
        if note.track is None:
            pan += note.own[PAN].to
        else:  # a track that has been rewound starts with its controls at rest, and no cue says so
            for name, curve in state.controls[note.track].items():
                curve.follow(note.frame, note.own.get(name, Line(_AT_REST[name])))
        part = state.part_for(note, conductor)
        pitch = note.own[NOTE].to + MIDI_A4
        part.notes.append(PlayedNote(part, note.frame, note.off, pitch, note.own[VELOCITY].to, pan))
        return part.notes[-1]

    def _count(self) -> None:
        self._notes += 1
        if self._notes > MAX_NOTES:
            raise PresetError(f"this has more than {MAX_NOTES:,} notes; ask for fewer bars")


def _cues(conductor: Conductor) -> Iterator[Cue[Conductor]]:
    horizon = LONGEST_RENDER * RATE + _STRIDE
    for until in range(conductor.origin + _STRIDE, horizon + _STRIDE, _STRIDE):
        yield from conductor.advance(until)
        if conductor.ended is not None:
            yield from conductor.advance(until + horizon)  # a release from outside may yet come
            return
    raise PresetError(f"this would last more than {LONGEST_RENDER // 3600} hours; give a duration")
