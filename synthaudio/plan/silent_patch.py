"""A silent patch has no kernels. It serves whoever wants only the cues, as MIDI export does."""

import numpy as np

from synthaudio.compiler.subset.library import Foreign
from synthaudio.plan import memory
from synthaudio.plan.catalogue import Catalogue
from synthaudio.runtime.core.controls import FIRST_PARAM
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.mixer.patch import Kernel, LayerPatch, Patch, Voicing

_NEVER_RUN = Kernel(Foreign(0), [], 1, 2, 0, 0, 0, 0, 0, 0, 0, 0)


def silent_patch(names: Catalogue) -> Patch:
    """Return a patch that an engine can only `skip` through."""
    layers = [LayerPatch([], False, [], 0, NONE, 0, False) for _ in names.layers]
    slots = np.full(FIRST_PARAM + len(names.controls), -1, np.int32)
    return Patch(
        instruments=[],
        nested=[silent_patch(names.nested[n]) if n in names.nested else None for n in names.sounds],
        placer=Voicing(_NEVER_RUN, [], 0, slots, 0, 1, None, None, 0),
        layers=layers,
        master=[],
        latency=0,
        longest_gap=0,
        size=memory.size_of_performance(names.preset, layers, [], 0),
    )
