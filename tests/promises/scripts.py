"""Scripts that drive an `Engine` with commands, in blocks of odd sizes.

They use only the public API. What a script does is part of its pin, so add scripts and edit none.
"""

import math
import random
from pathlib import Path

import numpy as np
from promises.improvised import Improviser

import synthaudio as sa

STAGE = Path(__file__).with_name("stage") / "stage.toml"
KNOBS = {"jingle": "shine", "drone": "rough", "tick": "grit"}
SOUNDS = ("keys", "hat", "gated", "hot", *KNOBS)
LAYERS = ("tune", "high", "low", "beat", "slap", "hall", "main")
SCENES = ("calm", "busy", "hush")


class Game:
    """An engine, a seeded stream of choices, and all that the engine has given back."""

    def __init__(self, seed, preset=STAGE, **options):
        self.engine = sa.Engine(preset, seed=seed, **options)
        # Of `random`'s methods, only this one is promised to repeat in every Python.
        self._draw = random.Random(seed).random
        self.blocks, self.events, self.clocks = [], [], []

    def pick(self, *options):
        return options[int(self._draw() * len(options))]

    def between(self, low, high):
        return round(low + (high - low) * self._draw(), 3)

    def run(self, seconds):
        frames = round(seconds * self.engine.rate)
        while frames:
            size = min(frames, self.pick(1, 7, 61, 255, 257, 1021, 2999, 2999))
            self.blocks.append(self.engine.render(size))
            self.events += self.engine.events()
            frames -= size
        self.clocks.append(self.engine.clock)

    def when(self):
        clock = self.engine.clock
        later = round(clock.seconds + self.between(0, 0.4), 4)
        return self.pick("now", "now", "now", "beat", "bar", later, f"{clock.bar + 1}:1.5")

    def fade(self):
        return self.pick(0, 0, 0.002, self.between(0.01, 0.6))

    def mute_music(self):
        for layer in LAYERS[:-1]:
            self.engine.fader(layer, 0)

    @property
    def audio(self):
        return np.concatenate(self.blocks)


def _play(game, voices):
    name = game.pick(*SOUNDS)
    knob = KNOBS.get(name, "bright")
    voice = game.engine.play(
        name,
        note=game.pick(None, "C4", game.between(-20, 10)),
        gate=game.pick(None, game.between(0, 0.5), math.inf),
        velocity=game.pick(None, game.between(0.2, 1)),
        pan=game.pick(None, game.between(-1, 1)),
        layer=game.pick(None, None, *LAYERS),
        seed=game.pick(None, None, 5),
        params=game.pick(None, {knob: game.between(0, 1)}),
        at=game.when(),
    )
    voices.append((voice, knob))


def _reach(game, voices):
    if voices:
        voice, knob = game.pick(*voices[-4:])
        voice.set(knob, game.between(0, 1), fade=game.fade(), at=game.when())


def _release(game, voices):
    if voices:
        voices.pop(game.pick(0, 0, -1))[0].release(at=game.when())


def _set(game, _):
    name = game.pick("bright", "spread", "jingle.shine", "drone.rough", "tick.grit")
    game.engine.set(name, game.between(-0.2, 1.2), fade=game.fade(), at=game.when())


def _fader(game, _):
    value = game.pick(0, 1, game.between(0, 1.5))
    game.engine.fader(game.pick(*LAYERS), value, fade=game.fade(), at=game.when())


def _scene(game, _):
    game.engine.scene(game.pick(*SCENES), fade=game.fade(), at=game.when())


def _tempo(game, _):
    game.engine.tempo(game.pick(90, 144, game.between(60, 260)), at=game.when())


def _mark(game, _):
    game.engine.mark(game.pick("hit", "door"), at=game.when())


def commands(seed):
    """Every command but those of space, at random."""
    game, voices = Game(seed, scene=SCENES[seed % 3], params={"bright": 0.1 * seed}), []
    for _ in range(90):
        action = game.pick(*[_play] * 4, _reach, *[_release] * 3, _set, _set, _fader, _scene)
        game.pick(action, action, action, action, action, _tempo, _mark)(game, voices)
        game.run(game.pick(0, game.between(0, 0.2)))
    game.run(0.5)
    return game


