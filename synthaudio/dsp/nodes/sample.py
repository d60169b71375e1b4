"""The sample node plays a sound file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, to_int
from synthaudio.dsp.graph.node import Node, NumberKind, When, live, once, trigger
from synthaudio.dsp.graph.rng import derive, uniform
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.graph.state import State, context_of, label_of, wait_for
from synthaudio.dsp.graph.triggers import Stopwatch
from synthaudio.dsp.nodes.clips import Clip, ClipTable, read_clips
from synthaudio.dsp.nodes.envelopes import smoothed_over
from synthaudio.dsp.nodes.mipmaps import TOP_LEVEL, level_for
from synthaudio.dsp.nodes.playhead import follow, play, play_into_loop, rewind, skipped_entries
from synthaudio.dsp.nodes.sound_files import count_recording
from synthaudio.schema.deferred import defer
from synthaudio.schema.errors import KeyPath, Mistake, PresetError, at_key
from synthaudio.schema.kinds import Choice, Files, Flag
from synthaudio.schema.record import field

_MOST_MIPMAPPED = 2**21  # frames: all levels together take 12 times the memory
_SECONDS = (0, 3600)


class Sample(Node, tag="sample"):
    """A sample node plays a sound file. Unless it loops, the voice lasts until the file ends."""

    file: Path | Sequence[Path] = field(
        Files(64), "A WAV, AIFF, FLAC, OGG or MP3 file; or several, to play one at random"
    )
    rate: Number = live('Speed: "freq / 440" follows the note, and -1 reverses', 1, span=(-64, 64))
    start: Number = once("Where to begin; in reverse, 0 means the end", 0, "s", _SECONDS)
    loop: bool = field(Flag(), "Repeat the loop that the file marks, or else all of it", False)
    channel: str = field(
        Choice(("mix", "left", "right", "stereo"), "channel"),
        "What to play of a stereo file",
        "mix",
    )
    end: Number | None = once("Play or loop only from `start` to here", None, "s", _SECONDS)
    position: Number | None = field(
        NumberKind(When.LIVE, unit="s", is_exact=True), "A signal that moves the playhead", None
    )
    trigger: Number | None = trigger("Plays it again; it waits for the first", begins_a_sound=True)

    def _files(self) -> Iterator[tuple[KeyPath, Path]]:
        return ((leaf.path, leaf.value) for leaf in self.leaves() if leaf.path[0] == "file")

    def check(self) -> None:
        for key in ("rate", "start", "end", "trigger"):
            if key in self.given and "position" in self.given:
                raise PresetError("`position` alone moves the playhead; leave this out").under(key)
        for path, file in self._files():
            with at_key(*path):
                count_recording(file)
        defer(self._decode)

    def _decode(self) -> None:
        files, clips, findings = list(self._files()), [], []
        is_plain = len(files) == 1 and self.end is None and self.position is None
        for path, file in files:
            with at_key(*path):
                sides, more = read_clips(file, self.channel, self.loop and is_plain)
            clips.append(sides)
            findings += more
        vars(self).update(_clips=list(zip(*clips, strict=True)), _findings=findings, _tables={})

    def _is_stereo(self) -> bool:
        return self.channel == "stereo"

    def lint(self) -> Iterator[Mistake]:
        yield from vars(self)["_findings"]
        if self.rate == 0:
            yield Mistake("at a rate of 0 the file stands still; its own speed is 1", ("rate",))
        if self.end is not None and self.end == self.start:
            yield Mistake("this is where it starts, so nothing is played", ("end",))
        forwards = isinstance(self.rate, float) and self.rate > 0 and not self.loop
        for (_, file), clip in zip(self._files(), vars(self)["_clips"][0], strict=True):
            seconds = len(clip.samples) / clip.rate
            if (
                forwards
                and self.end is None
                and isinstance(self.start, float)
                and self.start >= seconds
            ):
                cause = f"{file.name} is over by then; write a time under {seconds:.3g} s"
                yield Mistake(cause, ("start",))

    def _table(self, rate: float) -> tuple[ClipTable, Sequence[Clip]]:
        """Return this side's clips, with the levels that its speed can need."""
        side = vars(self).get("_side", 0) * self._is_stereo()
        clips: Sequence[Clip] = vars(self)["_clips"][side]
        steady = isinstance(self.rate, float) and self.position is None
        levels = range(TOP_LEVEL + 1)
        if steady or sum(len(clip.samples) for clip in clips) > _MOST_MIPMAPPED:
            needed = {int(level_for(c.rate / rate * (self.rate if steady else 1))) for c in clips}
            levels = range(0 if len(needed) > 1 else max(needed), max(needed) + 1)
        known: dict[Any, ClipTable] = vars(self)["_tables"]
        if (side, levels) not in known:
            known[side, levels] = ClipTable.of(clips, levels, self.loop)
        return known[side, levels], clips

    def tick(
        self,
        state: State,
        rate: Lanes,
        start: Lanes,
        end: Lanes = None,
        position: Lanes = None,
        trigger: Lanes = None,
    ) -> Lanes:
        table, clips = self._table(state.rate)
        watch = None if trigger is None else Stopwatch(state, trigger)
        which = self._choice(state, len(clips), watch)
        offset, size, own_rate = (
            _chosen(state, which, options)
            for options in (table.offsets, table.sizes, [clip.rate for clip in clips])
        )
        if position is not None:
            index, fraction, step = follow(state, position * own_rate, size, self.loop)
            sample = table.mipmap.read(index + offset, fraction, step)
            return np.where((index >= 0) & (index < size), sample, 0)

        if trigger is not None:
            rewind(state, trigger)
        first, step = start * own_rate + 1e-6, rate * _single(own_rate / state.rate)
        if end is not None:
            last = end * own_rate + 1e-6
            low, high = (to_int(np.minimum(f(first, last), size)) for f in (np.minimum, np.maximum))
            offset, size, first = offset + low, np.maximum(high - low, 1), 0 * first
        if end is not None or clips[0].loop or not self.loop:
            at_end = _starts_reversed(state, rate, trigger) & (
                True if end is not None else start == 0
            )
            first = np.where(at_end, size - 1, first)
        if not watch:
            first = first + skipped_entries(state, step, own_rate / state.rate)
        if clips[0].loop:
            index, fraction = play_into_loop(state, first, step, table.loop_starts[0], size)
        else:
            index, fraction = play(state, first, step, size, self.loop)
        sample = table.mipmap.read(index + offset, fraction, step)
        if not self.loop:
            sample = np.where((index >= 0) & (index < size), sample, 0)
            _keep_alive(state, index, size, rate * _single(own_rate), watch)
        if not watch:
            return sample
        sample = np.where(watch.is_running, sample, 0)
        return smoothed_over(state.part("restart"), sample, watch.restarts, 0)

    def _choice(self, state: State, count: int, watch: Stopwatch | None) -> Lanes:
        """Return which file to play: never that of the note before, or of the trigger before."""
        if count == 1:
            return None
        key = state.random_key(derive(label_of(state), *(file.name for _, file in self._files())))
        first = _never_twice(key, context_of(state).turn, count)
        if not watch:
            return first
        skipped, draws = state.recall("skipped", np.int32), state.recall("draws", np.uint32)
        more = 1 + to_int(uniform(state.random_key(), draws) * (count - 1))
        state.skipped = skipped = np.where(watch.restarts, _wrapped(skipped + more, count), skipped)
        state.draws = draws + watch.restarts.astype(np.uint32)
        return _wrapped(first + skipped, count)


