"""A render job renders a preset with one seed, sets its level and writes its files."""

import errno
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from synthaudio.api.offline import Rendering
from synthaudio.io.export.capture import capture_once
from synthaudio.io.export.held_parts import capture_parts
from synthaudio.io.export.limiting import limited
from synthaudio.io.export.loops import capture_loop
from synthaudio.io.export.loudness import measure_loudness, measure_true_peak
from synthaudio.io.export.normalize import loudness_gain, max_gain, peak_gain, stem_trim
from synthaudio.io.sound_files.encoding import encode
from synthaudio.io.sound_files.formats import Encoding, extension_for
from synthaudio.io.sound_files.progress import Progress
from synthaudio.io.sound_files.spool import Spool
from synthaudio.preset.arrangement import MAIN
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import Export
from synthaudio.schema.files import protect_inputs

_LONGEST_SUFFIX = 40  # letters of a layer's name
_SECTIONS = ("start", "loop", "end")  # the files of `parts`


class SavedFile(NamedTuple):
    """This describes one sound file of an export. `layer` is None for a mix."""

    path: Path
    layer: str | None
    encoding: Encoding
    peak: float


class RenderJob:
    """This holds one rendered mix and its stems, with their gains, ready to be written.

    Part 0 is the mix. Each warning is a sentence that lacks only the file's name at its start.
    With `gains` it is one section of a longer job, and does not choose its own level.
    """

    def __init__(
        self,
        preset: Preset,
        options: Export,
        path: Path,
        spool: Spool,
        layers: list[str],
        progress: Progress,
        gains: list[float] | None = None,
    ) -> None:
        self.sections = [self]  # the jobs that write its files
        self.options, self.spool, self._progress = options, spool, progress
        # Each part is measured on demand, and before its gain.
        self.loudness = cache(
            partial(measure_loudness, spool, rate=options.rate, progress=progress)
        )
        self.true_peak = cache(partial(measure_true_peak, spool, progress=progress))
        self.encoding = encoding = Encoding(
            extension_for(path, options),
            options.rate,
            spool.channels,
            spool.frames,
            options.bits,
            options.quality,
            spool.loop,
            preset.seed if options.seed is None else options.seed,
            options.engine,
        )
        self.gains, self.warnings = (gains, []) if gains else self._levels()  # a gain for each part
        if (options.loop or options.parts) and encoding.extension == "mp3":
            self.warnings.append("has no loop points, and many players leave a gap; prefer OGG")
        stems = stem_paths(preset, options, path)
        peaks = (spool.peaks * self.gains).tolist()
        self.files = {
            part: SavedFile(path if layer is None else stems[layer], layer, encoding, peaks[part])
            for part, layer in enumerate([None, *layers])
            if layer != MAIN or spool.peaks[part] or MAIN in preset.layers
        }

    def _levels(self) -> tuple[list[float], list[str]]:
        (gain, warnings), stems = self._mix_gain(), range(1, len(self.spool.peaks))
        stem_peak = max(map(self._limited_peak, stems), default=0)
        trim, stem_warnings = stem_trim(gain * stem_peak, self.options, self.encoding)
        return [gain, *[gain * trim] * len(stems)], warnings + stem_warnings

    def _mix_gain(self) -> tuple[float, list[str]]:
        if not (peak := self._limited_peak(0)):
            return 1, ["is silent"]
        if self.options.loudness is None:
            return peak_gain(peak, self.options, self.encoding)
        return loudness_gain(self.loudness(0), peak, self.options)

    def _limited_peak(self, part: int) -> float:
        """Return the peak that the options limit: the true peak with a loudness, else a sample."""
        if self.options.loudness is None:
            return float(self.spool.peaks[part])
        return self.true_peak(part)

    def max_loudness(self) -> float:
        """Return the greatest loudness that the ceiling allows the mix, in LUFS."""
        if not self.spool.peaks[0]:
            return 0
        return self.loudness(0).lufs(max_gain(self.true_peak(0), self.options))

    def checksum(self) -> int:
        """Return a number that is equal for jobs whose samples are equal."""
        return sum(zlib.crc32(block.data) for block in self.spool)

    def paths(self) -> dict[int, Path]:
        return {part: saved.path for part, saved in self.files.items()}

    def write(self) -> None:
        for job in self.sections:
            encode(job.spool, job.paths(), job.gains, job.encoding, self._progress)


@contextmanager
def rendered(
    preset: Preset, options: Export, path: Path, progress: Progress
) -> Iterator[RenderJob]:
    """Render a preset. The job's samples last until the block ends."""
    rendering = Rendering(preset, options)
    tops = preset.top_layers if options.stems else []
    layers = [layer for layer in rendering.plan.names.layers if layer in tops]  # as they are summed
    capture = capture_parts if options.parts else capture_loop if options.loop else capture_once
    try:
        with ExitStack() as stack:
            spool, warnings, loop = stack.enter_context(
                capture(rendering, layers, path.parent, progress)
            )
            if options.limit and spool.peaks[0]:
                spool = stack.enter_context(closing(limited(spool, options, path.parent, progress)))
            job = RenderJob(preset, options, path, spool, layers, progress)
            job.warnings += warnings
            if loop:
                cuts, job.sections = pairwise((0, *loop, spool.frames)), []
                for name, (first, last) in zip(_SECTIONS, cuts, strict=True):
                    section = (
                        suffixed(path, name),
                        spool.section(first, last - first, name == "loop"),
                    )
                    job.sections += [
                        RenderJob(preset, options, *section, layers, progress, job.gains)
                    ]
            yield job
    except OSError as error:  # the spool has no name of its own
        raise OSError(error.errno, error.strerror, error.filename or str(path)) from None


def suffixed(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.stem}_{suffix}{path.suffix}")


def paths_for(preset: Preset, options: Export, path: Path) -> list[Path]:
    """List every sound file that one render to `path` may write."""
    mixes = [suffixed(path, section) for section in _SECTIONS] if options.parts else [path]
    return [file for mix in mixes for file in (mix, *stem_paths(preset, options, mix).values())]


def stem_paths(preset: Preset, options: Export, path: Path) -> dict[str, Path]:
    """Give each layer a file of its own beside the mix, whatever the layer is called."""
    suffixes: dict[str, str] = {}
    for layer in preset.top_layers if options.stems else ():
        suffix = plain = re.sub(r"[^\w-]+", "_", layer).strip("_")[:_LONGEST_SUFFIX] or "layer"
        used, number = {other.casefold() for other in suffixes.values()}, 1
        while suffix.casefold() in used:
            number += 1
            suffix = f"{plain}_{number}"
        suffixes[layer] = suffix
    return {layer: suffixed(path, suffix) for layer, suffix in suffixes.items()}


def check_targets(preset: Preset, asked: list[Path], paths: list[Path]) -> None:
    """Refuse a file asked for in a missing folder, or an output that would replace an input."""
    for path in asked:
        if not path.parent.is_dir():
            raise OSError(errno.ENOENT, f"there is no folder {path.parent}", str(path))
    protect_inputs(preset.files(), paths)
