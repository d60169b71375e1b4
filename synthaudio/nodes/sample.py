"""Recorded sound."""

from pathlib import Path

import numpy as np

from synthaudio.graph.maths import Lanes, Table, polynomial
from synthaudio.graph.node import Node, live, once
from synthaudio.graph.signal import Number
from synthaudio.graph.state import State
from synthaudio.nodes.playhead import play
from synthaudio.nodes.sound_files import count_recording, read_recording
from synthaudio.spec.chores import later
from synthaudio.spec.errors import at_key
from synthaudio.spec.kinds import Choice, File, Flag
from synthaudio.spec.record import field


class Sample(Node, tag="sample"):
    """Plays a sound file, with cubic interpolation. Unlooped, it keeps the voice until it ends."""

    file: Path = field(File(), "A WAV, FLAC, OGG or MP3 file, from this preset's folder")
    rate: Number = live('Speed: "freq / 440" follows the note', 1, span=(-64, 64))
    start: Number = once("Where to begin", 0, "s", (0, 3600))
    loop: bool = field(Flag(), "Go round for as long as the voice lasts", False)
    channel: str = field(Choice(("mix", "left", "right"), "channel"), "Of a stereo file", "mix")

    def check(self) -> None:
        with at_key("file"):
            count_recording(self.file)
        later(self._decode)

    def _decode(self) -> None:
        with at_key("file"):
            channels, rate = read_recording(self.file)
        sound = channels[
            {"left": slice(1), "right": slice(-1, None)}.get(self.channel, slice(None))
        ]
        padded = np.pad(sound.mean(axis=0), (1, 3), "wrap" if self.loop else "constant")
        vars(self).update(_table=Table(padded), _size=sound.shape[1], _rate=rate)

    def tick(self, state: State, rate: Lanes, start: Lanes) -> Lanes:
        table, size, file_rate = (vars(self)[name] for name in ("_table", "_size", "_rate"))
        first = start * file_rate + 1e-6
        index, fraction = play(state, first, rate * (file_rate / state.rate), size, self.loop)
        a, b, c, d = table.four(index)
        catmull_rom = (
            b,
            0.5 * (c - a),
            a - 2.5 * b + 2 * c - 0.5 * d,
            0.5 * (d - a) + 1.5 * (b - c),
        )
        sample = polynomial(fraction, catmull_rom)
        if self.loop:
            return sample
        inside = (index >= 0) & (index < size)
        # It is over once it has run off either end, or has been slowed to a standstill.
        playing = inside & (rate != 0)
        state.last_played = np.where(playing, state.time, state.last_played)
        left = (size + 1 - index).astype(np.float32) / (abs(rate) * file_rate)
        state.lasts_until(np.where(playing, state.time + left, state.last_played))
        return np.where(inside, sample, 0)
