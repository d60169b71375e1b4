"""A procedural synthesizer and sequencer: one small text file for sound files, games and MIDI.

The names here are the public API. Each is imported on first use, to keep commands quick to start.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "spec.errors": "PresetError",
    "preset.loader": "Preset load",
    "preset.instrument": "Instrument",
    "preset.arrangement": "Layer Master Scene Track",
    "preset.params": "Param",
    "graph.signal": "expr",
    "graph.node": "Node Processor",
    "nodes.oscillators": "Harmonics Saw Sine Square Triangle",
    "nodes.noise": "Dust Noise Perlin Random",
    "nodes.sample": "Sample",
    "nodes.envelopes": "ADSR Ramp",
    "nodes.filters": (
        "Allpass Bandpass Highpass Highshelf Ladder Lowpass Lowshelf Notch Peak Smooth"
    ),
    "nodes.shapers": "Crush Drive",
    "nodes.delay": "Delay",
    "effects.dynamics": "Compressor Limiter",
    "effects.echo": "Chorus Echo",
    "effects.reverb": "Reverb",
    "music.generators": "Arpeggio Bassline Euclid Melody",
    "engine.offline": "render",
    "engine.engine": "Engine",
    "engine.controls": "Voice",
    "engine.cues": "Event",
    "engine.session": "Position",
    "export.saving": "save",
    "export.batch": "build",
    "midi.writing": "save_midi",
    "live.player": "Player",
    "live.errors": "DeviceError",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'synthaudio' has no attribute '{name}'")
    return getattr(import_module(f"synthaudio.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
