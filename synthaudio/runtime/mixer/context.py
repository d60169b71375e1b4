"""The context is what all parts of one mixer share."""

from typing import NamedTuple

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.mixer.blocks import Workspace


class Context(NamedTuple):
    workspace: Workspace
    region: Region
    shared: list[Ramp]  # every control, as of the latest cue
    key: int  # the seed of the effects' chance
