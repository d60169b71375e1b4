"""The wavetable node is an oscillator whose wave comes from a sound file."""

from pathlib import Path

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, mix, to_int
from synthaudio.dsp.graph.node import Node, live
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.graph.state import State
from synthaudio.dsp.nodes.band_limited import KNOTS_OF_A_CYCLE, wavetables_of
from synthaudio.dsp.nodes.oscillators import FREQ, PHASE, RESET, Oscillator
from synthaudio.dsp.nodes.sound_files import count_recording, read_header, read_recording
from synthaudio.schema.deferred import defer
from synthaudio.schema.errors import PresetError, at_key
from synthaudio.schema.kinds import File, LiteralNumber
from synthaudio.schema.limits import SAMPLES
from synthaudio.schema.record import field

_USUAL_SIZE, _LARGEST, _MOST_CYCLES = 2048, 65_536, 256


class Wavetable(Node, tag="wavetable"):
    """A wavetable plays the cycles in a sound file as a band-limited wave, and blends them."""

    file: Path = field(File(), f"One cycle, or up to {_MOST_CYCLES} of them end to end")
    freq: Number = FREQ
    position: Number = live("From the first cycle to the last", 0, span=(0, 1))
    size: int | None = field(
        LiteralNumber(4, _LARGEST, whole=True),
        f"The frames in a cycle; by default {_USUAL_SIZE} if that divides the file, or else all",
        None,
    )
    phase: Number = PHASE
    trigger: Number | None = RESET

    def _shape(self) -> tuple[int, int]:
        frames = read_header(self.file).frames
        size = self.size or (frames if frames % _USUAL_SIZE else _USUAL_SIZE)
        if frames % size or not 4 <= size <= _LARGEST or frames > _MOST_CYCLES * size:
            raise PresetError(
                f"{self.file.name} has {frames:,} frames, which is not 1 to {_MOST_CYCLES} cycles"
                f" of {min(max(size, 4), _LARGEST):,}; give the length of one cycle as `size`"
            )
        return frames // size, size

    def check(self) -> None:
        with at_key("file"):
            count_recording(self.file)
            SAMPLES.spend(self._shape()[0] * KNOTS_OF_A_CYCLE)
        defer(self._decode)

    def _decode(self) -> None:
        with at_key("file"):
            cycles = read_recording(self.file).stereo().mean(axis=0).reshape(self._shape())
        vars(self).update(_tables=wavetables_of(cycles), _cycles=len(cycles))

    def tick(
        self, state: State, freq: Lanes, position: Lanes, phase: Lanes, trigger: Lanes
    ) -> Lanes:
        tables, cycles = vars(self)["_tables"], vars(self)["_cycles"]
        wave = (
            Oscillator.position(state, freq, phase, trigger),
            freq,
            state.rate,
            state.is_steady("freq"),
        )
        if cycles == 1:
            return tables.read(*wave)
        place, stride = position * (cycles - 1), tables.knots.numbers.size // cycles
        before = np.minimum(np.floor(place), cycles - 2)
        first = to_int(before + 0.5).view(np.uint32) * stride
        return mix(tables.read(*wave, first), tables.read(*wave, first + stride), place - before)
