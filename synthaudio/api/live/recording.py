"""A recording keeps a player's commands, and learns from the runtime when each took effect."""

from synthaudio.api.live.takes import Take, TakenCommand
from synthaudio.plan.plan import Plan
from synthaudio.plan.times import written_bar_beat
from synthaudio.preset.commands import Command, Enter, Move, Set, voice_of
from synthaudio.preset.loading.loader import Preset
from synthaudio.runtime.cues import NONE, Obeyed
from synthaudio.runtime.engine import Engine
from synthaudio.runtime.sequencer.score import Opening


class Recording:
    LONGEST = 500_000  # commands

    def __init__(self, plan: Plan, opening: Opening) -> None:
        self._plan, self._opening = plan, opening
        self._sent: dict[int, Command] = {}
        self._obeyed: list[Obeyed] = []
        self._last_frame: int | None = None
        self._levels: list[tuple[str, Preset]] = []

    def note_level(self, name: str, preset: Preset) -> bool:
        """Keep a level, and say whether it has been loaded before."""
        path = preset.source.path
        is_known = any((n, p.source.path) == (name, path) for n, p in self._levels)
        self._levels += [] if is_known else [(name, preset)]
        return is_known

    def note(self, number: int, command: Command, frame: int) -> str | None:
        """Keep a command. Return a message for the game if the take has just become full."""
        if len(self._sent) < self.LONGEST:
            self._sent[number] = command
        elif self._last_frame is None:
            self._last_frame = frame
            return f"the take ends here, as it holds {self.LONGEST:,} commands"
        return None

    def take(self, preset: Preset, engine: Engine, frame: int) -> Take:
        """Return the take up to a frame that the engine has made."""
        if (
            self._last_frame is None
            or not self._obeyed
            or self._obeyed[-1].frame < self._last_frame
        ):
            self._obeyed += iter(engine.next_obeyed, None)
        end, rate = frame if self._last_frame is None else self._last_frame, self._plan.rate
        amendments: dict[str | None, list[Command]] = {}
        taken = []
        for when, number, time, amends, scene, transition in self._obeyed:
            if when >= end or not (command := self._sent.get(number)):
                continue
            if amends:
                amendments.setdefault(voice_of(command), []).append(command)
                continue
            for amendment in amendments.pop(voice_of(command), ()):
                command = _amended(command, amendment)
            if transition != NONE:  # a take has what came of it: each scene, at its time
                fade = command.given.get("fade") or preset.transitions[transition].fade
                command = Enter(list(preset.scenes)[scene], fade=fade)
            taken.append(TakenCommand(command, when / rate, time and written_bar_beat(time)))
        return Take(preset, self._plan, self._opening, end / rate, taken, self._levels)


def _amended(play: Command, amendment: Command) -> Command:
    """Return a play as it began, after a command that reached its voice while it was waiting."""
    if isinstance(amendment, Set):
        return play.replace(params={**play.given.get("params", {}), amendment.set: amendment.value})
    return play.replace(position=amendment.position) if isinstance(amendment, Move) else play
