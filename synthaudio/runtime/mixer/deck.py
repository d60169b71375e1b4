"""A deck plays a voice pool: in real time, or from a tape once its pace has been changed."""

from synthaudio.runtime.core.controls import Own
from synthaudio.runtime.core.ramp import NEVER
from synthaudio.runtime.cues import (
    NONE,
    Cut,
    Gate,
    Glide,
    ListenerMove,
    Note,
    ParamChange,
    SharedCue,
    VoiceCue,
    VoiceMove,
)
from synthaudio.runtime.mixer.blocks import Block
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.emitter import Emitter
from synthaudio.runtime.mixer.gearing import Gearing
from synthaudio.runtime.mixer.tape import Tape
from synthaudio.runtime.mixer.voice import Voice
from synthaudio.runtime.mixer.voice_pool import VoicePool

_RUN_OUT = 1024  # frames after the last voice, in which a tape plays what it had read ahead


class Deck:
    """A deck adds a pool's sound to a block, and converts cues to the pool's own clock.

    While a tape is in use, each cue falls on the first frame of a block.
    """

    pool: VoicePool
    _tape: Tape | None
    _runs_until: int
    _gearing: Gearing
    _context: Context

    def __init__(self, pool: VoicePool, gearing: Gearing, context: Context) -> None:
        self.pool, self._gearing, self._context = pool, gearing, context
        self._tape, self._runs_until = None, 0

    def is_running(self, frame: int) -> bool:
        return self.pool.is_busy or frame < self._runs_until

    def _use_tape(self, frame: int) -> Tape:
        """Return the tape, which starts at this frame if there was none."""
        if not self._tape:
            with self._context.region:
                self._tape = Tape(self._gearing, self._context)
            self._tape.rewind(frame, not self.pool.has_sounded(frame))
        return self._tape

    def _needed_tape(self, frame: int) -> Tape | None:
        return self._use_tape(frame) if self._tape or not self._gearing.is_direct() else None

    def play(self, note: Note, own: list[Own]) -> None:
        self.start(self.pool.prepare(note, own), note.frame)

    def start(self, voice: Voice, frame: int) -> None:
        """Start a voice at this frame. One that was born earlier comes in partway."""
        if tape := self._needed_tape(frame):
            if not self.pool.is_busy:
                tape.rewind(frame, True)
            note = voice.note
            if note.track != NONE:  # it ends on the beat, which no layer's speed changes
                voice.note = note._replace(off=frame + self._span(frame, note.off))
            voice.shift(tape.frame - frame)
        self.pool.start(voice)

    def take_over(self, other: "Deck", id: int, emitter: Emitter, frame: int) -> None:
        """Move a voice here from another deck, to play at the pace of its own emitter."""
        tape = self._use_tape(frame)
        tape.rewind(frame, False)
        if theirs := other._needed_tape(frame):
            tape.keep_time_with(theirs)
        tape.emitter = emitter
        if not self.pool.take_over(other.pool, id, tape.frame):
            tape.rewind(tape.frame, True)

    def local(self, frame: int) -> int:
        """Return the present frame by the pool's own clock."""
        return self._tape.frame if self._tape else frame

    def receive(self, cue: VoiceCue | SharedCue) -> None:
        if not (tape := self._needed_tape(cue.frame)):
            self.pool.receive(cue)
            return
        now = tape.frame
        match cue:
            case Cut() if tape.is_held and cue.id != NONE:
                if voice := self.pool.lift(cue.id, now):
                    self.pool.recycle(voice)
            case Cut():
                self.pool.receive(cue._replace(frame=now))
            case Gate():
                self.pool.receive(cue._replace(frame=now, off=now + self._span(cue.frame, cue.off)))
            case Glide() | VoiceMove() | ParamChange() | ListenerMove():
                self.pool.receive(_retimed(cue, now, now + self._span(cue.frame, cue.until)))

    def _span(self, frame: int, until: int) -> int:
        """Return how many of the pool's frames will pass until then, if the pace holds."""
        if until == NEVER or not self._tape:
            return until - frame
        return round((until - frame) * self._tape.pace(frame))

    def add_to(self, out: Block) -> None:
        if not self.is_running(out.start):
            return
        if not (tape := self._needed_tape(out.start)):
            self.pool.add_to(out, out.samples)
            return
        now = out.start
        while now < out.end:
            source = tape.cue_up(now, out.end)
            self.pool.catch_up(source.start)
            if self.pool.is_busy:
                self._runs_until = out.end + _RUN_OUT
                self.pool.add_to(source, source.samples)
            now = tape.play(source, out)


def _retimed(
    cue: Glide | VoiceMove | SharedCue, frame: int, until: int
) -> Glide | VoiceMove | SharedCue:
    match cue:
        case Glide():
            return cue._replace(frame=frame, until=until)
        case VoiceMove():
            return cue._replace(frame=frame, until=until)
        case ParamChange():
            return cue._replace(frame=frame, until=until)
    return cue._replace(frame=frame, until=until)
