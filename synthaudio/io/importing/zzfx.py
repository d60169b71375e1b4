"""This module writes the preset for a ZzFX sound.

ZzFX makes raw waves at 44.1 kHz, and their aliasing is part of its sound. The preset oversamples
them, and then holds each value for a frame, or for longer under `bitCrush`.
"""

import math

import numpy as np

from synthaudio.io.importing.draft import Draft
from synthaudio.io.importing.envelope import Envelope
from synthaudio.io.importing.settings import RATE, Zzfx

SINE, TRIANGLE, SAW, TAN, NOISE, SQUARE = range(6)
_MASTER_VOLUME = 0.3
_SHORTEST_ATTACK = 0.0002  # nine frames
_SLIDE_UNIT = 500  # hertz a second
_HALF_FRAME = 0.00001


def zzfx_preset(s: Zzfx) -> str:
    draft = Draft("A sound imported from ZzFX.")
    shape = min(max(math.ceil(s.shape), TRIANGLE), SQUARE) if s.shape else SINE
    crush = max(abs(int(s.bit_crush * 100)), 1)
    draft.knob("volume", s.volume * _MASTER_VOLUME, 0, 1, "Gain")
    sound = _wave(draft, s, shape, _pitch(draft, s, crush))
    envelope = _envelope(draft, s)
    sound += f" * {envelope.write()}"
    if _repeat(s) and s.tremolo:
        draft.knob("tremolo", s.tremolo, 0, 1, "Depth of the level's wobble, once a repeat")
        draft.node("wobble", "sine", freq=f"{'-' * (s.repeat_time < 0)}1 / repeat")
        sound += " * mix(1, wobble, tremolo)"
    end = envelope.end + " + delay" * bool(s.delay)
    draft.keys["stop"] = end + envelope.margin
    is_held = crush > 1 or shape > TRIANGLE or s.shape_curve < 1
    if s.delay:
        sound = _echo(draft, s, sound, end, is_held)
    if is_held:
        draft.keys["oversample"] = 8
        sound = _hold(draft, sound, crush)
    if s.filter:
        sound = _filter(draft, s, sound, crush)
    draft.signal("out", f"{draft.unheld(sound) if is_held else sound} * volume * velocity")
    return draft.text()


def _length(s: Zzfx) -> float:
    return (s.attack or _SHORTEST_ATTACK) + s.decay + s.sustain + s.release + s.delay


def _repeat(s: Zzfx) -> float:
    """Return the seconds between repeats, or 0 if they change nothing."""
    seconds = abs(int(s.repeat_time * RATE)) / RATE
    sweeps = s.slide or s.delta_slide or s.pitch_jump
    return seconds if s.tremolo or (sweeps and seconds < _length(s)) else 0


def _jump_time(s: Zzfx) -> float:
    return max(math.floor(s.pitch_jump_time * RATE), 1) / RATE


