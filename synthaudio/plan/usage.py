"""What a preset will ask of its voices is foreseen here, so that their kernels do no more."""

from collections import Counter
from collections.abc import Sequence

from synthaudio.dsp.graph.signal import Signal
from synthaudio.music.midi.pattern import MidiPattern
from synthaudio.plan.catalogue import Catalogue
from synthaudio.plan.programs import Movement
from synthaudio.preset.arrangement import Track
from synthaudio.preset.commands import Command, Move, Play, Stop, Unload, Volume
from synthaudio.preset.contents import Contents


def is_spatial(preset: Contents) -> bool:
    """Tell whether the preset itself places a sound in space."""
    return any(isinstance(c, Move) or "position" in c.given for _, c in preset.commands())


def movement_of(names: Catalogue) -> Movement:
    """Return what can move while its voices sound."""
    preset = names.preset
    if names.everything or is_spatial(preset):
        return Movement.SPACE
    fades = any(isinstance(c, Volume | Stop | Unload) for _, c in preset.commands())
    return Movement.FADER if fades or any(map(moves, preset.tracks)) else Movement.NONE


def moves(track: Track) -> bool:
    """Tell whether a track's pan or level moves while its notes sound."""
    return isinstance(track.pan, Signal) or bool(track.controls & {"level", "pan"})


def notes_at_once(names: Catalogue) -> dict[str, int]:
    """Guess how many notes each instrument plays at once. One that may play many is left out."""
    if names.everything:  # a game plays a few notes of each of many instruments
        return dict.fromkeys(names.instruments, 8)

    def played(timeline: Sequence[Command]) -> list[str]:
        sounds = (names.playable[each.play] for each in timeline if isinstance(each, Play))
        return [found.name for found in map(names.instrument_of, sounds) if found]

    preset = names.preset
    counts = Counter([names.lone] if names.lone else played([*preset.timeline, *preset.requests]))
    endless = {name for scene in preset.scenes.values() for name in played(scene.timeline)}
    endless |= {names.instrument_for(track).name for track in preset.tracks}
    return {name: n for name, n in counts.items() if name not in endless} | _keys_down(names)


def _keys_down(names: Catalogue) -> dict[str, int]:
    """Guess how many notes each of the orchestra's instruments usually has: half of its most."""
    most = Counter[str]()
    for track in names.preset.tracks if names.preset.orchestra else ():
        if isinstance(track.notes, MidiPattern):
            most[names.instrument_for(track).name] += track.notes.polyphony()
    return {name: 2 + keys // 2 for name, keys in most.items()}  # two more are dying away
