"""A held sound is captured here as a start, a loop and an end, which join without a click.

The start and the loop come from one performance that is held. The end comes from a second, with the
same seed, that is released where the start ends. That is also where the loop comes round to.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from synthaudio.api.offline import Rendering
from synthaudio.io.rendering.capture import Capture, capture_once, spool_for
from synthaudio.io.rendering.passes import (
    DIED_AWAY,
    SEAM,
    SETTLE,
    LoopPlayer,
    crossfaded,
    fitted_length,
    held_seam,
    is_ambience,
    plain_pass,
    record_pass,
)
from synthaudio.io.sound_files.progress import Progress
from synthaudio.schema.errors import PresetError

_WINDOW = 0.1  # seconds
_SLACK_DB, _FAINT_DB = 1.5, 40


@contextmanager
def capture_parts(
    rendering: Rendering, layers: list[str], folder: Path, progress: Progress
) -> Iterator[Capture]:
    """Render the three parts end to end. Music's start is its first pass, and its end the tail."""
    length, _ = plain_pass(rendering, progress)
    warnings, start, blend = list[str](), length, 0
    released = Rendering(rendering.preset, rendering.options)
    if hold := is_ambience(rendering):
        length, warnings = fitted_length(rendering, length)
        start = _settling_frames(rendering, length) + held_seam(length, rendering.rate)
        blend = round(SEAM * rendering.rate)
        released.restart(gate=(start + blend) / rendering.rate)
    spool = spool_for(rendering, layers, folder, start + length)
    with closing(spool), capture_once(released, layers, folder, progress) as (ending, *_):
        player = LoopPlayer(rendering, length, hold, layers)
        record_pass(player, spool, start, length, progress, with_start=True)
        if blend:  # a curve that foresees the release has begun to differ by now
            spool.append(crossfaded(spool.read(start, blend), ending.read(start, blend)))
        for block in ending.section(start + blend, max(ending.frames - start - blend, 1)):
            spool.append(block)
        yield Capture(spool, warnings, (start, start + length))


def _settling_frames(rendering: Rendering, length: int) -> int:
    """Return the frames that a held sound takes to reach its steady level in every octave."""
    rate, size = rendering.rate, round(_WINDOW * rendering.rate)
    player, count = LoopPlayer(rendering, length, True, []), round(SETTLE / _WINDOW)
    audio = np.concatenate([block[0].mean(axis=0) for block in player.until(2 * count * size)])
    spectra = abs(np.fft.rfft(audio.reshape(-1, size) * np.hanning(size))) ** 2
    edges = [round(hertz * _WINDOW) for hertz in 40 * 2 ** np.arange(9) if hertz < rate / 2]
    bands = np.add.reduceat(spectra, edges, axis=1)
    powers = bands.sum(axis=1)
    if not player.holds_sound or powers[count:].mean() <= DIED_AWAY * powers[:count].mean():
        cause = "this sound dies away even if it is held, so it has no part to loop"
        raise rendering.preset.source.locate(PresetError(cause).under("export", "parts"))
    levels = 10 * np.log10(bands + bands[count:].max() * 10 ** (-_FAINT_DB / 10))
    low, high = levels[count:].min(axis=0) - _SLACK_DB, levels[count:].max(axis=0) + _SLACK_DB
    unusual = np.flatnonzero(((levels < low) | (levels > high)).any(axis=1)[:count])
    gaps = np.diff(unusual, prepend=-1, append=2 * count)  # a lone odd moment is no attack
    return int(np.append(0, unusual + 1)[np.argmax(gaps > 1 / _WINDOW)]) * size
