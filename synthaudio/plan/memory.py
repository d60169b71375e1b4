"""This module weighs a performance against the limit on memory, and sizes the pool that it needs.

A weight decides what is refused and which nested presets are evicted, so its formula shapes the
sound and stays as it is. A size is only what is reserved, and costs nothing until it is used.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from synthaudio.compiler.kernels.rows import SCRATCH_ROWS
from synthaudio.dsp.effects.reverb import Reverb
from synthaudio.dsp.graph.node import current
from synthaudio.plan.catalogue import Catalogue, within
from synthaudio.preset.commands import Play
from synthaudio.preset.contents import Contents
from synthaudio.preset.names import find_instrument, find_playable
from synthaudio.runtime.mixer import patch
from synthaudio.runtime.mixer.disk import CHUNK, MOST_CHUNKS
from synthaudio.runtime.mixer.patch import FusedEffects, LayerPatch, Patch, Stage, Voicing
from synthaudio.runtime.roster.limits import MAX_NESTED, NESTED_WEIGHT
from synthaudio.schema.errors import PresetError

MAX_MEMORY = 2**30
REVERB_BYTES = 40  # the weight of each frame of a response
QUEUE_BYTES = 2**26  # for cues, notes and requests at the most that the runtime takes
DISK_BYTES = 8 * CHUNK * MOST_CHUNKS
TAPE_BYTES = 2**16
SILENT_ROOM = 2**27
_MIX_WEIGHT = 2**20
_OBJECT_BYTES = 2**14  # ample for the small objects of a pool, a layer or a track
_SOLOS = 256  # voices that have a pace of their own at once
_LIVE_LAYERS = 8  # on how many a game may play every one of its instruments


def check_bytes(size: float) -> None:
    if size > MAX_MEMORY:
        raise PresetError(
            f"its delays, reverbs and used presets need more than {MAX_MEMORY >> 20} MB;"
            " lower `voices`, `count`, `max_time` or `seconds`,"
            " or play each instrument on fewer layers"
        )


def layers_fed(preset: Contents) -> Counter[str]:
    """Count the layers on which each instrument plays. Each has its own voices and effects."""
    plays = {(c.play, c.layer) for _, c in preset.commands() if isinstance(c, Play)}
    routes = {(find_playable(preset, name).name, layer) for name, layer in plays}
    routes |= {(find_instrument(preset, t.instrument).name, t.layer) for t in preset.tracks}
    return Counter(name for name, _ in routes)


def reverb_seconds(preset: Contents, params: Mapping[str, float]) -> float:
    """Sum the lengths of a preset's reverbs, so that the limit is checked before any is made."""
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


def weight_of(preset: Contents, own: int, nested: Mapping[str, int]) -> int:
    """Return a preset's weight: its `own` kernels and reverbs, and the presets that it plays."""
    played = sum(  # a scene may be entered again and again
        nested.get(command.play, 0) * (1 if path[0] != "scenes" else MAX_NESTED)
        for path, command in preset.commands()
        if isinstance(command, Play)
    )
    once = sum(nested.values())
    return _MIX_WEIGHT + own + once + min(max(0, played - once), 2 * NESTED_WEIGHT)


def size_of(parts: Iterable[Stage | Voicing | None], block: int) -> int:
    """Return the bytes that the mixer needs to run these, in blocks of that many frames."""
    size = 0
    for part in parts:
        if isinstance(part, FusedEffects):
            size += size_of([part.voicing], block) + sum(
                16 * block + 8 * s.wait for s in part.sidechains
            )
        elif isinstance(part, patch.Reverb):
            size += sum(section.spectra.nbytes + 56 * section.size for section in part.sections)
        elif isinstance(part, Voicing):
            kernel, clock = part.kernel, part.resampling
            rows = 4 * kernel.input_rows + 2 * kernel.cell_rows + kernel.line_rows
            size += _OBJECT_BYTES + 4 * rows * (part.lanes + kernel.width - 1)
            size += 4 * SCRATCH_ROWS * kernel.width * kernel.buffers
            size += 8 * 2200 * -(-clock.up // clock.down) if clock else 0
    return size


def size_of_performance(
    preset: Contents, layers: list[LayerPatch], master: list[Stage], block: int
) -> int:
    """Return the bytes that a performance needs before any of its instruments has played."""
    buses = [master, *(layer.effects for layer in layers)]
    buses += [send.effects for layer in layers for send in layer.sends]
    objects = _OBJECT_BYTES * (4 + len(buses) + len(preset.tracks)) + 256 * len(preset.knobs)
    return TAPE_BYTES + objects + sum(size_of(bus, block) for bus in buses)


def solo_size(voicing: Voicing) -> int:
    return TAPE_BYTES + size_of([replace(voicing, lanes=1)], 0)


def room_for(
    names: Catalogue, patch: Patch, nested: Mapping[str, tuple[int, int]], block: int, solos: bool
) -> int:
    """Return the most bytes that a performance may need.

    `nested` gives those bytes, and the weight, for each preset that it may play.
    """
    preset, fed = names.preset, layers_fed(names.preset)
    least = min(len(patch.layers), _LIVE_LAYERS) if names.everything else 1
    sizes = {
        name: each.size
        for name, each in zip(names.instruments, patch.instruments, strict=True)
        if each
    }
    channels = sum(size * max(fed[name], least) for name, size in sizes.items())
    blocks = (4 * len(patch.layers) + 12) * 9 * block
    may_repeat = names.everything or any(scene.timeline for scene in preset.scenes.values())
    plays = 2 * MAX_NESTED if may_repeat else sum(play.play in nested for play in names.plays)
    inner = 0
    for room, weight in nested.values():
        inner = max(inner, room * min(plays, 2 * MAX_NESTED, 2 + 2 * NESTED_WEIGHT // weight))
    solo = max((each.solo_size for each in patch.instruments if each and solos), default=0)
    return patch.size + channels + blocks + min(inner, 2 * MAX_MEMORY) + min(_SOLOS * solo, 2**28)
