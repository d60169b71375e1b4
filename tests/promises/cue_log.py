"""The sequencer's cues as lines of text. Only this file knows how the runtime holds them."""

import hashlib
import math
from collections import defaultdict
from contextlib import contextmanager
from unittest.mock import patch

from synthaudio.api.engine import Engine
from synthaudio.api.events import Reports
from synthaudio.plan.plan import Plan
from synthaudio.plan.programs import BUILT_IN_CONTROLS
from synthaudio.plan.times import written_bar_beat, written_meter
from synthaudio.runtime import cues
from synthaudio.runtime.core.controls import (
    BAR,
    BEAT,
    LISTENER_X,
    NOTE,
    PAN,
    VELOCITY,
    Own,
    X,
    at_rest,
)
from synthaudio.runtime.core.ramp import NEVER, Ramp
from synthaudio.runtime.core.time import QUARTER

PINNED_EVENTS = ("beat", "mark", "scene", "fault")  # other kinds came after the pins
_VERBS = {
    "SetVoice": "set",
    "Listen": "listener",
    "Fade": "fader",
    "Enter": "scene",
    "SetTempo": "tempo",
}


def number(value):
    """Nine digits: libm's last bit differs between systems. Frames are written in full."""
    return f"{value + 0.0:.9g}"


def _or_none(number):
    return None if number == cues.NONE else number


class _Performance:
    """This follows one sequencer's cues, to know the controls that each of its notes has."""

    def __init__(self, path, names, params):
        self.path, self.names, self.own = path, names, {}
        self.control_names = [*BUILT_IN_CONTROLS, *names.controls]
        self.shared = {n: at_rest(n) for n in range(LISTENER_X, BEAT)}
        self.shared |= {control: params[name] for name, control in names.controls.items()}
        self.layers, self.scenes = list(names.layers), list(names.scenes)

    def nested(self, cue):
        alias, ramps = list(self.names.sounds)[cue.sound], self.shared | self.own
        names = self.names.nested[alias]
        params = {name: ramps[self.names.controls[f"{alias}.{name}"]] for name in names.controls}
        return _Performance((*self.path, cue.id), names, params)

    def _values(self, ramps, frame):
        named = sorted((self.control_names[n], ramp.at(frame)) for n, ramp in ramps.items())
        return " ".join(f"{name}={number(value)}" for name, value in named)

    def _glide(self, cue, first, values, id=cues.NONE, track=cues.NONE):
        goals = self._values({n: Ramp(value) for n, value in enumerate(values, first)}, 0)
        return f"{cue.frame} glide {_or_none(id)} {_or_none(track)} {cue.until} {goals}"

    def text(self, cue, rate, marks, verbs):
        match cue:
            case cues.Note(frame, off, id, (instrument, layer), key, take):
                own = {NOTE: Ramp(cue.pitch), VELOCITY: Ramp(cue.velocity), PAN: cue.pan}
                values = self._values(self.shared | self.own | own, frame)
                route = f"{list(self.names.instruments)[instrument]} {self.layers[layer]}"
                off, strand = (
                    math.inf if off == NEVER else off,
                    f"{_or_none(cue.track)} {cue.strand}",
                )
                return f"{frame} note {id} {off} {route} {strand} {key} {take} {values}"
            case cues.Gate(frame, off, id):
                return f"{frame} gate {id} {off}"
            case cues.Cut(frame, track, _, cues.NONE):
                return f"{frame} cut {track}"
            case cues.Glide():
                return self._glide(cue, cue.control, [cue.value], cue.id, cue.track)
            case cues.VoiceMove():
                return self._glide(cue, X, [*cue.point, 1], cue.id)
            case cues.ParamChange() if cue.control not in (BEAT, BAR):
                self.shared[cue.control] = cue.ramp
                return self._glide(cue, cue.control, [cue.ramp.to])
            case cues.ListenerMove():
                self.shared |= {n: Ramp(value) for n, value in enumerate(cue.listener, LISTENER_X)}
                return self._glide(cue, LISTENER_X, cue.listener)
            case cues.FaderMove(frame, layer, ramp):
                ends = f"{number(round(ramp.at(frame), 9))} {number(ramp.to)}"
                return f"{frame} fader {self.layers[layer]} {max(ramp.until, frame)} {ends}"
            case cues.NestedStart(frame, id, sound, layer, pan):
                values = self._values(self.own | {PAN: Ramp(pan)}, frame)
                alias = list(self.names.sounds)[sound]
                return f"{frame} preset {id} {alias} {self.layers[layer]} {values}"
            case cues.TempoChange(frame, position, tempo, meter):
                quarters = number(position / QUARTER)
                return f"{frame} tempo {quarters} {number(tempo)} {written_meter(meter)}"
            case cues.Event(frame, kind, name, time) if kind.name.lower() in PINNED_EVENTS:
                name = {"BEAT": [""], "MARK": marks, "SCENE": self.scenes}[kind.name][name]
                when = f"{time.bar} {number(time.beat)}"
                return f"{number(frame / rate)} {kind.name.lower()} {name} {when}"
            case cues.Obeyed(frame, request, time, is_deferred=False):
                at = written_bar_beat(time) if time else frame / rate
                # A plain move is the only command that does not pass through `_send`.
                return f"{frame} obeyed {verbs.get(request, 'move')} {at}"
        return None


def _add_lines(log, plan, engine, marks, verbs):
    params = {name: Ramp(value) for name, value in plan.params.items()}
    performances = [_Performance((), plan.names, params)]
    for index, cue in engine.journal.log:
        performance = performances[index]
        if isinstance(cue, Own):
            performance.own[cue.control] = cue.ramp
            continue
        if line := performance.text(cue, plan.rate, marks, verbs):
            log[performance.path].append(line)
        if isinstance(cue, cues.NestedStart):
            performances.append(performance.nested(cue))
        performance.own.clear()


@contextmanager
def logged():
    """Gather the lines of each sequencer that runs, by the ids of the plays that lead to it."""
    log, started, verbs, marks = defaultdict(list), [], defaultdict(dict), defaultdict(dict)
    start, number_mark, send = Plan.start, Reports.number_mark, Engine._send

    def logging_start(plan, opening, logs_cues=False):
        engine = start(plan, opening, logs_cues=True)
        if not logs_cues:
            started.append((plan, engine))
        return engine

    def note_mark(reports, name):
        marks[reports._plan][found := number_mark(reports, name)] = name
        return found

    def note_verb(engine, request):
        name = type(request.command).__name__
        verbs[engine._plan][request.number] = _VERBS.get(name, name.lower())
        return send(engine, request)

    with (
        patch.object(Plan, "start", logging_start),
        patch.object(Reports, "number_mark", note_mark),
        patch.object(Engine, "_send", note_verb),
        patch("synthaudio.api.cut_voices._warn"),  # its probes are no part of the performance
    ):
        yield log
    for plan, engine in started:
        _add_lines(log, plan, engine, dict(enumerate(plan.marks)) | marks[plan], verbs[plan])


def checksum(lines):
    """How many lines there are, and their digest."""
    return f"{len(lines)} {hashlib.sha256(chr(10).join(lines).encode()).hexdigest()[:16]}"


def flattened(log):
    return [f"{path} {line}" for path in sorted(log) for line in log[path]]
