"""A song is a MIDI file read as music: parts that tracks can play, and a tempo map."""

import math
import warnings
from bisect import bisect_right
from collections import Counter
from fractions import Fraction
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synthaudio.music.midi import chunks
from synthaudio.music.midi.channels import ChannelStates
from synthaudio.music.midi.controllers import DRUM_CHANNEL, MICROSECONDS_A_MINUTE
from synthaudio.music.midi.event_tables import Column, EventTable, Runs
from synthaudio.music.midi.events import MARKER, METER, TEMPO, TRACK_NAME, Events, MetaEvent
from synthaudio.music.time import BarBeat, Meter
from synthaudio.schema.errors import PresetError, unknown
from synthaudio.schema.kinds import normalize_name
from synthaudio.schema.limits import Limit, counting

MAX_BYTES = 4 * 2**20
_FILES = Limit(128, "different MIDI files")
_PARTS = Limit(8192, "parts of different MIDI files")
_PARSED = Limit(MAX_BYTES, "bytes of different MIDI files")
_READ = Limit(64 * MAX_BYTES, "bytes of MIDI files, counting each track that names one")
STEPS = Limit(2_000_000, "notes and controls taken from MIDI files")
USUAL_TEMPO, USUAL_METER = 120.0, Meter(4, 4)
_OVERHANG = Fraction(1, 4)  # of a quarter note: a release this late does not begin another bar


class SongPart(NamedTuple):
    """A part is what one track of the file plays on one channel, which is counted from 0."""

    name: str
    channel: int
    keys: EventTable  # in order of time, as are the moves
    moves: EventTable
    amounts: EventTable  # the channel's modulation and sends
    drum: int | None = None  # its only key, if that stands for a drum and not for a pitch

    def split(self) -> list["SongPart"]:
        """Return one part for each drum and each program, in the order in which they first play."""
        STEPS.spend(len(self.keys))
        sounds = np.where(
            self.keys["drum"], -1 - self.keys["number"].astype(int), self.keys["program"]
        )
        order = sounds.argsort(kind="stable")
        groups = sorted(
            Runs(sounds[order]).split(self.keys[order]), key=lambda keys: keys[0].item()
        )
        return [
            self._replace(keys=keys, drum=int(keys["number"][0]) if keys["drum"][0] else None)
            for keys in groups
        ]

    def amount(self, controller: int) -> EventTable:
        """Return a controller's changes from the one that is in force at the part's first note."""
        rows = self.amounts.compress(self.amounts["control"] == controller)
        return rows[max(int(rows["tick"].searchsorted(self.keys["tick"][0], "right")) - 1, 0) :]

    def for_track(self, drum: int | None) -> "SongPart":
        """Return the notes that a track plays. `drum` may be None if the part has only one."""
        if self.channel == DRUM_CHANNEL:
            STEPS.spend(len(self.keys))
        kit = self.keys.compress(self.keys["drum"] | (self.channel == DRUM_CHANNEL))
        numbers, all_drums = np.unique(kit["number"]).tolist(), self.keys["drum"].all()
        if drum is None and all_drums and len(numbers) == 1:
            drum = numbers[0]
        if drum in numbers:
            return self._replace(keys=kit.compress(kit["number"] == drum), drum=drum)
        if drum is not None and not numbers:
            raise PresetError(f'the part "{self.name}" is not on a drum channel')
        which = f'say which drum of "{self.name}" to play: it has {", ".join(map(str, numbers))}'
        if drum is not None or (all_drums and self.channel == DRUM_CHANNEL):
            raise PresetError(which)
        if all_drums:
            warnings.warn(f"{which}. Without `drum`, its keys play as pitches", stacklevel=2)
        return self


