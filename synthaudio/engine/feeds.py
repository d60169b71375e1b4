"""An instrument feeding one layer: its voices, their effects, and `post`."""

import math
from collections import deque
from collections.abc import Mapping

from synthaudio.dsp.graph.maths import Samples
from synthaudio.engine.bank import Bank
from synthaudio.engine.buses import Block, Bus, Start, silence
from synthaudio.engine.cues import Cut, Glide, VoiceCue
from synthaudio.engine.lines import Line
from synthaudio.engine.plan import PartPlan

_LAG = 2  # seconds by which the voices of a silent layer fall behind
_NAP = 4096  # frames that they make at a time while they do


class Feed:
    """`bare` says that its layer has no effects, which would remember what was skipped."""

    def __init__(self, plan: PartPlan, start: Start, bare: bool) -> None:
        self.begins, self.bare = start.frame, bare
        self.bank = Bank(plan.voices, start.frame, start.fail)
        self._post = plan.post and Bank(plan.post, start.frame, start.fail)
        self._bus = Bus(plan.chain, start) if plan.chain.stages or plan.post else None
        self._can_doze = bare and not self._bus and plan.voices.glide is None
        self._can_doze &= plan.voices.clock.speed >= 1  # one frame must tell a note's length
        self._lag = _LAG * plan.voices.rate
        self._silences: deque[list[float]] = deque()  # from and until

    def take(self, cue: VoiceCue) -> None:
        self.bank.take(cue)
        if self._post and not isinstance(cue, Cut):
            self._post.take(cue)
        if self._bus and isinstance(cue, Glide) and not cue.route:
            self._bus.take(cue)

    def follow_fader(self, frame: int, line: Line) -> None:
        silences = self._silences
        if silences and silences[-1][1] > frame:
            if not line.to and silences[-1][0] <= frame:
                return
            silences[-1][1] = frame
        if self._can_doze and not line.to:
            silences.append([max(line.until, frame), math.inf])

    def add_to(self, now: int, out: Samples, layers: Mapping[str, Block], heard: bool) -> bool:
        if self._silences:
            return self._add_audible(now, out)
        if not self._bus:
            return self.bank.add_to(out)
        frames = out.shape[1]
        voices = silence(frames)
        block = self._bus.process(
            voices if self.bank.add_to(voices) else None, frames, layers, heard or not self.bare
        )
        if self._post:
            self._post.add_to(post := silence(frames, 1))
            block = None if block is None else block * post
        if block is not None:
            out += block
        return block is not None

    def _add_audible(self, now: int, out: Samples) -> bool:
        """While silent, wait and see: a note that ends before the layer returns is never made."""
        bank, end, sounded = self.bank, now + out.shape[1], False
        while self._silences and self._silences[0][0] < end:
            since, until = self._silences[0]
            if bank.frame < min(since, until):
                sounded |= bank.add_to(out[:, bank.frame - now : int(min(since, until)) - now])
            if until > end:
                if end - self._lag - bank.frame >= _NAP:
                    self._doze(end - self._lag, until)
                return sounded
            self._doze(int(until), until)
            self._silences.popleft()
        return bank.add_to(out[:, bank.frame - now :]) or sounded

    def _doze(self, until: int, wakes: float) -> None:
        bank = self.bank
        while bank.frame < until:
            next_cue = next((cue.frame for cue in bank.cues if cue.frame > bank.frame), until)
            frames = min(min(next_cue, until) - bank.frame, _NAP)
            if bank.sounding or (bank.cues and bank.cues[0].frame <= bank.frame):
                bank.add_to(silence(frames), over_by=int(min(wakes, bank.frame + self._lag)))
            else:
                bank.frame = min(next_cue, until)

    @property
    def busy(self) -> bool:
        """Whether it has voices that will be heard if nothing changes."""
        since, until = self._silences[0] if self._silences else (0, 0)
        return self.bank.busy and not (since <= self.bank.frame and until == math.inf)

    def last_end(self, horizon: int) -> float:
        return self.bank.last_end(horizon)
