"""A clip is one channel of a sound file, made ready for a sample node to read."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synthaudio.dsp.graph.maths import Samples
from synthaudio.dsp.nodes.mipmaps import Mipmap, margin
from synthaudio.dsp.nodes.sound_files import LoopPoints, read_recording
from synthaudio.schema.errors import Mistake

_CANCELLED = 0.1  # of the channels' mean power, in their mix


class Clip(NamedTuple):
    """A clip has the loop that its file marks, if that is to be played."""

    samples: Samples
    rate: int
    loop: LoopPoints | None

    def unrolled(self, pad: int) -> tuple[Samples, int, int]:
        """Return the attack and loop with `pad` frames each side, and the loop's two ends.

        The loop is moved `pad` frames later, so that both its ends have the same neighbours.
        """
        assert self.loop
        start, end, direction = self.loop
        lead, body = self.samples[:start], self.samples[start:end]
        if direction == "backward":
            lead, body = self.samples[:end], body[::-1]
        elif direction == "alternating":
            body = np.concatenate([body, body[-2:0:-1]])
        pieces = np.zeros(pad, np.float32), lead, np.resize(body, len(body) + 2 * pad)
        return np.concatenate(pieces), len(lead) + pad, len(lead) + pad + len(body)


def read_clips(file: Path, channel: str, loops: bool) -> tuple[list[Clip], list[Mistake]]:
    """Return the clip of a file, or for "stereo" that of each side, and any warnings."""
    recording = read_recording(file)
    name, loop, (count, size) = file.name, recording.loop, recording.samples.shape
    sides, findings = recording.stereo(), []
    played = {"left": [sides[0]], "right": [sides[-1]], "stereo": [sides[0], sides[-1]]}.get(
        channel
    )
    if played is None:
        known = count <= 2 or recording.speakers
        played = [(sides if known else recording.samples).mean(axis=0)]
        if not known:
            cause = f"{name} has {count} channels in no known layout, which are mixed equally"
            findings.append(Mistake(f"{cause}; save it as mono or stereo", ("file",)))
        elif np.square(played[0]).mean() < _CANCELLED * np.square(sides).mean():
            cause = f"the channels of {name} are in opposite phase, and cancel when mixed"
            findings.append(Mistake(f'{cause}; write channel = "left"', ("channel",)))
    if loop and loops and loop.start >= min(loop.end, size):
        cause = f"the loop that {name} marks holds no sound, so all of the file repeats"
        findings.append(Mistake(f"{cause}; mend its loop points", ("loop",)))
    loop = loop and loop._replace(end=min(loop.end, size))
    if not (loops and loop and loop.start < loop.end) or loop == LoopPoints(0, size):
        loop = None
    return [Clip(samples, recording.rate, loop) for samples in played], findings


class ClipTable(NamedTuple):
    """Clips lie end to end in one mipmap. For each, these say where it is, in frames."""

    mipmap: Mipmap
    offsets: list[int]
    loop_starts: list[int]
    sizes: list[int]

    @classmethod
    def of(cls, clips: Sequence[Clip], levels: Sequence[int], wraps: bool) -> "ClipTable":
        """With `wraps`, a clip that marks no loop runs on into its own beginning."""
        pad, offsets, pieces, begins, ends = margin(levels[-1]), [0], [], [], []
        for clip in clips:
            if clip.loop:
                padded, begin, end = clip.unrolled(pad)
            else:
                padded = np.pad(clip.samples, pad, "wrap" if wraps else "constant")
                begin, end = 0, len(clip.samples)
            pieces.append(padded)
            offsets.append(offsets[-1] + len(padded))
            begins.append(begin)
            ends.append(end)
        return cls(Mipmap.of(np.concatenate(pieces), pad, levels), offsets[:-1], begins, ends)
