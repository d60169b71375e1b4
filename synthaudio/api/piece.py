"""A piece is a preset that is played once through, as a file's options ask."""

import warnings
from collections.abc import Iterator

from synthaudio.dsp.graph.node import current
from synthaudio.music.pitch import mistaken_for_midi
from synthaudio.plan.catalogue import within
from synthaudio.plan.plan import Plan
from synthaudio.plan.score import length_of
from synthaudio.preset.checks.references import check_name
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import LONGEST_RENDER, Export
from synthaudio.preset.params import settings
from synthaudio.runtime.core.ramp import NEVER
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.engine import Engine
from synthaudio.runtime.journal import Logged
from synthaudio.runtime.sequencer.score import Opening
from synthaudio.schema.errors import PresetError

_STRIDE = 5  # seconds of cues at a time


def too_long() -> PresetError:
    return PresetError(f"this would last more than {LONGEST_RENDER // 3600} hours; give a duration")


class Piece:
    """A piece is a plan and its opening.

    `expected` is its length in frames before the tail, if the tempo holds.
    """

    def __init__(self, preset: Preset, options: Export) -> None:
        self.preset, self.options, self.rate = preset, options, options.rate
        with preset.locating_errors():
            params = settings(preset.knobs, options.set)
            self.plan = Plan(preset, params, options.rate)
            names = self.plan.names
            if (names.instruments or preset.use) and not (
                names.lone or preset.tracks or any(preset.commands())
            ):
                raise PresetError(
                    "nothing plays: add a track or a timeline, or keep just one instrument"
                )
            check_name("scene", options.scene, preset.scenes)
            has_length = options.duration is not None or options.bars is not None
            self.opening = Opening(
                seed=preset.seed if options.seed is None else options.seed,
                length=length_of(options if has_length else preset, names),
                scene=names.scenes[options.scene] if options.scene else NONE,
                transpose=self._transposition(),
                culls=preset.virtual,
            )
            self.expected = round(self.start().expected_frames())
            if self.expected > LONGEST_RENDER * options.rate:
                raise too_long()
        self.ended = 0  # the frame from which nothing new begins, once the cues have been read

    def _transposition(self) -> float:
        """Return the semitones from the first instrument's pitch to the options' `note`."""
        options, params = self.options, self.plan.params
        if options.note is None:
            return 0.0
        if options.note != self.preset.export.note and (cause := mistaken_for_midi(options.note)):
            warnings.warn(f"note: {cause}", stacklevel=3)
        first = next(iter(self.plan.names.instruments.values()), None)
        home = current(first.instrument, "note", within(first.scope, params)) if first else 0
        return float(current(options, "note", params) - home)

    def start(self) -> Engine:
        return self.plan.start(self.opening)

    def cues(self) -> Iterator[Logged]:
        """Yield every cue of the piece and of the presets nested in it, and make no sound."""
        engine = self.plan.start(self.opening._replace(culls=False), logs_cues=True)
        sequencer = engine.performance.sequencer
        while not engine.has_played_out():
            if engine.frame > LONGEST_RENDER * self.rate + _STRIDE * self.rate:
                if sequencer.ending.frame == NEVER:
                    raise too_long()
                break
            engine.skip(engine.frame + _STRIDE * self.rate, NEVER + 1)
            if fault := engine.next_fault():
                raise self.plan.troubles.error(fault)
            yield from engine.journal.log
            engine.clear_log()
        self.ended = sequencer.ending.frame
