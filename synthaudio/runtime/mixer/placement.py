"""A placement brings the whole sound of a nested preset or a recording into a layer."""

from synthaudio.runtime.core.controls import Own
from synthaudio.runtime.core.ramp import NEVER, Ramp
from synthaudio.runtime.cues import NONE, NestedStart, Note, Route
from synthaudio.runtime.mixer.blocks import Block
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.delay import Delay
from synthaudio.runtime.mixer.emitter import Emitter
from synthaudio.runtime.mixer.gearing import Gearing
from synthaudio.runtime.mixer.patch import Voicing
from synthaudio.runtime.mixer.tape import Tape
from synthaudio.runtime.mixer.voice_pool import VoicePool


class Placement:
    """A placement pans a sound and puts it in space, after a tape if its speed has been changed."""

    placer: VoicePool
    gearing: Gearing
    delay: Delay
    _tape: Tape | None
    _born: int
    _context: Context

    def __init__(
        self,
        cue: NestedStart,
        own: list[Own],
        placer: Voicing,
        wait: int,
        gearing: Gearing,
        context: Context,
    ) -> None:
        self.gearing, self._context, self._tape, self._born = gearing, context, None, cue.frame
        self.placer, self.delay = VoicePool(placer, context), Delay(wait, context.workspace)
        note = Note(cue.frame, NEVER, cue.id, Route(NONE, cue.layer), 0, 0, pan=Ramp(cue.pan))
        self.placer.start(self.placer.prepare(note, own))

    def use_tape(self, frame: int, ratio: float = 1.0) -> Tape:
        """Return the tape, which starts at this frame if there was none."""
        if not self._tape:
            with self._context.region:
                self._tape = Tape(self.gearing, self._context, ratio)
            self._tape.rewind(frame, frame <= self._born)
        return self._tape

    def tape(self, frame: int) -> Tape | None:
        if self._tape or not self.gearing.is_direct():
            return self.use_tape(max(frame, self._born))
        return None

    def follow(self, emitter: Emitter, frame: int) -> None:
        self.use_tape(frame).emitter = emitter

    def local(self, frame: int) -> int:
        """Return the present frame by the sound's own clock."""
        return self._tape.frame if self._tape else frame

    def add_to(self, out: Block, sound: Block) -> None:
        placed = self._context.workspace.silence()
        sound.wake()
        self.placer.add_to(placed, sound.samples)
        out.add(self.delay.delayed(placed))
