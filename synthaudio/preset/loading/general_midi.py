"""A MIDI file is loaded as a preset with one plain sound for each family. See also orchestra.py.

Each family is an alias in `use`, so a preset that extends the file can give it another instrument.
The aliases are plural because an instrument's own name would come before them.
"""

import math
import warnings
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from synthaudio.music.midi.channels import CONTROLS
from synthaudio.music.midi.chunks import text_of
from synthaudio.music.midi.controllers import DRUM_CHANNEL
from synthaudio.music.midi.event_tables import Column
from synthaudio.music.midi.pattern import MidiPattern
from synthaudio.music.midi.song import Song, SongPart, read_song
from synthaudio.music.time import TEMPO_SPAN, BarBeat
from synthaudio.preset.commands import Command, Mark, SetMeter, SetTempo
from synthaudio.preset.contents import MAX_TRACKS
from synthaudio.schema.errors import PresetError
from synthaudio.schema.limits import TIMELINE_ENTRIES

# Eight programs each, in order.
FAMILIES = {
    "pianos": "electric_piano",
    "mallets": "bell",
    "organs": "organ",
    "guitars": "pluck",
    "basses": "bass",
    "strings": "violin",
    "ensembles": "pad",
    "brass": "horn",
    "reeds": "organ",
    "pipes": "flute",
    "leads": "lead",
    "pads": "pad",
    "atmospheres": "pad",
    "folk": "pluck",
    "percussive": "bell",
    "noises": "pad",
}
# Each drum's keys, with their detune in semitones.
KIT: dict[str, tuple[str, dict[int, int]]] = {
    "kicks": ("kick", {35: 0, 36: 0}),
    "snares": ("snare", {38: 0, 40: 2}),
    "claps": ("clap", {39: 0}),
    "toms": ("tom", {41: -6, 43: -3, 45: 0, 47: 3, 48: 6, 50: 9}),
    "closed_hats": ("hat_closed", {42: 0, 44: 0}),
    "open_hats": ("hat_open", {46: 0}),
    "crashes": ("cymbal", {49: 0, 52: 0, 55: 0, 57: 0}),
    "rides": ("hat_open", {51: 0, 53: 0, 59: 0}),
    "hand_drums": ("tom", {60: 22, 61: 17, 62: 16, 63: 14, 64: 9, 65: 19, 66: 13, 78: 24, 79: 17}),
    "blocks": ("tom", {37: 27, 56: 29, 67: 35, 68: 30, 75: 46, 76: 36, 77: 31, 85: 41}),
    "shakers": ("hat_closed", {}),  # and every other key
}
_DRUMS = {key: (name, detune) for name, (_, keys) in KIT.items() for key, detune in keys.items()}
_OTHER_DRUM = ("shakers", 0)
PLAIN_SOUNDS = FAMILIES | {name: instrument for name, (instrument, _) in KIT.items()}
_PEAK_OF_NOTE, _PEAK_OF_DRUM = 0.4, 0.8  # roughly, of the bundled ones at full velocity
_CREST = 2  # a factor of power, as the peaks of notes sometimes coincide


def song_keys(path: Path, label: str) -> dict[str, Any]:
    """Return the keys of a preset that plays a MIDI file. `label` names the file in warnings."""
    song = read_song(path)
    tracks, timeline = list(_tracks(song)), _timeline(song)
    if not tracks:
        warnings.warn(f"{label} has no notes", stacklevel=2)
    if any(tempo != _playable(tempo) for tempo in song.tempos.values()):
        slowest, fastest = TEMPO_SPAN
        warnings.warn(f"{label}: its tempo is held within {slowest} to {fastest}", stacklevel=2)
    families = [*(track["instrument"] for track in tracks), *_families_by_channel(song)]
    return {
        "description": song.title,
        "use": {family: PLAIN_SOUNDS[family] for family in families},
        "tempo": _playable(song.tempos[0]),
        "meter": song.bars[0].meter,
        "params": {
            "headroom_db": {
                "default": _headroom(song),
                "min": 0,
                "max": 24,
                "description": "How far the mix is turned down before its limiter",
            }
        },
        "tracks": tracks,
        "timeline": timeline,
        "master": {
            # A bus has its gain after its effects, so the ceiling is raised by as much.
            "effects": [{"type": "limiter", "ceiling_db": "headroom_db - 1", "lookahead": 0.0007}],
            "gain": "db(-headroom_db)",
        },
    }


def _tracks(song: Song) -> Iterator[dict[str, Any]]:
    """Yield the keys of one track for each program or drum of each part."""
    voices = [voice for part in song.parts for voice in part.split()]
    if len(voices) > MAX_TRACKS:
        raise PresetError(
            f"with one for each program and drum, it needs over {MAX_TRACKS:,} tracks"
        )
    for part in voices:
        track: dict[str, Any] = {"name": part.name, "notes": MidiPattern(song, part), "repeat": 1}
        if part.drum is not None:
            drum, detune = _DRUMS.get(part.drum, _OTHER_DRUM)
            track |= {"instrument": drum, "layer": "drums", "midi": {"drum": part.drum}}
            track |= {"detune": detune}
        else:
            program = int(part.keys["program"][0])
            family = list(FAMILIES)[program // 8]
            track |= {"instrument": family, "layer": family, "midi": {"program": program + 1}}
        yield track


def _families_by_channel(song: Song) -> Iterator[str]:
    """Yield the families that the song's notes would have if only channel 10 played drums.

    A preset that extends the file may name these, so they stay in `use`.
    """
    for part in song.parts:
        if part.channel == DRUM_CHANNEL:
            keys = np.unique(part.keys["number"]).tolist()
            yield from (_DRUMS.get(key, _OTHER_DRUM)[0] for key in keys)
        else:
            yield from (list(FAMILIES)[n] for n in np.unique(part.keys["program"] // 8))


def _timeline(song: Song) -> list[Command]:
    tempos = list(song.tempos.items())[1:]
    TIMELINE_ENTRIES.spend(len(tempos) + len(song.bars[1:]) + len(song.markers))
    return [
        *(SetMeter(bars.meter, at=BarBeat(bars.first, Fraction(1))) for bars in song.bars[1:]),
        *(SetTempo(_playable(tempo), at=song.bar_beat(tick)) for tick, tempo in tempos),
        *(Mark(text_of(name), at=song.bar_beat(tick)) for tick, name in song.markers),
    ]


def _playable(tempo: float) -> float:
    return min(max(tempo, TEMPO_SPAN[0]), TEMPO_SPAN[1])


def _headroom(song: Song) -> int:
    """Return the decibels of headroom that the densest moment needs, if notes add in power."""
    if not song.parts:
        return 0
    keys = np.concatenate([part.keys for part in song.parts])
    powers = np.concatenate([_peaks(part) for part in song.parts]) ** 2
    ticks = np.concatenate([keys["tick"] + keys["length"], keys["tick"]])  # ends come first
    power = np.concatenate([-powers, powers])[ticks.argsort(kind="stable")].cumsum().max()
    return min(math.ceil(10 * math.log10(max(_CREST * power, 1))), 24)


def _peaks(part: SongPart) -> Column:
    levels = part.moves.compress(part.moves["control"] == CONTROLS.index("level"))
    latest = levels["tick"].searchsorted(part.keys["tick"], "right")
    peak = np.where(part.keys["drum"], _PEAK_OF_DRUM, _PEAK_OF_NOTE)
    peaks: Column = peak * np.append(1, levels["value"])[latest] * part.keys["velocity"] / 127
    return peaks
