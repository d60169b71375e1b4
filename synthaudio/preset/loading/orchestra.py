"""With `orchestra = true`, the keys that a MIDI file gave a preset are rewritten here.

This comes after `extends` has merged them, so that a preset can give a family its own sound.
"""

from collections.abc import Callable, Mapping
from contextvars import Context
from functools import cache
from typing import Any

import tomli

from synthaudio.music.midi.pattern import MidiPattern
from synthaudio.preset.commands import Set
from synthaudio.preset.finding import bundled_names, find
from synthaudio.preset.loading.general_midi import PLAIN_SOUNDS
from synthaudio.preset.loading.inheritance import extended
from synthaudio.preset.loading.sends import Sends
from synthaudio.preset.uses import Uses
from synthaudio.schema.errors import at_key
from synthaudio.schema.limits import counting

UseReader = Callable[[Any], Uses[Any]]
# GS and General MIDI 2 add keys at both ends of the kit. Each plays the drum that is most like it.
_STAND_INS = {27: 37, 28: 39, 29: 73, 30: 73, 31: 37, 32: 75, 33: 76, 34: 80}
_STAND_INS |= {83: 54, 84: 81, 85: 75, 86: 43, 87: 41}
_MARACAS = 70  # for every other key


@cache
def members() -> dict[tuple[str, int], str]:
    """Return the name of the bundled preset for each ("program", number) and ("drum", key)."""
    found = {}
    for name in bundled_names("orchestra"):
        (instrument,) = tomli.loads(find(name).read_text("utf-8"))["instruments"].values()
        (number,) = instrument["midi"].items()
        found[number] = name
    return found


def orchestrated(written: Mapping[str, Any], read_uses: UseReader) -> dict[str, Any]:
    """Return a preset's keys, with the MIDI files that it extends or uses on the orchestra."""
    with at_key("use"):
        plain = read_uses([] if written.get("use") is None else written["use"])
        presets = {a: p.replace(orchestra=True) if p.is_song else p for a, p in plain.items()}
    keys = {**written, "use": Uses(presets, dict(plain.entries), plain.libraries)}
    tracks = keys.get("tracks")
    if isinstance(tracks, list | tuple) and tracks and all(map(_is_from_song, tracks)):
        with counting():
            keys["tracks"] = [_on_orchestra(track, keys, read_uses) for track in tracks]
        return _with_sends(keys)
    return keys


def _is_from_song(track: Any) -> bool:
    return isinstance(track, dict) and isinstance(track.get("notes"), MidiPattern)


def _on_orchestra(track: dict[str, Any], keys: dict[str, Any], read: UseReader) -> dict[str, Any]:
    """Return a track with its own program or drum, which is added to `use`."""
    pattern, family, uses = track["notes"], track["instrument"], keys["use"]
    track = track | {"notes": MidiPattern(pattern.song, pattern.part, modulates=True)}
    own = keys["instruments"] if isinstance(keys.get("instruments"), Mapping) else {}
    if family in own or (family in uses and uses[family].source.path != find(PLAIN_SOUNDS[family])):
        return track
    ((kind, number),) = track["midi"].items()
    name = members().get((kind, number)) or members()["drum", _STAND_INS.get(number, _MARACAS)]
    if name not in uses:
        member = _member(name, read)
        uses[name], uses.entries[name] = member[name], member.entries[name]
    return track | {"instrument": name, "detune": 0}


@cache
def _member(name: str, read: UseReader) -> Uses[Any]:
    """Load one of the orchestra's presets outside the size limits, as a file may need them all."""
    return Context().run(read, [name])


def _with_sends(keys: dict[str, Any]) -> dict[str, Any]:
    sends = Sends([(track["layer"], track["notes"]) for track in keys["tracks"]])
    tracks = [t | {"layer": layer} for t, layer in zip(keys["tracks"], sends.routes, strict=True)]
    made = {"layers": sends.layers, "params": sends.params}
    merged = extended(made, {key: keys[key] for key in made if keys.get(key) is not None})
    timeline = keys.get("timeline") or []
    if isinstance(timeline, list | tuple):
        # A take's timeline has the moves already.
        theirs = [*map(_turned, timeline)]
        taken = {name for name in theirs if isinstance(name, str)}
        timeline = [*timeline, *(move for move in sends.timeline() if move.set not in taken)]
    return keys | merged | {"tracks": tracks, "timeline": timeline}


def _turned(entry: Any) -> Any:
    """Return the param that a timeline's entry sets, whether or not it has been read yet."""
    if isinstance(entry, Set):
        return entry.set
    return entry.get("set") if isinstance(entry, Mapping) else None
