"""Commands from outside, waiting for their time."""

from collections.abc import Callable
from functools import partial
from itertools import count

from synthaudio.engine.agenda import Moment, Rank
from synthaudio.engine.cues import Obeyed
from synthaudio.engine.desk import Desk
from synthaudio.engine.plays import Plays
from synthaudio.music.clock import BarBeat
from synthaudio.preset.commands import MAX_TIMELINE, Command, Move, Play, Set, voice_of


class Inbox:
    def __init__(self, desk: Desk, plays: Plays, obey: Callable[[Command], None]) -> None:
        self._desk, self._plays, self._obey = desk, plays, obey
        self._unborn: dict[str, Play] = {}
        self._order = count(MAX_TIMELINE)  # after the timeline's commands of the same frame

    def submit(self, command: Command, at: str | float | BarBeat) -> None:
        """`at` is "now", the next "beat" or "bar", or a time."""
        clock, agenda = self._desk.clock, self._desk.agenda
        moment: Moment = agenda.frame
        if at in ("beat", "bar"):
            moment = clock.bar_beat(clock.next_line(agenda.frame, getattr(clock.meter, str(at))))
        elif not isinstance(at, str):
            moment = at if isinstance(at, BarBeat) else self._desk.frames(at)
        if isinstance(command, Play) and command.voice:
            self._unborn[command.voice] = command
        take = partial(self._take, command, moment)
        agenda.add(moment, Rank.COMMAND, take, order=next(self._order))

    def _take(self, command: Command, moment: Moment) -> None:
        voice, desk = voice_of(command), self._desk
        if voice in self._unborn:
            play = self._unborn.pop(voice)
            if not isinstance(command, Play):
                self._amend(voice, play, command)
                return
            command = play
        elif voice and (isinstance(command, Play) or voice not in self._plays.named):
            return
        frame = desk.agenda.frame
        if isinstance(moment, BarBeat) and desk.agenda.frame_of(moment) == frame:
            desk.cues.append(Obeyed(frame, command, moment))
        else:
            desk.cues.append(Obeyed(frame, command, frame / desk.clock.rate))
        self._obey(command)

    def _amend(self, voice: str, play: Play, command: Command) -> None:
        """A command for a voice that is still to begin changes how it begins, or cancels it."""
        if isinstance(command, Set):
            self._unborn[voice] = play.replace(params={**play.params, command.set: command.value})
        elif isinstance(command, Move):
            self._unborn[voice] = play.replace(position=command.position)
