"""A channel is one instrument feeding one layer: its voices, their effects, and `post`."""

from synthaudio.runtime.core.controls import Own
from synthaudio.runtime.core.faults import NO_MEMORY
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import NONE, Cut, EventKind, Glide, Note, SharedCue, VoiceCue, id_of
from synthaudio.runtime.mixer.blocks import Block
from synthaudio.runtime.mixer.context import Context, Loss
from synthaudio.runtime.mixer.deck import Deck
from synthaudio.runtime.mixer.delay import Delay
from synthaudio.runtime.mixer.effects import EffectChain
from synthaudio.runtime.mixer.emitter import Emitter
from synthaudio.runtime.mixer.gearing import Gearing
from synthaudio.runtime.mixer.patch import InstrumentPatch
from synthaudio.runtime.mixer.soloist import Soloist
from synthaudio.runtime.mixer.tail import SILENT
from synthaudio.runtime.mixer.virtual import VirtualVoices
from synthaudio.runtime.mixer.voice_pool import VoicePool


class Channel:
    """A channel plays its voices on one shared deck.

    A voice with a playback speed of its own gets a deck to itself, and a virtual voice has none.
    """

    is_plain: bool  # whether its voices go straight to the layer
    last_loud: int  # the latest frame at which its effects are known to have sounded
    virtual: VirtualVoices
    _shared: Deck
    _solos: Table[Deck]  # by id
    _spare: list[Deck]
    _effects: EffectChain
    _soloist: Soloist
    _post: Deck | None
    _delay: Delay
    _patch: InstrumentPatch
    _gearing: Gearing
    _context: Context

    def __init__(
        self, patch: InstrumentPatch, gearing: Gearing, context: Context, frame: int, wait: int
    ) -> None:
        self._patch, self._gearing, self._context = patch, gearing, context
        self._shared, self._post = Deck(VoicePool(patch.voices, context), gearing, context), None
        self._solos, self.virtual = Table[Deck](), VirtualVoices(patch.voices, context)
        self._spare = []
        self._effects = EffectChain(patch.effects, context, frame)
        self._soloist = Soloist(patch.effects, context)
        self._shared.pool.is_watched = self._soloist.has_params
        if patch.post:
            self._post = Deck(VoicePool(patch.post, context), gearing, context)
        self._delay = Delay(wait, context.workspace)
        self.is_plain, self.last_loud = not (patch.effects or patch.post or wait), 0

    @property
    def is_busy(self) -> bool:
        return self._shared.pool.is_busy or len(self._solos.keys) > 0

    def play(self, note: Note, own: list[Own], is_virtual: bool) -> None:
        if is_virtual:
            self.virtual.keep(self._shared.pool.prepare(note, own), note.frame)
        else:
            self._shared.play(note, own)
            if not self._solos.keys:
                self._soloist.play(note, own)
        if self._post:  # also for a virtual voice, which would otherwise wake behind a shut gate
            self._post.play(note, own)

    def receive(self, cue: VoiceCue | SharedCue) -> None:
        if (id := id_of(cue)) == NONE:
            for deck in self._solos.values:
                deck.receive(cue)
        (self._solos.get(id) or self._shared).receive(cue)
        if self._post and not isinstance(cue, Cut):
            self._post.receive(cue)
        if self._patch.effects and isinstance(cue, Glide | SharedCue):
            self._soloist.receive(cue)

    def single_out(self, id: int, emitter: Emitter, frame: int) -> None:
        """Give a voice a deck of its own, unless it has one."""
        if self._solos.has(id):
            return
        if not self._spare and not self._context.region.has_room(self._patch.solo_size):
            self._context.workspace.faults.report(NO_MEMORY)
            return
        if not self._spare:
            with self._context.region:
                pool = VoicePool(self._patch.voices, self._context, 1)
                self._spare.append(Deck(pool, self._gearing, self._context))
        deck = self._spare.pop()
        deck.take_over(self._shared, id, emitter, frame)
        self._solos.put(id, deck)
        self._steal_solos(frame)

    def _steal_solos(self, frame: int) -> None:
        """Fade out the oldest voices that have their own decks, if there are more than `voices`."""
        room = self._patch.voices.voices
        for index in range(len(self._solos.keys) - 1, -1, -1):
            deck = self._solos.values[index]
            room -= deck.pool.is_uncut
            if room < 0 and deck.pool.is_uncut:
                deck.pool.cut(deck.local(frame))
                self._context.losses.append(Loss(self._solos.keys[index], EventKind.STOLEN))

    def park(self, id: int, frame: int) -> None:
        """Make a voice virtual: it leaves its lane, and costs nothing until it is woken."""
        deck = self._solos.get(id) or self._shared
        if voice := deck.pool.lift(id, deck.local(frame)):
            self.virtual.keep(voice, deck.local(frame))

    def wake(self, id: int, own: list[Own], passed: int, frame: int) -> None:
        """Bring a virtual voice back, as it is after `passed` more of its own frames."""
        if deck := self._solos.pop(id):
            self._spare.append(deck)
        if voice := self.virtual.wake(id, own, passed, frame):
            self._shared.start(voice, frame)

    def forget(self, id: int) -> None:
        if voice := self.virtual.voices.pop(id):
            self._shared.pool.recycle(voice)

    def list_notes(self, ids: Table[bool]) -> None:
        self._shared.pool.list_notes(ids)
        for deck in self._solos.values:
            deck.pool.list_notes(ids)

    def last_end(self, frame: int, horizon: int) -> float:
        """Return when the last voice ends, of those that do so before `horizon`."""
        last = self._shared.pool.last_end(horizon) + frame - self._shared.local(frame)
        for deck in self._solos.values:
            last = max(last, deck.pool.last_end(horizon) + frame - deck.local(frame))
        return last

    def add_to(self, out: Block, layers: list[Block]) -> None:
        if self.is_plain:
            self._add_voices(out)
            return
        workspace = self._context.workspace
        lent, bus = workspace.lent, workspace.silence()
        self._add_voices(bus)
        self._soloist.pass_on(self._effects, self._shared.pool.alone)
        self._effects.process(bus, layers)
        if self._post:
            post = workspace.silence()
            self._post.add_to(post)
            bus.is_silent |= post.is_silent
            if not bus.is_silent:
                bus.side(0)[:] *= post.side(0)
                bus.side(1)[:] *= post.side(0)
        out.add(self._delay.delayed(bus))
        self.last_loud = bus.end if bus.peak() > SILENT else self.last_loud
        workspace.lent = lent

    def _add_voices(self, out: Block) -> None:
        self._shared.add_to(out)
        for index in range(len(self._solos.keys) - 1, -1, -1):
            self._solos.values[index].add_to(out)
            if not self._solos.values[index].is_running(out.end):
                self._spare.append(self._solos.pop_at(index))
