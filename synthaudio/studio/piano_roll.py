"""This job lists a piece's notes for the page's piano roll, as MIDI export would write them."""

from synthaudio.io.midi.performance import MidiScore
from synthaudio.io.midi.ticks import TickMap
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import Export
from synthaudio.studio.jobs import Answer, Settings

_MOST_NOTES, _MOST_BARS = 20_000, 2000


def piano_roll(preset: Preset, chosen: Settings) -> Answer:
    """List the bar lines and the notes of one playing, in quarter notes."""
    params, seed, scene = chosen.fitted(preset)
    score = MidiScore(preset, Export(set=params, seed=seed, scene=scene))
    ticks = TickMap(score.tempo_changes)
    parts = {name: n for n, name in enumerate(dict.fromkeys(part.name for part in score.parts))}
    played = sorted((note for part in score.parts for note in part.notes), key=lambda n: n.start)
    notes = [
        [
            ticks.tick(note.start) / ticks.resolution,
            ticks.tick(int(min(note.end, score.end))) / ticks.resolution,
            note.pitch if note.part.drum is None else note.part.drum,
            parts[note.part.name],
            note.part.gain(note.start) > 0 or note.part.gain(int(min(note.end, score.end))) > 0,
        ]
        for note in played[:_MOST_NOTES]
    ]
    length = ticks.tick(score.end) / ticks.resolution
    bars = _bar_lines(ticks, length)
    return Answer({"parts": list(parts), "notes": notes, "bars": bars, "length": length})


def _bar_lines(ticks: TickMap, length: float) -> list[float]:
    """Return where each bar begins, and where the last ends. A new meter begins a new bar."""
    meters = [(tick / ticks.resolution, 4 * n / unit) for tick, (n, unit) in ticks.meters()]
    bars = [0.0]
    while bars[-1] < length and len(bars) < _MOST_BARS:
        usual = bars[-1] + next((size for at, size in reversed(meters) if at <= bars[-1]), 4)
        bars.append(min([usual, *(at for at, _ in meters if at > bars[-1])]))
    return bars
