"""The context is what all parts of one mixer share."""

from typing import NamedTuple

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.cues import EventKind
from synthaudio.runtime.mixer.blocks import Workspace


class Loss(NamedTuple):
    """A loss records that an instrument had no room for a note, or stole its voice for another."""

    id: int
    kind: EventKind


class Context(NamedTuple):
    """A context is passed to each part of a mixer as it is made."""

    workspace: Workspace
    region: Region
    shared: list[Ramp]  # every control, as of the latest cue
    key: int  # the seed of the effects' chance
    losses: list[Loss]  # of notes that commands played, in this block
