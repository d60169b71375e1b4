"""A scout plays a piece without sound, to learn how things stand at the place that a seek names."""

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.commands import Seek
from synthaudio.runtime.core.controls import FIRST_PARAM
from synthaudio.runtime.core.faults import Faults
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.core.time import BarBeat, Moment
from synthaudio.runtime.cues import NONE, Cue
from synthaudio.runtime.sequencer.event_queue import Rank
from synthaudio.runtime.sequencer.score_player import ScorePlayer
from synthaudio.runtime.snapshot import FIRST_FADER, SCENE, TEMPO, Snapshot


class Scout:
    """A scout is a second score player, which runs ahead from the start of the piece.

    It plays as if the game had made its settings before the first frame, and nothing undid them.
    """

    serial: int  # of the request that it serves
    region: Region
    _player: ScorePlayer
    _goal: Moment

    def __init__(self, real: ScorePlayer, seek: Seek, region: Region) -> None:
        transport, settings, to = real.transport, real.locator.settings, seek.to
        self.serial, self.region = NONE, region
        if isinstance(to, BarBeat):
            self._goal = to
        else:
            self._goal = transport.clock.frames(transport.params.read(to))
        ramps = [Ramp(ramp.to) for ramp in real.first_ramps]
        for control in range(FIRST_PARAM, len(ramps)):
            if settings.flags[settings.of_param(control)]:
                ramps[control] = Ramp(transport.params.ramps[control].to)
        scene = real.scenes.present if settings.flags[SCENE] else transport.opening.scene
        opening = transport.opening._replace(origin=0, scene=scene, is_endless=True, is_scout=True)
        cues: list[Cue] = []
        faults = Faults(transport.clock.rate)
        self._player = own = ScorePlayer(transport.score, opening, ramps, cues, faults, region)
        own.locator.settings.adopt(settings.flags)
        if settings.flags[TEMPO]:
            own.tempo.usual = real.tempo.usual
            if not own.tempo.is_borrowed or scene == real.scenes.present:
                own.tempo.ramp(real.tempo.goal if own.tempo.is_borrowed else own.tempo.usual, 0.0)

    def advance(self, actions: int) -> bool:
        """Carry out so many actions at most, and say whether the scout has arrived."""
        own, transport = self._player, self._player.transport
        for _ in range(actions):
            frame = transport.clock.frame_of(self._goal)
            transport.cues.clear()
            transport.gates.open.clear()
            own.plays.forget_all()
            if (action := own.next_action(frame, Rank.NOTE)) is None:
                transport.move_to(max(frame, transport.frame))
                return True
            own.carry_out(action)
        return False

    def snapshot(self, real: ScorePlayer) -> Snapshot:
        """Return where the scout has got to, with the volumes and faders that the game has set."""
        snapshot = self._player.locator.snapshot()
        for layer, ramp in enumerate(real.scenes.faders):
            if snapshot.kept[FIRST_FADER + layer]:
                snapshot.faders[layer] = ramp.to
        return snapshot._replace(volumes=real.desk.volumes)
