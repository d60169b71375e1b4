"""The header, chunks and texts of a standard MIDI file are parsed here.

mido is not used, as it refuses a file over an unknown chunk or an odd key signature, and has no
limits on size.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from synthaudio.music.midi.events import END, META, EventReader, Events
from synthaudio.schema.errors import PresetError

_LONGEST_TEXT = 200
# Each legacy encoding, with what would show that it is the right one.
_ENCODINGS = {"utf-8-sig": "", "cp932": "[ぁ-ヶ]", "cp1251": r"\b[А-яЁё]{3,}\b", "cp1252": ""}


class MidiFile(NamedTuple):
    """A parsed MIDI file has its events, and its header's account of their time."""

    events: Events
    tick: Fraction  # in quarter notes
    sequential: bool  # type 2: the tracks follow each other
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
    reader = EventReader()
    for number in range(1, count + 1):
        if (body := next(bodies, None)) is None:
            raise PresetError(f"the MIDI file is cut short: it has {number - 1} of {count} tracks")
        reader.add_track(body)
    return MidiFile(reader.events(sequential=kind == 2), 1 / quarter, kind == 2, frames < 0)


def _chunks(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 0
    while start + 8 <= len(content):
        name, size = struct.unpack_from(">4sL", content, start)
        body = content[start + 8 : start + 8 + size]
        if name == b"MTrk" and len(body) < size and bytes([META, END]) not in body[-3:]:
            raise PresetError(f"the MIDI file is cut short: a track lacks {size - len(body)} bytes")
        yield name, body
        start += 8 + size


def text_of(data: bytes) -> str:
    """Decode a text event. Files do not name their encoding, so this guesses, and never fails."""
    text = data.decode("utf-16", "replace") if data[:2] in (b"\xff\xfe", b"\xfe\xff") else None
    for encoding, sign in _ENCODINGS.items():
        with suppress(UnicodeDecodeError):
            if text is None and re.search(sign, guess := data.decode(encoding)):
                text = guess
    text = data.decode("latin-1") if text is None else text
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text[:_LONGEST_TEXT]).strip()
