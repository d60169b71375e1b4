"""One take of a preset, from its first sample to its files."""

import errno
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from synthaudio.engine.offline import Rendering
from synthaudio.export.capture import once_through
from synthaudio.export.encoding import encode
from synthaudio.export.formats import Encoding, extension_for
from synthaudio.export.levels import choose_gain, loudest
from synthaudio.export.loops import looped
from synthaudio.export.loudness import Measured, measure
from synthaudio.export.progress import Progress
from synthaudio.export.spool import Spool
from synthaudio.preset.arrangement import MAIN
from synthaudio.preset.loader import Preset
from synthaudio.preset.options import Export
from synthaudio.spec.errors import Mistake, PresetError

_LONGEST_SUFFIX = 40  # letters of a layer's name


class Saved(NamedTuple):
    """A sound file that has been written."""

    path: Path
    layer: str | None
    encoding: Encoding
    peak: float


class Take:
    """A rendered take, at its final level. `notes` are for the user, each about the file."""

    def __init__(
        self,
        preset: Preset,
        options: Export,
        path: Path,
        spool: Spool,
        layers: list[str],
        progress: Progress,
    ) -> None:
        self.options, self.spool, self._progress = options, spool, progress
        self._measured: dict[int, Measured] = {}
        self.encoding = encoding = Encoding(
            extension_for(path, options),
            options.rate,
            spool.channels,
            spool.frames,
            options.bits,
            options.quality,
            options.loop,
            preset.seed if options.seed is None else options.seed,
        )
        mix = None if options.loudness is None else self.measured(0)
        self.gain, self.notes = choose_gain(spool, mix, options, encoding)
        if options.loop and encoding.extension == "mp3":
            self.notes.append("has no loop points, and many players leave a gap; prefer OGG")
        stems = stem_paths(preset, options, path)
        peaks = (self.gain * spool.peaks).tolist()
        self.files = {
            part: Saved(path if layer is None else stems[layer], layer, encoding, peaks[part])
            for part, layer in enumerate([None, *layers])
            if layer != MAIN or spool.peaks[part] or MAIN in preset.layers
        }

    def measured(self, part: int) -> Measured:
        """Before the gain."""
        if part not in self._measured:
            self._measured[part] = measure(self.spool, part, self.options.rate, self._progress)
        return self._measured[part]

    def reach(self) -> float:
        """The greatest loudness that it can be given."""
        if not self.spool.peaks[0]:
            return 0
        return self.measured(0).loudness(loudest(self.spool, self.measured(0), self.options))

    def checksum(self) -> int:
        """The same for takes that sound the same."""
        return sum(zlib.crc32(block.data) for block in self.spool)

    def paths(self) -> dict[int, Path]:
        return {part: saved.path for part, saved in self.files.items()}

    def write(self) -> None:
        encode(self.spool, self.paths(), self.gain, self.encoding, self._progress)


@contextmanager
def performed(preset: Preset, options: Export, path: Path, progress: Progress) -> Iterator[Take]:
    rendering = Rendering(preset, options)
    layers = list(rendering.mix.plan.layers) if options.stems else []  # in the order of their sum
    if options.loop:
        capture = looped(rendering, options, layers, path.parent, progress)
    else:
        capture = once_through(rendering, layers, path.parent, progress)
    try:
        with capture as spool:
            yield Take(preset, options, path, spool, layers, progress)
    except OSError as error:  # the spool has no name of its own
        raise OSError(error.errno, error.strerror, error.filename or str(path)) from None


def suffixed(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.stem}_{suffix}{path.suffix}")


def stem_paths(preset: Preset, options: Export, path: Path) -> dict[str, Path]:
    """By layer. Whatever a layer is called, its file lies beside the mix and is its own."""
    suffixes: dict[str, str] = {}
    for layer in preset.all_layers if options.stems else ():
        suffix = plain = re.sub(r"[^\w-]+", "_", layer).strip("_")[:_LONGEST_SUFFIX] or "layer"
        taken, number = {other.casefold() for other in suffixes.values()}, 1
        while suffix.casefold() in taken:
            number += 1
            suffix = f"{plain}_{number}"
        suffixes[layer] = suffix
    return {layer: suffixed(path, suffix) for layer, suffix in suffixes.items()}


def check_targets(preset: Preset, paths: Iterable[Path]) -> None:
    """Refuse before the work what would fail after it, or would destroy an ingredient."""
    existing = []
    for path in paths:
        if not path.parent.is_dir():
            raise OSError(errno.ENOENT, f"there is no folder {path.parent}", str(path))
        existing += [path] if os.path.exists(path) else []
    ingredients = {file.resolve() for file in preset.files()} if existing else set()
    for path in existing:
        if path.resolve() in ingredients:
            cause = "the preset reads this file, so it cannot be the output too"
            raise PresetError(Mistake(cause, file=str(path)))
