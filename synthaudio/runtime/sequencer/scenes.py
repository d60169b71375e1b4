"""Scenes set the layers' faders, and each may have a timeline of its own."""

from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import NONE, EventKind, FaderMove
from synthaudio.runtime.sequencer.ending import Ending
from synthaudio.runtime.sequencer.event_queue import SCENE_TIMELINE
from synthaudio.runtime.sequencer.timeline import TimelinePlayer
from synthaudio.runtime.sequencer.tracks import TrackPlayer
from synthaudio.runtime.sequencer.transport import Transport

_WEIGHT = 40  # an entry counts as so many notes, so that a loop which takes no time is soon stopped


class Scenes:
    present: int
    faders: list[Ramp]
    timeline: TimelinePlayer
    is_looping: bool  # whether the present scene has come round again
    _transport: Transport
    _tracks: list[TrackPlayer]
    _ending: Ending
    _chain: Table[bool]  # the scenes that have led each other here

    def __init__(self, transport: Transport, tracks: list[TrackPlayer], ending: Ending) -> None:
        self._transport, self._tracks, self._ending = transport, tracks, ending
        self.faders = [Ramp(1.0) for _ in range(transport.score.layer_count)]
        self.timeline = TimelinePlayer(SCENE_TIMELINE, transport, ending)
        self.present, self.is_looping, self._chain = NONE, False, Table[bool]()

    def fade(self, layer: int, value: float, until: int) -> None:
        frame = self._transport.frame
        self.faders[layer] = self.faders[layer].toward(value, frame, until)
        self._transport.cues.append(FaderMove(frame, layer, self.faders[layer]))

    def enter(self, number: int, fade: float = 0, is_chained: bool = False) -> None:
        """`is_chained` says that the present scene's timeline asks, which may start it again."""
        if number == self.present and not is_chained:
            return
        transport, ending, scene = (
            self._transport,
            self._ending,
            self._transport.score.scenes[number],
        )
        transport.tally(_WEIGHT * is_chained)
        transport.queue.cancel(SCENE_TIMELINE)
        ending.finish(SCENE_TIMELINE)
        for track in scene.restarted_tracks:
            ending.finish(track)
        # Scenes that lead to each other would never end, so a file waits for each only once.
        self.is_looping = is_chained and self._chain.has(number)
        if self.is_looping and ending.is_due:
            return
        if not is_chained:
            self._chain.clear()
        self._chain.put(number, True)
        self.present, until = number, transport.fade_end(fade)
        transport.announce(EventKind.SCENE, number)
        for layer, value in scene.faders:
            self.fade(layer, transport.params.read(value), until)
        for track in scene.restarted_tracks:
            self._tracks[track].rewind()
        self.timeline.begin(scene.timeline)
        if not self.is_looping:
            for track in scene.restarted_tracks:
                ending.wait_for(track)
            if scene.timeline.entries:
                ending.wait_for(SCENE_TIMELINE)
            if fade:
                ending.wait_for_fade(until)
