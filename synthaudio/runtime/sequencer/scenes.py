"""Scenes set the layers' faders. Each may have a timeline, a tempo, a key and chords of its own."""

from synthaudio.runtime.commands import Span
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import NONE, EventKind, FaderMove
from synthaudio.runtime.sequencer.ending import Ending
from synthaudio.runtime.sequencer.event_queue import SCENE_TIMELINE
from synthaudio.runtime.sequencer.plays import Plays
from synthaudio.runtime.sequencer.score import Scene
from synthaudio.runtime.sequencer.tempo import Tempo
from synthaudio.runtime.sequencer.timeline import TimelinePlayer
from synthaudio.runtime.sequencer.tracks import TrackPlayer
from synthaudio.runtime.sequencer.transport import Transport
from synthaudio.runtime.snapshot import Progress

_WEIGHT = 40  # entering counts as so many notes, so that scenes which loop at once are stopped


class Scenes:
    """This knows the present scene and the faders, and makes each change of scene."""

    present: int
    faders: list[Ramp]
    timeline: TimelinePlayer
    is_looping: bool  # whether the present scene has come round again
    _transport: Transport
    _tracks: list[TrackPlayer]
    _tempo: Tempo
    _plays: Plays
    _ending: Ending
    _chain: Table[bool]  # the scenes that have led each other here

    def __init__(
        self,
        transport: Transport,
        tracks: list[TrackPlayer],
        tempo: Tempo,
        plays: Plays,
        ending: Ending,
    ) -> None:
        self._transport, self._tracks, self._ending = transport, tracks, ending
        self._tempo, self._plays = tempo, plays
        self.faders = [Ramp(1.0) for _ in range(transport.score.layer_count)]
        self.timeline = TimelinePlayer(SCENE_TIMELINE, transport, ending)
        self.present, self.is_looping, self._chain = NONE, False, Table[bool]()

    def fade(self, layer: int, value: float, until: int) -> None:
        frame = self._transport.frame
        self.faders[layer] = self.faders[layer].toward(value, frame, until)
        self._transport.cues.append(FaderMove(frame, layer, self.faders[layer]))

    def has_tempo(self, number: int) -> bool:
        return number != NONE and self._transport.score.scenes[number].tempo is not None

    def transition_to(self, number: int) -> int:
        """Return the first transition that leads from the present scene to that one, or NONE."""
        for index, transition in enumerate(self._transport.score.transitions):
            if number != self.present and transition.leads(self.present, number):
                return index
        return NONE

    def enter(self, number: int, fade: Span = 0.0, is_chained: bool = False) -> None:
        """Enter a scene.

        `is_chained` says that the present scene's own timeline asks. Only that can restart it.
        """
        if number == self.present and not is_chained:
            return
        transport, ending = self._transport, self._ending
        scene = transport.score.scenes[number]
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
        self._change_music(number, scene)
        seconds = transport.seconds(fade)
        until = transport.fade_end(seconds)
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
            if seconds:
                ending.wait_for_fade(until)

    def _change_music(self, number: int, scene: Scene) -> None:
        tempo, was_borrowed = self._tempo, self._tempo.is_borrowed
        if scene.downbeat:
            tempo.begin_bar()
        self._adopt(number)
        if scene.tempo is not None:
            tempo.ramp(self._transport.params.read(scene.tempo), 0.0)
        elif was_borrowed:
            tempo.ramp(tempo.usual, 0.0)
        for index, track in enumerate(self._tracks):
            is_restarted = any(each == index for each in scene.restarted_tracks)
            if track.choose_chords(scene.chords) and not is_restarted:
                track.rejoin()
                if self.is_looping:  # its pass may never be left to finish
                    self._ending.finish(index)

    def _adopt(self, number: int) -> None:
        transport, key = self._transport, 0.0
        self.present, self._tempo.is_borrowed = number, self.has_tempo(number)
        if number != NONE:
            key = transport.params.read(transport.score.scenes[number].transpose)
        if key != transport.scene_key:
            transport.scene_key = key
            self._plays.tell_followers()

    def assume(self, number: int) -> None:
        """Make a scene the present one, with no fades. `resume` then starts its timeline."""
        self._transport.queue.cancel(SCENE_TIMELINE)
        self._ending.finish(SCENE_TIMELINE)
        self._adopt(number)
        for track in self._tracks:
            track.choose_chords(
                0 if number == NONE else self._transport.score.scenes[number].chords
            )

    def resume(self, progress: Progress) -> None:
        if self.present != NONE:
            self._transport.announce(EventKind.SCENE, self.present)
            timeline = self._transport.score.scenes[self.present].timeline
            self.timeline.resume(timeline, progress, self._plays)