def _pitch(draft: Draft, s: Zzfx, crush: int) -> str:
    # ZzFX's slides run about half a frame ahead of the clock, and its modulation as far behind.
    # Only a crushed sound shows that, in which part of each cycle its samples land on.
    lead = 0.5 / RATE if crush > 1 else 0
    slide, bend = s.slide * _SLIDE_UNIT, s.delta_slide * _SLIDE_UNIT
    start, slide = s.frequency + slide * lead, slide + 2 * bend * lead
    draft.comment("Pitch, in hertz.")
    pitch = draft.knob("pitch", start, 0, 2000, "Hertz, at the start")
    if s.randomness:
        draft.knob("randomness", abs(s.randomness), 0, 1, "How far the pitch differs between plays")
        draft.node("chance", "random", min=-1, max=1)
        pitch += " * (1 + randomness * chance)"
    age = "time"
    if repeat := _repeat(s):
        draft.knob("repeat", repeat, min(repeat, 0.005), 1, "Seconds until it all starts again")
        age = draft.signal("age", "time % repeat") if s.slide or s.delta_slide else age
    if slide:
        draft.knob("slide", slide, -10_000, 10_000, "Hertz a second")
        pitch += f" + slide * {age}"
    if bend:
        draft.knob("bend", bend, -50_000, 50_000, "Growth of the slide, each second")
        pitch += f" + bend * {age} ** 2 / 2"
    if s.pitch_jump and s.pitch_jump_time < _length(s):
        draft.knob("jump", s.pitch_jump, -1000, 1000, "Hertz added to the pitch")
        draft.knob("jump_time", _jump_time(s), 0, 1, "Seconds until the jump")
        jumps = "(time >= jump_time)"
        if repeat:  # the first repeat after a jump starts the wait for another
            draft.signal("gap", "repeat * max(ceil((jump_time - 1e-6) / repeat), 1)")
            jumps = draft.signal("jumps", "floor((time - jump_time) / gap) + 1")
        pitch += f" + jump * {jumps}"
    factors = ""
    if s.modulation:
        draft.knob("modulation", abs(s.modulation), 0, 100, "Swings of the pitch a second")
        phase = 0.25 - abs(s.modulation) * lead
        factors += f" * {draft.node('swing', 'sine', freq='modulation', phase=phase)}"
    if s.noise:
        draft.knob("noise", abs(s.noise), 0, 5, "Roughness of the pitch")
        draft.node("jitter", "noise", rate=RATE / 48_000)
        factors += " * (1 + 1.22 * noise * jitter)"  # for the power of a random sine
    if factors and pitch != "pitch":
        pitch = draft.signal("sweep", pitch)
    return draft.signal("hertz", pitch + factors) if pitch + factors != "pitch" else pitch


def _runs_backwards(s: Zzfx) -> bool:
    """Tell whether the phase may fall below where it began."""
    time, step = np.linspace(0, _length(s), 100_000, retstep=True)
    age, jumps = time, (time >= _jump_time(s)) * 1.0
    if repeat := _repeat(s):
        age, gap = time % repeat, math.ceil(_jump_time(s) / repeat) * repeat
        jumps = (time - _jump_time(s)) // gap + 1
    pitch = s.frequency + _SLIDE_UNIT * (s.slide + s.delta_slide * age / 2) * age
    return bool(s.modulation or np.cumsum((pitch + s.pitch_jump * jumps) * step).min() < 0)


def _cycles(draft: Draft, pitch: str) -> str:
    """Add a count of the cycles so far, which an oscillator would not tell."""
    draft.signal("frame", _clock("1"))
    draft.node("counted", "hold", input=f"cycles + {pitch} / {RATE}", trigger="frame")
    return draft.node("cycles", "delay", input="counted", time=_HALF_FRAME)


def _clock(frames: str) -> str:
    return f"(time * {RATE} + 1.01) % {frames} < 0.5"


def _wave(draft: Draft, s: Zzfx, shape: int, pitch: str) -> str:
    draft.comment("The wave.")
    if shape == SQUARE:
        draft.knob("duty", min(s.shape_curve / 2, 1), 0, 1, "The share of a cycle that is high")
        draft.node("wave", "square", freq=pitch, width="duty")
        if not _runs_backwards(s):
            return "wave"
        draft.comment("It stays high while it has run further backwards than forwards.")
        return f"mix(wave, 1, {_cycles(draft, pitch)} < 0)"
    if shape == NOISE:
        draft.comment("The sine of the phase cubed is a chirp that soon turns into noise.")
        draft.signal("angle", f"2 * pi * {_cycles(draft, pitch)}")
        draft.node("hiss", "random", min=-3.1416, max=3.1416, trigger="frame")
        draft.signal("wave", "sin(clip(angle, -99, 99) ** 3 + hiss * (abs(angle) > 99))")
    elif shape == TAN:
        draft.comment("A clipped tangent.")
        draft.node("rising", "saw", freq=f"2 * {pitch}")
        draft.signal("angle", "clip(rising, -0.5, 0.5) * pi / 2")
        draft.signal("wave", "sin(angle) / cos(angle)")
    elif shape == SAW:
        draft.node("wave", "saw", freq=f"-{pitch}", phase=0.5)
    elif shape == TRIANGLE:
        draft.node("wave", "triangle", freq=pitch, phase=0.25)
    else:
        draft.node("wave", "sine", freq=pitch)
    if s.shape_curve == 1:
        return "wave"
    draft.knob("curve", s.shape_curve, 0, 5, "0 squares the wave off, and over 1 sharpens it")
    return draft.signal("shaped", "sign(wave) * clip(abs(wave), 1e-9, 1) ** curve")


