"""A voice that ends while it is still loud sounds chopped, so its instrument gets a warning."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from synthaudio.dsp.nodes.noise import NOISE_RATE as RATE
from synthaudio.plan.catalogue import within
from synthaudio.plan.plan import Plan
from synthaudio.plan.silencers import silencers
from synthaudio.plan.style import Style
from synthaudio.preset.checks.lint import warn
from synthaudio.preset.contents import Contents
from synthaudio.preset.finding import is_bundled
from synthaudio.preset.instrument import Instrument
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.params import settings
from synthaudio.runtime.sequencer.score import Length, Opening
from synthaudio.schema.errors import Mistake

_WINDOW = 960  # frames: 20 ms
_LONGEST = 20 * RATE  # frames to wait for a voice to end
_LOUD_DB = -20  # from its loudest window
_SILENT = 1e-6  # a mean square


def warn_of_cut_voices(preset: Contents, changes: Mapping[str, float]) -> None:
    """Check a user's preset file, and those that it uses, with the params at these values."""
    _warn(preset, settings(preset.knobs, changes))


def _warn(preset: Contents, params: Mapping[str, float]) -> None:
    if preset.source.path and not is_bundled(preset.source.path):
        warn(preset, _cut_voices(preset, params))
        for alias, used in preset.use.items():
            _warn(used, within(f"{alias}.", params))


def _cut_voices(preset: Contents, params: Mapping[str, float]) -> Iterator[Mistake]:
    for name, instrument in preset.instruments.items():
        if (lost := _lost_db(preset, instrument, params)) > _LOUD_DB:
            cause = f"its voice is cut off while it is loud, {abs(lost):.0f} dB under its peak"
            cure = "multiply `out` by an envelope that ends at 0, such as an `adsr`"
            key = "tail" if instrument.stop is None else "stop"
            yield Mistake(f"{cause}; raise `{key}`, or {cure}", ("instruments", name, key))


def _lost_db(preset: Contents, instrument: Instrument, params: Mapping[str, float]) -> float:
    """Play an instrument's note a little past its end, and return the level of that extra part."""
    if instrument.stop is None:
        if silencers(instrument, instrument.graph(params)):
            return -math.inf
        longer = instrument.replace(tail=instrument.tail + _WINDOW / RATE)
    else:
        longer = instrument.replace(stop=instrument.stop + _WINDOW / RATE)
    bare = longer.replace(effects=[], post=None, layer=None, oversample=1, legato=False)
    plan = Plan(
        Preset(use=preset.use, params=preset.params, instruments={"it": bare}), params, RATE
    )
    plan.compile(0, Style(RATE))
    engine, powers = plan.start(Opening(0, Length(None, None))), list[float]()
    tail, block = engine.performance.tail, np.empty(_WINDOW // 4, np.float32)
    while tail.last_voice == engine.frame < _LONGEST:
        engine.render(block)
        powers.append(float(np.square(block).mean()))
    if engine.frame >= _LONGEST or engine.next_fault() or len(powers) < 8:
        return -math.inf
    windows = np.convolve(powers, np.full(6, 1 / 6), "valid")
    return 10 * math.log10(windows[-1] / windows.max()) if windows[-1] > _SILENT else -math.inf
