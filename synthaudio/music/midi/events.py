"""The events in the tracks of a MIDI file are parsed here.

Only finding where each event begins takes a Python loop. numpy then reads them all at once.
"""

from typing import NamedTuple

import numpy as np

from synthaudio.music.midi.controllers import CONTROL
from synthaudio.music.midi.event_tables import Column, EventTable, Runs, table
from synthaudio.music.midi.sysex import as_controller
from synthaudio.schema.errors import PresetError
from synthaudio.schema.limits import Limit

_EVENTS = Limit(500_000, "MIDI events")
# These are read one by one.
_SYSTEM_EVENTS = Limit(50_000, "tempos, meters, texts and other MIDI events for no channel")
META = 0xFF
TRACK_NAME, MARKER, PORT, END, TEMPO, METER = 0x03, 0x06, 0x21, 0x2F, 0x51, 0x58
_SYSEX = (0xF0, 0xF7)
_EXCLUSIVE = -2  # in place of a meta's kind
_SYSTEM_SIZES = {0xF1: 1, 0xF2: 2, 0xF3: 1}


class MetaEvent(NamedTuple):
    """A meta event is a tempo, a meter, a text or other data that belongs to no channel."""

    tick: int
    track: int
    kind: int
    data: bytes


class Events(NamedTuple):
    """A file's events lie on one time axis. Messages and metas keep file order, sysex first."""

    messages: EventTable  # tick, track, channel (16 to a port), kind; data bytes: first, second
    metas: list[MetaEvent]
    ends: Column  # for each track, the tick at which its piece ends


class EventReader:
    """A reader is given the bytes of each track, and then returns the events of all."""

    def __init__(self) -> None:
        self._bodies: list[bytes] = []
        self._totals = [0]  # how many events lie before each track
        self._starts: list[int] = []  # of each event, within its track
        self._system: dict[int, tuple[int, bytes]] = {}  # by event: a meta's kind and data

    def add_track(self, body: bytes) -> None:
        self._bodies.append(body)
        try:
            self._walk(body)
        except IndexError:
            raise self._damage("is cut short in the middle of an event") from None
        _EVENTS.spend(len(self._starts) - self._totals[-1])
        self._totals.append(len(self._starts))

    def _damage(self, cause: str) -> PresetError:
        return PresetError(f"track {len(self._bodies)} of the MIDI file {cause}")

    def _overlong(self, at: int) -> PresetError:
        return self._damage(f"is damaged at byte {at}: a number runs past four bytes")

    def _walk(self, body: bytes) -> None:
        starts, at, end, size = self._starts, 0, len(body), 0
        for _ in range(_EVENTS.remaining() + 1):
            if at == end:
                break
            starts.append(at)
            while body[at] > 0x7F:
                at += 1
                if at - starts[-1] == 4:
                    raise self._overlong(at)
            if (status := body[at + 1]) < 0x80:  # running status
                at += 1 + size
            elif status < 0xF0:
                size = 1 if 0xC0 <= status < 0xE0 else 2
                at += 2 + size
            else:
                at = self._system_event(body, status, at + 2)
                continue
            if not size or body[at - size] > 0x7F or body[at - 1] > 0x7F:
                raise self._damage(f"is damaged at byte {at}: this is not a message")

    def _system_event(self, body: bytes, status: int, at: int) -> int:
        """Read a meta, sysex or other system event, and return where the next event begins."""
        _SYSTEM_EVENTS.spend(1)
        kind, size = -1, _SYSTEM_SIZES.get(status, 0)
        if status == META:
            kind = body[at]
            size, at = (0, len(body)) if kind == END else self._length(body, at + 1)
        elif status in _SYSEX:
            size, at = self._length(body, at)
            kind = _EXCLUSIVE if status == _SYSEX[0] else kind
        if at + size > len(body):
            raise IndexError
        self._system[len(self._starts) - 1] = kind, body[at : at + size]
        return at + size

    def _length(self, body: bytes, start: int) -> tuple[int, int]:
        """Read a variable-length size, and return it with the start of the data it measures."""
        length = 0
        for at in range(start, start + 4):
            length = length << 7 | body[at] & 0x7F
            if body[at] < 0x80:
                return length, at + 1
        raise self._overlong(start + 4)

    def events(self, sequential: bool) -> Events:
        """Return all events. With `sequential`, tracks follow each other, each on its own port."""
        content = np.frombuffer(b"".join([*self._bodies, bytes(2)]), np.uint8)
        track = np.repeat(np.arange(len(self._bodies), dtype=np.uint16), np.diff(self._totals))
        offsets = np.cumsum([0, *map(len, self._bodies)])
        delay, at = _delays(content, offsets[track] + np.fromiter(self._starts, np.int64))
        tick = np.cumsum(delay)
        bounds = np.append(0, tick)[self._totals]
        ends = bounds[1:]
        if not sequential:
            tick, ends = tick - bounds[track], np.full_like(ends, np.diff(bounds).max(initial=0))

        rows = list(self._system)
        found = zip(tick[rows].tolist(), track[rows].tolist(), self._system.values(), strict=True)
        metas = [MetaEvent(when, where, kind, data) for when, where, (kind, data) in found]
        tracks, lead, ports = Runs(track), content[at], np.full(len(at), -1, np.int16)
        ports[rows] = [data[0] if kind == PORT and data else -1 for _, _, kind, data in metas]
        port = track if sequential else tracks.held(ports >= 0, ports, 0)
        status = tracks.held((lead > 0x7F) & (lead < 0xF0), lead, 0)
        at += lead > 0x7F
        messages = table(
            tick=tick,
            track=track,
            channel=16 * port.astype(np.int32) + (status & 0x0F),
            kind=status & 0xF0,
            first=content[at],
            second=content[at + 1].astype(np.int16),
        )
        exclusive = [
            (meta.tick, meta.track, 16 * own_port + channel, CONTROL, controller, value)
            for meta, own_port in zip(metas, port[rows].tolist(), strict=True)
            if meta.kind == _EXCLUSIVE and meta.data
            for channels, controller, value in [as_controller(meta.data)]
            for channel in channels
        ]
        # They go first, so that a reset in one track does not undo the other tracks' set-up.
        messages = np.append(np.array(exclusive, messages.dtype), messages.compress(lead < 0xF0))
        return Events(messages, [meta for meta in metas if meta.data], ends)


def _delays(content: Column, at: Column) -> tuple[Column, Column]:
    """Return the variable-length numbers (seven bits a byte) at these places, and their ends."""
    delays, unfinished = np.zeros_like(at), np.arange(len(at))
    while len(unfinished):
        byte = content[at[unfinished]]
        delays[unfinished] = delays[unfinished] << 7 | byte & 0x7F
        at[unfinished] += 1
        unfinished = unfinished[byte > 0x7F]
    return delays, at
