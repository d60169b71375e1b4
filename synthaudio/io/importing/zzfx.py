"""This module writes the preset for a ZzFX sound.

ZzFX makes raw waves at 44.1 kHz, and their aliasing is part of its sound. The preset oversamples
them, and then holds each value for a frame, or for longer under `bitCrush`.
"""

import math

import numpy as np

from synthaudio.io.importing.draft import Draft
from synthaudio.io.importing.settings import RATE, Zzfx

SINE, TRIANGLE, SAW, TAN, NOISE, SQUARE = range(6)
_MASTER_VOLUME = 0.3
_SHORTEST_ATTACK = 9 / RATE
_SLIDE_UNIT = 500  # hertz a second


def zzfx_preset(s: Zzfx) -> str:
    draft = Draft("A sound imported from ZzFX.")
    shape = SINE if not s.shape else min(max(math.ceil(s.shape), TRIANGLE), SQUARE)
    held = max(abs(int(s.bit_crush * 100)), 1)  # frames
    length = (s.attack or _SHORTEST_ATTACK) + s.decay + s.sustain + s.release + s.delay
    draft.knob("volume", s.volume * _MASTER_VOLUME, 0, 1, "Gain")
    draft.keys["stop"] = ""
    repeat = abs(int(s.repeat_time * RATE)) / RATE
    sweeps = s.slide or s.delta_slide or s.pitch_jump
    if repeat and (s.tremolo or (sweeps and repeat < length)):
        draft.knob("repeat", repeat, min(repeat, 0.005), 1, "Seconds until the sweeps start again")
    else:
        repeat = 0
    pitch = _pitch(draft, s, repeat, length)
    sound = _wave(draft, s, shape, pitch, repeat, length)
    sound = f"{sound} * {_envelope(draft, s, repeat)}"
    is_smooth = shape in (SINE, TRIANGLE) and s.shape_curve >= 1
    if held > 1 or not is_smooth:
        draft.keys["oversample"] = 8
    sound = _effects(draft, s, sound, held, is_smooth)
    draft.signal("out", f"{sound} * volume * velocity")
    return draft.text()


def _pitch(draft: Draft, s: Zzfx, repeat: float, length: float) -> str:
    draft.comment("Pitch, in hertz.")
    pitch = draft.knob("pitch", s.frequency, 0, 2000, "Hertz, at the start")
    if s.randomness:
        draft.knob("randomness", abs(s.randomness), 0, 1, "How far the pitch differs between plays")
        draft.node("chance", "random", min=-1, max=1)
        pitch += " * (1 + randomness * chance)"
    age = "time"
    if repeat and (s.slide or s.delta_slide):
        age = draft.signal("age", "time - repeat * floor(time / repeat)")
    if s.slide:
        draft.knob("slide", s.slide * _SLIDE_UNIT, -10_000, 10_000, "Hertz a second")
        pitch += f" + slide * {age}"
    if s.delta_slide:
        bend = s.delta_slide * _SLIDE_UNIT
        draft.knob("bend", bend, -50_000, 50_000, "Growth of the slide, each second")
        pitch += f" + bend * {age} ** 2 / 2"
    if s.pitch_jump and s.pitch_jump_time < length:
        draft.knob("jump", s.pitch_jump, -1000, 1000, "Hertz added to the pitch")
        draft.knob("jump_time", _jump_time(s), 0, 1, "Seconds until the jump")
        jumps = "(time >= jump_time)"
        if repeat:  # the first repeat after a jump starts the wait for another
            draft.signal("gap", "repeat * (floor(max(jump_time - 1e-5, 0) / repeat) + 1)")
            jumps = draft.signal("jumps", "floor((time - jump_time) / gap) + 1")
        pitch += f" + jump * {jumps}"
    factors = ""
    if s.modulation:
        draft.knob("modulation", abs(s.modulation), 0, 100, "Swings of the pitch a second")
        factors += f" * {draft.node('swing', 'sine', freq='modulation', phase=0.25)}"
    if s.noise:
        draft.knob("noise", abs(s.noise), 0, 5, "Roughness of the pitch")
        draft.node("jitter", "noise", rate=RATE / 48_000)
        factors += " * (1 + 1.22 * noise * jitter)"  # for the power of a random sine
    if factors and pitch != "pitch":
        pitch = draft.signal("sweep", pitch)
    return draft.signal("hertz", pitch + factors) if pitch + factors != "pitch" else pitch


def _jump_time(s: Zzfx) -> float:
    return max(math.floor(s.pitch_jump_time * RATE), 1) / RATE


def _runs_backwards(s: Zzfx, repeat: float, length: float) -> bool:
    """Tell whether the phase ever falls below where it began."""
    time, step = np.linspace(0, length, 100_000, retstep=True)
    age = time % (repeat or math.inf)
    jumps = (time >= _jump_time(s)) * 1.0
    if repeat:
        jumps = (time - _jump_time(s)) // (math.ceil(_jump_time(s) / repeat) * repeat) + 1
    pitch = s.frequency + _SLIDE_UNIT * (s.slide + s.delta_slide * age / 2) * age
    pitch += s.pitch_jump * jumps
    return bool(s.modulation or np.cumsum(pitch * step).min() < 0)


def _cycles(draft: Draft, pitch: str) -> str:
    return draft.node("cycles", "delay", input=f"cycles + {pitch} / {RATE}", time=1 / RATE)


