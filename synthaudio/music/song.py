"""A MIDI file as music: parts that tracks can play, and a tempo map."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from heapq import merge
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from synthaudio.graph.chance import Dice
from synthaudio.music import midi_file
from synthaudio.music.channel import AT_REST, Channel, Key, Move
from synthaudio.music.clock import BarBeat, Meter
from synthaudio.music.controllers import DRUM_CHANNEL, MICROSECONDS_A_MINUTE
from synthaudio.music.patterns import Extent, Pattern, Phrases, Step
from synthaudio.music.pitch import MIDI_A4
from synthaudio.spec.allowances import Allowance
from synthaudio.spec.errors import PresetError, unknown
from synthaudio.spec.kinds import Text, expected, tidy
from synthaudio.spec.record import Schema

MAX_BYTES = 4 * 2**20
_PARSED = Allowance(MAX_BYTES, "bytes of different MIDI files")
_READ = Allowance(64 * MAX_BYTES, "bytes of MIDI files, counting each track that names one")
_STEPS = Allowance(4_000_000, "notes and controls taken from MIDI files")
USUAL_TEMPO, USUAL_METER = 120.0, Meter(4, 4)
_OVERHANG = Fraction(1, 4)  # of a quarter note: a release this late does not begin another bar


class Part(NamedTuple):
    """What one track of the file plays on one channel."""

    name: str
    drums: bool
    keys: Sequence[Key]
    moves: Sequence[Move]

    def split(self) -> dict[int, "Part"]:
        """By drum, or else by program."""
        _STEPS.spend(len(self.keys))
        groups = defaultdict(list)
        for key in self.keys:
            groups[key.number if self.drums else key.program].append(key)
        return {number: self._replace(keys=keys) for number, keys in groups.items()}

    def drum(self, wanted: int | None) -> "Part":
        """One key of a drum part. It need not be said if there is only one."""
        if not self.drums:
            if wanted is not None:
                raise PresetError(f'the part "{self.name}" is not on the drum channel')
            return self
        drums = self.split()
        if wanted not in drums and (wanted is not None or len(drums) > 1):
            listed = ", ".join(map(str, sorted(drums)))
            raise PresetError(f'say which drum of "{self.name}" to play: it has {listed}')
        return self if wanted is None else drums[wanted]


class _Bars(NamedTuple):
    """A run of bars in one meter."""

    start: Fraction
    first: int
    meter: Meter

    def next_line(self, position: Fraction) -> "_Bars":
        count = math.ceil((position - self.start) / self.meter.bar)
        return _Bars(self.start + count * self.meter.bar, self.first + count, self.meter)


class Song:
    """`tempos` and `markers` are by tick. `length` is in quarter notes, and ends on a bar line."""

    def __init__(self, content: bytes) -> None:
        _PARSED.spend(len(content))
        file = midi_file.parse(content)
        self.tick = file.tick
        self.tempos, self.markers = {0: USUAL_TEMPO}, list[tuple[int, str]]()
        self.bars = [_Bars(Fraction(0), 1, USUAL_METER)]
        self._names: dict[int, str] = {}
        tracks, ends = _laid_out(file)
        ports: dict[int, int] = {n: n for n in range(len(tracks))} if file.in_turn else {}
        channels: dict[tuple[int, int], Channel] = defaultdict(Channel)
        events = [(event, n) for n, track in enumerate(tracks) for event in track]
        for event, track in sorted(events, key=lambda pair: pair[0].tick):
            if event.status < 0xF0:
                channels[ports.get(track, 0), event.status & 0x0F].take(event, track)
            elif event.status == midi_file.META and len(event.data) > 1:
                if event.data[0] == midi_file.PORT and not file.in_turn:
                    ports[track] = event.data[1]
                elif event.data[0] != midi_file.TEMPO or not file.timecode:
                    self._note_down(event.tick, event.data[0], event.data[1:], track)
        self.parts = self._parts(channels, ends)
        self.title = self._names.get(0, "")
        last = max((part.keys[-1].tick for part in self.parts), default=0)
        end = max(max(ends, default=0) * self.tick - _OVERHANG, (last + 1) * self.tick)
        self.length = self._bars_at(end).next_line(end).start

    def _note_down(self, tick: int, kind: int, data: bytes, track: int) -> None:
        if kind == midi_file.TRACK_NAME:
            self._names.setdefault(track, tidy(midi_file.text_of(data)))
        elif kind == midi_file.MARKER:
            self.markers.append((tick, midi_file.text_of(data)))
        elif kind == midi_file.TEMPO and (length := int.from_bytes(data[:3])):
            self.tempos[tick] = MICROSECONDS_A_MINUTE / length
        elif kind == midi_file.METER and len(data) > 1 and 0 < data[0] < 100 and data[1] <= 6:
            position = tick * self.tick
            line = self._bars_at(position).next_line(position)
            if line.start == self.bars[-1].start:
                self.bars.pop()
            self.bars.append(line._replace(meter=Meter(data[0], 2 ** data[1])))

    def _parts(self, channels: Mapping[tuple[int, int], Channel], ends: list[int]) -> list[Part]:
        """A part has its track's name, unless there is none or the track has several parts."""
        found: list[tuple[int, int, list[Key], list[Move]]] = []
        for (_, number), channel in channels.items():
            moves = channel.moves()
            found += [(track, number, keys, moves) for track, keys in channel.keys(ends).items()]
        counts = Counter(track for track, *_ in found)
        parts = []
        for track, number, keys, moves in sorted(found, key=lambda part: part[:2]):
            name = self._names.get(track) if counts[track] == 1 else None
            parts.append(Part(name or f"Channel {number + 1}", number == DRUM_CHANNEL, keys, moves))
        return parts

    def _bars_at(self, position: Fraction) -> _Bars:
        return self.bars[bisect_right(self.bars, position, key=lambda bars: bars.start) - 1]

    def bar_beat(self, tick: int) -> BarBeat:
        start, first, meter = self._bars_at(tick * self.tick)
        bars, within = divmod(tick * self.tick - start, meter.bar)
        return BarBeat(first + bars, 1 + within / meter.beat)

    def part(self, wanted: str | int | None) -> Part:
        """By name, or by number from 1. It need not be said if there is only one."""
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


