"""A channel is one instrument feeding one layer: its voices, their effects, and `post`."""

from synthaudio.runtime.core.controls import Own
from synthaudio.runtime.cues import Cut, Note, SharedCue, VoiceCue
from synthaudio.runtime.mixer.blocks import Block, Workspace
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.delay import Delay
from synthaudio.runtime.mixer.effects import EffectChain
from synthaudio.runtime.mixer.patch import InstrumentPatch
from synthaudio.runtime.mixer.voice_pool import VoicePool


class Channel:
    voices: VoicePool
    is_plain: bool  # whether its voices go straight to the layer
    _effects: EffectChain
    _post: VoicePool | None
    _delay: Delay
    _workspace: Workspace

    def __init__(self, patch: InstrumentPatch, context: Context, frame: int, wait: int) -> None:
        self.voices, self._workspace = VoicePool(patch.voices, context), context.workspace
        self._effects = EffectChain(patch.effects, context, frame)
        self._post = VoicePool(patch.post, context) if patch.post else None
        self._delay = Delay(wait, context.workspace)
        self.is_plain = not (patch.effects or patch.post or wait)

    def play(self, note: Note, own: list[Own]) -> None:
        self.voices.play(note, own)
        if self._post:
            self._post.play(note, own)

    def take(self, cue: VoiceCue | SharedCue) -> None:
        self.voices.take(cue)
        if self._post and not isinstance(cue, Cut):
            self._post.take(cue)
        if isinstance(cue, SharedCue):
            self._effects.take(cue)

    def add_to(self, out: Block, layers: list[Block]) -> None:
        if self.is_plain:
            self.voices.add_to(out, out.samples)
            return
        lent, bus = self._workspace.lent, self._workspace.silence()
        self.voices.add_to(bus, bus.samples)
        self._effects.process(bus, layers)
        if self._post:
            post = self._workspace.silence()
            self._post.add_to(post, post.samples)
            bus.is_silent |= post.is_silent
            if not bus.is_silent:
                bus.side(0)[:] *= post.side(0)
                bus.side(1)[:] *= post.side(0)
        out.add(self._delay.delayed(bus))
        self._workspace.lent = lent
