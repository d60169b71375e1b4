"""A small game for the mixer's tests, with one sound of each kind that the mixer can play."""

import math
import random

import numpy as np
import soundfile
from support import RATE

import synthaudio as sa
from synthaudio.plan import streams

GAME = """
seed = 5
levels.cave = "./cave.toml"
params.bright = { default = 900, min = 200, max = 4000 }

[layers]
steps = { output = "world" }
world = { output = "sfx" }
sfx = {}
music = {}

[use]
whole = "./whole.toml"
few = { preset = "./beep.toml", voices = 2, cooldown = 0.01, steal = "quietest" }
short = { file = "tone.wav", loop = true }
long = { file = "tone.wav", loop = true, stream = true }

[instruments.plain]
voices = 6
nodes.tone = { type = "sine", freq = 440 }
nodes.level = { type = "adsr", attack = 0.01, sustain = 1, release = 0.02 }
nodes.out = "0.1 * tone * level * velocity"

[instruments.fine]
oversample = 2
nodes.tone = { type = "sine", freq = 440 }
nodes.level = { type = "adsr", attack = 0.01, sustain = 1, release = 0.02 }
nodes.out = "0.1 * tone * level"

[instruments.hiss]
nodes.air = { type = "noise" }
nodes.soft = { type = "lowpass", input = "air", freq = "bright" }
nodes.level = { type = "adsr", attack = 0.01, sustain = 1, release = 0.02 }
nodes.out = "0.1 * soft * level"

[instruments.lined]
nodes.tone = { type = "sine", freq = 440 }
nodes.level = { type = "adsr", attack = 0.01, sustain = 1, release = 0.02 }
nodes.late = { type = "delay", input = "tone * level", time = 0.004 }
nodes.out = "0.1 * late * level"

[instruments.treated]
effects = [{ type = "lowpass", freq = 9000 }]
nodes.tone = { type = "sine", freq = 440 }
nodes.level = { type = "adsr", attack = 0.01, sustain = 1, release = 0.02 }
nodes.out = "0.1 * tone * level"

[instruments.posted]
post = "level"
nodes.tone = { type = "sine", freq = 440 }
nodes.level = { type = "adsr", attack = 0.01, sustain = 1, release = 0.02 }
nodes.out = "0.1 * tone * level"

[instruments.tied]
legato = true
nodes.tone = { type = "sine" }
nodes.level = { type = "adsr", attack = 0.01, sustain = 1, release = 0.02 }
nodes.out = "0.1 * tone * level"
"""
BEEP = """
[instruments.beep.nodes]
tone = { type = "sine", freq = 440 }
level = { type = "adsr", attack = 0.01, sustain = 1, release = 0.02 }
out = "0.1 * tone * level * velocity"
"""
CAVE = """
params.size = { default = 1, min = 0, max = 2 }
use.wind = { file = "tone.wav", loop = true, stream = true }
use.bats = "./whole.toml"

[instruments.torch.nodes]
tone = { type = "sine", freq = 440 }
level = { type = "adsr", attack = 0.01, sustain = 1, release = 0.02 }
out = "0.1 * tone * level * size"
"""
TONES = ["plain", "fine", "lined", "treated", "posted", "tied", "whole", "short", "long"]  # 440 Hz
KINDS = [*TONES, "hiss"]
LEVEL_SOUNDS = ["cave.torch", "cave.wind", "cave.bats"]
LAYERS = ["steps", "world", "sfx", "music"]
FADE = 240  # frames: 5 ms
# A 5 ms fade bends a sine by 1/240 of its peak, on top of the sine's own curvature.
SMOOTH = 0.1 * ((2 * math.pi * 440 / RATE) ** 2 + 1.5 / FADE)


def sine(seconds, hertz=440, rate=RATE):
    return 0.1 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def write_game(folder):
    """Return the path of the game."""
    soundfile.write(folder / "tone.wav", np.tile(sine(0.25)[:, None], 2), RATE, "FLOAT")
    whole = f"master.gain = 0.99\n{BEEP}"  # a master makes it play as a nested preset
    for name, text in {"game": GAME, "beep": BEEP, "whole": whole, "cave": CAVE}.items():
        (folder / f"{name}.toml").write_text(text, "utf-8")
    return folder / "game.toml"


def holding(game, sound, rate=RATE, **options):
    """Return an engine, and the voice of a sound that it holds on the innermost layer."""
    engine = sa.Engine(game, rate=rate)
    return engine, engine.play(sound, **{"gate": math.inf, "layer": "steps", **options})


def hertz_of(audio, rate=RATE):
    """The mean frequency of a sine, from its first and last rising zero crossings."""
    left = audio[:, 0].astype(float)
    before = np.flatnonzero((left[:-1] < 0) & (left[1:] >= 0))
    times = before + left[before] / (left[before] - left[before + 1])
    return rate * (len(times) - 1) / (times[-1] - times[0])


def roughness(audio):
    """The largest second difference. That of a sine is its peak times (2 pi f / rate) squared."""
    return abs(np.diff(audio.astype(float), 2, axis=0)).max()


def losses(engine):
    """Return the kind, name and frame of each event that is not a beat."""
    events = (event for event in engine.events() if event.kind != "beat")
    return [(event.kind, event.name, round(event.seconds * engine.rate)) for event in events]


def unhurried(player, frames):
    """Render a `Cardless` player, which is quicker than real time and so must wait for the disk."""
    blocks = []
    for first in range(0, frames, 1024):
        streams.keep_up(player._runtime())
        blocks.append(player.render(min(1024, frames - first)))
    return np.concatenate(blocks)


def improvise(player, seed, render, steps=60, longest=2500):
    """Send seeded commands of every kind, and return what `render(frames)` gave between them."""
    chance, voices, level, audio = random.Random(seed), [], None, []
    pick = chance.choice

    def place():
        return chance.uniform(-14, 14), 0, chance.uniform(-3, 3)

    for _ in range(steps):
        fade, layer, dice = pick([0, 0, 0.02, 0.1]), pick(LAYERS), chance.random()
        if dice < 0.3 or not voices:
            sound = pick([*KINDS, "few", "few", *(2 * LEVEL_SOUNDS if level else ())])
            space = {"position": place(), "max_distance": pick([None, 8]), "doppler": pick([0, 1])}
            options = {"gate": pick([0.02, 0.3, math.inf]), **pick([{}, space])}
            voices.append(player.play(sound, layer=layer, **options))
        elif dice < 0.62:
            voice = pick(voices[-5:])
            method, value = pick(
                [
                    (voice.volume, pick([0, 0.5, 1])),
                    (voice.pitch, pick([-13, 0, 7, 30])),
                    (voice.occlude, pick([0, 0.6, 1])),
                    (voice.move, place()),
                ]
            )
            method(value, fade=fade)
        elif dice < 0.66:
            pick(voices[-5:]).release()
        elif dice < 0.7:
            pick(voices[-5:]).stop(fade=fade)
        elif dice < 0.8:
            pick([player.pause, player.resume, player.resume])(layer)
        elif dice < 0.86:
            player.speed(pick([0.3, 1, 1, 2.5]), layer=layer, fade=fade)
        elif dice < 0.91:
            player.volume(pick([0, 0.5, 1]), layer=layer, fade=fade)
        elif dice < 0.94:
            player.listener(place())
        elif dice < 0.96:
            player.set("bright", chance.uniform(200, 4000), fade=fade)
        else:
            level = level.unload(fade=fade) if level else player.load("cave")
        if frames := pick([0, chance.randint(1, 200), chance.randint(1, longest)]):
            audio.append(render(frames))
    return np.concatenate([*audio, render(longest)])
