"""A voice that ends while it is still loud sounds chopped, so its instrument gets a warning."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from synthaudio.compiler.kernels.kernel import CompiledKernel
from synthaudio.dsp.graph.node import current
from synthaudio.dsp.nodes.noise import NOISE_RATE as RATE
from synthaudio.engine.bank import Bank, Blame, Voicing
from synthaudio.engine.cues import NOTE, PAN, VELOCITY, Note, Route
from synthaudio.engine.lines import Line, within
from synthaudio.plan.programs import VoiceProgram
from synthaudio.preset.checks.lint import warn
from synthaudio.preset.contents import Contents
from synthaudio.preset.finding import BUNDLED
from synthaudio.preset.instrument import Instrument
from synthaudio.preset.params import settings
from synthaudio.schema.errors import Mistake

_WINDOW = 960  # frames: 20 ms
_LONGEST = 20 * RATE  # frames to wait for a voice to end
_LOUD_DB = -20  # from its loudest window
_SILENT = 1e-6  # a mean square


def warn_of_cut_voices(preset: Contents, changes: Mapping[str, float]) -> None:
    """Check a user's preset file, and those that it uses, with the params at these values."""
    _warn(preset, settings(preset.knobs, changes))


def _warn(preset: Contents, params: Mapping[str, float]) -> None:
    if preset.source.path and preset.source.path.parent != BUNDLED:
        warn(preset, _cut_voices(preset, params))
        for alias, used in preset.use.items():
            _warn(used, within(f"{alias}.", params))


def _cut_voices(preset: Contents, params: Mapping[str, float]) -> Iterator[Mistake]:
    for name, instrument in preset.instruments.items():
        if (lost := _lost_db(instrument, params)) > _LOUD_DB:
            cause = f"its voice is cut off while it is loud, {abs(lost):.0f} dB under its peak"
            cure = "multiply `out` by an envelope that ends at 0, such as an `adsr`"
            key = "tail" if instrument.stop is None else "stop"
            yield Mistake(f"{cause}; raise `{key}`, or {cure}", ("instruments", name, key))


def _lost_db(instrument: Instrument, params: Mapping[str, float]) -> float:
    """Play its own note a little past its end, and return the level of that extra part."""
    if instrument.stop is None:
        if VoiceProgram(instrument, params, "", RATE).silencers():
            return -math.inf
        longer = instrument.replace(tail=instrument.tail + _WINDOW / RATE)
    else:
        longer = instrument.replace(stop=instrument.stop + _WINDOW / RATE)
    program, faults = VoiceProgram(longer, params, "", RATE), list[Blame]()
    kernel = CompiledKernel(program, program.inputs, 1)
    bank = Bank(Voicing(kernel, program.still, program.lines, RATE, Blame()), 0, faults.append)
    own = {NOTE: Line(current(instrument, "note", params)), VELOCITY: Line(1), PAN: Line(0)}
    off, shared = current(instrument, "gate", params) * RATE, {n: Line(params[n]) for n in params}
    bank.take(Note(0, off, 0, Route("", ""), 0, 0, own, shared))
    powers = []
    while bank.busy and bank.frame < _LONGEST:
        bank.add_to(block := np.zeros((2, _WINDOW // 8), np.float32))
        powers.append(np.square(block).mean())
    if bank.busy or faults or len(powers) < 8:
        return -math.inf
    windows = np.convolve(powers, np.full(6, 1 / 6), "valid")
    return 10 * math.log10(windows[-1] / windows.max()) if windows[-1] > _SILENT else -math.inf
