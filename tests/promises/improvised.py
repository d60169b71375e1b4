"""Seeded random presets, each rendered as a file or driven by random commands.

What these functions draw is part of their pins, so add others and edit none.
"""

import math
import random

import synthaudio as sa

PARAMS = {"a": {"default": 0.3, "min": 0, "max": 1}, "b": {"default": 2, "min": 1, "max": 4}}
LEVEL = {"type": "adsr", "attack": 0.004, "decay": 0.1, "sustain": 0.5, "release": 0.06}
NODES = {
    "wave": {"type": "triangle"},
    "level": LEVEL,
    "out": "wave * level * velocity * (0.1 + a / 9)",
}
HISS = {
    "wave": {"type": "noise", "seconds": 0.2},
    "level": LEVEL,
    "out": "wave * level * velocity / 9",
}
INSTRUMENTS = {
    "keys": {"nodes": NODES, "note": "C4", "voices": 5},
    "hat": {"nodes": HISS, "oneshot": True, "gate": "0.01 * b"},
    "pad": {"nodes": NODES, "note": "b - 20", "effects": [{"type": "echo", "time": 0.05}]},
}
LAYERS = ("low", "high", "main")
LENGTHS = ("Q", "E", "S", "E.", "12", "6", "20", "28", "H", "Q~S", "7", "5.5")
SHARES = ("a", "1 - a", "b / 4", "a * a", "smoothstep(0, 1, a)", "db(-6 * b)", "abs(sin(7 * b))")
COUNTS = ("b", "floor(2 * a + 1.5)", "2 ** (b > 2)", "clip(log2(b) + 1, 1, 3)", "sqrt(b) + a")


