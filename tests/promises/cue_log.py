"""The sequencer's cues as lines of text. Only this file knows how the engine holds them."""

import hashlib
from collections import defaultdict
from contextlib import contextmanager
from unittest.mock import patch

from synthaudio.engine import cues
from synthaudio.engine.conductor import Conductor


def number(value):
    """Nine digits: libm's last bit differs between systems. Frames are written in full."""
    return f"{value + 0.0:.9g}"


def _values(lines, frame):
    return " ".join(f"{name}={number(line.at(frame))}" for name, line in sorted(lines.items()))


def _text(cue):
    match cue:
        case cues.Note(frame, off, id, (part, layer), key, take, own, shared, track, strand):
            values = _values({**shared, **own}, frame)
            return f"{frame} note {id} {off} {part} {layer} {track} {strand} {key} {take} {values}"
        case cues.Gate(frame, off, id):
            return f"{frame} gate {id} {off}"
        case cues.Cut(frame, track):
            return f"{frame} cut {track}"
        case cues.Glide(frame, until, values, _, id, track):
            goals = " ".join(f"{name}={number(value)}" for name, value in sorted(values.items()))
            return f"{frame} glide {id} {track} {until} {goals}"
        case cues.Fader(frame, layer, line):
            ends = f"{number(round(line.at(frame), 9))} {number(line.to)}"
            return f"{frame} fader {layer} {max(line.until, frame)} {ends}"
        case cues.Whole(frame, alias, note):
            return f"{frame} preset {note.id} {alias} {note.route.layer} {_values(note.own, frame)}"
        case cues.Pulse(frame, position, tempo, meter):
            return f"{frame} tempo {number(float(position))} {number(tempo)} {meter}"
        case cues.Event(kind, name, seconds, bar, beat):
            return f"{number(seconds)} {kind} {name} {bar} {number(beat)}"
        case cues.Obeyed(frame, command, at):
            return f"{frame} obeyed {next(iter(command.fields))} {at}"
    raise AssertionError(f"{cue} has no text")


@contextmanager
def logged():
    """Gather the lines of each sequencer that runs, by the ids of the plays that lead to it."""
    log, paths, advance = defaultdict(list), {}, Conductor.advance

    def tapped(conductor, until):
        found, path = advance(conductor, until), paths.get(conductor, ())
        for cue in found:
            log[path].append(_text(cue))
            if isinstance(cue, cues.Whole):
                paths[cue.conductor] = (*path, cue.note.id)
        return found

    with patch.object(Conductor, "advance", tapped):
        yield log


def checksum(lines):
    """How many lines there are, and their digest."""
    return f"{len(lines)} {hashlib.sha256(chr(10).join(lines).encode()).hexdigest()[:16]}"


def flattened(log):
    return [f"{path} {line}" for path in sorted(log) for line in log[path]]