def _envelope(draft: Draft, s: Zzfx) -> Envelope:
    envelope = Envelope(draft)
    envelope.stage("attack", s.attack or _SHORTEST_ATTACK, "Seconds to rise", 1)
    level: str | float = 1
    if s.sustain_volume != 1:
        level = "sustain_level"
        envelope.stage("decay", s.decay, "Seconds to fall to the sustain level", level)
        draft.knob("sustain_level", s.sustain_volume, 0, 1, "Gain after the decay")
    if sustain := s.sustain + s.decay * (s.sustain_volume == 1):
        envelope.stage("sustain", sustain, "Seconds to hold", level)
    envelope.stage("release", s.release, "Seconds to fade", 0)
    return envelope


def _echo(draft: Draft, s: Zzfx, sound: str, end: str, is_held: bool) -> str:
    draft.comment("An echo feeds back at half the level, and fades over its last pass.")
    seconds = max(math.ceil(s.delay * RATE - 1e-6), 1) / RATE
    longest = math.ceil(seconds)
    draft.knob("delay", seconds, min(seconds, 0.001), longest, "Seconds between echoes")
    source = "filtered" if s.filter else "held" if is_held else "echoing"
    time = f"delay - {_HALF_FRAME:f}".rstrip("0") if is_held else "delay"  # the middle of a step
    draft.node("echo", "delay", input=source, time=time, max_time=longest)
    draft.signal("fade", f"clip(({end} - time) / delay, 0, 1)")
    return draft.signal("echoing", f"({sound} + echo * fade) / 2")


def _hold(draft: Draft, sound: str, crush: int) -> str:
    draft.comment("Holding each of ZzFX's 44,100 samples a second gives its aliasing.")
    draft.knob("crush", crush, 1, 100, "Frames for which each sample is held")
    draft.signal("clock", _clock("crush"))
    return draft.node("held", "hold", input=sound, trigger="clock")


def _filter(draft: Draft, s: Zzfx, sound: str, crush: int) -> str:
    kind = "highpass" if s.filter > 0 else "lowpass"
    draft.knob(kind, 2 * abs(s.filter), 0, 22_000, "Hertz" + ", divided by crush" * (crush > 1))
    if crush == 1:
        draft.comment("A resonant filter.")
        return draft.node("filtered", kind, input=sound, freq=kind, q=2)
    draft.comment("A biquad filter with a Q of 2, which steps only as often as the sound does.")
    for letter, source in ("x", sound), ("y", "filtered"):
        draft.node(f"{letter}1", "delay", input=source, time=_HALF_FRAME)
        longest = max(0.005, crush / 20_000)
        draft.node(
            f"{letter}2", "delay", input=source, time=f"1.5 * crush / {RATE}", max_time=longest
        )
    draft.signal("g", f"sin(pi * {kind} / {RATE}) / cos(pi * {kind} / {RATE})")
    forward = f"{sound} - 2 * x1 + x2" if s.filter > 0 else f"g * g * ({sound} + 2 * x1 + x2)"
    draft.signal("y", f"{forward} + 2 * (1 - g * g) * y1 - (1 - g / 2 + g * g) * y2")
    return draft.node("filtered", "hold", input="y / (1 + g / 2 + g * g)", trigger="clock")
