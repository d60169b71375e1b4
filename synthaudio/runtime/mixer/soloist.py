"""A note that begins while no other of its channel sounds lends its own params to the effects."""

from typing import NamedTuple

from synthaudio.runtime.core.controls import FIRST_PARAM, Own
from synthaudio.runtime.core.ramp import SHORTEST_FADE, Ramp
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import NONE, Glide, Note, ParamChange, SharedCue
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.effects import EffectChain
from synthaudio.runtime.mixer.patch import FusedEffects, Reverb, Stage


class _Offer(NamedTuple):
    """This is the value that a param of the effects is to have, if the note proves to be alone."""

    note: Note
    control: int
    ramp: Ramp
    is_own: bool


class Soloist:
    """A soloist holds back the effects' cues until the voices show which notes began alone."""

    _cues: list[_Offer | Glide | SharedCue]
    _is_lent: Table[bool]  # for each param that the effects read
    _id: int  # of the note that was last alone
    _fade: int  # frames, so that an echo of earlier notes does not click
    _context: Context

    def __init__(self, stages: list[Stage], context: Context) -> None:
        self._context, self._id, self._is_lent, self._fade = context, NONE, Table[bool](), 0
        self._cues = []
        for stage in stages:
            rings = isinstance(stage, Reverb)
            if isinstance(stage, FusedEffects):
                rings = stage.voicing.kernel.line_rows > 0
                for control in stage.voicing.controls:
                    if control >= FIRST_PARAM:
                        self._is_lent.put(control, False)
            if rings:
                self._fade = round(SHORTEST_FADE * context.workspace.rate)

    @property
    def has_params(self) -> bool:
        return len(self._is_lent.keys) > 0

    def play(self, note: Note, own: list[Own]) -> None:
        for control in self._is_lent.keys:
            offer = _Offer(note, control, self._context.shared[control], False)
            for each in own:
                if each.control == control:
                    offer = _Offer(note, control, each.ramp, True)
            self._cues.append(offer)

    def receive(self, cue: Glide | SharedCue) -> None:
        if not isinstance(cue, Glide) or (cue.id != NONE and self._is_lent.has(cue.control)):
            self._cues.append(cue)

    def pass_on(self, effects: EffectChain, alone: list[int]) -> None:
        """Give the effects a block's cues. `alone` has the ids of the notes that began alone."""
        first = alone[0] if alone and self._id == NONE else NONE  # nothing sounds before it
        for cue in self._cues:
            match cue:
                case _Offer():
                    if any(id == cue.note.id for id in alone):
                        self._accept(cue, effects, 0 if cue.note.id == first else self._fade)
                case Glide():
                    if cue.id == self._id:
                        self._is_lent.put(cue.control, True)
                        effects.receive(
                            ParamChange(cue.frame, cue.until, cue.control, Ramp(cue.value))
                        )
                case ParamChange():
                    if not self._is_lent.get(cue.control):
                        effects.receive(cue)
                case _:
                    effects.receive(cue)
        self._cues.clear()
        alone.clear()

    def _accept(self, offer: _Offer, effects: EffectChain, fade: int) -> None:
        self._id, frame = offer.note.id, offer.note.frame
        if offer.is_own or self._is_lent.get(offer.control):
            until = max(frame + fade, offer.ramp.until)
            effects.receive(ParamChange(frame, until, offer.control, offer.ramp))
        self._is_lent.put(offer.control, offer.is_own)