def _wave(draft: Draft, s: Zzfx, shape: int, pitch: str, repeat: float, length: float) -> str:
    if shape == SQUARE:
        draft.knob("duty", min(s.shape_curve / 2, 1), 0, 1, "The share of a cycle that is high")
        draft.node("wave", "square", freq=pitch, width="duty")
        if not _runs_backwards(s, repeat, length):
            return "wave"
        draft.comment("The wave stays high while it has run further backwards than forwards.")
        return draft.signal("stuck", f"mix(wave, 1, {_cycles(draft, pitch)} < 0)")
    if shape == NOISE:
        draft.comment("The sine of the phase cubed is a chirp that soon turns into noise.")
        draft.signal("angle", f"2 * pi * {_cycles(draft, pitch)}")
        draft.node("hiss", "noise")
        draft.signal("wave", "sin(mix(clip(angle, -99, 99) ** 3, 999 * hiss, abs(angle) > 99))")
    elif shape == TAN:
        draft.comment("A clipped tangent.")
        draft.node("rising", "saw", freq=f"2 * {pitch}")
        draft.signal("angle", "clip(rising, -0.5, 0.5) * pi / 2")
        draft.signal("wave", "sin(angle) / sin(angle + pi / 2)")
    elif shape == SAW:
        draft.node("wave", "saw", freq=f"-{pitch}", phase=0.5)
    elif shape == TRIANGLE:
        draft.node("wave", "triangle", freq=pitch, phase=0.25)
    else:
        draft.node("wave", "sine", freq=pitch)
    if s.shape_curve == 1:
        return "wave"
    draft.knob("curve", s.shape_curve, 0, 5, "0 squares the wave off, and over 1 sharpens it")
    return draft.signal("shaped", "(1 - 2 * (wave < 0)) * clip(abs(wave), 1e-9, 1) ** curve")


def _envelope(draft: Draft, s: Zzfx, repeat: float) -> str:
    draft.comment("The envelope.")
    times: list[str] = []
    points: list[dict[str, str | float]] = []

    def arrive(knob: str, seconds: float, description: str, level: str | float) -> None:
        times.append(draft.knob(knob, seconds, 0, 3, description))
        points.append({"at": " + ".join(times), "to": level})

    level: str | float = 1
    arrive("attack", s.attack or round(_SHORTEST_ATTACK, 4), "Seconds to rise", 1)
    if s.sustain_volume != 1:
        level = "sustain_level"
        arrive("decay", s.decay, "Seconds to fall to the sustain level", level)
        draft.knob("sustain_level", s.sustain_volume, 0, 1, "Gain after the decay")
    if sustain := s.sustain + s.decay * (s.sustain_volume == 1):
        arrive("sustain", sustain, "Seconds to hold", level)
    arrive("release", s.release, "Seconds to fade", 0)
    draft.keys["stop"] = " + ".join(times)
    draft.node("level", "ramp", points=points)
    if not (repeat and s.tremolo):
        return "level"
    draft.knob("tremolo", s.tremolo, 0, 1, "Depth of the level's wobble, once a repeat")
    draft.node("wobble", "sine", freq=f"{'-' * (s.repeat_time < 0)}1 / repeat")
    return "level * mix(1, wobble, tremolo)"


def _effects(draft: Draft, s: Zzfx, sound: str, held: int, is_smooth: bool) -> str:
    rate = str(RATE)
    if held > 1:
        rate = draft.knob("crush", RATE / held, 100, RATE, "Samples a second")
    if held > 1 or not is_smooth:
        draft.comment("Holding each sample gives the aliasing of the original.")
        sound = draft.node("held", "crush", input=sound, bits=24, rate=rate if held > 1 else RATE)
    if s.delay:
        draft.comment("An echo feeds back at half the level, and fades over its last pass.")
        seconds = math.ceil(math.ceil(s.delay * RATE - 1e-6) / held) * held / RATE
        draft.knob("delay", seconds, 0.0001, max(1, math.ceil(seconds)), "Seconds between echoes")
        draft.keys["stop"] = f"{draft.keys['stop']} + delay"
        source = "filtered" if s.filter else "echoing"
        draft.node("echo", "delay", input=source, time="delay", max_time=max(1, math.ceil(seconds)))
        draft.signal("fade", f"clip(({draft.keys['stop']} - time) / delay, 0, 1)")
        sound = draft.signal("echoing", f"({sound} + echo * fade) / 2")
    if not s.filter:
        return sound
    kind = "highpass" if s.filter > 0 else "lowpass"
    draft.knob(kind, 2 * abs(s.filter) / held, 0, 10_000 // held + 1, "Hertz")
    if held == 1:
        return draft.node("filtered", kind, input=sound, freq=kind, q=2)
    draft.comment("The filter is a biquad with a Q of 2 that runs at the crushed rate.")
    for name, source in ("x1", sound), ("x2", "x1"), ("y1", "filtered"), ("y2", "y1"):
        draft.node(name, "delay", input=source, time="1 / crush", max_time=max(0.01, held / 40_000))
    draft.signal("g", f"sin(pi * {kind} / crush) / sin(pi * {kind} / crush + pi / 2)")
    forward = f"{sound} - 2 * x1 + x2" if s.filter > 0 else f"g * g * ({sound} + 2 * x1 + x2)"
    back = "2 * (1 - g * g) * y1 - (1 - g / 2 + g * g) * y2"
    return draft.signal("filtered", f"({forward} + {back}) / (1 + g / 2 + g * g)")
