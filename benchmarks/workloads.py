"""Our side of each workload, as ordinary presets."""

import math
from pathlib import Path

from peers.common import NOTES, VOICES

import synthaudio as sa

SAW_PITCHES = (440, 2093, 4186)
LEVEL = {"type": "adsr", "attack": 0.01, "decay": 0.1, "sustain": 0.6, "release": 0.1}
NODES = {
    "poly": {
        "tone": {"type": "saw"},
        "sweep": {
            "type": "ramp",
            "start": 4000,
            "points": [{"at": 0.5, "to": 400, "curve": "exp"}],
        },
        "source": {"type": "lowpass", "input": "tone", "freq": "sweep", "q": 2},
    },
    "fm": {
        "depth": {"type": "ramp", "start": 3, "points": [{"at": 0, "toward": 0, "tau": 0.2}]},
        "modulator": {"type": "sine", "freq": "2 * freq"},
        "source": {"type": "sine", "freq": "freq + modulator * freq * depth"},
    },
}


def pitch(voice: int, note: int) -> int:
    return 36 + (7 * voice + 5 * note) % 48 - 69


def voices(workload: str, count: int = VOICES, notes: int = NOTES) -> sa.Preset:
    """A track for each voice, of notes half a second long, spread from left to right."""
    # The peers' pans have a gain of 1 at the edge, where ours has it in the centre.
    nodes = {**NODES[workload], "level": LEVEL, "out": f"source * level * sqrt(0.5) / {count}"}
    tracks = [
        {
            "instrument": "voice",
            "notes": [word for note in range(notes) for word in (pitch(voice, note), 4)],
            "hold": 0.8,
            "pan": 2 * voice / max(count - 1, 1) - 1,
        }
        for voice in range(count)
    ]
    instrument = {"nodes": nodes, "voices": count}
    return sa.Preset(instruments={"voice": instrument}, tracks=tracks)


def reverb(impulse: Path) -> sa.Preset:
    nodes = {"tone": {"type": "saw", "freq": 110}, "out": "tone / 2"}
    return sa.Preset(
        instruments={"voice": {"nodes": nodes, "gate": 60}},
        timeline=[{"play": "voice"}],
        master={"effects": [{"type": "reverb", "impulse": impulse, "dry": 0}]},
    )


def saws() -> sa.Preset:
    """Two seconds of each pitch, for measuring aliases."""
    plays = [
        {"at": 2 * n, "play": "voice", "gate": 2, "note": 12 * math.log2(hertz / 440)}
        for n, hertz in enumerate(SAW_PITCHES)
    ]
    nodes = {"tone": {"type": "saw"}, "out": "tone / 2"}
    return sa.Preset(instruments={"voice": {"nodes": nodes}}, timeline=plays)


def filters(nodes: int) -> sa.Preset:
    """Eight notes of a patch of that many nodes: pairs of a sine and a band-pass."""
    graph: dict[str, object] = {}
    for n in range(nodes // 2):
        graph[f"tone{n}"] = {"type": "sine", "freq": f"freq * {1 + n / 7}"}
        graph[f"band{n}"] = {"type": "bandpass", "input": f"tone{n}", "freq": 300 + 40 * n}
    graph["out"] = " + ".join(name for name in graph if name.startswith("band"))
    plays = [{"play": "voice", "note": -note, "gate": 10} for note in range(8)]
    return sa.Preset(instruments={"voice": {"nodes": graph}}, timeline=plays)


def ringing(loud: bool) -> sa.Preset:
    """A minute of filters and an echo, either driven throughout or left to die away at once."""
    nodes = {
        "tone": {"type": "sine"},
        "struck": f"tone * (time < {60 if loud else 0.01})",
        "ring": {"type": "bandpass", "input": "struck + again / 2", "freq": 440, "q": 20},
        "again": {"type": "delay", "input": "ring", "time": 0.01},
        "out": {"type": "ladder", "input": "ring"},
    }
    effects = [{"type": "lowpass"}, {"type": "echo", "time": 0.01}, {"type": "compressor"}]
    return sa.Preset(instruments={"voice": {"nodes": nodes, "gate": 60, "effects": effects}})
