"""A recorder keeps a player's commands, and learns from the runtime when each took effect."""

from collections import defaultdict
from itertools import accumulate, groupby
from operator import itemgetter

from synthaudio.api.live.takes import Take, TakenCommand
from synthaudio.api.sender import At, read_time
from synthaudio.plan.plan import Plan
from synthaudio.plan.times import written_bar_beat
from synthaudio.preset.commands import Command, Enter, Move, Play, Restore, Seek, Set, voice_of
from synthaudio.preset.loading.loader import Preset
from synthaudio.runtime.cues import Obeyed
from synthaudio.runtime.engine import Engine
from synthaudio.runtime.sequencer.score import Opening


class TakeRecorder:
    """A take recorder matches the commands that were sent with those that were obeyed."""

    LONGEST = 500_000  # commands

    def __init__(self, plan: Plan, opening: Opening) -> None:
        self._plan, self._opening = plan, opening
        self._sent: dict[int, Command] = {}
        self._syncs: dict[int, object] = {}  # what each request for a scene was to wait for
        self._obeyed: list[Obeyed] = []
        self._last_frame: int | None = None
        self._levels: list[tuple[str, Preset]] = []

    def note_level(self, name: str, preset: Preset) -> bool:
        """Keep a level, and say whether it has been loaded before."""
        path = preset.source.path
        is_known = any((n, p.source.path) == (name, path) for n, p in self._levels)
        self._levels += [] if is_known else [(name, preset)]
        return is_known

    def note(self, number: int, command: Command, at: At, frame: int) -> str | None:
        """Keep a command. Return a message for the game if the take has just become full."""
        if len(self._sent) < self.LONGEST:
            self._sent[number] = command
            if _is_for_scene(command):
                self._syncs[number] = read_time(at)
        elif self._last_frame is None:
            self._last_frame = frame
            return f"the take ends here, as it holds {self.LONGEST:,} commands"
        return None

    def take(self, preset: Preset, engine: Engine, frame: int) -> Take:
        """Return the take up to a frame that the engine has made."""
        last = self._last_frame
        if last is None or not self._obeyed or self._obeyed[-1].frame < last:
            self._obeyed += iter(engine.next_obeyed, None)
        end, rate = frame if last is None else last, self._plan.rate
        heard = [each for each in self._obeyed if each.frame < end and each.number in self._sent]
        written = [command for _, command in preset.commands()]
        commands = (*written, *(self._sent[each.number] for each in heard))
        has_jumps = any(isinstance(command, Seek | Restore) for command in commands)
        # A request that can meet a transition or another request must be made again as it was.
        waits = any(isinstance(command, Enter) and command.sync is not None for command in written)
        if asks_again := bool(has_jumps or waits or preset.transitions):
            heard = _in_order_of_sending(heard)
        taken = self._taken(heard, asks_again)
        return Take(preset, self._plan, self._opening, end / rate, taken, self._levels, has_jumps)

    def _taken(self, heard: list[Obeyed], asks_again: bool) -> list[TakenCommand]:
        amendments = defaultdict[str | None, list[Command]](list)
        for each in heard:
            if each.is_deferred and (voice := voice_of(self._sent[each.number])):
                amendments[voice].append(self._sent[each.number])
        taken = []
        for frame, number, time, is_deferred in heard:
            command, is_request = self._sent[number], asks_again and number in self._syncs
            if is_deferred != is_request:
                continue
            if is_request:
                command = command.replace(sync=self._syncs[number])
            elif isinstance(command, Play):
                for amendment in amendments.get(command.voice, ()):
                    command = _amended(command, amendment)
            seconds = frame / self._plan.rate
            taken.append(TakenCommand(command, seconds, time and written_bar_beat(time)))
        return taken


def _in_order_of_sending(heard: list[Obeyed]) -> list[Obeyed]:
    """Sort requests as they were sent, except that what a jump made due stays after the jump."""
    ranked: list[tuple[int, Obeyed]] = []
    for _, together in groupby(heard, key=lambda each: each.frame):
        group = list(together)
        ranked += zip(accumulate((each.number for each in group), max), group, strict=True)
    return [each for _, each in sorted(ranked, key=itemgetter(0))]


def _is_for_scene(command: Command) -> bool:
    return isinstance(command, Enter) and not command.voice


def _amended(play: Command, amendment: Command) -> Command:
    """Return a play as it began, after a command that reached its voice while it was waiting."""
    if isinstance(amendment, Set):
        return play.replace(params={**play.given.get("params", {}), amendment.set: amendment.value})
    return play.replace(position=amendment.position) if isinstance(amendment, Move) else play
