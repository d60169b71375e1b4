"""A voice pool plays notes in the lanes of one kernel. A cue splits its run at the cue's frame."""

import math
from collections import deque

from synthaudio.compiler.kernels.rows import FAILED, SOUNDING
from synthaudio.compiler.subset.library import Floats
from synthaudio.runtime.core.controls import LISTENER_X, NOTE, PAN, PLACED, VELOCITY, Own, X
from synthaudio.runtime.core.ramp import NEVER, Ramp
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import (
    NONE,
    Cut,
    Gate,
    Glide,
    ListenerMove,
    Note,
    ParamChange,
    Route,
    SharedCue,
    VoiceCue,
    VoiceMove,
    id_of,
)
from synthaudio.runtime.mixer.allocation import Allocator
from synthaudio.runtime.mixer.blocks import Block
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.glides import Glides
from synthaudio.runtime.mixer.lanes import Lanes
from synthaudio.runtime.mixer.legato import Legato
from synthaudio.runtime.mixer.patch import Voicing
from synthaudio.runtime.mixer.resampler import Resampler
from synthaudio.runtime.mixer.voice import BORN, CUT, OFF, SKIPPED, Voice, gate_input

_Waiting = Voice | VoiceCue | SharedCue


class VoicePool:
    """A voice pool holds the voices of one instrument on one layer, or one run of effects."""

    is_sounding: bool
    is_watched: bool  # whether to fill `alone`, which the watcher empties
    alone: list[int]  # the ids of the notes that have begun while no other sounded
    _frame: int
    _queue: deque[_Waiting]
    _batch: list[Voice]  # the notes that are starting on this frame
    _voicing: Voicing
    _context: Context
    _lanes: Lanes
    _allocator: Allocator
    _glides: Glides
    _legato: Legato
    _resampler: Resampler | None

    def __init__(self, voicing: Voicing, context: Context, most: int = NEVER) -> None:
        self._voicing, self._context, self.is_sounding, self._frame = voicing, context, False, 0
        self.is_watched = False
        self.alone = []
        self._queue = deque()
        self._batch = []
        self._lanes = lanes = Lanes(voicing.kernel, min(voicing.lanes, most), context.workspace)
        self._allocator = Allocator(lanes, voicing, context)
        self._glides = Glides(lanes, voicing, context.workspace.rate)
        self._legato = Legato(self._allocator, lanes, self._glides, voicing)
        clock = voicing.resampling
        self._resampler = Resampler(lanes, voicing, clock) if clock else None

    @property
    def is_busy(self) -> bool:
        return self.is_sounding or len(self._queue) > 0

    # Cues arrive for a whole block, before it is rendered.

    def prepare(self, note: Note, own: list[Own]) -> Voice:
        voice = self._allocator.new_voice()
        voice.begin(note, self._context.shared)
        voice.give(Own(NOTE, Ramp(note.pitch)))
        voice.give(Own(VELOCITY, Ramp(note.velocity)))
        voice.give(Own(PAN, note.pan))
        for each in own:
            voice.give(each)
        voice.fix_first_values()
        return voice

    def start(self, voice: Voice) -> None:
        self._queue.append(voice)

    def switch_on(self, frame: int) -> None:
        """Start the one everlasting note that a run of effects is."""
        voice, key = self._allocator.new_voice(), self._context.key
        voice.begin(Note(frame, NEVER, 0, Route(NONE, NONE), key, key), self._context.shared)
        voice.fix_first_values()
        self.start(voice)

    def receive(self, cue: VoiceCue | SharedCue) -> None:
        if isinstance(cue, Gate | Cut) or (
            self.is_busy and self._glides.can_move(_control_of(cue))
        ):
            self._queue.append(cue)

    # Rendering

    def add_to(self, out: Block, streams: Floats) -> None:
        """Add the block's frames to it. An effect reads `streams`, which is laid out as it is."""
        self._frame = out.start
        while self._frame < out.end and self.is_busy:
            self._apply_due()
            until = min(out.end, self._legato.return_to_held(self._frame), self._next_cue())
            if self.is_sounding:
                self._run(out, streams, until)
            self._frame = until
        self._frame = out.end

    def _run(self, out: Block, streams: Floats, until: int) -> None:
        first, last = self._frame - out.start, until - out.start
        out.wake()
        if self._resampler:
            status = self._resampler.run(out, self._frame, until)
        else:
            status = self._lanes.run(
                self._frame, out.samples[first:last], out.stride, streams[first:]
            )
        self.is_sounding = status & SOUNDING != 0
        if status & FAILED:
            self._drop_failed()

    def _drop_failed(self) -> None:
        lanes, kernel = self._lanes, self._voicing.kernel
        for lane in range(lanes.count):
            if lanes.cell(lane, kernel.fault_row):
                culprit = lanes.cell(lane, kernel.culprit_row) if kernel.culprit_row else 0
                self._context.workspace.faults.report(self._voicing.trouble, culprit)
                lanes.stop(lane)

    def _next_cue(self) -> int:
        if not self._queue:
            return NEVER
        cue = self._queue[0]
        return cue.note.frame if isinstance(cue, Voice) else cue.frame

    def _apply_due(self) -> None:
        while self._next_cue() <= self._frame:
            cue = self._queue.popleft()
            if not isinstance(cue, Voice):
                self._start_batch()
                self._apply(cue)
            elif self._voicing.glide is None:
                self._batch.append(cue)
            elif not self._legato.join(cue, self._frame):
                self._batch.append(cue)
                self._start_batch()
                self._legato.clear(cue.lane)
            else:
                self._note_if_alone()
        self._start_batch()

    def _start_batch(self) -> None:
        if self._batch:
            self._allocator.start(self._batch, self._frame)
            self.is_sounding = True
            self._note_if_alone()

    def _note_if_alone(self) -> None:
        voices = self._allocator.voices
        if self.is_watched and sum(not voice.is_stolen for voice in voices) == 1:
            self.alone.append(voices[-1].note.id)

    def _apply(self, cue: VoiceCue | SharedCue) -> None:
        id = id_of(cue)
        for voice in self._legato.waiting:
            if id in (NONE, voice.note.id):
                self._remember(voice, cue)
        for voice in self._allocator.voices:
            if id in (NONE, voice.note.id) and self._remember(voice, cue):
                self._change(voice, cue)
        if isinstance(cue, Gate):
            self._retime(id)

    def _remember(self, voice: Voice, cue: VoiceCue | SharedCue) -> bool:
        """Note a cue in a voice, as legato may return to it. Say if it concerns the lane."""
        match cue:
            case Gate():
                voice.note = voice.note._replace(off=cue.off)
            case Glide() if cue.track in (NONE, voice.note.track):
                voice.give(Own(cue.control, Ramp(cue.value)))
                return True
            case VoiceMove():
                for axis, coordinate in enumerate(cue.point):
                    voice.give(Own(X + axis, Ramp(coordinate)))
                voice.give(Own(PLACED, Ramp(1.0)))
                return True
            case ParamChange() if not voice.is_own[slot := self._voicing.slot_of(cue.control)]:
                voice.ramps[slot] = Ramp(cue.ramp.to)
                return True
            case Cut():
                if cue.id != NONE:  # or legato would return to it
                    voice.note = voice.note._replace(off=min(voice.note.off, cue.frame))
                return cue.track == voice.note.track and not voice.is_stolen
        return isinstance(cue, ListenerMove)

    def _change(self, voice: Voice, cue: VoiceCue | SharedCue) -> None:
        glides, lane, frame = self._glides, voice.lane, self._frame
        if not self._lanes.is_alive(lane):
            return
        match cue:
            case Cut():
                self._allocator.steal(voice, frame)
            case Glide():
                glides.glide(lane, cue.control, cue.value, frame, cue.until)
            case ParamChange():
                glides.glide(lane, cue.control, cue.ramp.to, frame, cue.until)
            case VoiceMove():
                glides.move(lane, cue.point, frame, glides.arrival(lane, frame, cue.until))
            case ListenerMove():
                glides.listen(lane, cue.listener, frame, glides.arrival(lane, frame, cue.until))

    def _retime(self, id: int) -> None:
        """Move the gate of the lane in which a note sounds, or is held under another."""
        for voice in self._allocator.voices:
            lane = voice.lane
            is_held = any(held.lane == lane and held.note.id == id for held in self._legato.waiting)
            if (voice.note.id == id or is_held) and self._lanes.is_alive(lane):
                self._lanes.change(lane, OFF, gate_input(self._legato.last_off(voice)))

    # Between blocks

    def catch_up(self, frame: int) -> None:
        """Apply the cues that have come by this frame."""
        self._frame = frame
        self._apply_due()

    def has_sounded(self, frame: int) -> bool:
        """Tell whether any of its voices began before this frame."""
        return self.is_sounding and any(v.note.frame < frame for v in self._allocator.voices)

    @property
    def is_uncut(self) -> bool:
        """Tell whether a pool of one lane sounds, and is not fading out."""
        return self.is_sounding and self._lanes.input(0, CUT) == math.inf

    def cut(self, frame: int) -> None:
        """Fade out a pool of one lane."""
        if self.is_uncut:
            self._allocator.steal(self._allocator.voices[0], frame)

    def lift(self, id: int, frame: int) -> Voice | None:
        """Take a voice out of its lane at once. The caller keeps or recycles it."""
        self.catch_up(frame)
        if voice := self._allocator.find(id):
            self._allocator.remove(voice)
            self._legato.clear(voice.lane)
            self.is_sounding = any(self._lanes.is_alive(v.lane) for v in self._allocator.voices)
        return voice

    def recycle(self, voice: Voice) -> None:
        self._allocator.recycle(voice)

    def take_over(self, other: "VoicePool", id: int, frame: int) -> bool:
        """Move a voice here from another pool of the same kernel. Say whether it has sounded."""
        other.catch_up(frame)
        if not (theirs := other._allocator.find(id)):
            return False
        lanes, voice = other._lanes, self._allocator.new_voice()
        has_sounded = lanes.input(theirs.lane, BORN) + lanes.input(theirs.lane, SKIPPED) < frame
        voice.copy(theirs)
        self._allocator.adopt(voice)
        self._lanes.copy(0, lanes, theirs.lane, has_sounded)
        other._allocator.remove(theirs)
        other._legato.clear(theirs.lane)
        other.recycle(theirs)
        self.is_sounding = True
        return has_sounded

    def list_notes(self, ids: Table[bool]) -> None:
        """Add the ids of the notes that sound, are about to, or are held under one."""
        for voice in self._allocator.voices:
            if self._lanes.is_alive(voice.lane):
                ids.put(voice.note.id, True)
        for voice in self._legato.waiting:
            ids.put(voice.note.id, True)
        for cue in self._queue:
            if isinstance(cue, Voice):
                ids.put(cue.note.id, True)

    def last_end(self, horizon: int) -> float:
        """Return when the last voice ends, of those that do so before `horizon`."""
        last = 0.0
        for voice in self._allocator.voices:
            end = self._allocator.end_of(voice, self._frame)
            if end < horizon and self._lanes.is_alive(voice.lane):
                last = max(last, end)
        return last


def _control_of(cue: Glide | VoiceMove | SharedCue) -> int:
    if isinstance(cue, Glide | ParamChange):
        return cue.control
    return X if isinstance(cue, VoiceMove) else LISTENER_X
