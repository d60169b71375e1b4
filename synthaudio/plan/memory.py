"""The limit on what a performance holds: delay lines, reverbs, voices and used presets."""

from collections import Counter
from collections.abc import Mapping

from synthaudio.dsp.effects.reverb import Reverb
from synthaudio.dsp.graph.node import current
from synthaudio.engine.lines import within
from synthaudio.preset.commands import Play
from synthaudio.preset.contents import Contents
from synthaudio.preset.names import find_instrument, find_playable
from synthaudio.schema.errors import PresetError

MAX_MEMORY = 2**30
MAX_WHOLES = 64  # used presets playing at once; past it the oldest fades out
WHOLES_MEMORY = 2**28  # and likewise past this. Those that are fading may hold as much again
MIX_BYTES = 2**20  # the blocks of any mix
REVERB_BYTES = 40  # a frame: its spectra, those of the input, and the input itself


def check_bytes(size: float) -> None:
    if size > MAX_MEMORY:
        raise PresetError(
            f"its delays, reverbs and used presets need more than {MAX_MEMORY >> 20} MB;"
            " lower `voices`, `max_time` or `seconds`, or play each instrument on fewer layers"
        )


def layers_fed(preset: Contents) -> Counter[str]:
    """For each instrument, how many copies of its voices and effects there will be."""
    plays = {(c.play, c.layer) for _, c in preset.commands() if isinstance(c, Play)}
    routes = {(find_playable(preset, name).name, layer) for name, layer in plays}
    routes |= {(find_instrument(preset, t.instrument).name, t.layer) for t in preset.tracks}
    return Counter(name for name, _ in routes)


def reverb_seconds(preset: Contents, params: Mapping[str, float]) -> float:
    """Of all that it holds. Responses are slow to make, so this is checked before any is."""
    fed = layers_fed(preset)
    buses = [(bus.effects, 1) for bus in (preset.master, *preset.layers.values())]
    buses += [(bus.effects, max(1, fed[name])) for name, bus in preset.instruments.items()]
    own: float = sum(
        copies * current(effect, "seconds", params)
        for effects, copies in buses
        for effect in effects
        if isinstance(effect, Reverb)
    )
    used = preset.use.items()
    return own + sum(reverb_seconds(inner, within(f"{alias}.", params)) for alias, inner in used)
