"""From cues to sound: voices into layers, and layers into the master."""

import math
from collections.abc import Callable, Mapping

from synthaudio.dsp.graph.maths import Samples
from synthaudio.dsp.graph.rng import derive
from synthaudio.engine.bank import Bank, Blame
from synthaudio.engine.buses import Block, Bus, Start, silence
from synthaudio.engine.conductor import Conductor
from synthaudio.engine.cues import (
    Cue,
    Cut,
    Event,
    Fader,
    Gate,
    Glide,
    Note,
    Obeyed,
    Route,
    VoiceCue,
    Whole,
)
from synthaudio.engine.feeds import Feed
from synthaudio.engine.layers import Source, Strip
from synthaudio.engine.lines import Line
from synthaudio.engine.plan import Plan
from synthaudio.engine.tail import Tail
from synthaudio.plan.latency import Delays
from synthaudio.plan.memory import MAX_WHOLES, WHOLES_MEMORY
from synthaudio.preset.options import LONGEST_RENDER


class Mix:
    """One performance of a plan. `fail` hears of each kernel that blows up."""

    def __init__(self, plan: Plan, conductor: Conductor, fail: Callable[[Blame], None]) -> None:
        self.plan, self.conductor, self.fail = plan, conductor, fail
        self.frame, self.tail = conductor.origin, Tail(plan.rate, plan.memory)
        self.stems: dict[str, Block] = {}  # each layer's part of the last block
        self.news: list[Event | Obeyed] = []  # from the last block
        start = Start(self.frame, conductor.first_lines, derive(conductor.desk.seed, "bus"), fail)
        self._start, self._master = start, Bus(plan.master, start)
        self._layers = {name: Strip(name, plan, start) for name in plan.layers}
        self._delays = Delays()
        self._sources: dict[Route, Source] = {}
        self._inners: list[_Inner] = []
        self._forget_at = 256

    def render(self, frames: int) -> Samples:
        """The next frames, shaped (2, frames)."""
        now, self.news = self.frame, []
        latency, late = self.plan.latency, self._delays.late
        outputs: dict[str, Block] = {}
        stems: dict[str, Block] = {}
        for cue in self.conductor.advance(now + frames):
            self._dispatch(cue)
        sent: dict[str, Samples] = {}
        total: Block = None
        for name, layer in self._layers.items():
            output = outputs[name] = layer.render(now, frames, sent.get(name), outputs)
            for target, send in layer.sends.items():
                wait = latency.inputs[target] - latency.outputs[name]
                block = late((name, target), wait, send.process(output, frames, {}), frames)
                if block is not None:
                    sent[target] = sent[target] + block if target in sent else block.copy()
            stem = stems[name] = late(name, latency.master - latency.outputs[name], output, frames)
            if stem is not None:
                total = stem if total is None else total + stem
        self.stems, self.frame = stems, now + frames
        out = self._master.process(total, frames, stems)
        self._let_go()
        if (ended := self.conductor.ended) is not None:
            busy = [source for source in self._sources.values() if source.busy]
            horizon = self.conductor.origin + LONGEST_RENDER * self.plan.rate
            last_voice = max([ended, *(source.last_end(horizon) for source in busy)])
            self.tail.listen(self.frame, last_voice, bool(busy), (out, *stems.values()))
        return silence(frames) if out is None else out

    @property
    def over(self) -> bool:
        return self.tail.over

    def _dispatch(self, cue: Cue[Conductor]) -> None:
        if isinstance(cue, Note):
            (self._sources.get(cue.route) or self._open_feed(cue)).take(cue)
        elif isinstance(cue, Gate | Cut | Glide) and cue.route:
            if cue.route in self._sources:
                self._sources[cue.route].take(cue)
        elif isinstance(cue, Glide):
            for source in self._sources.values():
                source.take(cue)
            for layer in self._layers.values():
                layer.take(cue)
            self._master.take(cue)
        elif isinstance(cue, Fader):
            self._layers[cue.layer].move_fader(cue.frame, cue.line)
        elif isinstance(cue, Whole):
            self._open_inner(cue)
        elif isinstance(cue, Event | Obeyed):
            self.news.append(cue)

    def _open(self, route: Route, source: Source, latency: int) -> Source:
        self._sources[route] = source
        self._layers[route.layer].add(source, latency)
        return source

    def _open_feed(self, note: Note) -> Source:
        part, layer = note.route
        start = self._start._replace(frame=note.frame, lines=note.shared)
        strip, latency = self._layers[layer], self.plan.latency.parts[part]
        feed = Feed(self.plan.parts[part], start, strip.bare and strip.latency == latency)
        return self._open(note.route, feed, latency)

    def _open_inner(self, cue: Whole[Conductor]) -> None:
        assert self.plan.placer
        plan = self.plan.wholes[cue.alias]

        def crowded(inners: list[_Inner], times: int) -> bool:
            size = plan.bytes + sum(inner.mix.plan.bytes for inner in inners)
            return max(size / WHOLES_MEMORY, (len(inners) + 1) / MAX_WHOLES) > times

        playing = [inner for inner in self._inners if inner.cut_at is None]
        while len(playing) > 1 and crowded(playing, 1):
            playing.pop(0).cut_at = cue.frame
        while len(self._inners) > 1 and crowded(self._inners, 2):
            self._close(self._inners[0])
        mix = Mix(plan, cue.conductor, self.fail)
        self._inners.append(_Inner(mix, Bank(self.plan.placer, cue.frame, self.fail), cue.note))
        self._open(cue.note.route, self._inners[-1], plan.latency.total)

    def _close(self, inner: "_Inner") -> None:
        self.tail.cut_short |= inner.mix.tail.cut_short
        self._inners.remove(inner)
        self._layers[inner.note.route.layer].remove(inner, inner.mix.plan.latency.total)
        del self._sources[inner.note.route], self.conductor.plays.wholes[inner.note.id]

    def _let_go(self) -> None:
        """Of what has finished, so that memory stays flat."""
        for inner in self._inners[::-1]:
            if not inner.busy:
                self._close(inner)
        conductor = self.conductor
        if conductor.remembered > self._forget_at:
            conductor.forget({id for source in self._sources.values() for id in source.bank.ids()})
            self._forget_at = 256 + 2 * conductor.remembered


class _Inner:
    """A used preset that is playing whole, on its way into a layer."""

    def __init__(self, mix: Mix, placer: Bank, note: Note) -> None:
        self.mix, self.bank, self.note, self.begins = mix, placer, note, note.frame
        self.cut_at: int | None = None
        placer.take(note)

    @property
    def busy(self) -> bool:
        return self.bank.busy and (self.mix.tail.capped or not self.mix.over)

    def last_end(self, horizon: int) -> float:
        return math.inf  # it watches its own tail

    def take(self, cue: VoiceCue) -> None:
        self.bank.take(cue)

    def follow_fader(self, frame: int, line: Line) -> None:
        pass

    def add_to(self, now: int, out: Samples, layers: Mapping[str, Block], heard: bool) -> bool:
        if self.cut_at is None and self.mix.over:
            self.cut_at = now
        if self.cut_at is not None:
            self.bank.cut(self.cut_at)
        return self.bank.add_to(out, self.mix.render(out.shape[1]))