def space(seed):
    """Mono sounds that travel, and a listener who walks and turns."""
    game, voices, ears = Game(seed), [], np.zeros(3)
    game.mute_music()

    def place():
        return game.between(-9, 9), game.between(-2, 2), game.between(-9, 9)

    for _ in range(12):
        name, reach = game.pick("keys", "drone", "tick"), game.pick(None, None, 14)
        options = {"gate": math.inf, "layer": "main", "max_distance": reach}
        voices.append(game.engine.play(name, position=place(), **options))
        game.run(0.03)
        game.pick(*voices).move(place(), fade=game.between(0.1, 0.8), at=game.pick("now", "beat"))
        for _ in range(8):
            ears += [game.between(-0.1, 0.1) for _ in range(3)]
            game.engine.listener(tuple(ears), (game.between(-1, 1), 0, game.between(-1, 0.3)))
            game.run(1 / 60)
        if len(voices) > 3:
            voices.pop(0).release()
    return game


def stealing(seed):
    """More notes than voices: a few at a time, and then more than can even fade."""
    game = Game(seed)
    game.mute_music()
    for gap in (0.04, 0.011, 0.0002):
        for _ in range(24):
            gate = game.pick(0.001, 0.3, math.inf)
            game.engine.play("keys", note=game.between(-12, 12), gate=gate, layer="main")
            game.run(gap)
    for note in range(5):
        game.engine.play("keys", note=note, layer="main")
    game.run(0.5)
    return game


def eviction(seed):
    """More used presets than may play at once."""
    game = Game(seed)
    game.mute_music()
    for _ in range(70):
        game.engine.play("drone", note=game.between(-30, 0), gate=math.inf, velocity=0.2)
        game.run(0.007)
    game.run(0.1)
    return game


def unmuting(seed):
    """Layers that stay silent for seconds, and come back in the middle of their notes."""
    game = Game(seed, scene="busy")
    game.engine.tempo(70)
    for silent in (0.3, 2.7):
        game.engine.play("keys", gate=4, layer="high")
        game.run(0.2)
        game.mute_music()
        game.run(silent)
        for layer in LAYERS:
            game.engine.fader(layer, 1, fade=game.fade())
        game.run(0.6)
    return game


def legato(seed):
    """Notes that a game joins into one line, each outlasting the one before it."""
    game = Game(seed)
    game.mute_music()
    for _ in range(16):
        note, velocity = game.between(-12, 12), game.between(0.3, 1)
        game.engine.play("slide", note=note, velocity=velocity, gate=0.1, pan=game.pick(0, 0.7))
        game.run(game.pick(0.04, 0.1, 0.12, 0.2))
    return game


def steering(seed):
    """Held voices that take a param for their own, and that a game moves in small steps."""
    game, place = Game(seed), np.array([2.0, 0, -3])
    game.mute_music()
    options = {"gate": math.inf, "layer": "main", "position": tuple(place)}
    voices = [game.engine.play("keys", note=note, **options) for note in (0, 7)]
    game.run(0.05)
    voices[0].set("bright", 0.9)
    for _ in range(20):
        game.engine.set("bright", game.between(0, 1), fade=game.fade())
        place += [game.between(-0.1, 0.1) for _ in range(3)]
        game.pick(*voices).move(tuple(place))
        game.run(1 / 30)
    return game


def booth(seed):
    """A master that follows a param, an instrument that ducks, and a tempo that all but stops."""
    game = Game(seed, STAGE.with_name("booth.toml"))
    game.run(0.1)
    for at, layer in ((0.1234, "main"), (0.2345, "side")):
        game.engine.play("ducked", layer=layer, at=at)
    game.engine.set("volume", 0.3, fade=0.2)
    game.run(0.42)
    game.engine.tempo(6)
    game.run(3.5)
    game.engine.fader("tune", 1)
    game.run(0.5)
    return game


def rack(seed):
    """Params move under a held note, whose name a second play then takes."""
    game = Game(seed, STAGE.with_name("rack.toml"))
    for _ in range(8):
        game.run(0.14)
        game.engine.set(game.pick("tone", "swell"), game.between(0.1, 1), fade=game.fade())
    return game


def improvised(seed, is_corrected=False):
    """A random preset gets random commands, or if its seed is odd is rendered as a file."""
    dice = Improviser(seed, is_corrected)
    game = Game(seed, preset := dice.preset())
    if seed % 2 == 0:
        return dice.improvise(game, preset)
    audio = sa.render(preset, channels=2, **dice.pick({}, {"bars": 3.25}, {"duration": 4}))[
        :500_000
    ]
    game.blocks.append(np.pad(audio, ((0, 500_000 - len(audio)), (0, 0))))
    return game


SCRIPTS = {
    f"{script.__name__}({seed})": (script, seed)
    for script, count in {
        commands: 8,
        space: 2,
        stealing: 1,
        eviction: 1,
        unmuting: 1,
        legato: 1,
        booth: 1,
        steering: 1,
        rack: 1,
        improvised: 24,
    }.items()
    for seed in range(count)
}
