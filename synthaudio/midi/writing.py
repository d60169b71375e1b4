"""A preset's notes as a standard MIDI file."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import mido

from synthaudio.engine.controls import Source
from synthaudio.midi.channels import Channel, assign
from synthaudio.midi.performance import Performance
from synthaudio.midi.ticks import Ruler
from synthaudio.music.controllers import gain_of
from synthaudio.preset.loader import load
from synthaudio.spec.errors import PresetError
from synthaudio.spec.files import protect_inputs, replacing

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
    protect_inputs(preset.files(), [path, *([Path(plot)] if plot else [])])
    options = preset.export.overridden(
        seed=seed, set=params or {}, scene=scene, duration=duration, bars=bars
    )
    performance = Performance(preset, options)
    if not performance.parts:
        warnings.warn(f"{path} holds no notes, as none are played", stacklevel=2)
    ruler = Ruler(performance.pulses)
    channels = [
        Channel(number, parts, ruler, performance.end)
        for number, parts in assign(performance.parts).items()
    ]
    with preset.blamed():
        song = _song(performance, ruler, channels)
    with replacing(path) as file:
        song.save(file=file)
        if plot is not None:
            from synthaudio.midi.roll import draw_roll

            draw_roll(performance, channels, Path(plot))


def _song(performance: Performance, ruler: Ruler, channels: Sequence[Channel]) -> mido.MidiFile:
    # Volume has only 4 dB to spare, so a mix that needs more is turned down as a whole.
    loudest = max((gain for channel in channels for gain in channel.gains.values()), default=0)
    scale = gain_of(127) / max(loudest, gain_of(127))
    channel_of = {part: channel.number for channel in channels for part in channel.parts}
    tracks: dict[tuple[str, int], list[_Timed]] = {
        (part.name, channel_of[part]): [] for part in performance.parts
    }
    end = last = ruler.tick(performance.end)
    for channel in channels:
        for tick, _, name, data in sorted(channel.messages(scale), key=lambda m: m[:2]):
            tracks[name, channel.number].append((tick, mido.Message.from_bytes(data)))
            last = max(last, tick)
    if last > _LAST_TICK:
        raise PresetError(f"a MIDI file holds {_LAST_TICK // ruler.resolution:,} beats at most")
    song = mido.MidiFile(type=1, ticks_per_beat=ruler.resolution)
    song.tracks.append(_track(performance.title, _map(performance, ruler, last), end))
    song.tracks += [_track(name, events, end) for (name, _), events in tracks.items()]
    return song


def _map(performance: Performance, ruler: Ruler, last: int) -> list[_Timed]:
    meta = mido.MetaMessage
    events = [(tick, meta("set_tempo", tempo=length)) for tick, length in ruler.tempos(last)]
    events += [
        (tick, meta("time_signature", numerator=beats, denominator=unit))
        for tick, (beats, unit) in ruler.meters()
    ]
    events += [(ruler.tick(at), meta("marker", text=_utf8(n))) for at, n in performance.markers]
    return sorted(events, key=lambda event: event[0])


def _track(name: str, events: Iterable[_Timed], end: int) -> mido.MidiTrack:
    track, now = mido.MidiTrack([mido.MetaMessage("track_name", name=_utf8(name))]), 0
    for tick, message in events:
        message.time, now = tick - now, tick
        track.append(message)
    track.append(mido.MetaMessage("end_of_track", time=max(end - now, 0)))
    return track


def _utf8(text: str) -> str:
    """mido writes Latin-1, and can be told otherwise only for the whole process."""
    return text.encode(errors="replace").decode("latin-1")
