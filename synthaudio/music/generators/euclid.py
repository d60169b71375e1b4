"""The Euclidean generator makes rhythms whose hits are evenly spread."""

from fractions import Fraction

from synthaudio.dsp.graph.node import fixed
from synthaudio.dsp.graph.signal import Number
from synthaudio.music.generators.base import Generator
from synthaudio.music.notation import Length
from synthaudio.music.pitch import Pitch
from synthaudio.schema.errors import PresetError
from synthaudio.schema.record import field


class Euclid(Generator, tag="euclid"):
    """A Euclidean rhythm spreads hits evenly over steps. `evolve` rotates each pass at random."""

    pulses: Number = fixed("How many hits", 3, span=(0, 1024), whole=True)
    steps: Number = fixed("Over how many steps", 8, span=(1, 1024), whole=True)
    rotate: Number = fixed("Steps by which the hits come later", 0, span=(-1024, 1024), whole=True)
    step: Fraction = field(Length(), "The length of a step", 16)
    note: Number | None = field(Pitch(), "By default the instrument's own", None)

    def check(self) -> None:
        pulses, steps = self.pulses, self.steps
        if isinstance(pulses, int) and isinstance(steps, int) and pulses > steps:
            raise PresetError(f"{pulses} do not fit in {steps} steps").under("pulses")