def _laid_out(file: midi_file.MidiFile) -> tuple[list[list[midi_file.Event]], list[int]]:
    """The tracks on one time axis, and for each the tick at which its piece ends."""
    ends = [track[-1].tick if track else 0 for track in file.tracks]
    if not file.in_turn:
        return file.tracks, [max(ends, default=0)] * len(ends)
    starts = [0, *accumulate(ends)]
    usual = round(MICROSECONDS_A_MINUTE / USUAL_TEMPO).to_bytes(3)
    afresh = midi_file.Event(0, midi_file.META, bytes([midi_file.TEMPO]) + usual)
    return [
        [event._replace(tick=start + event.tick) for event in (afresh, *track)]
        for start, track in zip(starts, file.tracks, strict=False)
    ], starts[1:]


def read_song(path: Path) -> Song:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise PresetError(f"cannot read it: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise PresetError(f"a MIDI file may be {MAX_BYTES // 2**20} MB at most")
    _READ.spend(len(content))
    return _song(content)


# Several tracks usually read one file.
_song = lru_cache(maxsize=16)(Song)


class Recorded(Pattern):
    """A part of a song, less the controls in `ignore`. Drums have the instrument's own pitch."""

    def __init__(self, song: Song, part: Part, ignore: Collection[str] = ()) -> None:
        _STEPS.spend(len(part.moves))
        self._tick, self._length, self._drums = song.tick, song.length, part.drums
        self._keys, last = part.keys, math.floor(song.length / song.tick)
        moves = [m for m in part.moves if m.control not in ignore and m.tick <= last]
        # Each pass must begin as the first did.
        unset = {m.control for m in moves} - {m.control for m in moves if m.tick == 0}
        self._moves = [*(Move(0, name, AT_REST[name]) for name in sorted(unset)), *moves]

    def steps(self, dice: Dice, phrases: Phrases) -> Iterator[Step]:
        now, step = 0, Step((), Fraction(0))
        events: Iterable[Move | Key] = merge(self._moves, self._keys, key=lambda event: event[0])
        for event in events:
            yield step._replace(length=(event.tick - now) * self._tick)
            now, step = event.tick, self._step(event)
        yield step._replace(length=self._length - now * self._tick)

    def _step(self, event: Move | Key) -> Step:
        if isinstance(event, Move):
            return Step((), Fraction(0), control=(event.control, event.value))
        pitch = None if self._drums else float(event.number - MIDI_A4)
        return Step(((pitch, event.velocity / 127),), Fraction(0), event.length * self._tick)

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        return Extent(len(self._keys) + len(self._moves), self._length)

    def controls(self) -> set[str]:
        return {move.control for move in self._moves}


class PartName(Text):
    def read(self, value: Any) -> Any:
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise expected("a name in quotes, or a number from 1", value)
        return value if isinstance(value, int) else super().read(value)

    def schema(self, definitions: Schema) -> Schema:
        return {"type": ["string", "integer"]}

    def describe(self) -> str:
        return "name or number"
