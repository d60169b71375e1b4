"""The locator takes a snapshot of where a piece is, and takes a piece to where a snapshot says."""

import math

from synthaudio.runtime.commands import Dial
from synthaudio.runtime.core.controls import FIRST_PARAM
from synthaudio.runtime.core.time import BarBeat
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.sequencer.desk import Desk
from synthaudio.runtime.sequencer.inbox import Inbox
from synthaudio.runtime.sequencer.tempo import Tempo
from synthaudio.runtime.sequencer.timeline import TimelinePlayer
from synthaudio.runtime.snapshot import Cursor, SceneState, Snapshot


class Locator:
    """What a game has played goes on through a jump. What the piece was playing is let go."""

    _desk: Desk
    _tempo: Tempo
    _timeline: TimelinePlayer
    _inbox: Inbox
    _jumped_at: int
    _cursors: list[Cursor]
    _params: list[float]
    _faders: list[float]
    _volumes: list[float]

    def __init__(self, desk: Desk, tempo: Tempo, timeline: TimelinePlayer, inbox: Inbox) -> None:
        self._desk, self._tempo, self._timeline, self._inbox = desk, tempo, timeline, inbox
        self._jumped_at = NONE
        self._cursors = []
        self._params = []
        self._faders = []
        self._volumes = []

    @property
    def has_just_jumped(self) -> bool:
        return self._jumped_at == self._desk.transport.frame

    def snapshot(self) -> Snapshot:
        """Fades count as finished. The lists last until the next call."""
        desk, transport, scenes = self._desk, self._desk.transport, self._desk.scenes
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
        (coming, due), timeline = self._inbox.coming_scene(), scenes.timeline
        scene = SceneState(scenes.present, timeline.seconds, timeline.first_beat, coming, due)
        position = transport.clock.exact_position(transport.frame)
        return Snapshot(
            position,
            self._timeline.seconds,
            transport.clock.grid,
            self._tempo.at(position),
            scene,
            self._cursors,
            self._params,
            self._faders,
            self._volumes,
        )

    def go_to(self, snapshot: Snapshot) -> None:
        desk, transport = self._desk, self._desk.transport
        self._jumped_at = transport.frame
        desk.plays.release_written()
        self._set_mix(snapshot)
        desk.scenes.assume(snapshot.scene)
        self._tempo.go_to(snapshot.position, snapshot.grid, snapshot.tempos)
        for number, track in enumerate(desk.tracks):
            track.go_to(snapshot.cursors[number])
        self._timeline.resume(transport.score.timeline, snapshot.seconds, BarBeat(1, 0), desk.plays)
        desk.scenes.resume(snapshot.scene)
        self._inbox.follow_jump(snapshot.scene)

    def _set_mix(self, snapshot: Snapshot) -> None:
        """A param that is NaN stays as it is."""
        desk, transport = self._desk, self._desk.transport
        for index, value in enumerate(snapshot.params):
            if not math.isnan(value) and transport.params.ramps[FIRST_PARAM + index].to != value:
                desk.set_param(FIRST_PARAM + index, value, 0.0)
        for layer, value in enumerate(snapshot.faders):
            desk.scenes.fade(layer, value, transport.fade_end(0.0))
            if desk.volumes[layer] != snapshot.volumes[layer]:
                desk.turn(layer, Dial.VOLUME, snapshot.volumes[layer], 0.0)
