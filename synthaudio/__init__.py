"""A procedural synthesizer and sequencer: one small text file for sound files, games and MIDI.

The names here are the public API. Each is imported on first use, to keep commands quick to start.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

_HOMES = {
    "schema.errors": "PresetError",
    "preset.loading.loader": "Preset load",
    "preset.instrument": "Instrument",
    "preset.arrangement": "Layer Master Scene Track",
    "preset.params": "Param",
    "dsp.graph.signal": "expr",
    "dsp.graph.node": "Node Processor",
    "dsp.nodes.oscillators": "Harmonics Saw Sine Square Triangle",
    "dsp.nodes.noise": "Dust Noise Perlin Random",
    "dsp.graph.modules": "Module",
    "dsp.nodes.pulses": "Hold Pulse Since",
    "dsp.nodes.resonators": "Resonator Waveguide",
    "dsp.nodes.sample": "Sample",
    "dsp.nodes.wavetable": "Wavetable",
    "dsp.nodes.envelopes": "ADSR Ramp",
    "dsp.nodes.filters": (
        "Allpass Bandpass Highpass Highshelf Ladder Lowpass Lowshelf Notch Peak Smooth"
        " DCBlock Follower OnePole"
    ),
    "dsp.nodes.shapers": "Crush Drive",
    "dsp.nodes.delay": "Delay",
    "dsp.effects.dynamics": "Compressor Limiter",
    "dsp.effects.echo": "Chorus Echo",
    "dsp.effects.reverb": "Reverb",
    "music.generators": "Arpeggio Bassline Euclid Melody",
    "api.offline": "render",
    "api.engine": "Engine",
    "api.voice": "Voice",
    "api.levels": "Level",
    "api.events": "Event Position",
    "io.rendering.saving": "save",
    "io.builds.batch": "build",
    "io.midi.writing": "save_midi",
    "api.live.player": "Player",
    "api.live.errors": "DeviceError",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'synthaudio' has no attribute '{name}'")
    return getattr(import_module(f"synthaudio.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
