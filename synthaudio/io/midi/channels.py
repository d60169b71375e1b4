"""Parts are assigned to MIDI's sixteen channels, each with one program, volume, pan and bend."""

import math
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from synthaudio.io.midi.performance import MidiPart, PlayedNote
from synthaudio.io.midi.ticks import TickMap
from synthaudio.music.midi import controllers as cc

_PITCHED = [channel for channel in range(16) if channel != cc.DRUM_CHANNEL]
_IN_TUNE = 0.01  # semitones
_ONE_KEY = (
    "plays several pitches, but `midi.drum` writes them all as key {}; give each pitch a track"
    " with its own `midi = {{ drum = ... }}`, or keep the pitches with `midi = {{ program = 118 }}`"
)


class MessageOrder(IntEnum):
    """Messages that fall on the same tick are written in this order."""

    OFF = 0
    SETTING = 1
    ON = 2


class ChannelMessage(NamedTuple):
    """A channel message holds its MIDI bytes, with its tick and the name of its track."""

    tick: int
    order: MessageOrder
    track: str
    data: tuple[int, ...]


@dataclass(slots=True)
class WrittenNote:
    """A note is written as the MIDI key `number`, bent by `fraction` of a semitone."""

    played: PlayedNote
    on: int
    off: int
    number: int
    fraction: float
    velocity: int


def assign(parts: Sequence[MidiPart]) -> dict[int, list[MidiPart]]:
    """Return the parts of each channel. Past 15, a pitched part joins the one it disturbs least."""
    channels: dict[int, list[MidiPart]] = {}
    spans = {p: (min(n.start for n in p.notes), max(n.end for n in p.notes)) for p in parts}

    def disturbance(channel: int, part: MidiPart) -> tuple[int, int, int]:
        others, (start, end) = channels.get(channel, []), spans[part]
        meets = [other for other in others if spans[other][0] < end and start < spans[other][1]]
        return sum(other.program != part.program for other in meets), len(meets), len(others)

    for part in parts:
        channel = cc.DRUM_CHANNEL
        if part.drum is None:
            channel = min(_PITCHED, key=lambda channel: disturbance(channel, part))
            if others := channels.get(channel):
                _warn(
                    part,
                    f'shares channel {channel + 1} with "{others[0].name}",'
                    f" as MIDI has only {len(_PITCHED)} for pitched parts",
                )
        channels.setdefault(channel, []).append(part)
    return channels