def _single(x: Lanes) -> Lanes:
    return x if np.isscalar(x) else x.astype(np.float32)


def _wrapped(number: Lanes, count: int) -> Lanes:
    return np.where(number >= count, number - count, number)


def _never_twice(key: Lanes, turn: Lanes, count: int) -> Lanes:
    """Even turns draw freely, and odd ones avoid both their neighbours, so none needs a memory."""
    if count == 2:
        return (turn + key.view(np.int32)) & 1

    def draw(turn: Lanes, choices: Lanes) -> Lanes:
        return to_int(uniform(key, turn.view(np.uint32)) * _single(choices))

    before, after = draw(turn - 1, count), draw(turn + 1, count)
    low, high = np.minimum(before, after), np.maximum(before, after)
    differ = (low != high).astype(np.int32)
    odd = draw(turn, count - 1 - differ)
    odd = odd + (odd >= low).astype(np.int32)
    odd = odd + (odd >= high).astype(np.int32) * differ
    return np.where((turn & 1) == 1, odd, draw(turn, count))


def _chosen(state: State, which: Lanes, options: Sequence[int]) -> Lanes:
    if len(set(options)) == 1:
        return options[0]
    result = state.constant(options[0], np.int32)
    for number, option in enumerate(options):
        result = np.where(which == number, option, result)
    return result


def _keep_alive(
    state: State, index: Lanes, size: Lanes, speed: Lanes, watch: Stopwatch | None
) -> None:
    """It is over once it has run off the end that it is heading for, or has come to rest."""
    playing = (index >= 0) & ((index < size) | ((index == size) & (speed < 0))) & (speed != 0)
    if watch:
        playing = playing & watch.is_running
    state.last_played = np.where(playing, state.time, state.last_played)
    left = np.where(speed < 0, index + 2, size + 1 - index).astype(np.float32) / abs(speed)
    end = np.where(playing, state.time + left, state.last_played)
    wait_for(state, end) if watch else state.lasts_until(end)


def _starts_reversed(state: State, rate: Lanes, trigger: Lanes) -> Lanes:
    """Tell whether `rate` was negative as it began to play."""
    if state.is_steady("rate"):
        return rate < 0
    begins = (state.heading == 0) | (False if trigger is None else trigger)
    state.heading = np.where(begins, np.where(rate < 0, -1.0, 1.0), state.heading)
    return state.heading < 0
