"""Meters read the level of each layer of a port, for the studio's mixer."""

from synthaudio.compiler.subset.library import Doubles, exported
from synthaudio.runtime.mixer.mixer import Mixer
from synthaudio.runtime.port.port import Port


class Meters:
    _mixer: Mixer

    @exported
    def __init__(self, port: Port) -> None:
        self._mixer = port.engine.performance.mixer

    @exported
    def measure(self, peaks: Doubles) -> None:
        """Raise each layer's peak to that of the block that was just rendered."""
        for layer, stem in enumerate(self._mixer.stems):
            peaks[layer] = max(peaks.item(layer), stem.peak())