class ChannelWriter:
    """A writer makes the messages of one channel, which several parts may share.

    The channel's volume is its loudest part's, and velocities make up the difference for the
    others. Its other settings are those of the newest note. `end` is the frame at which the piece
    ends.
    """

    def __init__(self, number: int, parts: list[MidiPart], tick_map: TickMap, end: int) -> None:
        self.number, self.parts, self._tick_map, self._end = number, parts, tick_map, end
        self.tracks = list(dict.fromkeys(part.name for part in parts))
        frames = {frame for part in parts for gain in part.gains for frame in gain.frames()}
        self.gains = {frame: max(part.gain(frame) for part in parts) for frame in sorted(frames)}
        self._gain_frames = list(self.gains)
        self._problems: dict[tuple[MidiPart, str], None] = {}
        notes = sorted((note for part in parts for note in part.notes), key=lambda n: n.start)
        self.keys = self._without_overlaps(filter(None, map(self._key, notes)))
        self._check_tuning()
        for part, problem in self._problems:
            _warn(part, problem)

    def _key(self, note: PlayedNote) -> WrittenNote | None:
        velocity = note.velocity
        if len(self.parts) > 1:
            sampled = self._gain_frames[bisect_right(self._gain_frames, note.start) - 1]
            if loudest := self.gains[sampled]:
                if not (share := note.part.gain(sampled) / loudest):
                    return None
                velocity *= share
        pitch = note.pitch if note.part.drum is None else note.part.drum
        if note.part.drum is not None and abs(note.pitch - note.part.notes[0].pitch) >= 1:
            self._problems[note.part, _ONE_KEY.format(pitch)] = None
        number = math.floor(pitch + 0.5)
        fraction = pitch - number
        if not 0 <= number <= 127:
            self._problems[note.part, "has notes outside MIDI's range, moved in by octaves"] = None
            number = number % 12 if number < 0 else 127 - (127 - number) % 12
        on, off = self._tick_map.tick(note.start), self._tick_map.tick(note.end)
        if note.part.drum is not None:
            # Its length means nothing: make it long enough to see, but not past the last bar.
            off = min(max(off, on + self._tick_map.resolution // 8), self._tick_map.tick(self._end))
        velocity = min(max(round(127 * velocity), 1), 127)
        return WrittenNote(note, on, max(off, on + 1), number, fraction, velocity)

    def _without_overlaps(self, keys: Iterable[WrittenNote]) -> list[WrittenNote]:
        """Release each key before it is struck again, and hold it until both notes are over."""
        kept: list[WrittenNote] = []
        latest: dict[int, WrittenNote] = {}
        for key in keys:
            if (old := latest.get(key.number)) and old.off >= key.on:
                if old.on == key.on:
                    old.off, old.velocity = max(old.off, key.off), max(old.velocity, key.velocity)
                    problem = "strikes one key twice at once; each such pair is written as one note"
                    self._problems[key.played.part, problem] = None
                    continue
                # Between tracks, what falls on one tick has no order.
                gap = old.played.part.name != key.played.part.name
                key.off, old.off = max(key.off, old.off), max(key.on - gap, old.on + 1)
            latest[key.number] = key
            kept.append(key)
        return kept

    def _check_tuning(self) -> None:
        held_until, fraction = 0, 0.0
        for key in self.keys:
            if key.on < held_until and abs(key.fraction - fraction) > _IN_TUNE:
                problem = "overlaps notes of different detunes; all take the newest one's bend"
                self._problems[key.played.part, problem] = None
            held_until, fraction = max(held_until, key.off), key.fraction

    def messages(self, scale: float) -> Iterator[ChannelMessage]:
        """Yield the channel's messages, unsorted, with every gain multiplied by `scale`."""
        volumes = {self._tick_map.tick(f): cc.volume_of(g * scale) for f, g in self.gains.items()}
        for track in self.tracks:
            yield from self._changes(
                (tick, track, (cc.CONTROL, cc.VOLUME, volume)) for tick, volume in volumes.items()
            )
        if self.keys:
            yield from self._settings()
            for controller in cc.AMOUNTS.values():
                yield from self._amount(controller)
        for key in self.keys:
            track, number = key.played.part.name, key.number
            yield ChannelMessage(
                key.on, MessageOrder.ON, track, (cc.NOTE_ON | self.number, number, key.velocity)
            )
            yield ChannelMessage(
                key.off, MessageOrder.OFF, track, (cc.NOTE_OFF | self.number, number, 64)
            )

    def _settings(self) -> Iterator[ChannelMessage]:
        """Yield program, pan and bend changes, wherever a note or a glide causes one."""
        starts = [key.played.start for key in self.keys]
        moves = {f for part in self.parts for c in (*part.pans, part.bend) for f in c.frames()}
        programs, pans, bends = {}, {}, {}
        for frame in sorted({*starts, *moves}):
            key = self.keys[max(bisect_right(starts, frame) - 1, 0)]
            part, tick = key.played.part, self._tick_map.tick(frame)
            pan = key.played.pan + sum(curve.at(frame) for curve in part.pans)
            programs[tick] = tick, part.name, (cc.PROGRAM, part.program)
            pans[tick] = tick, part.name, (cc.CONTROL, cc.PAN, cc.pan_value(pan))
            bends[tick] = tick, part.name, key.fraction + part.bend.at(frame)
        yield from self._changes(programs.values())
        yield from self._changes(pans.values())
        if widest := max(abs(bend) for _, _, bend in bends.values()):
            reach = min(max(math.ceil(widest), cc.USUAL_BEND_RANGE), 127)
            declaration = [(cc.RPN, 0), (cc.RPN_FINE, 0), (cc.DATA, reach), (cc.DATA_FINE, 0)]
            declaration += [(cc.RPN, 127), (cc.RPN_FINE, 127)]  # so that no later data changes it
            yield from self._changes((0, bends[0][1], (cc.CONTROL, *pair)) for pair in declaration)
            yield from self._changes((t, name, _bend(b / reach)) for t, name, b in bends.values())

    def _amount(self, controller: int) -> Iterator[ChannelMessage]:
        """Yield the changes of modulation or of a send, unless it stays at 0."""
        curves = {p: p.amounts[controller] for p in self.parts if controller in p.amounts}
        if not curves:
            return
        starts, values = [key.played.start for key in self.keys], {}
        for frame in sorted({*starts, *(f for curve in curves.values() for f in curve.frames())}):
            part = self.keys[max(bisect_right(starts, frame) - 1, 0)].played.part
            value = min(round(127 * abs(curves[part].at(frame))), 127) if part in curves else 0
            tick = self._tick_map.tick(frame)
            values[tick] = tick, part.name, (cc.CONTROL, controller, value)
        if any(data[-1] for _, _, data in values.values()):
            yield from self._changes(values.values())

    def _changes(
        self, values: Iterable[tuple[int, str, tuple[int, ...]]]
    ) -> Iterator[ChannelMessage]:
        previous = None
        for tick, track, data in values:
            if data != previous:
                previous = data
                yield ChannelMessage(
                    tick, MessageOrder.SETTING, track, (data[0] | self.number, *data[1:])
                )


def _bend(share: float) -> tuple[int, ...]:
    coarse, fine = divmod(min(max(round((1 + share) * cc.FULL_BEND), 0), 2 * cc.FULL_BEND - 1), 128)
    return cc.BEND, fine, coarse


def _warn(part: MidiPart, problem: str) -> None:
    warnings.warn(f'"{part.name}" {problem}', stacklevel=2)
