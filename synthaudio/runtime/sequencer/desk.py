"""The desk carries out the commands that set the mix: params, faders, dials and the listener."""

from synthaudio.runtime.commands import Dial, Fade, Listen, MixCommand, Set, TurnLayer, Unload
from synthaudio.runtime.core.controls import LISTENER_X, Listener, listener_at
from synthaudio.runtime.core.ramp import SHORTEST_FADE, SHORTEST_MOVE, Ramp
from synthaudio.runtime.cues import NONE, LayerDial, ListenerMove, ParamChange, Stopping
from synthaudio.runtime.sequencer.plays import Plays
from synthaudio.runtime.sequencer.scenes import Scenes
from synthaudio.runtime.sequencer.tracks import TrackPlayer
from synthaudio.runtime.sequencer.transport import Transport


class Desk:
    """A desk is the sequencer's mixing desk. It remembers each setting, and cues its changes."""

    transport: Transport
    plays: Plays
    scenes: Scenes
    tracks: list[TrackPlayer]
    dials: list[list[float]]  # the volume, speed and pause of each layer, once fades have ended

    def __init__(
        self, transport: Transport, plays: Plays, scenes: Scenes, tracks: list[TrackPlayer]
    ) -> None:
        self.transport, self.plays, self.scenes, self.tracks = transport, plays, scenes, tracks
        self.dials = []
        for dial in range(Dial.PAUSE + 1):
            self.dials.append([float(dial != Dial.PAUSE) for _ in scenes.faders])

    @property
    def volumes(self) -> list[float]:
        return self.dials[Dial.VOLUME]

    def obey(self, command: MixCommand) -> float:
        """Carry out a command, and return the seconds for which it fades."""
        transport, params = self.transport, self.transport.params
        if isinstance(command, Listen):
            position = transport.point_of(command.position)
            self._listen(listener_at(position, transport.point_of(command.forward)))
            return 0.0
        fade = transport.seconds(command.fade)
        match command:
            case Set():
                value = transport.limited(command.control, command.value)
                self.set_param(command.control, value, fade)
            case Fade():
                until = transport.fade_end(fade)
                self.scenes.fade(command.layer, params.read(command.value), until)
            case TurnLayer():
                self.turn(command.layer, command.dial, params.read(command.value), fade)
            case Unload():
                owner = command.owner, command.bank
                transport.cues.append(Stopping(transport.frame, transport.after(fade), NONE, owner))
                if command.bank and (score := transport.scores.pop(command.bank)):
                    transport.unloaded.put(command.bank, score)
        return fade

    def set_param(self, control: int, value: float, fade: float) -> None:
        transport, ramps = self.transport, self.transport.params.ramps
        frame, until = transport.frame, transport.fade_end(fade)
        # Only what already sounds needs the shortest fade: a new note has the new value.
        arrival = until if fade > SHORTEST_FADE else frame
        ramps[control] = ramps[control].toward(value, frame, arrival)
        transport.cues.append(ParamChange(frame, until, control, ramps[control]))
        self.plays.follow(control, value, fade)
        for track in self.tracks:
            track.follow(control, until)

    def turn(self, layer: int, dial: Dial, value: float, fade: float) -> None:
        transport = self.transport
        transport.cues.append(
            LayerDial(transport.frame, transport.fade_end(fade), layer, dial, value)
        )
        self.dials[dial][layer] = value

    def _listen(self, listener: Listener) -> None:
        transport = self.transport
        for index, value in enumerate(listener):
            transport.params.ramps[LISTENER_X + index] = Ramp(value)
        until = transport.after(SHORTEST_MOVE)
        transport.cues.append(ListenerMove(transport.frame, until, listener))
