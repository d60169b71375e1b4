"""The locator takes a snapshot of where a piece is, and takes a piece to where a snapshot says."""

import math

from synthaudio.runtime.commands import Dial, Fade
from synthaudio.runtime.core.controls import FIRST_PARAM
from synthaudio.runtime.sequencer.desk import Desk
from synthaudio.runtime.sequencer.game_settings import GameSettings
from synthaudio.runtime.sequencer.inbox import Inbox
from synthaudio.runtime.sequencer.tempo import Tempo
from synthaudio.runtime.sequencer.timeline import TimelinePlayer
from synthaudio.runtime.snapshot import Asker, Coming, Cursor, Snapshot


class Locator:
    """A locator saves and restores the state of all the sequencer's parts.

    Sounds that a game has played go on through a jump. Those of the piece itself are released.
    """

    settings: GameSettings
    _desk: Desk
    _tempo: Tempo
    _timeline: TimelinePlayer
    _inbox: Inbox
    _coming: list[Coming]
    _cursors: list[Cursor]
    _params: list[float]
    _faders: list[float]
    _volumes: list[float]

    def __init__(self, desk: Desk, tempo: Tempo, timeline: TimelinePlayer, inbox: Inbox) -> None:
        self._desk, self._tempo, self._timeline, self._inbox = desk, tempo, timeline, inbox
        self.settings = GameSettings(desk.transport.score)
        self._coming = []
        self._cursors = []
        self._params = []
        self._faders = []
        self._volumes = []

    def snapshot(self) -> Snapshot:
        """Return where the piece is, with every fade counted as finished.

        The snapshot's lists last until the next call.
        """
        desk, transport, scenes = self._desk, self._desk.transport, self._desk.scenes
        self._coming.clear()
        self._cursors.clear()
        self._params.clear()
        self._faders.clear()
        self._volumes.clear()
        for track in desk.tracks:
            self._cursors.append(track.cursor())
        for control in range(FIRST_PARAM, len(transport.params.ramps)):
            self._params.append(transport.params.ramps[control].to)
        for layer, ramp in enumerate(scenes.faders):
            self._faders.append(ramp.to)
            self._volumes.append(desk.volumes[layer])
        for slot in self._inbox.slots.all:
            command = slot.request.command
            if slot.is_waiting and slot.asker != Asker.GAME and isinstance(command, Fade):
                self._faders[command.layer] = transport.params.read(command.value)
        self._inbox.scene_requests.describe(self._coming)
        return Snapshot(
            transport.clock.exact_position(transport.frame),
            self._timeline.progress(),
            transport.clock.grid,
            self._tempo.describe(),
            scenes.present,
            scenes.timeline.progress(),
            self._coming,
            self._cursors,
            self._params,
            self._faders,
            self._volumes,
            self.settings.flags,
        )

    def go_to(self, snapshot: Snapshot, is_seek: bool) -> None:
        """Make the piece go on from a snapshot. A seek keeps a game's waiting scene."""
        desk, transport = self._desk, self._desk.transport
        distance = snapshot.position - transport.position
        self.settings.adopt(snapshot.kept)
        desk.plays.release_written()
        self._set_mix(snapshot)
        desk.scenes.assume(snapshot.scene)
        self._tempo.go_to(snapshot.position, snapshot.grid, snapshot.tempos)
        for number, track in enumerate(desk.tracks):
            track.go_to(snapshot.cursors[number])
        self._timeline.resume(transport.score.timeline, snapshot.timeline, desk.plays)
        desk.scenes.resume(snapshot.scene_timeline)
        self._inbox.follow_jump(distance, snapshot.coming, is_seek)

    def _set_mix(self, snapshot: Snapshot) -> None:
        """Set the params, faders and volumes. A param that is NaN stays as it is."""
        desk, transport = self._desk, self._desk.transport
        for index, value in enumerate(snapshot.params):
            if not math.isnan(value) and transport.params.ramps[FIRST_PARAM + index].to != value:
                desk.set_param(FIRST_PARAM + index, value, 0.0)
        for layer, value in enumerate(snapshot.faders):
            if desk.scenes.faders[layer].to != value:
                desk.scenes.fade(layer, value, transport.fade_end(0.0))
            if desk.volumes[layer] != snapshot.volumes[layer]:
                desk.turn(layer, Dial.VOLUME, snapshot.volumes[layer], 0.0)
