"""Voices are given their lanes here, and the oldest are stolen when there are too many."""

import math

from synthaudio.runtime.core.ramp import SHORTEST_FADE
from synthaudio.runtime.cues import NONE, EventKind
from synthaudio.runtime.mixer.context import Context, Loss
from synthaudio.runtime.mixer.lanes import Lanes
from synthaudio.runtime.mixer.patch import Voicing
from synthaudio.runtime.mixer.voice import BORN, CUT, SKIPPED, Voice


class Allocator:
    """An allocator decides which voice of a pool is in which lane."""

    voices: list[Voice]  # those that have lanes, the oldest first
    fade: int  # the frames in which a stolen voice fades out
    _spare: list[Voice]
    _is_taken: list[bool]  # by lane
    _lanes: Lanes
    _voicing: Voicing
    _context: Context

    def __init__(self, lanes: Lanes, voicing: Voicing, context: Context) -> None:
        self._lanes, self._voicing, self._context = lanes, voicing, context
        self.fade = round(SHORTEST_FADE * context.workspace.rate)
        self.voices = []
        self._spare = []
        self._is_taken = []

    def new_voice(self) -> Voice:
        if self._spare:
            return self._spare.pop()
        with self._context.region:
            return Voice(self._voicing)

    def recycle(self, voice: Voice) -> None:
        self._spare.append(voice)

    def start(self, batch: list[Voice], frame: int) -> None:
        """Start notes that fall on one frame, and empty their list. The last of them come first."""
        while len(batch) > max(self._voicing.voices, 1):
            self._report(batch[0], EventKind.DROPPED)
            self.recycle(batch.pop(0))
        self._make_room(len(batch), frame)
        lane = 0
        for voice in batch:
            while lane < len(self._is_taken) and self._is_taken[lane]:
                lane += 1
            if lane == len(self._is_taken):
                self._is_taken.append(True)
            self._is_taken[lane] = True
            voice.start_in(self._lanes, lane, frame)
            self.voices.append(voice)
        batch.clear()

    def _make_room(self, wanted: int, frame: int) -> None:
        """Steal voices until so many more fit. They fade in spare lanes, if any are left."""
        limit, voices = self._voicing.voices, self.voices
        for index in range(len(voices) - 1, -1, -1):
            if not limit or not self._lanes.is_alive(voices[index].lane):
                self._drop(index)
        if not limit or len(voices) + wanted <= limit:
            return
        excess = sum(self._plays_on(voice, frame) for voice in voices) + wanted - limit
        for voice in voices:
            if excess > 0 and self._plays_on(voice, frame):
                self.steal(voice, frame)
                self._report(voice, EventKind.STOLEN)
                excess -= 1
        while len(voices) + wanted > self._voicing.lanes:
            self._drop(self._oldest_stolen())

    def _report(self, voice: Voice, kind: EventKind) -> None:
        if voice.note.track == NONE and self._voicing.voices:
            self._context.losses.append(Loss(voice.note.id, kind))

    def find(self, id: int) -> Voice | None:
        for voice in self.voices:
            if voice.note.id == id and self._lanes.is_alive(voice.lane):
                return voice
        return None

    def adopt(self, voice: Voice) -> None:
        """Give the first lane to a voice from another pool, in place of all that this one had."""
        while self.voices:
            self._drop(0)
        if not self._is_taken:
            self._is_taken.append(True)
        voice.lane, self._is_taken[0] = 0, True
        self.voices.append(voice)

    def remove(self, voice: Voice) -> None:
        """Take a voice out of its lane at once. The caller keeps or recycles it."""
        self._lanes.stop(voice.lane)
        self._is_taken[voice.lane] = False
        for index in range(len(self.voices) - 1, -1, -1):
            if self.voices[index] is voice:
                del self.voices[index]

    def _oldest_stolen(self) -> int:
        for index, voice in enumerate(self.voices):
            if voice.is_stolen:
                return index
        return 0

    def _drop(self, index: int) -> None:
        voice = self.voices.pop(index)
        self._is_taken[voice.lane] = False
        self.recycle(voice)

    def _plays_on(self, voice: Voice, frame: int) -> bool:
        return not voice.is_stolen and self.end_of(voice, frame) > frame + 0.5

    def steal(self, voice: Voice, frame: int) -> None:
        self._lanes.change(voice.lane, CUT, frame + self.fade)
        voice.is_stolen = True

    def end_of(self, voice: Voice, frame: int) -> float:
        """Return the frame at which a voice ends. One that has only just begun does not know."""
        born, clock = self._lanes.input(voice.lane, BORN), self._voicing.resampling
        began = born + self._lanes.input(voice.lane, SKIPPED)
        if began + (-(-clock.down // clock.up) if clock else 1) > frame:
            return math.inf
        return born + self._lanes.seconds(voice.lane) * self._context.workspace.rate
