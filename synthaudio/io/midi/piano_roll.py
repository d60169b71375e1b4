"""The notes of an exported MIDI file can be drawn as a piano roll."""

from collections.abc import Sequence
from pathlib import Path

from synthaudio.io.figures import save_figure
from synthaudio.io.midi.channels import ChannelWriter
from synthaudio.io.midi.curves import RATE
from synthaudio.io.midi.performance import MidiPart, MidiScore, PlayedNote
from synthaudio.music.pitch import MIDI_A4, pitch_name
from synthaudio.schema.errors import shown

_FAINTEST = 0.07
_NARROWEST = 0.002  # of the width
_MOST_LABELS = 24


def draw_piano_roll(score: MidiScore, channels: Sequence[ChannelWriter], path: Path) -> None:
    """Save a piano roll. Each note is as opaque as it is loud, so that scenes are visible."""
    from matplotlib import colormaps
    from matplotlib.collections import PolyCollection
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch
    from matplotlib.ticker import MultipleLocator

    figure = Figure(figsize=(14, 6), layout="constrained")
    axes = figure.subplots()
    keys = [key for channel in channels for key in channel.keys]
    names = list(dict.fromkeys(part.name for part in score.parts))
    palette = colormaps["tab10" if len(names) <= 10 else "tab20"]
    colours = {name: palette(index % palette.N)[:3] for index, name in enumerate(names)}
    fullest = {part: _fullest(part) for part in score.parts}
    fills = [
        (*colours[note.part.name], max(_strength(note) / fullest[note.part], _FAINTEST))
        for note in (key.played for key in keys)
    ]
    boxes = [_box(key.played, key.number, score.end * _NARROWEST) for key in keys]
    axes.add_collection(PolyCollection(boxes, facecolors=fills, edgecolors="w", linewidths=0.2))
    axes.autoscale_view()
    for index, (frame, name) in enumerate(dict(score.markers).items()):
        axes.axvline(frame / RATE, color="0.4", linewidth=0.8, linestyle=":")
        if index < _MOST_LABELS:
            label = axes.text(frame / RATE, 0.99, _label(name), rotation=90, va="top")
            label.set(transform=axes.get_xaxis_transform(), parse_math=False)
    axes.yaxis.set_major_locator(MultipleLocator(12))
    axes.yaxis.set_minor_locator(MultipleLocator(1))
    axes.yaxis.set_major_formatter(lambda number, _: pitch_name(round(number) - MIDI_A4))
    axes.grid(axis="y", color="0.9")
    axes.set(xlabel="seconds", xlim=(0, None), axisbelow=True)
    axes.set_title(_label(score.title), parse_math=False)
    if labelled := names[:_MOST_LABELS]:
        patches = [Patch(color=colours[name]) for name in labelled]
        legend = figure.legend(patches, list(map(_label, labelled)), loc="outside right upper")
        for text in legend.get_texts():
            text.set_parse_math(False)
    save_figure(figure, path, dpi=110)


def _strength(note: PlayedNote) -> float:
    return note.velocity * max(
        note.part.gain(note.start), note.part.gain(max(int(note.end) - 1, 0))
    )


def _fullest(part: MidiPart) -> float:
    return max(map(_strength, part.notes)) or 1


def _box(note: PlayedNote, number: int, shortest: float) -> list[tuple[float, float]]:
    left, right = note.start / RATE, max(note.end, note.start + shortest) / RATE
    low, high = number - 0.5, number + 0.5
    return [(left, low), (right, low), (right, high), (left, high)]


def _label(name: str) -> str:
    return shown(name)[1:-1]
