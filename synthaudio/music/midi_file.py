"""The bytes of a standard MIDI file, as events.

mido would refuse a file over an unknown chunk or an odd key signature, and has no limits.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from synthaudio.spec.errors import PresetError

MAX_EVENTS = 1_000_000
META = 0xFF
TRACK_NAME, MARKER, PORT, END, TEMPO, METER = 0x03, 0x06, 0x21, 0x2F, 0x51, 0x58
_SYSEX = (0xF0, 0xF7)
_SYSTEM_SIZES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
_LONGEST_TEXT = 200
# Each legacy encoding, with what would show that it is the right one.
_ENCODINGS = {"utf-8-sig": "", "cp932": "[ぁ-ヶ]", "cp1251": r"\b[А-яЁё]{3,}\b", "cp1252": ""}


class Event(NamedTuple):
    tick: int
    status: int
    data: bytes  # of a meta event, its type and then its contents


class MidiFile(NamedTuple):
    tracks: list[list[Event]]
    tick: Fraction  # in quarter notes
    in_turn: bool  # type 2: the tracks follow each other
    timecode: bool  # ticks are of the clock, and are here counted at 120 quarter notes a minute


def parse(content: bytes) -> MidiFile:
    if content[:4] == b"RIFF" and content[8:12] == b"RMID":
        content = content[max(content.find(b"MThd"), 0) :]
    if content[:4] != b"MThd":
        raise PresetError('this is not a MIDI file: it does not begin with "MThd"')
    chunks = _chunks(content)
    _, header = next(chunks, (b"", b""))
    if len(header) < 6:
        raise PresetError("the MIDI file is cut short in its header")
    kind, count, frames, ticks = struct.unpack_from(">HHbB", header)
    if kind > 2:
        raise PresetError(f"this is a MIDI file of type {kind}; there are only types 0, 1 and 2")
    if frames < 0:
        quarter = ticks * (Fraction(30_000, 1001) if frames == -29 else Fraction(-frames)) / 2
    else:
        quarter = Fraction(256 * frames + ticks)
    if not quarter:
        raise PresetError("the MIDI file is damaged: its header gives 0 ticks to a beat")
    bodies = (body for name, body in chunks if name == b"MTrk")
    tracks, room = [], MAX_EVENTS
    for number in range(1, count + 1):
        if (body := next(bodies, None)) is None:
            raise PresetError(f"the MIDI file is cut short: it has {number - 1} of {count} tracks")
        try:
            tracks.append(_events(body, room))
        except _Damage as damage:
            raise PresetError(f"track {number} of the MIDI file {damage}") from None
        room -= len(tracks[-1])
    return MidiFile(tracks, 1 / quarter, kind == 2, frames < 0)


class _Damage(Exception):
    pass


def _chunks(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 0
    while start + 8 <= len(content):
        name, size = struct.unpack_from(">4sL", content, start)
        body = content[start + 8 : start + 8 + size]
        if name == b"MTrk" and len(body) < size and bytes([META, END]) not in body[-3:]:
            raise PresetError(f"the MIDI file is cut short: a track lacks {size - len(body)} bytes")
        yield name, body
        start += 8 + size


def _events(body: bytes, room: int) -> list[Event]:
    events: list[Event] = []
    at = tick = running = 0

    def take(size: int) -> bytes:
        nonlocal at
        at += size
        if at > len(body):
            raise _Damage("is cut short in the middle of an event")
        return body[at - size : at]

    def number() -> int:
        value = 0
        for _ in range(4):
            (byte,) = take(1)
            value = value << 7 | byte & 0x7F
            if byte < 0x80:
                return value
        raise _Damage(f"is damaged at byte {at}: a number runs past four bytes")

    while at < len(body):
        if len(events) >= room:
            raise PresetError(f"a MIDI file may hold {MAX_EVENTS:,} events at most")
        tick += number()
        (status,) = take(1)
        if status < 0x80:
            status, at = running, at - 1
        if status == META:
            data = take(1)
            if data[0] == END:
                return [*events, Event(tick, META, data)]
            data += take(number())
        elif status in _SYSEX:
            data = take(number())
        elif status > 0xF0:
            data = take(_SYSTEM_SIZES.get(status, 0))
        else:
            running, data = status, take(1 if 0xC0 <= status < 0xE0 else 2)
            if not status or not data.isascii():
                raise _Damage(f"is damaged at byte {at}: this is not a message")
        events.append(Event(tick, status, data))
    return events


def text_of(data: bytes) -> str:
    """Files do not say which encoding they use, so this is a guess that never fails."""
    text = data.decode("utf-16", "replace") if data[:2] in (b"\xff\xfe", b"\xfe\xff") else None
    for encoding, sign in _ENCODINGS.items():
        with suppress(UnicodeDecodeError):
            if text is None and re.search(sign, guess := data.decode(encoding)):
                text = guess
    text = data.decode("latin-1") if text is None else text
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text[:_LONGEST_TEXT]).strip()
