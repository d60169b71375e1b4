"""From the messages of a MIDI file's channels to notes and controls. Time is in ticks.

Messages are in order of channel and then of time, whichever track holds them, so a row's number
says which of two came first.
"""

import numpy as np

from synthaudio.music import controllers as cc
from synthaudio.music.tables import Column, Runs, Table, ordered, table

AT_REST = {"level": 1.0, "pan": 0.0, "bend": 0.0}
CONTROLS = list(AT_REST)
_NO_RPN = 127


class Channels:
    def __init__(self, messages: Table) -> None:
        self._messages = messages = ordered(messages, "channel", "tick")
        self._tick, self._kind = messages["tick"].copy(), messages["kind"].copy()
        self._first, self._second = messages["first"].copy(), messages["second"].copy()
        self._runs = Runs(messages["channel"])
        self._instants = Runs(self._runs.number, self._tick)
        self._controller = np.where(self._kind == cc.CONTROL, self._first, 0xFF)
        self._resets = self._sets(cc.RESET)

    def _sets(self, *controllers: int) -> Column:
        return np.isin(self._controller, controllers, kind="sort")

    def _held(self, controller: int, initial: int, resets: Column | np.bool_ = np.False_) -> Column:
        values = np.where(resets, initial, self._second)
        return self._runs.held(self._sets(controller) | resets, values, initial)

    def moves(self) -> Table:
        """Those that change something: channel, tick, control (its place in CONTROLS), value."""
        level = cc.gain_of(
            self._held(cc.VOLUME, cc.UNITY), self._held(cc.EXPRESSION, 127, self._resets)
        )
        controls = {"level": level, "pan": cc.pan_of(self._held(cc.PAN, 64)), "bend": self._bend()}
        settled = self._instants.stops - 1
        channel, tick = self._messages["channel"][settled], self._tick[settled]
        runs, moves = Runs(channel), []
        for number, (name, at_rest) in enumerate(AT_REST.items()):
            value = controls[name][settled]
            rows = np.flatnonzero(value != runs.before(value, at_rest))
            control = np.full(len(rows), number, np.uint8)
            moves.append(
                table(channel=channel[rows], tick=tick[rows], control=control, value=value[rows])
            )
        return ordered(np.concatenate(moves), "channel", "tick")

    def _bend(self) -> Column:
        held, second = self._runs.held, self._second
        deselects = self._resets | self._sets(cc.NRPN, cc.NRPN_FINE)
        rpn, rpn_fine = (self._held(half, _NO_RPN, deselects) for half in (cc.RPN, cc.RPN_FINE))
        ranging = (rpn == 0) & (rpn_fine == 0)
        coarse, fine = ranging & self._sets(cc.DATA), ranging & self._sets(cc.DATA_FINE)
        semitones = held(coarse, second, cc.USUAL_BEND_RANGE)
        cents = held(coarse | fine, second * fine, 0)
        positions = np.where(self._resets, cc.FULL_BEND, second * np.int16(128) + self._first)
        wheel = held((self._kind == cc.BEND) | self._resets, positions, cc.FULL_BEND)
        bend: Column = (wheel / cc.FULL_BEND - 1) * (semitones + cents / 100)
        return bend

    def keys(self, ends: Column) -> Table:
        """The notes: track, channel, tick, length, number, velocity, program (counted from 0).

        A length includes what the pedal adds. What nothing lets go of lasts until the tick in
        `ends` for its track.
        """
        runs, instants = self._runs, self._instants
        on, off, again = self._strokes()
        off = np.minimum(off, runs.following(self._sets(cc.SOUND_OFF, cc.NOTES_OFF))[on])
        pedal = self._held(cc.PEDAL, 0, self._resets) >= 64
        lift = np.minimum(runs.following(~pedal).take(off, mode="clip"), again)
        off = np.where(pedal.take(off, mode="clip"), np.maximum(off, lift), off)

        struck = self._messages.take(on)
        let_go = off < runs.stops[runs.number[on]]
        until = np.where(let_go, self._tick.take(off, mode="clip"), ends[struck["track"]])
        programs = runs.held(self._kind == cc.PROGRAM, self._first, 0)
        keys = table(
            track=struck["track"],
            channel=struck["channel"],
            tick=struck["tick"],
            length=np.maximum(until - struck["tick"], 1),
            number=struck["first"],
            velocity=struck["second"],
            program=programs[instants.stops[instants.number[on]] - 1],
        )
        return ordered(keys, "track", "channel", "tick", "length", "number", "velocity")

    def _strokes(self) -> tuple[Column, Column, Column]:
        """For each note, the rows at which its key is struck, let go and next struck.

        The row after a channel's last stands for never.
        """
        rows = np.flatnonzero((self._kind == cc.NOTE_ON) | (self._kind == cc.NOTE_OFF))
        track, channel = self._messages["track"], self._runs.number
        rows = rows[np.lexsort([self._first[rows], track[rows]])]
        runs = Runs(track[rows], self._first[rows], channel[rows])
        strikes = (self._kind[rows] == cc.NOTE_ON) & (self._second[rows] > 0)
        on = rows[strikes]
        stop, never = runs.stops[runs.number[strikes]], self._runs.stops[channel[on]]

        def next_of(wanted: Column) -> Column:
            found = runs.following(wanted)[strikes]
            row: Column = np.where(found < stop, rows.take(found, mode="clip"), never)
            return row

        # In turn if they pair up. If not, one missing note-off must not shift all the rest.
        again = next_of(strikes)
        off = np.minimum(next_of(~strikes), again)
        in_turn = np.bincount(runs.number, np.where(strikes, 1, -1)) == 0
        ons, offs = (in_turn[runs.number] & which for which in (strikes, ~strikes))
        in_turn[runs.number[ons][self._tick[rows[offs]] < self._tick[rows[ons]]]] = False
        paired = in_turn[runs.number]
        off[paired[strikes]] = rows[paired & ~strikes]
        return on, off, again
