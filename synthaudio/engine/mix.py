"""From cues to sound: voices into layers, and layers into the master."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from synthaudio.engine.bank import Bank, Blame
from synthaudio.engine.buses import Block, Bus, Fading, Start, silence
from synthaudio.engine.conductor import Conductor
from synthaudio.engine.cues import Cue, Event, Fader, Gate, Glide, Note, Obeyed, Route, Whole
from synthaudio.engine.feeds import Feed
from synthaudio.engine.plan import LayerPlan, Plan
from synthaudio.graph.chance import derive
from synthaudio.graph.maths import Samples
from synthaudio.preset.options import LONGEST_RENDER

LONGEST_TAIL = 60  # seconds after the last voice
MAX_WHOLES = 64  # used presets playing at once; past it the oldest fades out
SILENT = 1e-6
_STILLNESS = 0.05  # seconds: more than a cycle of anything audible


class _Layer:
    def __init__(self, plan: LayerPlan, start: Start) -> None:
        self.bus, self.fader, self.bare = Bus(plan.chain, start), Fading(), not plan.chain.effects
        self.sends = {name: Bus(chain, start) for name, chain in plan.sends.items()}
        self.sources: list[Feed | _Inner] = []
        self.last_move: Fader | None = None


class Mix:
    """One performance of a plan. `fail` hears of each kernel that blows up."""

    def __init__(self, plan: Plan, conductor: Conductor, fail: Callable[[Blame], None]) -> None:
        self.plan, self.conductor, self.fail = plan, conductor, fail
        self.frame = conductor.origin
        start = Start(self.frame, conductor.first_lines, derive(conductor.desk.seed, "bus"), fail)
        self._start, self._master = start, Bus(plan.master, start)
        self._layers = {name: _Layer(layer, start) for name, layer in plan.layers.items()}
        self._sources: dict[Route, Feed | _Inner] = {}
        self._inners: list[_Inner] = []
        self.stems: dict[str, Block] = {}  # each layer's part of the last block
        self.news: list[Event | Obeyed] = []  # from the last block
        self.capped = False  # whether a tail has been cut short
        self._forget_at = 256
        self._quiet_since: int | None = None
        self._last_voice = 0.0

    def render(self, frames: int) -> Samples:
        """The next frames, shaped (2, frames)."""
        now, self.news, stems = self.frame, [], dict[str, Block]()
        for cue in self.conductor.advance(now + frames):
            self._dispatch(cue)
        sent: dict[str, Samples] = {}
        total: Block = None
        for name, layer in self._layers.items():
            stem = stems[name] = self._layer_output(layer, sent.get(name), frames, stems)
            for target, send in layer.sends.items():
                if (block := send.process(stem, frames, stems)) is not None:
                    sent[target] = sent.get(target, 0) + block
            if stem is not None:
                total = stem if total is None else total + stem
        self.stems, self.frame = stems, now + frames
        out = self._master.process(total, frames, stems)
        out = silence(frames) if out is None else out
        self._tidy()
        if self.conductor.ended is not None:
            self._listen(out)
        return out

    def _layer_output(
        self, layer: _Layer, sent: Block, frames: int, stems: Mapping[str, Block]
    ) -> Block:
        now, block = self.frame, sent
        gain = layer.fader.gain(now, frames)
        heard = not isinstance(gain, float) or gain != 0
        if layer.sources:
            sum_, sounded = silence(frames) if sent is None else sent, sent is not None
            for source in layer.sources:
                if (late := source.begins - now) > 0:
                    keys = {name: None if s is None else s[:, late:] for name, s in stems.items()}
                    sounded |= source.add_to(source.begins, sum_[:, late:], keys, heard)
                else:
                    sounded |= source.add_to(now, sum_, stems, heard)
            block = sum_ if sounded else None
        block = layer.bus.process(block, frames, stems, heard)
        if block is None or not heard:
            return None
        return block if isinstance(gain, float) and gain == 1 else block * np.float32(gain)

    def _dispatch(self, cue: Cue) -> None:
        if isinstance(cue, Note):
            (self._sources.get(cue.route) or self._open_feed(cue)).take(cue)
        elif isinstance(cue, Gate | Glide) and cue.route:
            if cue.route in self._sources:
                self._sources[cue.route].take(cue)
        elif isinstance(cue, Glide):
            sends = [send for layer in self._layers.values() for send in layer.sends.values()]
            for taker in (*self._sources.values(), self._master, *sends):
                taker.take(cue)
            for layer in self._layers.values():
                layer.bus.take(cue)
        elif isinstance(cue, Fader):
            layer = self._layers[cue.layer]
            layer.fader.move(cue.frame, cue.line)
            layer.last_move = cue
            for source in layer.sources:
                if isinstance(source, Feed):
                    source.follow_fader(cue.frame, cue.line)
        elif isinstance(cue, Whole):
            self._open_inner(cue)
        elif isinstance(cue, Event | Obeyed):
            self.news.append(cue)

    def _open_feed(self, note: Note) -> Feed:
        layer, start = (
            self._layers[note.route.layer],
            self._start._replace(frame=note.frame, lines=note.shared),
        )
        feed = self._sources[note.route] = Feed(self.plan.parts[note.route.part], start, layer.bare)
        if layer.last_move:
            feed.follow_fader(note.frame, layer.last_move.line)
        layer.sources.append(feed)
        return feed

    def _open_inner(self, cue: Whole) -> None:
        assert self.plan.placer
        playing = [inner for inner in self._inners if inner.cut_at is None]
        if len(playing) >= MAX_WHOLES:
            playing[0].cut_at = cue.frame
        if len(self._inners) >= 2 * MAX_WHOLES:
            self._close(self._inners[0])
        mix = Mix(self.plan.wholes[cue.alias], cue.conductor, self.fail)
        inner = self._sources[cue.note.route] = _Inner(
            mix, Bank(self.plan.placer, cue.frame, self.fail), cue.note
        )
        self._inners.append(inner)
        self._layers[cue.note.route.layer].sources.append(inner)

    def _close(self, inner: "_Inner") -> None:
        self.capped |= inner.mix.capped
        self._inners.remove(inner)
        self._layers[inner.note.route.layer].sources.remove(inner)
        del self._sources[inner.note.route], self.conductor.plays.wholes[inner.note.id]

    def _tidy(self) -> None:
        for inner in [inner for inner in self._inners if not inner.busy]:
            self._close(inner)
        conductor = self.conductor
        if conductor.remembered > self._forget_at:
            conductor.forget({id for source in self._sources.values() for id in source.bank.ids()})
            self._forget_at = 256 + 2 * conductor.remembered

    def _listen(self, out: Samples) -> None:
        """Once nothing new can begin, follow the sound as it dies away."""
        busy, rate = [s for s in self._sources.values() if s.busy], self.plan.rate
        horizon = self.conductor.origin + LONGEST_RENDER * rate
        ends = [s.bank.last_end(horizon) if isinstance(s, Feed) else self.frame for s in busy]
        self._last_voice = max(
            self._last_voice, self.conductor.ended or 0, *(min(e, self.frame) for e in ends)
        )
        blocks = (out, *self.stems.values())
        if (
            busy
            or self._quiet_since is None
            or any(b is not None and abs(b).max() > SILENT for b in blocks)
        ):
            self._quiet_since = self.frame
        self.capped |= self.frame - self._quiet_since < _STILLNESS * rate and self.frame >= self.cap

    @property
    def cap(self) -> float:
        """The frame at which to give up on a tail."""
        if self._quiet_since is None:
            return math.inf
        return self._last_voice + LONGEST_TAIL * self.plan.rate

    @property
    def over(self) -> bool:
        if self._quiet_since is None:
            return False
        return self.frame >= min(
            self._quiet_since + (self.plan.memory + _STILLNESS) * self.plan.rate, self.cap
        )


class _Inner:
    """A used preset that is playing whole, on its way into a layer."""

    def __init__(self, mix: Mix, placer: Bank, note: Note) -> None:
        self.mix, self.bank, self.note, self.begins = mix, placer, note, note.frame
        self.cut_at: int | None = None
        placer.take(note)

    @property
    def busy(self) -> bool:
        return self.bank.busy and (self.mix.capped or not self.mix.over)

    def take(self, cue: Note | Gate | Glide) -> None:
        self.bank.take(cue)

    def add_to(self, now: int, out: Samples, layers: Mapping[str, Block], heard: bool) -> bool:
        if self.cut_at is None and self.mix.over:
            self.cut_at = now
        if self.cut_at is not None:
            self.bank.cut(self.cut_at)
        return self.bank.add_to(out, self.mix.render(out.shape[1]))
