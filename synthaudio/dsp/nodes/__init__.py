"""Each module holds a family of built-in nodes. Importing it registers their `type` names."""

from synthaudio.dsp.nodes import (
    delay,
    envelopes,
    filters,
    noise,
    oscillators,
    pulses,
    resonators,
    sample,
    shapers,
    wavetable,
)

__all__ = [
    "delay",
    "envelopes",
    "filters",
    "noise",
    "oscillators",
    "pulses",
    "resonators",
    "sample",
    "shapers",
    "wavetable",
]
