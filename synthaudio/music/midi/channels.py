"""The messages of a MIDI file's channels become notes and controls here. Time is in ticks.

Messages are in order of channel and then of time, whichever track holds them, so a row's number
says which of two came first.
"""

from collections.abc import Iterable

import numpy as np

from synthaudio.music.midi import controllers as cc
from synthaudio.music.midi import sysex
from synthaudio.music.midi.event_tables import Column, EventTable, Runs, ordered, table

AT_REST = {"level": 1.0, "pan": 0.0, "bend": 0.0}
CONTROLS = list(AT_REST)
NEVER = -1  # in place of a tick
_NO_RPN = 127
_SOFTER = 0.75  # what the soft pedal leaves of a velocity
_NOTES_OFF = (cc.NOTES_OFF, cc.OMNI_OFF, cc.OMNI_ON, cc.MONO, cc.POLY, sysex.SYSTEM_ON)


class ChannelStates:
    """This works out each channel's state at every one of its messages, a column at a time."""

    def __init__(self, messages: EventTable) -> None:
        self._messages = messages = ordered(messages, "channel", "tick")
        self._tick, self._kind = messages["tick"].copy(), messages["kind"].copy()
        self._first, self._second = messages["first"].copy(), messages["second"].copy()
        self._runs = Runs(messages["channel"])
        self._instants = Runs(self._runs.number, self._tick)
        self._controller = np.where(self._kind == cc.CONTROL, self._first, 0xFF)
        self._restarts = self._sets(sysex.SYSTEM_ON)
        self._resets = self._sets(cc.RESET) | self._restarts
        self._drums = self._drum_role()

    def _sets(self, *controllers: int) -> Column:
        return np.isin(self._controller, controllers, kind="sort")

    def _latest(
        self, sets: Column, values: Column, initial: float | Column, resets: Column | None = None
    ) -> Column:
        """Return the value last set at each row. `resets`, or else System On, restore `initial`."""
        resets = self._restarts if resets is None else resets
        return self._runs.held(sets | resets, np.where(resets, initial, values), initial)

    def _held(self, controller: int, initial: int | Column, resets: Column | None = None) -> Column:
        return self._latest(self._sets(controller), self._second, initial, resets)

    def _drum_role(self) -> Column:
        """Return whether each row's channel plays drums. A bank waits for a program change."""
        assigned = self._held(sysex.RHYTHM_PART, self._messages["channel"] % 16 == cc.DRUM_CHANNEL)
        bank = self._held(cc.BANK, 0)
        # In GS, XG's drum banks hold pitched instruments.
        gs = self._runs.held(self._restarts, self._second, sysex.GM) == sysex.GS
        kit = (bank == cc.GM2_DRUM_BANK) | (np.isin(bank, cc.XG_DRUM_BANKS) & ~gs)
        chooses = self._kind == cc.PROGRAM
        role = np.where(chooses, kit | ((assigned > 0) & (bank != cc.GM2_PITCHED_BANK)), assigned)
        sets = chooses | self._sets(sysex.RHYTHM_PART) | self._restarts
        return self._runs.held(sets, role, assigned) > 0

    def moves(self) -> EventTable:
        """Return the changes of level, pan and bend as channel, tick, control and value.

        `control` is an index into `CONTROLS`.
        """
        level = cc.gain_of(
            self._held(cc.VOLUME, cc.UNITY), self._held(cc.EXPRESSION, 127, self._resets)
        )
        level *= (self._held(sysex.MASTER_VOLUME, 127) / 127) ** 2
        controls = level, cc.pan_of(self._held(cc.PAN, 64)), self._bend()
        return self._changes(zip(range(len(CONTROLS)), controls, AT_REST.values(), strict=True))

    def amounts(self) -> EventTable:
        """Return the changes of modulation and sends, as in `moves`. `control` is a CC number."""
        wheel = self._held(cc.MODULATION, 0, self._resets)
        held = {cc.MODULATION: wheel, **{send: self._held(send, 0) for send in cc.SENDS.values()}}
        return self._changes((number, values / 127, 0) for number, values in held.items())

    def _changes(self, controls: Iterable[tuple[int, Column, float]]) -> EventTable:
        """Return the changes of controls, each a number, a value at every row and one at rest."""
        settled = self._instants.stops - 1
        channel, tick = self._messages["channel"][settled], self._tick[settled]
        runs, moves = Runs(channel), []
        for number, values, at_rest in controls:
            value = values[settled]
            rows = np.flatnonzero(value != runs.before(value, at_rest))
            control = np.full(len(rows), number, np.uint8)
            moves.append(
                table(channel=channel[rows], tick=tick[rows], control=control, value=value[rows])
            )
        return ordered(np.concatenate(moves), "channel", "tick")

    def _bend(self) -> Column:
        """Return the bend in semitones. All but drums add channel and master tuning to it."""
        deselects = self._resets | self._sets(cc.NRPN, cc.NRPN_FINE)
        rpn, rpn_fine = (self._held(half, _NO_RPN, deselects) for half in (cc.RPN, cc.RPN_FINE))
        entries, second = (self._sets(cc.DATA), self._sets(cc.DATA_FINE)), self._second

        def parameter(number: int, initial: int) -> tuple[Column, Column]:
            coarse, fine = ((rpn == 0) & (rpn_fine == number) & entry for entry in entries)
            high = self._latest(coarse, second, initial)
            return high, self._latest(coarse | fine, second * fine, 0)

        semitones, cents = parameter(cc.BEND_RANGE, cc.USUAL_BEND_RANGE)
        positions = 128 * second + self._first
        wheel = self._latest(self._kind == cc.BEND, positions, cc.FULL_BEND, self._resets)
        high, low = parameter(cc.FINE_TUNING, 64)
        fine = (128 * high + low + self._held(sysex.MASTER_FINE, cc.FULL_BEND)) / cc.FULL_BEND - 2
        coarse = parameter(cc.COARSE_TUNING, 64)[0] + self._held(sysex.MASTER_COARSE, 64) - 128
        tuning = np.where(self._drums, 0, coarse + fine)
        bend: Column = (wheel / cc.FULL_BEND - 1) * (semitones + cents / 100) + tuning
        return bend

    def keys(self, ends: Column) -> EventTable:
        """Return the notes as track, channel, tick, length, number, velocity, program, drum, cut.

        Programs count from 0. A length includes what the pedals add, and a note that nothing lets
        go of lasts until the tick in `ends` for its track. `cut` is the tick that silences it.
        """
        on, off, again = self._pair_notes()
        settled = self._instants.stops[self._instants.number[on]] - 1  # the last row of its tick
        off = self._released(on, off, again)
        struck, drums = self._messages.take(on), self._drums[settled]
        until = self._tick_of(off, on, ends[struck["track"]])
        soft = self._held(cc.SOFT, 0, self._resets)[on] >= 64
        keys = table(
            track=struck["track"],
            channel=struck["channel"],
            tick=struck["tick"],
            length=np.maximum(until - struck["tick"], 1),
            number=struck["first"],
            velocity=struck["second"] * np.where(soft, _SOFTER, 1),
            program=self._latest(self._kind == cc.PROGRAM, self._first, 0)[settled],
            drum=drums,
            cut=self._tick_of(self._silenced(on, settled, drums), on, NEVER),
        )
        return ordered(keys, "track", "channel", "tick", "length", "number", "velocity")

    def _tick_of(self, rows: Column, on: Column, otherwise: int | Column) -> Column:
        """Return the ticks of these rows, or `otherwise` for a row past its note's channel."""
        within = rows < self._runs.stops[self._runs.number[on]]
        return np.where(within, self._tick.take(rows, mode="clip"), otherwise)

    def _released(self, on: Column, off: Column, again: Column) -> Column:
        """Return the row at which each note's gate closes, given the pedals and mode messages."""
        runs, rows = self._runs, np.arange(len(self._tick))
        off = np.minimum(off, runs.following(self._sets(*_NOTES_OFF))[on])
        for controller in (cc.SOSTENUTO, cc.PEDAL):
            down = self._held(controller, 0, self._resets) >= 64
            holds = down.take(off, mode="clip")
            if controller == cc.SOSTENUTO:  # it holds only keys that are down when it is pressed
                holds &= runs.held(~down, rows, -1).take(off, mode="clip") >= on
            lift = np.minimum(runs.following(~down).take(off, mode="clip"), again)
            off = np.where(holds, np.maximum(off, lift), off)
        mono = self._latest(self._sets(cc.MONO, cc.POLY), self._first, cc.POLY) == cc.MONO
        strikes = np.zeros(len(rows), bool)
        strikes[on] = True
        ends = self._sets(cc.SOUND_OFF) | (strikes & mono & ~self._drums)
        released: Column = np.minimum(off, runs.following(ends)[on])
        return released

    def _silenced(self, on: Column, settled: Column, drums: Column) -> Column:
        """Return the row, on a later tick, of the All Sound Off or drum that chokes each note."""
        cut, numbers = self._runs.following(self._sets(cc.SOUND_OFF))[settled], self._first[on]
        for group in cc.EXCLUSIVE_GROUPS:
            members = drums & np.isin(numbers, group)
            for number in np.unique(numbers[members]):
                rivals, own = np.zeros(len(self._tick), bool), members & (numbers == number)
                rivals[on[members & ~own]] = True
                cut[own] = np.minimum(cut[own], self._runs.following(rivals)[settled[own]])
        return cut

    def _pair_notes(self) -> tuple[Column, Column, Column]:
        """Return the rows at which each note's key is struck, released and next struck.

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