class Improviser:
    """With `is_corrected`, it also draws swing, space and more that release 0.1 got wrong."""

    def __init__(self, seed, is_corrected=False):
        self._draw, self.is_corrected = random.Random(seed).random, is_corrected

    def pick(self, *options):
        return options[int(self._draw() * len(options))]

    def between(self, low, high, digits=2):
        return round(low + (high - low) * self._draw(), digits)

    def some(self, most, make):
        return [make() for _ in range(self.pick(*range(most + 1)))]

    def share(self):
        return self.pick(self.between(0.1, 1), self.pick(*SHARES))

    def count(self):
        return self.pick(1, 2, 3, self.pick(*COUNTS))

    def tempo(self):
        return self.pick(120, 144, 250, 384, self.between(90, 400), self.between(90, 400, 13))

    def point(self):
        return [self.between(-6, 6) for _ in range(3)] if self.is_corrected else None

    def line(self, depth=2):
        def item():
            note = (
                f"{self.pick('-', 'x', 'C4', '3', '-5.5', '0+4+7', 'E4@0.5')} {self.pick(*LENGTHS)}"
            )
            if not depth or self.pick(0, 1, 1):
                return note
            options = " | ".join(self.line(depth - 1) for _ in range(self.pick(1, 2, 3)))
            return (
                f"({options}){self.pick('', '?', '*2', '?*3')}"
                if depth < 2 or self.pick(0, 1)
                else "$riff"
            )

        return " ".join(item() for _ in range(self.pick(1, 2, 4)))

    def generator(self):
        common = {"evolve": self.pick(True, False), "seed": self.pick(None, None, -7, 2**63 + 5)}
        key = {
            "root": self.pick(None, "D3", -3.3, "b - 9"),
            "scale": self.pick(None, "blues", "lydian"),
        }
        lengths = self.pick([4, 8], [8, 12, 16], [2, "Q.", 16])
        form = {"form": self.pick("A", "AB", "ABAC"), "bars": self.count(), "lengths": lengths}
        order = self.pick("up", "down", "updown", "random")
        return common | self.pick(
            {"type": "euclid", "pulses": self.count(), "steps": 7, "rotate": self.pick(0, -2, "b")},
            {
                "type": "arpeggio",
                "order": order,
                "octaves": self.count(),
                "step": self.pick(8, 12),
                **key,
            },
            {"type": "bassline", "smooth": self.pick(None, 0, self.share()), **key, **form},
            {
                "type": "melody",
                "rests": self.share(),
                "below": self.pick(0, 5, "b * 5"),
                **key,
                **form,
            },
        )

    def track(self):
        source = self.pick(
            {"notes": self.line()}, {"steps": "x.o.x5."}, {"generate": self.generator()}
        )
        return source | {
            "instrument": self.pick(*INSTRUMENTS, "lead" if self.is_corrected else "keys"),
            "layer": self.pick(*LAYERS),
            "hold": self.pick(1, 1.5, self.share()),
            "velocity": self.share(),
            "detune": self.pick(0, "12 * a"),
            "pan": self.pick(0, 0.5, "2 * a - 1"),
            "swing": self.pick(0, 0.2, 0.5, "a / 2") if self.is_corrected else 0,
            "repeat": self.pick(None, None, 0, self.count()),
        }

    def entry(self, sounds):
        bar_beat = f"{self.pick(1, 2, 3)}:{self.pick(1, 1, 2.5, 4, 1.333)}"
        fade, voice = self.pick(0, 0, 0.003, self.share()), self.pick("one", "two")
        play = {"play": self.pick(*sounds), "gate": self.pick(None, math.inf, self.share())}
        play |= {"note": self.pick(None, "b"), "seed": self.pick(None, 3), "position": self.point()}
        return {"at": self.pick(0, self.between(0, 3), "b / 2", bar_beat, bar_beat)} | self.pick(
            play | {"voice": voice, "layer": self.pick(*LAYERS)},
            play | {"params": {"a": self.share()}, "pan": self.share()},
            {"release": voice},
            {"set": "a", "value": self.share(), "fade": fade, "voice": self.pick(None, voice)},
            {
                "set": self.pick("b", "inner.b" if "inner" in sounds else "b"),
                "value": self.between(1, 4),
            },
            {"fader": self.pick(*LAYERS), "value": self.share(), "fade": fade},
            {"tempo": self.pick(self.tempo(), "100 + 77 * b")},
            {"meter": self.pick("3/4", "7/8", "5/16", "2/2")},
            {"mark": "here"},
        )

    def preset(self, depth=1):
        use = {"inner": self.preset(depth - 1)} if depth and self.pick(0, 1) else {}
        sounds = (*INSTRUMENTS, *use, *use)

        def scene(other):
            timeline = self.some(2, lambda: self.entry(sounds))
            timeline += self.some(1, lambda: {"at": self.pick("2:1", "2:3", 1.1), "scene": other})
            layers = {"low": self.share(), self.pick("high", "main"): self.pick(0, 1)}
            return {"layers": layers, "restart": self.some(1, lambda: "low"), "timeline": timeline}

        named = [{"at": 0.2, "play": "keys", "voice": voice} for voice in ("one", "two")]
        reverb = {"type": "reverb", "seconds": self.pick(0.03, 0.9), "wet": self.pick(0.3, "a")}
        limiter = [{"type": "limiter"}] * (self.is_corrected and self.pick(0, 1))
        return sa.Preset(
            use=use,
            params=PARAMS,
            instruments=INSTRUMENTS | {"lead": {"nodes": NODES, "legato": True, "glide": 0.02}},
            seed=self.pick(0, 12, -1, 10**19),
            tempo=self.tempo(),
            meter=self.pick("4/4", "4/4", "3/4", "6/8", "5/8"),
            chords=self.pick(None, "Am H F Q G7 Q.", "Cmaj7 W Ebdim 12 Bsus4 H"),
            phrases={"riff": self.line(1)},
            layers={
                "low": {"sends": {"high": "a"}},
                "high": {"effects": self.some(1, lambda: reverb) + limiter},
            },
            tracks=self.some(3, self.track),
            timeline=named + self.some(8, lambda: self.entry(sounds)),
            scenes={"day": scene("night"), "night": scene("day")},
            scene=self.pick(None, "day"),
            bars=self.pick(None, 2.5) if not depth else None,
        )

    def command(self, game, sounds, voices):
        engine, at, fade = game.engine, game.when(), game.fade()
        gate, note = self.pick(None, 0.2, math.inf), self.pick(None, self.between(-9, 9))
        self.pick(
            lambda: voices.append(
                engine.play(self.pick(*sounds), gate=gate, note=note, position=self.point(), at=at)
            ),
            lambda: voices.append(
                engine.play(self.pick(*sounds), gate=gate, params={"b": 3}, at=at)
            ),
            lambda: self.pick(*voices[-3:]).release(at=at),
            lambda: self.pick(*voices[-3:]).set("a", self.between(0, 1), fade=fade, at=at),
            lambda: (
                self.is_corrected and self.pick(*voices[-3:]).move(self.point(), fade=fade, at=at)
            ),
            lambda: self.is_corrected and engine.listener(self.point(), self.point(), at=at),
            lambda: engine.set(self.pick("a", "b"), self.between(0, 4), fade=fade, at=at),
            lambda: engine.fader(self.pick(*LAYERS), self.pick(0, 0.7), fade=fade, at=at),
            lambda: engine.scene(self.pick("day", "night"), fade=fade, at=at),
            lambda: engine.tempo(self.tempo(), at=at),
        )()

    def improvise(self, game, preset):
        sounds = (*INSTRUMENTS, *preset.use, *["lead"] * 2 * self.is_corrected)
        voices = [game.engine.play("keys")]
        for _ in range(30):
            self.command(game, sounds, voices)
            game.run(self.pick(0, 0.05, 0.3))
        return game
