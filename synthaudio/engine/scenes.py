"""The layers' faders, and the scenes that set them."""

from collections.abc import Callable, Sequence

from synthaudio.engine.agenda import Rank
from synthaudio.engine.cues import Fader
from synthaudio.engine.desk import Desk
from synthaudio.engine.ending import Ending
from synthaudio.engine.lines import Line
from synthaudio.engine.score import Score
from synthaudio.engine.timeline import Timeline
from synthaudio.engine.tracks import Cursor
from synthaudio.preset.arrangement import FADER
from synthaudio.preset.commands import Command

_WEIGHT = 40  # an entry counts as so many notes, so that a loop which takes no time fails soon


class Scenes:
    """`obey` carries out the commands of a scene's timeline."""

    def __init__(
        self,
        score: Score,
        desk: Desk,
        cursors: Sequence[Cursor],
        ending: Ending,
        obey: Callable[[Command], None],
    ) -> None:
        self._score, self._desk, self._cursors = score, desk, cursors
        self._ending, self._obey = ending, obey
        self.faders = dict.fromkeys(score.layers, Line(1.0))
        self.present: str | None = None
        self.timeline = self._follow(())
        self.looping = False  # whether the present scene has come round again
        self._chain: set[str] = set()  # the scenes that have led each other here

    def fade(self, layer: str, value: float, until: int) -> None:
        frame = self._desk.agenda.frame
        self.faders[layer] = self.faders[layer].toward(value, frame, until)
        self._desk.cues.append(Fader(frame, layer, self.faders[layer]))

    def enter(self, name: str, fade: float = 0, chained: bool = False) -> None:
        """`chained` says that the present scene's timeline asks, and so may start itself again."""
        if name == self.present and not chained:
            return
        desk, ending, scene = self._desk, self._ending, self._score.scenes[name]
        desk.tally(_WEIGHT * chained)
        restarted = [c for c in self._cursors if c.staff.route.layer in scene.restart]
        desk.agenda.cancel(self.timeline)
        ending.arrive(self.timeline, *restarted)
        # Scenes that lead to each other would never end, so a file waits for each only once.
        self.looping = chained and name in self._chain
        if self.looping and ending.due:
            return
        self.present, self._chain = name, {name, *(self._chain if chained else ())}
        desk.announce("scene", name)
        until, params = desk.fade_end(fade), desk.params()
        for layer in self._score.scene_layers:
            self.fade(layer, FADER.clamp(scene.layers.get(layer, 0.0), params), until)
        for cursor in restarted:
            cursor.rewind()
        self.timeline = self._follow(scene.timeline)
        if not self.looping:
            ending.wait_for(*restarted, *([self.timeline] if scene.timeline else []))
            if fade:
                ending.wait_until(until)

    def _follow(self, commands: Sequence[Command]) -> Timeline:
        return Timeline(commands, self._desk, Rank.SCENE, self._obey, self._ending.arrive)
