"""One channel of a MIDI file: from its messages to notes and controls. Time is in ticks."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from synthaudio.music import controllers as cc
from synthaudio.music.midi_file import Event

AT_REST = {"level": 1.0, "pan": 0.0, "bend": 0.0}


class Key(NamedTuple):
    """A note. Its length includes what the pedal adds."""

    tick: int
    length: int
    number: int
    velocity: int
    program: int  # counted from 0


class Move(NamedTuple):
    tick: int
    control: str
    value: float


class _Moment(NamedTuple):
    tick: int
    order: int


class Channel:
    """Give it every message in order of time, whichever track holds it."""

    def __init__(self) -> None:
        self._order = 0
        self._ons: dict[tuple[int, int], list[tuple[_Moment, int]]] = defaultdict(list)
        self._offs: dict[tuple[int, int], list[_Moment]] = defaultdict(list)
        self._silences: list[_Moment] = []
        self._pedallings: list[_Moment] = []  # down and up in turn
        self._programs = {0: 0}
        self._values: dict[tuple[int, str], float] = {}
        self._controllers = {cc.VOLUME: cc.UNITY, cc.EXPRESSION: 127, cc.RPN: 127, cc.RPN_FINE: 127}
        self._wheel, self._semitones, self._cents = 0.0, cc.USUAL_BEND_RANGE, 0

    def take(self, event: Event, track: int) -> None:
        self._order += 1
        kind, data, now = event.status & 0xF0, event.data, _Moment(event.tick, self._order)
        if kind == cc.NOTE_ON and data[1]:
            self._ons[track, data[0]].append((now, data[1]))
        elif kind in (cc.NOTE_ON, cc.NOTE_OFF):
            self._offs[track, data[0]].append(now)
        elif kind == cc.PROGRAM:
            self._programs[now.tick] = data[0]
        elif kind == cc.BEND:
            self._wheel = (128 * data[1] + data[0]) / cc.FULL_BEND - 1
            self._bend(now)
        elif kind == cc.CONTROL:
            self._control(now, *data)

    def _control(self, now: _Moment, controller: int, value: int) -> None:
        held = self._controllers
        held[controller] = value
        if controller in (cc.VOLUME, cc.EXPRESSION):
            self._values[now.tick, "level"] = cc.gain_of(held[cc.VOLUME], held[cc.EXPRESSION])
        elif controller == cc.PAN:
            self._values[now.tick, "pan"] = cc.pan_of(value)
        elif controller == cc.PEDAL and (value >= 64) != len(self._pedallings) % 2:
            self._pedallings.append(now)
        elif controller in (cc.NRPN, cc.NRPN_FINE):
            held[cc.RPN] = held[cc.RPN_FINE] = 127
        elif controller in (cc.DATA, cc.DATA_FINE) and held[cc.RPN] == held[cc.RPN_FINE] == 0:
            coarse = controller == cc.DATA
            self._semitones, self._cents = (value, 0) if coarse else (self._semitones, value)
            self._bend(now)
        elif controller == cc.RESET:
            for reset in ((cc.EXPRESSION, 127), (cc.PEDAL, 0), (cc.NRPN, 127)):
                self._control(now, *reset)
            self._wheel = 0
            self._bend(now)
        elif controller in (cc.SOUND_OFF, cc.NOTES_OFF):
            self._silences.append(now)

    def _bend(self, now: _Moment) -> None:
        self._values[now.tick, "bend"] = self._wheel * (self._semitones + self._cents / 100)

    def moves(self) -> list[Move]:
        """Those that change something."""
        moves, values = [], dict(AT_REST)
        for (tick, control), value in self._values.items():
            if value != values[control]:
                values[control] = value
                moves.append(Move(tick, control, value))
        return moves

    def keys(self, ends: list[int]) -> dict[int, list[Key]]:
        """By track. What nothing lets go of lasts until the tick in `ends` for its track."""
        keys, changes = defaultdict(list), list(self._programs)
        for (track, number), ons in self._ons.items():
            end = _Moment(ends[track], self._order + 1)
            starts = [on for on, _ in ons]
            offs = self._releases(starts, self._offs[track, number], end)
            for (on, velocity), off, again in zip(ons, offs, [*starts[1:], end], strict=True):
                off = min(off, _first_after(on, self._silences, end))
                if (pedalling := bisect_left(self._pedallings, off)) % 2:
                    off = max(off, min([again, *self._pedallings[pedalling : pedalling + 1]]))
                program = self._programs[changes[bisect_right(changes, on.tick) - 1]]
                length = max(off.tick - on.tick, 1)
                keys[track].append(Key(on.tick, length, number, velocity, program))
        return {track: sorted(found) for track, found in keys.items()}

    @staticmethod
    def _releases(ons: list[_Moment], offs: list[_Moment], end: _Moment) -> Iterator[_Moment]:
        """In turn if they pair up. If not, one missing note-off must not shift all the rest."""
        if len(ons) == len(offs) and all(a.tick <= b.tick for a, b in zip(ons, offs, strict=True)):
            yield from offs
            return
        for on, again in zip(ons, [*ons[1:], end], strict=True):
            yield min(_first_after(on, offs, end), again)


def _first_after(moment: _Moment, moments: list[_Moment], end: _Moment) -> _Moment:
    index = bisect_right(moments, moment)
    return moments[index] if index < len(moments) else end
