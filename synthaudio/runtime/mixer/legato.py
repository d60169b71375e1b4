"""Legato has last-note priority: a lane plays the newest of the notes that are held in it."""

from synthaudio.runtime.core.controls import LISTENER_X, NOTE, PLACED, Point, X
from synthaudio.runtime.core.ramp import NEVER
from synthaudio.runtime.mixer.allocation import Allocator
from synthaudio.runtime.mixer.glides import Glides
from synthaudio.runtime.mixer.lanes import Lanes
from synthaudio.runtime.mixer.patch import Voicing
from synthaudio.runtime.mixer.voice import OFF, Voice, gate_input

_MOST_HELD = 128  # a keyboard's worth, so that notes which nobody releases cannot pile up


class Legato:
    """This passes a lane from note to note, and remembers the notes that are still held in it."""

    waiting: list[Voice]  # the notes that are held under a newer one, the oldest first
    _allocator: Allocator
    _lanes: Lanes
    _glides: Glides
    _voicing: Voicing

    def __init__(
        self, allocator: Allocator, lanes: Lanes, glides: Glides, voicing: Voicing
    ) -> None:
        self._allocator, self._lanes = allocator, lanes
        self._glides, self._voicing = glides, voicing
        self.waiting = []

    def join(self, new: Voice, frame: int) -> bool:
        """Carry on in the lane of a note that this one touches, and say whether there was one."""
        for old in reversed(self._allocator.voices):
            if old.note.track == new.note.track and old.note.strand == new.note.strand:
                has_ended = old.is_stolen or not self._lanes.is_alive(old.lane)
                if has_ended or self.last_off(old) < frame:
                    return False
                self.waiting.append(old)
                self._hand_over(old, new, frame)
                self._let_go(new.lane, frame, _MOST_HELD - 1)
                return True
        return False

    def last_off(self, sounding: Voice) -> int:
        """Return when a lane's gate closes, which is when the last of its notes is let go."""
        off = sounding.note.off
        for voice in self.waiting:
            if voice.lane == sounding.lane:
                off = max(off, voice.note.off)
        return off

    def return_to_held(self, frame: int) -> int:
        """Go back to an older note wherever the newest has ended, and say when that is next due."""
        if self._voicing.glide is None:
            return NEVER
        due, index, voices = NEVER, 0, self._allocator.voices
        while self.waiting and index < len(voices):
            voice = voices[index]
            if voice.note.off <= frame < self.last_off(voice):
                self._let_go(voice.lane, frame, _MOST_HELD)
                self._hand_over(voice, self._newest_under(voice), frame)
                self._allocator.recycle(voice)
                continue  # the lane has moved to the end of the list
            if frame < voice.note.off < self.last_off(voice):
                due = min(due, voice.note.off)
            index += 1
        return due

    def clear(self, lane: int) -> None:
        """Forget what was held in a lane, which a new voice has taken."""
        self._let_go(lane, NEVER, 0)

    def _let_go(self, lane: int, frame: int, most: int) -> None:
        """Forget the notes whose gates have closed by this frame, and all but the newest `most`."""
        for index in range(len(self.waiting) - 1, -1, -1):
            voice = self.waiting[index]
            if voice.lane == lane and voice.note.off > frame and most:
                most -= 1
            elif voice.lane == lane:
                self._allocator.recycle(self.waiting.pop(index))

    def _newest_under(self, sounding: Voice) -> Voice:
        index = len(self.waiting) - 1
        while self.waiting[index].lane != sounding.lane:
            index -= 1
        return self.waiting.pop(index)

    def _hand_over(self, old: Voice, new: Voice, frame: int) -> None:
        voices, voicing = self._allocator.voices, self._voicing
        for index in range(len(voices) - 1, -1, -1):
            if voices[index] is old:
                del voices[index]
        new.lane, new.is_stolen = old.lane, old.is_stolen
        voices.append(new)
        self._lanes.change(new.lane, OFF, gate_input(self.last_off(new)))
        faded = frame + self._allocator.fade
        for slot in range(voicing.still, len(voicing.controls)):
            control, ramp = voicing.controls[slot], new.ramps[slot]
            if not new.is_own[slot] and not (old.is_own[slot] and control >= LISTENER_X):
                continue
            if control == X:
                point = Point(ramp.to, new.ramps[slot + 1].to, new.ramps[slot + 2].to)
                self._glides.move(new.lane, point, frame, faded)
            elif not X < control <= PLACED:
                until = frame + (voicing.glide or 0) if control == NOTE else faded
                self._glides.glide(new.lane, control, ramp.to, frame, max(until, ramp.until))
