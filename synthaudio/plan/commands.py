"""A command's names are converted here to the numbers by which the runtime knows them."""

from collections.abc import Callable, Sequence
from typing import Any

from synthaudio.dsp.graph.signal import Number
from synthaudio.plan.catalogue import Catalogue
from synthaudio.plan.times import meter_of
from synthaudio.preset import commands as written
from synthaudio.preset.commands import COORDINATE, KNOB
from synthaudio.runtime import commands
from synthaudio.runtime.commands import NO_VOICE, Command, Override, Play


class Commands:
    """`number_voice` and `number_mark` give the numbers of those two kinds of free name."""

    def __init__(
        self,
        catalogue: Catalogue,
        number_voice: Callable[[str], int],
        number_mark: Callable[[str], int],
    ) -> None:
        self._catalogue, self._voice, self._mark = catalogue, number_voice, number_mark

    def converted(self, command: written.Command) -> Command:
        names, field = self._catalogue, self._catalogue.formulas.field
        fade: Any = field(command, "fade") if "fade" in command.fields else None
        match command:
            case written.Play():
                return self.play(command)
            case written.Set() if command.voice:
                voice, name = self._voice(command.voice), names.number_param(command.set)
                return commands.SetVoice(voice, name, field(command, "value"), fade)
            case written.Set():
                return commands.Set(names.controls[command.set], field(command, "value"), fade)
            case written.Release():
                return commands.Release(self._voice(command.release))
            case written.Move():
                return commands.Move(self._voice(command.move), self._point(command.position), fade)
            case written.Listen():
                return commands.Listen(self._point(command.listener), self._point(command.forward))
            case written.Fade():
                return commands.Fade(names.layers[command.fader], field(command, "value"), fade)
            case written.Enter():
                return commands.Enter(names.scenes[command.scene], fade)
            case written.SetTempo():
                return commands.SetTempo(field(command, "tempo"))
            case written.SetMeter():
                return commands.SetMeter(meter_of(command.meter))
        assert isinstance(command, written.Mark)
        return commands.Mark(self._mark(command.mark))

    def play(self, play: written.Play) -> Play:
        names, formulas = self._catalogue, self._catalogue.formulas
        scope = names.playable[play.play].scope
        return Play(
            names.sounds[play.play],
            formulas.field(play, "note"),
            formulas.field(play, "gate"),
            formulas.field(play, "velocity"),
            formulas.field(play, "pan"),
            self._point(play.position) if play.position else None,
            formulas.field(play, "max_distance"),
            names.layers[play.layer] if play.layer else None,
            play.seed,
            [
                Override(names.controls[scope + name], formulas.number(value, KNOB))
                for name, value in play.params.items()
            ],
            self._voice(play.voice) if play.voice else NO_VOICE,
        )

    def _point(self, point: Sequence[Number]) -> commands.Coordinates:
        x, y, z = (self._catalogue.formulas.number(number, COORDINATE) for number in point)
        return x, y, z
