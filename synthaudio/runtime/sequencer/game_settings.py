"""A seek replays what the preset does by itself, and keeps what the game has asked for."""

from synthaudio.runtime.commands import Command, Enter, Fade, Set, SetTempo
from synthaudio.runtime.core.controls import FIRST_PARAM
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.sequencer.score import Score
from synthaudio.runtime.snapshot import FIRST_FADER, SCENE, TEMPO, Asker


class GameSettings:
    """This flags each setting that the game has made, and that the preset has not changed since."""

    flags: list[bool]  # as a snapshot has them
    _score: Score

    def __init__(self, score: Score) -> None:
        self._score = score
        self.flags = [False for _ in range(FIRST_FADER + score.layer_count + len(score.ranges))]

    def of_param(self, control: int) -> int:
        """Return the index of a param's flag, or NONE if the param is a level's."""
        index = FIRST_FADER + self._score.layer_count + control - FIRST_PARAM
        return index if index < len(self.flags) else NONE

    def _index_of(self, command: Command, asker: Asker) -> int:
        match command:
            case Set():
                return self.of_param(command.control)
            case Fade():
                return FIRST_FADER + command.layer
            case SetTempo():
                return TEMPO
            case Enter() if asker != Asker.SCENE:  # a scene that the game chose may lead on
                return SCENE
        return NONE

    def note(self, command: Command, asker: Asker, present: int) -> None:
        """Update the flags for a command that is about to be obeyed in the `present` scene."""
        if (index := self._index_of(command, asker)) != NONE:
            self.flags[index] = asker == Asker.GAME
        if isinstance(command, Enter) and command.scene != present:
            for layer, _ in self._score.scenes[command.scene].faders:
                self.flags[FIRST_FADER + layer] = False

    def overrules(self, command: Command, asker: Asker) -> bool:
        """Tell whether the game has made the setting that this command would change."""
        index = self._index_of(command, asker)
        return index != NONE and self.flags[index]

    def adopt(self, flags: list[bool]) -> None:
        for index, flag in enumerate(flags):
            self.flags[index] = flag
