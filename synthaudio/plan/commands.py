"""A command's names are converted here to the numbers by which the runtime knows them."""

from collections.abc import Callable, Sequence
from typing import Any
from weakref import ref

from synthaudio.dsp.graph.signal import Number
from synthaudio.music.time import BarBeat, Beats
from synthaudio.plan.catalogue import Catalogue
from synthaudio.plan.patterns import checksum
from synthaudio.plan.states import snapshot_of
from synthaudio.plan.times import bar_beat_of, beats_of, meter_of, timing_of
from synthaudio.preset import commands as written
from synthaudio.preset.commands import COORDINATE, KNOB
from synthaudio.runtime import commands
from synthaudio.runtime.commands import NO_VOICE, Ask, Command, Dial, Override, Play
from synthaudio.runtime.snapshot import Parcel
from synthaudio.schema.record import Record

_FOLLOWS = {"tempo": commands.FOLLOWS_TEMPO, "key": commands.FOLLOWS_KEY}


def field_of(record: Record, name: str, catalogue: Catalogue) -> Any:
    """Return a number, a length or a time that a record holds, as the runtime needs it."""
    value = getattr(record, name)
    if isinstance(value, Beats):
        return beats_of(value)
    if isinstance(value, BarBeat):
        return bar_beat_of(value)
    return catalogue.formulas.field(record, name)


class Converter:
    """A converter turns written commands into the runtime's, by the names in one catalogue.

    Voices and marks are in no catalogue, so `number_voice` and `number_mark` number them.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        number_voice: Callable[[str], int],
        number_mark: Callable[[str], int],
    ) -> None:
        self.names, self._voice, self._mark = catalogue, number_voice, number_mark
        # The garbage collector clears a reference that only garbage holds, before any `__del__`.
        self.weak = ref(self)

    def converted(self, command: written.Command) -> Command:
        names = self.names
        if isinstance(command, written.Play):
            return self.play(command)
        fade: Any = field_of(command, "fade", names) if "fade" in command.fields else 0.0
        value = field_of(command, "value" if "value" in command.fields else command.verb, names)
        match command:
            case written.Set() if command.voice:
                voice, name = self._voice(command.voice), names.number_inner(command.set)
                return commands.SetVoice(voice, name, value, fade)
            case written.Set():
                return commands.Set(names.controls[command.set], value, fade)
            case written.Release():
                return commands.Release(self._voice(command.release))
            case written.Stop():
                return commands.Stop(self._voice(command.stop), fade)
            case written.Move():
                return commands.Move(self._voice(command.move), self._point(command.position), fade)
            case written.Listen():
                return commands.Listen(self._point(command.listener), self._point(command.forward))
            case written.Fade() | written.Enter():
                return self._request(command, value, fade)
            case written.Pause() | written.Resume():
                is_paused = float(isinstance(command, written.Pause))
                return commands.TurnLayer(names.layers[value], Dial.PAUSE, is_paused, 0.0)
            case written.Volume() | written.Speed() if command.layer:
                dial = Dial[command.verb.upper()]
                return commands.TurnLayer(names.layers[command.layer], dial, value, fade)
            case written.Volume() | written.SetPitch() | written.Occlude() if command.voice:
                dial = Dial[command.verb.upper()]
                return commands.TurnVoice(self._voice(command.voice), dial, value, fade)
            case written.SetTempo():
                return commands.SetTempo(value, fade)
            case written.SetMeter():
                return commands.SetMeter(meter_of(command.meter))
            case written.Seek():
                return commands.Seek(value)
            case written.Restore():
                return commands.Restore(Parcel(snapshot_of(command.restore, names)))
            case written.Unload():
                return commands.Unload(checksum(command.unload), names.bank, fade)
        assert isinstance(command, written.Mark)
        return commands.Mark(self._mark(command.mark))

    def _request(self, command: written.Fade | written.Enter, value: Any, fade: Any) -> Command:
        names, name = self.names, getattr(command, command.verb)
        request: commands.Fade | commands.Enter
        if isinstance(command, written.Fade):
            layer = names.number_inner(name) if command.voice else names.layers[name]
            request = commands.Fade(layer, value, fade)
        else:
            scene = names.number_inner(name) if command.voice else names.scenes[name]
            request = commands.Enter(scene, fade)
        if not command.voice and command.sync is None:
            return request
        voice = self._voice(command.voice) if command.voice else NO_VOICE
        return Ask(voice, request, timing_of("now" if command.sync is None else command.sync))

    def play(self, play: written.Play) -> Play:
        names, formulas = self.names, self.names.formulas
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
            formulas.field(play, "priority"),
            formulas.field(play, "doppler"),
            sum({_FOLLOWS[what] for what in play.follow}),
        )

    def _point(self, point: Sequence[Number]) -> commands.Coordinates:
        x, y, z = (self.names.formulas.number(number, COORDINATE) for number in point)
        return x, y, z
