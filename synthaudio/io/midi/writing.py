"""`save_midi` writes a preset's notes as a standard MIDI file."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import mido

from synthaudio.api.sender import Source
from synthaudio.io.figures import check_plot
from synthaudio.io.midi.channels import ChannelWriter, assign
from synthaudio.io.midi.performance import MidiScore
from synthaudio.io.midi.piano_roll import draw_piano_roll
from synthaudio.io.midi.ticks import TickMap
from synthaudio.music.midi.controllers import gain_of
from synthaudio.preset.loading.loader import load
from synthaudio.schema.errors import PresetError
from synthaudio.schema.files import protect_inputs, replacing

_LAST_TICK = 2**28 - 1
_Timed = tuple[int, mido.Message | mido.MetaMessage]


def save_midi(
    preset: Source,
    path: str | os.PathLike[str],
    *,
    seed: int | None = None,
    params: Mapping[str, float] | None = None,
    scene: str | None = None,
    duration: float | None = None,
    bars: float | None = None,
    plot: str | os.PathLike[str] | None = None,
) -> None:
    """Write the notes that `save` would play, as a type 1 file. `plot` names a piano roll.

    What MIDI cannot hold is written as nearly as it can be, with a warning.
    """
    preset, path = load(preset), Path(path)
    if path.suffix.lower() not in (".mid", ".midi"):
        raise PresetError(f"{path}: the name of a MIDI file ends in .mid or .midi")
    if plot is not None:
        check_plot(Path(plot))
    protect_inputs(preset.files(), [path, *([Path(plot)] if plot else [])])
    options = preset.export.overridden(
        seed=seed, set=params or {}, scene=scene, duration=duration, bars=bars
    )
    score = MidiScore(preset, options)
    if not score.parts:
        warnings.warn(f"{path} holds no notes, as none are played", stacklevel=2)
    tick_map = TickMap(score.tempo_changes)
    channels = [
        ChannelWriter(number, parts, tick_map, score.end)
        for number, parts in assign(score.parts).items()
    ]
    with preset.locating_errors():
        song = _midi_file(score, tick_map, channels)
    with replacing(path) as file:
        song.save(file=file)
        if plot is not None:
            draw_piano_roll(score, channels, Path(plot))


def _midi_file(
    score: MidiScore, tick_map: TickMap, channels: Sequence[ChannelWriter]
) -> mido.MidiFile:
    # Volume has only 4 dB to spare, so a mix that needs more is turned down as a whole.
    loudest = max((gain for channel in channels for gain in channel.gains.values()), default=0)
    scale = gain_of(127) / max(loudest, gain_of(127))
    channel_of = {part: channel.number for channel in channels for part in channel.parts}
    tracks: dict[tuple[str, int], list[_Timed]] = {
        (part.name, channel_of[part]): [] for part in score.parts
    }
    end = last = tick_map.tick(score.end)
    for channel in channels:
        for tick, _, name, data in sorted(channel.messages(scale), key=lambda m: m[:2]):
            tracks[name, channel.number].append((tick, mido.Message.from_bytes(data)))
            last = max(last, tick)
    if last > _LAST_TICK:
        raise PresetError(f"a MIDI file holds {_LAST_TICK // tick_map.resolution:,} beats at most")
    song = mido.MidiFile(type=1, ticks_per_beat=tick_map.resolution)
    song.tracks.append(_track(score.title, _tempo_track(score, tick_map, last), end))
    song.tracks += [_track(name, events, end) for (name, _), events in tracks.items()]
    return song


def _tempo_track(score: MidiScore, tick_map: TickMap, last: int) -> list[_Timed]:
    meta = mido.MetaMessage
    events = [(tick, meta("set_tempo", tempo=length)) for tick, length in tick_map.tempos(last)]
    events += [
        (tick, meta("time_signature", numerator=beats, denominator=unit))
        for tick, (beats, unit) in tick_map.meters()
    ]
    events += [(tick_map.tick(at), meta("marker", text=_utf8(n))) for at, n in score.markers]
    return sorted(events, key=lambda event: event[0])


def _track(name: str, events: Iterable[_Timed], end: int) -> mido.MidiTrack:
    track, now = mido.MidiTrack([mido.MetaMessage("track_name", name=_utf8(name))]), 0
    for tick, message in events:
        message.time, now = tick - now, tick
        track.append(message)
    track.append(mido.MetaMessage("end_of_track", time=max(end - now, 0)))
    return track


def _utf8(text: str) -> str:
    """Return text that mido will write as UTF-8.

    mido writes Latin-1, and can be told otherwise only for the whole process.
    """
    return text.encode(errors="replace").decode("latin-1")