class _MeterRun(NamedTuple):
    """A run is consecutive bars in one meter. It counts in 64th notes, which fit every bar."""

    start: int
    first: int
    meter: Meter

    @property
    def bar(self) -> int:
        return 64 * self.meter.beats // self.meter.unit

    def next_line(self, position: int) -> "_MeterRun":
        count = max(-((self.start - position) // self.bar), 0)
        return _MeterRun(self.start + count * self.bar, self.first + count, self.meter)


class Song:
    """A song holds the parts, tempos, meters and markers of a MIDI file.

    `tempos` and `markers` are by tick. `length` is in quarter notes, and ends on a bar line.
    """

    def __init__(self, content: bytes) -> None:
        _FILES.spend(1)
        _PARSED.spend(len(content))
        events, self.tick, sequential, timecode = chunks.parse(content)
        self._top, self._bottom = (16 * self.tick).as_integer_ratio()  # a tick, in 64th notes
        self.tempos, self.markers = {0: USUAL_TEMPO}, list[tuple[int, bytes]]()
        self.bars = [_MeterRun(0, 1, USUAL_METER)]
        self._names: dict[int, bytes] = {}
        metas = [*_tempo_resets(events), *events.metas] if sequential else events.metas
        for meta in sorted(metas, key=lambda meta: meta[:2]):
            if meta.kind != TEMPO or not timecode:
                self._read_meta(*meta)
        self.parts = self._parts(events)
        self.title = self._name(0)
        last = max((int(part.keys["tick"][-1]) for part in self.parts), default=0)
        end = max(int(events.ends.max(initial=0)) * self.tick - _OVERHANG, (last + 1) * self.tick)
        position = math.ceil(16 * end)
        self.length = Fraction(self._bars_at(position).next_line(position).start, 16)

    def _read_meta(self, tick: int, track: int, kind: int, data: bytes) -> None:
        if kind == TRACK_NAME:
            self._names.setdefault(track, data)
        elif kind == MARKER:
            self.markers.append((tick, data))
        elif kind == TEMPO and (length := int.from_bytes(data[:3])):
            self.tempos[tick] = MICROSECONDS_A_MINUTE / length
        elif kind == METER and len(data) > 1 and 0 < data[0] < 100 and data[1] <= 6:
            start, first, _ = self.bars[-1].next_line(-(-tick * self._top // self._bottom))
            if start == self.bars[-1].start:
                self.bars.pop()
            self.bars.append(_MeterRun(start, first, Meter(data[0], 2 ** data[1])))

    def _name(self, track: int) -> str:
        return normalize_name(chunks.text_of(self._names[track])) if track in self._names else ""

    def _parts(self, events: Events) -> list[SongPart]:
        """Return the parts. Each has its track's name, if that has one and no other part."""
        channels = ChannelStates(events.messages)
        keys = channels.keys(events.ends)
        runs = Runs(keys["track"], keys["channel"])
        _PARTS.spend(len(runs.starts))
        tracks, numbers = keys["track"][runs.starts].tolist(), keys["channel"][runs.starts]
        moves, amounts = (_by_channel(t, numbers) for t in (channels.moves(), channels.amounts()))
        counts, parts = Counter(tracks), []
        for track, number, own, its_moves, its_amounts in zip(
            tracks, (numbers % 16).tolist(), runs.split(keys), moves, amounts, strict=True
        ):
            name = (self._name(track) if counts[track] == 1 else "") or f"Channel {number + 1}"
            parts.append(SongPart(name, number, own, its_moves, its_amounts))
        return parts

    def _bars_at(self, position: int) -> _MeterRun:
        return self.bars[bisect_right(self.bars, position, key=itemgetter(0)) - 1]

    def bar_beat(self, tick: int) -> BarBeat:
        top, bottom = tick * self._top, self._bottom
        run = self._bars_at(top // bottom)
        bars, within = divmod(top - run.start * bottom, run.bar * bottom)
        beat = 64 // run.meter.unit * bottom
        return BarBeat(run.first + bars, Fraction(beat + within, beat))

    def part(self, wanted: str | int | None) -> SongPart:
        """Return a part by name or by number from 1. `wanted` may be None if there is only one."""
        names = [part.name for part in self.parts]
        listed = ", ".join(f'{n} "{name}"' for n, name in enumerate(names[:24], 1))
        if not names:
            raise PresetError("the MIDI file has no notes")
        if isinstance(wanted, str) and wanted not in names:
            raise PresetError(unknown("part", wanted, names))
        matches = [p for n, p in enumerate(self.parts, 1) if wanted in (None, n, p.name)]
        if len(matches) != 1:
            raise PresetError(f"say which part of the MIDI file to play: it has {listed}")
        return matches[0]


def _by_channel(rows: EventTable, channels: Column) -> list[EventTable]:
    spans = rows["channel"].searchsorted(channels[:, None] + [0, 1]).tolist()
    return [rows[start:stop] for start, stop in spans]


def _tempo_resets(events: Events) -> list[MetaEvent]:
    """Return tempo events that start each track of a type 2 file at the default tempo."""
    usual = round(MICROSECONDS_A_MINUTE / USUAL_TEMPO).to_bytes(3)
    return [MetaEvent(tick, n, TEMPO, usual) for n, tick in enumerate(events.ends[:-1].tolist(), 1)]


def read_song(path: Path) -> Song:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise PresetError(f"cannot read it: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise PresetError(f"a MIDI file may be {MAX_BYTES // 2**20} MB at most")
    _READ.spend(len(content))
    with counting():  # the limits hold for a track that is built in Python, too
        return _song(content)


# Several tracks usually read one file.
_song = lru_cache(maxsize=_FILES.maximum)(Song)
