"""Tools for tests of adaptive music: a game whose notes are logged, and random music to drive."""

import math
from fractions import Fraction
from unittest import mock

from promises.improvised import Improviser
from support import ROOT

import synthaudio as sa
from synthaudio.plan.plan import Plan
from synthaudio.runtime.core.ramp import NEVER
from synthaudio.runtime.cues import NONE, Gate, Note

SAVES = ROOT / "tests" / "promises" / "saves"
ADAPTIVE = SAVES / "quest.toml"


def nearest(frames):
    return math.floor(Fraction(frames) + Fraction(1, 2))


class Logged(sa.Engine):
    """An engine that keeps its cues. A `silent` one has no kernels, and can only `skip`."""

    def __init__(self, preset, silent=True, **options):
        start, compile = Plan.start, (lambda *_: None) if silent else Plan.compile
        with (
            mock.patch.object(Plan, "start", lambda *given: start(*given, logs_cues=True)),
            mock.patch.object(Plan, "compile", compile),
        ):
            super().__init__(preset, **options)

    @property
    def frame(self):
        return self._engine.frame

    def skip(self, frames):
        self._engine.skip(self.frame + frames, NEVER + 1)
        return self

    def cues(self, kind, performance=0):
        log = self._engine.journal.log
        return [cue for whose, cue in log if whose == performance and isinstance(cue, kind)]

    def notes(self, performance=0):
        notes = {}
        for cue in self.cues(Note | Gate, performance):
            notes[cue.id] = cue if isinstance(cue, Note) else notes[cue.id]._replace(off=cue.off)
        return list(notes.values())

    def track_notes(self, since, frames):
        """All that decides the sound of the tracks' notes in a stretch, timed from its start."""
        return sorted(
            (n.frame - since, n.track, min(n.off - since, frames), n.pitch, n.velocity, n.key)
            for n in self.notes()
            if n.track != NONE and since < n.frame < since + frames
        )

    def heard(self, kind="scene"):
        return [(e.name, round(e.seconds * self.rate)) for e in self.events() if e.kind == kind]


class Adapter(Improviser):
    """It draws the improviser's music, with all the keys and commands of adaptive music."""

    SCENES = ("day", "night", "fill")

    def quantum(self):
        return self.pick("now", "beat", "bar", "2 bars", "0.5 beats")

    def length(self):
        return self.pick(0, 0.3, "1 bar", "1.5 beats")

    def music(self, fades_params=True, loops=False):
        """Without `fades_params` its notes outlast a jump exactly, as that finishes all fades."""
        base = self.preset(depth=1)

        def entries(timeline):
            kept = [
                entry.replace(fade=0) if entry.verb == "set" and not fades_params else entry
                for entry in timeline
            ]
            return kept + self.some(2, self.adaptive_entry)

        def scene(name):
            plain = base.scenes.get(name) or sa.Scene({"high": 1})
            return plain.replace(
                timeline=entries(plain.timeline) if name != "fill" else [],
                tempo=self.pick(None, self.tempo()),
                transpose=self.pick(0, 3, -5),
                chords=self.pick(None, "Dm H Bb Q A7 Q"),
                downbeat=self.pick(True, False),
            )

        loop = [{"at": "4:1", "seek": self.pick("2:1", 0.4)}] if loops else []
        tracks = [*base.tracks, sa.Track(**self.track()), sa.Track(**self.track())]
        return base.replace(
            tracks=[
                track.replace(at=self.entrance(), repeat=self.pick(None, 2)) for track in tracks
            ],
            timeline=entries(base.timeline) + loop,
            scenes={name: scene(name) for name in self.SCENES},
            transitions=self.some(2, self.transition),
        )

    def entrance(self):
        return self.pick(None, None, "3:2", 2.7)

    def transition(self):
        bridge = self.pick({}, {"via": "fill", "length": self.length()})
        to = self.pick("*", "night", ["day", "night"])
        return {"to": to, "at": self.quantum(), "fade": self.length(), **bridge}

    def adaptive_entry(self):
        sync = self.pick("transition", "beat", "bar", "3:2")
        return {"at": self.pick(self.between(0.3, 4), "2:2", "3:1")} | self.pick(
            {"scene": self.pick("day", "night"), "sync": sync},
            {"tempo": self.tempo(), "fade": self.length()},
        )

    def steer(self, game):
        """Send one command that changes the music, and that a state would hold."""
        at = self.pick({}, {}, {"at": self.quantum()}, {"at": self.pick("4:1", 3.21)})
        self.pick(
            lambda: game.scene(self.pick("day", "night"), **at),
            lambda: game.scene(self.pick(*self.SCENES), fade=self.length(), **at),
            lambda: game.tempo(self.tempo(), fade=self.length()),
            lambda: game.set(self.pick("a", "b"), self.between(0, 3)),
            lambda: game.fader("low", self.between(0, 1), fade=self.length()),
        )()

    def meddle(self, game, voices, states):
        """Send any command of adaptive music."""
        at, follow = self.quantum(), self.pick([], ["tempo"], ["tempo", "key"])
        sound = self.pick("keys", *game._preset.use, *game._preset.use)
        asked = [voice for voice in voices if voice._sound == "inner"][-1:]
        self.pick(
            lambda: self.steer(game),
            lambda: self.steer(game),
            lambda: self.steer(game),
            lambda: voices.append(game.play(sound, gate=self.pick(0.4, 2), follow=follow, at=at)),
            lambda: [voice.scene(self.pick("day", "night"), at=at) for voice in asked],
            lambda: [voice.fader("low", 0.3, fade=self.length(), at=at) for voice in asked],
            lambda: game.tempo(self.tempo(), fade=self.length(), at=self.pick("beat", "bar")),
            lambda: game.seek(self.pick("1:1", "3:2.5", 1.7), at=self.pick("now", "bar")),
            lambda: states.append(game.state()),
            lambda: states and game.restore(self.pick(*states)),
        )()
