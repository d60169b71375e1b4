"""An exported player gives and takes a saved state as a row of float64s. This is version 1 of it.

The row's length comes first, and then what `targets/state_layout.py` describes. Names are
checksums, so that a state outlives changes to its preset.
"""

from dataclasses import dataclass

from synthaudio.compiler.subset.library import Doubles

SCENE = 2  # the slot of the flag that says whether a scene follows
MOST_COMING = 64
MOST_CHANGES = 4096  # params that have moved since a track or a timeline read them


@dataclass(eq=False)
class Checksums:
    """These are the checksums of a preset's names, in the runtime's order."""

    scenes: Doubles
    params: Doubles
    layers: Doubles
    tracks: Doubles

    def length(self) -> int:
        """Return the most slots that a state may take."""
        params, tracks = len(self.params), len(self.tracks)
        changes = min((tracks + 2) * params, MOST_CHANGES)
        return 64 + 13 * MOST_COMING + 5 * (params + len(self.layers)) + 32 * tracks + 2 * changes
