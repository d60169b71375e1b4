"""A virtual voice is one that cannot be heard. It has no lane, and only remembers its note.

Its envelopes, steady oscillators and recordings are functions of its age, so it can be started
afresh at any later frame. Only what filters and delays held is lost.
"""

import numpy as np

from synthaudio.compiler.subset.library import Floats
from synthaudio.runtime.core.controls import Own
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.lanes import Lanes
from synthaudio.runtime.mixer.patch import Voicing
from synthaudio.runtime.mixer.voice import Voice


class VirtualVoices:
    """This keeps a channel's virtual voices. Each one's clock reads 0 where it became virtual."""

    voices: Table[Voice]  # by id
    _probe: Lanes | None
    _unheard: Floats
    _voicing: Voicing
    _context: Context

    def __init__(self, voicing: Voicing, context: Context) -> None:
        self.voices, self._voicing, self._context = Table[Voice](), voicing, context
        self._probe, self._unheard = None, np.zeros(2, np.float32)

    def keep(self, voice: Voice, frame: int) -> None:
        voice.shift(-frame)
        self.voices.put(voice.note.id, voice)

    def release(self, id: int, passed: int) -> None:
        if voice := self.voices.get(id):
            voice.note = voice.note._replace(off=min(voice.note.off, passed))

    def wake(self, id: int, own: list[Own], passed: int, frame: int) -> Voice | None:
        """Return a voice with its controls brought up to date, ready to start at `frame`."""
        if voice := self.voices.pop(id):
            voice.shift(frame - passed)
            voice.catch_up(self._context.shared, own)
        return voice

    def end_of(self, id: int, passed: int) -> float:
        """Return the frame at which a voice ends, by running its kernel for one sample."""
        if not (voice := self.voices.get(id)):
            return 0.0
        if not self._probe:
            with self._context.region:
                self._probe = Lanes(self._voicing.kernel, 1, self._context.workspace)
        voice.start_in(self._probe, 0, passed)
        clock = self._voicing.resampling
        now = -(-passed * clock.up // clock.down) if clock else passed
        self._probe.run(now, self._unheard[:1], 1, self._unheard)
        return voice.note.frame + self._probe.seconds(0) * self._context.workspace.rate
