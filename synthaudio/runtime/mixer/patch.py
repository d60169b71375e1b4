"""A patch is all that the mixer needs of a preset: its kernels, responses and routing."""

from dataclasses import dataclass
from typing import NamedTuple

from synthaudio.compiler.subset.library import Floats, Foreign, Ints

# A sidechain is the number of a layer, plus their count if it is before the fader, or one of these.
WET, NO_LAYER = -1, -2


@dataclass(eq=False)
class Kernel:
    """A kernel is a compiled graph. `compiler/kernels/layout.py` describes its rows of memory."""

    run: Foreign
    tables: list[Floats]
    width: int
    channels: int
    buffers: int
    input_rows: int
    cell_rows: int
    line_rows: int
    alive_row: int
    fault_row: int
    end_row: int
    culprit_row: int  # 0 unless the kernel watches its nodes


@dataclass(eq=False)
class Resampling:
    """This is the filter for a kernel that makes `up` frames for each `down` of the output."""

    up: int
    down: int
    phases: int
    taps: Floats  # a low-pass for each phase
    cutoff: float  # as a share of the lower Nyquist frequency


@dataclass(eq=False)
class Voicing:
    """A voicing is a kernel, and the rules by which notes share its lanes."""

    kernel: Kernel
    controls: list[int]  # those that it reads, in the order of its inputs
    still: int  # how many of the first of them never move
    slots: Ints  # for every control, its place among those, or -1
    voices: int  # 0 for a single lane, which each note takes over at once
    lanes: int  # with the spares in which stolen voices fade
    glide: int | None  # in frames, if it is legato
    resampling: Resampling | None
    trouble: int  # the number under which a failure is reported

    def slot_of(self, control: int) -> int:
        """A level's params are numbered after those that this knows of."""
        return self.slots.item(control) if control < len(self.slots) else -1


class Sidechain(NamedTuple):
    source: int
    wait: int  # frames of latency compensation


@dataclass(eq=False)
class FusedEffects:
    """A run of effects is compiled to one kernel, which reads the bus and then each sidechain."""

    voicing: Voicing
    sidechains: list[Sidechain]


@dataclass(eq=False)
class Transform:
    """These are the functions of `compiler/kernels/fourier.py`, and their table."""

    forward: Foreign
    accumulate: Foreign
    inverse: Foreign
    roots: Floats


@dataclass(eq=False)
class ResponseSection:
    """A section is a stretch of an impulse response, as the spectra of partitions of one size."""

    size: int
    delay: int  # the partitions' worth of time before it starts: 0, 1 or 2
    spectra: Floats  # the last partition first


@dataclass(eq=False)
class Reverb:
    """A reverb is a response to convolve with. With no `gains`, the next stage mixes it in."""

    transform: Transform
    sections: list[ResponseSection]
    frames: int
    gains: tuple[float, float] | None  # dry and wet


class Gain(NamedTuple):
    left: float
    right: float


Stage = FusedEffects | Reverb | Gain


@dataclass(eq=False)
class InstrumentPatch:
    voices: Voicing
    effects: list[Stage]
    post: Voicing | None
    latency: int
    size: int  # the bytes that one channel of it needs
    solo_size: int  # and a voice that has a deck of its own


@dataclass(eq=False)
class Recording:
    """A recording is streamed. `head` holds its first frames: the left side, and then the right."""

    head: Floats
    frames: int  # NEVER if it loops
    rate: int
    trouble: int  # the number under which its chunks are ordered, and a failure is reported


@dataclass(eq=False)
class Send:
    layer: int
    effects: list[Stage]
    wait: int


@dataclass(eq=False)
class LayerPatch:
    effects: list[Stage]
    has_effects: bool  # apart from its gain and pan
    sends: list[Send]
    latency: int  # at its input
    output: int  # the layer that it feeds, or NONE for the master
    wait: int  # on its way there
    is_tapped: bool  # whether a compressor listens to it before its fader


@dataclass(eq=False)
class Patch:
    """A patch describes a mixer. Each layer comes after those that feed it or duck it."""

    instruments: list[InstrumentPatch | None]
    nested: "list[Patch | None]"  # for each of the score's sounds
    placer: Voicing | None  # it puts a nested preset where its `play` says
    layers: list[LayerPatch]
    master: list[Stage]
    latency: int
    longest_gap: float  # the seconds of silence after which an effect can still sound
    size: int  # the most bytes that a performance of it needs to begin
    recording: Recording | None = None  # which it plays in place of all the rest
