"""A seek replays what the preset does by itself, and keeps what the game has asked for."""

import math

from synthaudio.runtime.commands import Command, Enter, Fade, Set, SetTempo
from synthaudio.runtime.core.controls import FIRST_PARAM
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.sequencer.scenes import Scenes
from synthaudio.runtime.sequencer.transport import Transport
from synthaudio.runtime.snapshot import Snapshot


class Wishes:
    """These are the settings that the game has made."""

    ramps: list[Ramp]
    faders: Table[float]
    scene: int
    tempo: float  # or 0

    def __init__(self, ramps: list[Ramp]) -> None:
        self.ramps, self.faders, self.scene, self.tempo = list(ramps), Table[float](), NONE, 0.0

    def note(self, command: Command, transport: Transport, scenes: Scenes) -> None:
        """Hear of a command that is about to be carried out."""
        match command:
            case Set() if command.control < len(self.ramps):
                self.ramps[command.control] = Ramp(
                    transport.limited(command.control, command.value)
                )
            case Fade():
                self.faders.put(command.layer, transport.params.read(command.value))
            case SetTempo():
                self.tempo = transport.params.read(command.tempo)
            case Enter() if command.scene != scenes.present:
                self.scene = command.scene
                for layer, _ in transport.score.scenes[command.scene].faders:
                    self.faders.pop(layer)
                if scenes.has_tempo(command.scene) or scenes.has_tempo(scenes.present):
                    self.tempo = 0.0

    def restore(self, snapshot: Snapshot) -> None:
        self.scene, self.tempo = snapshot.scene.present, snapshot.tempos.goal
        for layer, value in enumerate(snapshot.faders):
            self.faders.put(layer, value)
        for index, value in enumerate(snapshot.params):
            if FIRST_PARAM + index < len(self.ramps) and not math.isnan(value):
                self.ramps[FIRST_PARAM + index] = Ramp(value)
