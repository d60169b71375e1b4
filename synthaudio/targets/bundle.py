"""A preset is compiled here for an export: its kernels stay LLVM text, and its tables recipes."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from synthaudio.compiler.kernels import fourier
from synthaudio.compiler.kernels.kernel import Kernel
from synthaudio.compiler.kernels.loop import LoopEmitter
from synthaudio.compiler.kernels.traced_program import TracedProgram
from synthaudio.compiler.subset.library import Floats, Foreign
from synthaudio.dsp.effects.reverb import NoiseResponse
from synthaudio.dsp.graph.maths import LookupTable, Samples
from synthaudio.dsp.graph.rng import derive
from synthaudio.dsp.graph.state import Program
from synthaudio.plan import memory
from synthaudio.plan.output import safety_limiter
from synthaudio.plan.patterns import checksum
from synthaudio.plan.plan import Plan
from synthaudio.plan.responses import sections_of
from synthaudio.plan.streams import StreamedFile
from synthaudio.plan.style import Style
from synthaudio.preset.loading.loader import Preset
from synthaudio.runtime.engine import Setup
from synthaudio.runtime.mixer.patch import Patch, Resampling, ResponseSection, Reverb, Transform
from synthaudio.runtime.port import recipes
from synthaudio.runtime.port.port import Bundle
from synthaudio.runtime.port.saving import Checksums
from synthaudio.runtime.sequencer.score import Opening
from synthaudio.targets.packing import objects_in

_LARGEST_FACTOR = 50  # in a noise loop's length; with a larger one its transform is too slow
_KERNEL_ARGUMENTS = "ptr", "i64", "i64", "ptr", "i64", "ptr", "i64"
# How many whole numbers each function of the transform takes, after its workspace's address.
_TRANSFORM_ARGUMENTS = {"forward": 3, "accumulate": 4, "inverse": 0}
_MOST_RECENT = 64
# Recent kernels are kept, so that the studio traces only the instruments that an edit has changed.
_recent: dict[object, LoopEmitter] = {}


class Unlinked(Foreign):
    """An unlinked function is still LLVM text, and has a name within that text."""

    def __init__(self, text: str, name: str, argument_types: Sequence[str]) -> None:
        super().__init__(0)
        self.text, self.name, self.argument_types = text, name, argument_types


class Cpu(NamedTuple):
    """A target's CPU has so many lanes, and an emitter, which is told a kernel's likely voices."""

    lanes: int
    emitter: Callable[[TracedProgram, Sequence[str], int], LoopEmitter]


class Bundler:
    """A bundler compiles a preset at one rate.

    `bundle` is the result, `computed` holds the tables that its recipes fill as it opens, and
    `room` is the most bytes that playing it needs.
    """

    def __init__(self, preset: Preset, params: Mapping[str, float], rate: int, cpu: Cpu) -> None:
        (self._lanes, self._emitter), self._rate = cpu, rate
        self._recipes: list[recipes.Recipe] = []
        self._tables: dict[LookupTable, Floats] = {}
        self._transform: Transform | None = None
        self.computed: list[Floats] = []
        style = Style(rate, is_live=True, kernel=self._kernel, reverb=self._reverb)
        self.plan = plan = Plan(preset, params, rate, everything=True)
        plan.compile(preset.seed, style)
        self._add_patch_recipes(plan.patch, plan.troubles.streams)
        opening = Opening(0, plan.score.length, is_endless=True, culls=True)
        setup = Setup(plan.score, plan.patch, [], opening, plan.longest_block)
        named = plan.names.scenes, plan.names.controls, plan.names.layers, plan.names.track_keys
        names = Checksums(*(np.array([*map(checksum, each)], np.float64) for each in named))
        self.bundle = Bundle(setup, self._recipes, safety_limiter(style), names)
        self.room = plan.room + memory.QUEUE_BYTES + memory.DISK_BYTES * bool(plan.troubles.streams)

    def _kernel(
        self, program: Program, inputs: Sequence[str], voices: int, recipe: bytes | None
    ) -> Kernel:
        key = recipe, self._emitter, voices, *inputs
        loop = _recent.pop(key, None) or self._emitter(TracedProgram(program), inputs, voices)
        if recipe:
            _recent[key] = loop
            if len(_recent) > _MOST_RECENT:
                del _recent[next(iter(_recent))]
        tables = [loop.constants.view(np.float32), *map(self._table, loop.tables)]
        run = Unlinked("\n".join(loop.text), "run", _KERNEL_ARGUMENTS)
        return Kernel(run, loop.layout, loop.buffers, tables)

    def _table(self, table: LookupTable) -> Floats:
        if table not in self._tables:
            self._tables[table] = out = table.numbers.view(np.float32)
            match table.origin:
                case ("wavetables", shape, rows):
                    self.computed.append(rows := self._table(rows))
                    shape = getattr(recipes, shape.upper())
                    self._add_recipe(out, recipes.Wavetables(out, shape, rows))
                case ("noise", color) if _has_small_factors(len(out) - 3):
                    recipe = recipes.NoiseLoop(out, getattr(recipes, color.upper()), derive(color))
                    self._add_recipe(out, recipe)
        return self._tables[table]

    def _add_recipe(self, table: Floats, recipe: recipes.Recipe) -> None:
        self.computed.append(table)
        self._recipes.append(recipe)

    def _reverb(
        self, response: Samples, gains: tuple[float, float] | None, noise: NoiseResponse | None
    ) -> Reverb:
        samples, transform, sections = response.ravel(), self._shared_transform(), []
        if noise:
            seconds, decay, damping, seed = noise
            recipe = recipes.FadingNoise(samples, seconds, decay, damping, self._rate, seed)
            self._add_recipe(samples, recipe)
        for size, start, end in sections_of(response.shape[1], is_live=True):
            spectra = np.empty(-((start - end) // size) * 4 * size, np.float32)
            sections.append(section := ResponseSection(size, start // size, spectra))
            self._add_recipe(spectra, recipes.Spectra(section, samples, end, transform))
        return Reverb(transform, sections, response.shape[1], gains)

    def _shared_transform(self) -> Transform:
        if not self._transform:
            text, roots = fourier.transform_text(self._lanes), fourier.roots(self._lanes)
            forward, accumulate, inverse = (
                Unlinked(text, name, ("ptr", *["i64"] * count))
                for name, count in _TRANSFORM_ARGUMENTS.items()
            )
            self._transform = Transform(forward, accumulate, inverse, roots)
            self._add_recipe(roots, recipes.Roots(roots, self._lanes))
        return self._transform

    def _add_patch_recipes(self, patch: Patch, streams: Mapping[int, StreamedFile]) -> None:
        for part in objects_in(patch):
            if isinstance(part, Resampling):
                self._add_recipe(part.taps, recipes.Taps(part))
            elif isinstance(part, Patch) and (recording := part.recording):
                stored = _stored(streams[recording.trouble], recording.head, recording.trouble)
                self._add_recipe(recording.head, stored)


def _stored(file: StreamedFile, head: Floats, trouble: int) -> recipes.StoredFile:
    """Read a streamed file whole at 16 bits, which is exact for one that has no more."""
    file.read(0, samples := np.empty((2, file.loop.end if file.loop else file.frames), np.float32))
    file.close_idle(0)
    scale = max(float(samples.max()) / 32767, -float(samples.min()) / 32768, 2.0**-15)
    pairs = np.ascontiguousarray(np.rint(samples.T / scale).astype("<i2")).view(np.int32).ravel()
    return recipes.StoredFile(head, pairs, scale, file.loop.start if file.loop else -1, trouble)


def _has_small_factors(number: int) -> bool:
    for factor in range(2, _LARGEST_FACTOR):
        while number % factor == 0:
            number //= factor
    return number == 1
