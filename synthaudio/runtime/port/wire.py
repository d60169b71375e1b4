"""A command reaches an exported player as a row of float64s. This is version 1 of that row.

A number that is not given is NaN. A name is the number that the export's manifest has for it.
"""

import math
from enum import IntEnum

from synthaudio.compiler.subset.library import Doubles, Wide, wide
from synthaudio.runtime.commands import (
    Ask,
    At,
    Command,
    Coordinates,
    Dial,
    Enter,
    Fade,
    Listen,
    Mark,
    Move,
    Override,
    Play,
    Release,
    Request,
    Seek,
    Set,
    SetTempo,
    SetVoice,
    Span,
    Stop,
    Timing,
    TurnLayer,
    TurnVoice,
    Unload,
)
from synthaudio.runtime.core.time import QUARTER, BarBeat, Beats, exact, share_of
from synthaudio.runtime.cues import NONE

# A time or a length takes three slots: its unit, an amount, and for a bar its beat.
NOW, TRANSITION, SECONDS, BAR_BEAT, BEATS, BARS = 0, 1, 2, 3, 4, 5
LENGTH, VERB, VOICE, AT, FADE, TO, NAME, VALUE, LAYER, POSITION, FORWARD = (
    0, 1, 2, 3, 6, 9, 12, 13, 14, 15, 18,
)  # fmt: skip
NOTE, GATE, VELOCITY, PAN, MAX_DISTANCE, PRIORITY, DOPPLER, FOLLOW = 21, 22, 23, 24, 25, 26, 27, 28
SEED = 29  # its high part, and then its low 32 bits
PARAMS = 31  # the rest of the row: a control and its value, for each


class Verb(IntEnum):
    PLAY = 0
    SET = 1
    LISTENER = 2
    FADER = 3
    VOLUME = 4
    PAUSE = 5
    RESUME = 6
    SPEED = 7
    SCENE = 8
    TEMPO = 9
    MARK = 10
    SEEK = 11
    UNLOAD = 12
    RELEASE = 13
    STOP = 14
    PITCH = 15
    OCCLUDE = 16
    MOVE = 17
    RESTORE = 18  # the rest of its row is a state


def request_of(row: Doubles, params: list[Override]) -> Request:
    """Read a row. A play's params go into the list that is given."""
    verb, voice, at = _whole(row, VERB), _whole(row, VOICE), time_in(row, AT)
    if voice > 0 and verb in (Verb.SCENE, Verb.FADER):  # its beats and bars are its music's own
        is_outer = row.item(AT) == SECONDS
        now: At = Timing.NOW
        ask = Ask(voice, _scene_or_fader(row), now if is_outer else at)
        return Request(ask, at if is_outer else now, NONE)
    if verb == Verb.PLAY:
        return Request(_play(row, params), at, NONE)
    return Request(_for_voice(row, voice) if voice > 0 else _for_engine(row), at, NONE)


def _for_engine(row: Doubles) -> Command:
    verb, name, value, fade = _whole(row, VERB), _whole(row, NAME), row.item(VALUE), _fade(row)
    if verb == Verb.SET:
        return Set(name, value, fade)
    if verb == Verb.LISTENER:
        return Listen(_point(row, POSITION), _point(row, FORWARD))
    if verb in (Verb.SCENE, Verb.FADER):
        return _scene_or_fader(row)
    if verb == Verb.TEMPO:
        return SetTempo(value, fade)
    if verb == Verb.MARK:
        return Mark(name)
    if verb == Verb.SEEK:
        return Seek(_bar_beat(row, TO)) if row.item(TO) == BAR_BEAT else Seek(row.item(TO + 1))
    if verb == Verb.UNLOAD:
        return Unload(name, 0, fade)
    if verb in (Verb.PAUSE, Verb.RESUME):
        return TurnLayer(_whole(row, LAYER), Dial.PAUSE, float(verb == Verb.PAUSE), fade)
    dial = Dial.SPEED if verb == Verb.SPEED else Dial.VOLUME
    return TurnLayer(_whole(row, LAYER), dial, value, fade)


def _for_voice(row: Doubles, voice: int) -> Command:
    verb, value, fade = _whole(row, VERB), row.item(VALUE), _fade(row)
    if verb == Verb.RELEASE:
        return Release(voice)
    if verb == Verb.STOP:
        return Stop(voice, fade)
    if verb == Verb.MOVE:
        return Move(voice, _point(row, POSITION), fade)
    if verb == Verb.SET:
        return SetVoice(voice, _whole(row, NAME), value, fade)
    dial = Dial.PITCH if verb == Verb.PITCH else Dial.OCCLUDE
    return TurnVoice(voice, Dial.VOLUME if verb == Verb.VOLUME else dial, value, fade)


def _scene_or_fader(row: Doubles) -> Enter | Fade:
    if row.item(VERB) == Verb.SCENE:
        return Enter(_whole(row, NAME), _fade(row))
    return Fade(_whole(row, LAYER), row.item(VALUE), _fade(row))


def _play(row: Doubles, params: list[Override]) -> Play:
    params.clear()
    for slot in range(PARAMS, len(row), 2):
        params.append(Override(_whole(row, slot), row.item(slot + 1)))
    return Play(
        _whole(row, NAME),
        _optional(row, NOTE),
        _optional(row, GATE),
        row.item(VELOCITY),
        row.item(PAN),
        None if math.isnan(row.item(POSITION)) else _point(row, POSITION),
        _optional(row, MAX_DISTANCE),
        None if math.isnan(row.item(LAYER)) else _whole(row, LAYER),
        None if math.isnan(row.item(SEED)) else wide_in(row, SEED, 2),
        params,
        _whole(row, VOICE),
        _optional(row, PRIORITY),
        _optional(row, DOPPLER),
        max(_whole(row, FOLLOW), 0),
    )


def time_in(row: Doubles, slot: int) -> At:
    unit = row.item(slot)
    if unit == BAR_BEAT:
        return _bar_beat(row, slot)
    if unit in (BEATS, BARS):
        return Beats(row.item(slot + 1), unit == BARS)
    if unit == SECONDS:
        return row.item(slot + 1)
    return Timing.TRANSITION if unit == TRANSITION else Timing.NOW


def _bar_beat(row: Doubles, slot: int) -> BarBeat:
    return BarBeat(_whole(row, slot + 1), share_of(QUARTER, exact(row.item(slot + 2))) - QUARTER)


def _fade(row: Doubles) -> Span:
    return length_in(row, FADE)


def length_in(row: Doubles, slot: int) -> float | Beats:
    unit = row.item(slot)
    if unit in (BEATS, BARS):
        return Beats(row.item(slot + 1), unit == BARS)
    return row.item(slot + 1) if unit == SECONDS else 0.0


def wide_in(row: Doubles, slot: int, parts: int) -> Wide:
    """Read a number that is cut into parts of 32 bits, the highest first."""
    number = wide(0)
    for index in range(slot, slot + parts):
        number = (number << 32) + int(row.item(index))
    return number


def _point(row: Doubles, slot: int) -> Coordinates:
    return row.item(slot), row.item(slot + 1), row.item(slot + 2)


def _whole(row: Doubles, slot: int) -> int:
    return NONE if math.isnan(row.item(slot)) else int(row.item(slot))


def _optional(row: Doubles, slot: int) -> float | None:
    return None if math.isnan(row.item(slot)) else row.item(slot)
