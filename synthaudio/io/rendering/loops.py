"""A seamless loop is made by playing a preset repeatedly and keeping a late pass.

Tails, legato and dynamics thus cross the seam as they do any other bar line. What never repeats,
such as held noise or a chorus, is joined by fading the end into what came just before the start.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from synthaudio.api.offline import Rendering
from synthaudio.io.rendering.capture import Capture, spool_for
from synthaudio.io.rendering.passes import (
    DIED_AWAY,
    SETTLE,
    LoopPlayer,
    fitted_length,
    is_ambience,
    plain_pass,
    record_pass,
)
from synthaudio.io.sound_files.progress import Progress


@contextmanager
def capture_loop(
    rendering: Rendering, layers: list[str], folder: Path, progress: Progress
) -> Iterator[Capture]:
    """Render one pass. An ambience is held; if it dies away, each pass starts it again."""
    plain, energy = plain_pass(rendering, progress)
    for hold in (True, False) if is_ambience(rendering) else (False,):
        length, warnings = fitted_length(rendering, plain) if hold else (plain, [])
        settling = max(rendering.frames - length, 0) + SETTLE * rendering.rate
        player = LoopPlayer(rendering, length, hold, layers)
        spool = spool_for(rendering, layers, folder, length, loop=True)
        with closing(spool):
            power = record_pass(player, spool, length * -(-settling // length), length, progress)
            if not hold or (player.holds_sound and power > DIED_AWAY * energy / plain):
                yield Capture(spool, warnings)
                return
