"""A render job renders a preset with one seed, sets its level and writes its files."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from synthaudio.api.offline import Rendering
from synthaudio.io.rendering.capture import capture_once
from synthaudio.io.rendering.file_names import PARTS, stem_paths, suffixed
from synthaudio.io.rendering.held_parts import capture_parts
from synthaudio.io.rendering.limiting import limited
from synthaudio.io.rendering.loops import capture_loop
from synthaudio.io.rendering.loudness import measure_loudness, measure_true_peak
from synthaudio.io.rendering.normalize import loudness_gain, max_gain, peak_gain, stem_trim
from synthaudio.io.sound_files.encoding import encode
from synthaudio.io.sound_files.formats import Encoding, extension_for
from synthaudio.io.sound_files.progress import Progress
from synthaudio.io.sound_files.spool import Spool
from synthaudio.preset.arrangement import MAIN
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import Export


class SavedFile(NamedTuple):
    """This describes one sound file of a render. `layer` is None for a mix."""

    path: Path
    layer: str | None
    encoding: Encoding
    peak: float


class RenderJob:
    """This holds one rendered mix and its stems, with their gains, ready to be written.

    Bus 0 is the mix. Each warning is a sentence that lacks only the file's name at its start.
    With `gains` it is one part of a held sound, and does not choose its own level.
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
        self.parts = [self]  # the jobs that write its files: itself, or a start, a loop and an end
        self.options, self.spool, self._progress = options, spool, progress
        # Each bus is measured on demand, and before its gain.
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
            options.seed_or(preset.seed),
            options.engine,
        )
        self.gains, self.warnings = (gains, []) if gains else self._levels()  # a gain for each bus
        if (options.loop or options.parts) and encoding.extension == "mp3":
            self.warnings.append("has no loop points, and many players leave a gap; prefer OGG")
        stems = stem_paths(preset, options, path)
        peaks = (spool.peaks * self.gains).tolist()
        self.files = {
            bus: SavedFile(path if layer is None else stems[layer], layer, encoding, peaks[bus])
            for bus, layer in enumerate([None, *layers])
            if layer != MAIN or spool.peaks[bus] or MAIN in preset.layers
        }

    def _levels(self) -> tuple[list[float], list[str]]:
        (gain, warnings), stems = self._mix_gain(), range(1, len(self.spool.peaks))
        stem_peak = max(map(self._peak, stems), default=0)
        trim, stem_warnings = stem_trim(gain * stem_peak, self.options, self.encoding)
        return [gain, *[gain * trim] * len(stems)], warnings + stem_warnings

    def _mix_gain(self) -> tuple[float, list[str]]:
        if not (peak := self._peak(0)):
            return 1, ["is silent"]
        if self.options.loudness is None:
            return peak_gain(peak, self.options, self.encoding)
        return loudness_gain(self.loudness(0), peak, self.options)

    def _peak(self, bus: int) -> float:
        """Return a bus's true peak if there is a loudness to reach, or else its sample peak."""
        if self.options.loudness is None:
            return float(self.spool.peaks[bus])
        return self.true_peak(bus)

    def max_loudness(self) -> float:
        """Return the greatest loudness that the ceiling allows the mix, in LUFS."""
        if not self.spool.peaks[0]:
            return 0
        return self.loudness(0).lufs(max_gain(self.true_peak(0), self.options))

    def checksum(self) -> int:
        """Return a number that is equal for jobs whose samples are equal."""
        return sum(zlib.crc32(block.data) for block in self.spool)

    def write(self) -> None:
        for job in self.parts:
            paths = {bus: saved.path for bus, saved in job.files.items()}
            encode(job.spool, paths, job.gains, job.encoding, self._progress)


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
                job.parts = []
                for name, (start, end) in zip(
                    PARTS, pairwise((0, *loop, spool.frames)), strict=True
                ):
                    file, cut = (
                        suffixed(path, name),
                        spool.section(start, end - start, name == "loop"),
                    )
                    job.parts += [
                        RenderJob(preset, options, file, cut, layers, progress, job.gains)
                    ]
            yield job
    except OSError as error:  # the spool has no name of its own
        raise OSError(error.errno, error.strerror, error.filename or str(path)) from None
