"""The sample node plays a sound file."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, Samples
from synthaudio.dsp.graph.node import Node, live, once
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.graph.state import State
from synthaudio.dsp.nodes.mipmaps import TOP_LEVEL, Mipmap, level_for, margin
from synthaudio.dsp.nodes.playhead import play, play_into_loop, skipped_entries
from synthaudio.dsp.nodes.sound_files import LoopPoints, count_recording, read_recording
from synthaudio.schema.deferred import defer
from synthaudio.schema.errors import Mistake, at_key
from synthaudio.schema.kinds import Choice, File, Flag
from synthaudio.schema.record import field

_MOST_MIPMAPPED = 2**21  # frames: all levels together take 12 times the memory
_CANCELLED = 0.1  # of the channels' mean power, in their mix


class _Clip(NamedTuple):
    """A clip is the one channel that is played, with the loop that its file marks."""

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


class Sample(Node, tag="sample"):
    """A sample node plays a sound file. Unless it loops, the voice lasts until the file ends."""

    file: Path = field(File(), "A WAV, AIFF, FLAC, OGG or MP3 file, from this preset's folder")
    rate: Number = live('Speed: "freq / 440" follows the note, and -1 reverses', 1, span=(-64, 64))
    start: Number = once("Where to begin; in reverse, 0 means the end", 0, "s", (0, 3600))
    loop: bool = field(Flag(), "Repeat the loop that the file marks, or else all of it", False)
    channel: str = field(
        Choice(("mix", "left", "right"), "channel"), "Which channel of a stereo file to play", "mix"
    )

    def check(self) -> None:
        with at_key("file"):
            count_recording(self.file)
        defer(self._decode)

    def _decode(self) -> None:
        with at_key("file"):
            recording = read_recording(self.file)
        name, loop, (count, size) = self.file.name, recording.loop, recording.samples.shape
        sides, findings = recording.stereo(), []
        samples = {"left": sides[0], "right": sides[-1]}.get(self.channel)
        if samples is None:
            known = count <= 2 or recording.speakers
            samples = (sides if known else recording.samples).mean(axis=0)
            if not known:
                cause = f"{name} has {count} channels in no known layout, which are mixed equally"
                findings.append(Mistake(f"{cause}; save it as mono or stereo", ("file",)))
            elif np.square(samples).mean() < _CANCELLED * np.square(sides).mean():
                cause = f"the channels of {name} are in opposite phase, and cancel when mixed"
                findings.append(Mistake(f'{cause}; write channel = "left"', ("channel",)))
        if loop and self.loop and loop.start >= min(loop.end, size):
            cause = f"the loop that {name} marks holds no sound, so all of the file repeats"
            findings.append(Mistake(f"{cause}; mend its loop points", ("loop",)))
        loop = loop and loop._replace(end=min(loop.end, size))
        if not (self.loop and loop and loop.start < loop.end) or loop == LoopPoints(0, size):
            loop = None
        vars(self).update(
            _clip=_Clip(samples, recording.rate, loop), _findings=findings, _mipmaps={}
        )

    def lint(self) -> Iterator[Mistake]:
        yield from vars(self)["_findings"]
        clip: _Clip = vars(self)["_clip"]
        seconds = len(clip.samples) / clip.rate
        if self.rate == 0:
            yield Mistake("at a rate of 0 the file stands still; its own speed is 1", ("rate",))
        forwards = isinstance(self.rate, float) and self.rate > 0 and not self.loop
        if forwards and isinstance(self.start, float) and self.start >= seconds:
            cause = f"{self.file.name} is over by then; write a time under {seconds:.3g} s"
            yield Mistake(cause, ("start",))

    def _mipmap(self, clip: _Clip, own_step: float) -> tuple[Mipmap, int, int]:
        """Return the levels that `rate` can need, and the frames between which they play."""
        steady = isinstance(self.rate, float)
        levels = range(TOP_LEVEL + 1)
        if steady or len(clip.samples) > _MOST_MIPMAPPED:
            level = int(level_for(own_step * (self.rate if steady else 1)))
            levels = range(level, level + 1)
        known: dict[range, tuple[Mipmap, int, int]] = vars(self)["_mipmaps"]
        if levels not in known:
            pad, begin, end = margin(levels[-1]), 0, len(clip.samples)
            if clip.loop:
                padded, begin, end = clip.unrolled(pad)
            else:
                padded = np.pad(clip.samples, pad, "wrap" if self.loop else "constant")
            known[levels] = Mipmap.of(padded, pad, levels), begin, end
        return known[levels]

    def tick(self, state: State, rate: Lanes, start: Lanes) -> Lanes:
        clip: _Clip = vars(self)["_clip"]
        mipmap, begin, end = self._mipmap(clip, clip.rate / state.rate)
        first, step = start * clip.rate + 1e-6, rate * (clip.rate / state.rate)
        if clip.loop or not self.loop:
            first = np.where(_starts_reversed(state, rate) & (start == 0), end - 1, first)
        first = first + skipped_entries(state, step, clip.rate / state.rate)
        if clip.loop:
            return mipmap.read(*play_into_loop(state, first, step, begin, end), step)
        index, fraction = play(state, first, step, end, self.loop)
        sample = mipmap.read(index, fraction, step)
        if self.loop:
            return sample
        inside = (index >= 0) & (index < end)
        # It is over once it has run off the end that it is heading for, or has come to rest.
        playing = (inside | ((index == end) & (rate < 0))) & (rate != 0)
        state.last_played = np.where(playing, state.time, state.last_played)
        ahead = np.where(rate < 0, index + 2, end + 1 - index).astype(np.float32)
        left = ahead / (abs(rate) * clip.rate)
        state.lasts_until(np.where(playing, state.time + left, state.last_played))
        return np.where(inside, sample, 0)


def _starts_reversed(state: State, rate: Lanes) -> Lanes:
    """Tell whether `rate` was negative on the note's first sample."""
    if state.is_steady("rate"):
        return rate < 0
    state.heading = np.where(state.heading == 0, np.where(rate < 0, -1.0, 1.0), state.heading)
    return state.heading < 0
