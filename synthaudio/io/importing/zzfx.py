"""This module writes the preset for a ZzFX sound.

ZzFX makes raw waves at 44.1 kHz, and their aliasing is part of its sound. Its noise is not random
either, but the sine of huge numbers. So the preset does the same sums, frame for frame.
"""

import math

from synthaudio.io.importing.draft import Draft
from synthaudio.io.importing.envelope import Envelope
from synthaudio.io.importing.settings import RATE, Zzfx

SINE, TRIANGLE, SAW, TAN, NOISE, SQUARE = range(6)
_MASTER_VOLUME = 0.3
_SHORTEST_ATTACK = 9 / RATE
_SLIDE_UNIT = 500  # hertz a second
_HUGE_ANGLE = math.atan2(math.sin(2**42), math.cos(2**42))  # 2 ** 42 radians, less whole turns


def zzfx_preset(s: Zzfx) -> str:
    """Return the TOML of a preset that sounds like these settings."""
    draft = Draft("A sound imported from ZzFX.")
    crush = max(abs(int(s.bit_crush * 100)), 1)
    draft.knob("volume", s.volume * _MASTER_VOLUME, 0, 1, "Gain")
    sound = _wave(draft, s, _pitch(draft, s))
    envelope = _envelope(draft, s)
    sound += f" * {envelope.write()}"
    if _repeat(s) and s.tremolo:
        draft.knob("tremolo", s.tremolo, 0, 1, "Depth of the level's wobble, once a repeat")
        draft.node("wobble", "sine", freq=f"{'-' * (s.repeat_time < 0)}{RATE} / lap")
        sound += " * mix(1, wobble, tremolo)"
    end = envelope.end + " + delay" * bool(s.delay)
    draft.keys["stop"] = end + envelope.margin
    if s.delay:
        sound = _echo(draft, s, sound, end, crush)
    if crush > 1:
        sound = _crush(draft, sound, crush)
    if s.filter:
        sound = _filter(draft, s, sound, crush)
    draft.signal("out", f"{sound} * volume * velocity")
    return draft.text()


def _length(s: Zzfx) -> float:
    return (s.attack or _SHORTEST_ATTACK) + s.decay + s.sustain + s.release + s.delay


def _seconds(frames: int) -> float:
    """Return a time with just enough digits to be rounded back to these frames."""
    return round(frames / RATE, 5)


def _jumps(s: Zzfx) -> bool:
    return s.pitch_jump != 0 and s.pitch_jump_time < _length(s)


def _sweeps(s: Zzfx) -> bool:
    return bool(s.slide or s.delta_slide or _jumps(s))


def _repeat(s: Zzfx) -> float:
    """Return the seconds between repeats, or 0 if they change nothing."""
    seconds = _seconds(abs(int(s.repeat_time * RATE)))
    return seconds if s.tremolo or (_sweeps(s) and seconds < _length(s)) else 0


def _pitch(draft: Draft, s: Zzfx) -> str:
    draft.comment("Pitch, in hertz.")
    pitch = draft.knob("pitch", s.frequency, 0, 2000, "Hertz, at the start")
    if s.randomness:
        draft.knob("randomness", abs(s.randomness), 0, 1, "How far the pitch differs between plays")
        draft.node("chance", "random", min=-1, max=1)
        pitch += " * (1 + randomness * chance)"
    if repeat := _repeat(s):
        draft.knob("repeat", repeat, min(repeat, 0.005), 1, "Seconds until it all starts again")
        draft.signal("lap", f"round(repeat * {RATE})")
    pitch += _slide(draft, s) + _jump(draft, s)
    factors = ""
    if s.modulation:
        draft.knob("modulation", abs(s.modulation), 0, 100, "Swings of the pitch a second")
        factors += f" * {draft.signal('swing', 'cos(2 * pi * modulation * time)')}"
    if s.noise:
        draft.knob("noise", s.noise, 0, 5, "Roughness of the pitch")
        factors += f" * (1 + noise * {_jitter(draft)})"
    if factors and pitch != "pitch":
        pitch = f"({pitch})"
    return draft.signal("hertz", pitch + factors) if pitch + factors != "pitch" else pitch


def _slide(draft: Draft, s: Zzfx) -> str:
    """Return the terms that the slides add to the pitch. They act from the very first frame."""
    if not (s.slide or s.delta_slide):
        return ""
    terms = ""
    draft.signal("age", f"({draft.frame()}{' % lap' * bool(_repeat(s))} + 1) / {RATE}")
    if s.slide:
        draft.knob("slide", s.slide * _SLIDE_UNIT, -10_000, 10_000, "Hertz a second")
        terms += " + slide * age"
    if s.delta_slide:
        bend = s.delta_slide * _SLIDE_UNIT
        draft.knob("bend", bend, -50_000, 50_000, "Growth of the slide, each second")
        terms += f" + bend * age * (age + 1 / {RATE}) / 2"
    return terms


def _jump(draft: Draft, s: Zzfx) -> str:
    """Return the term that the jumps add to the pitch."""
    if not _jumps(s):
        return ""
    draft.knob("jump", s.pitch_jump, -1000, 1000, "Hertz added to the pitch")
    seconds = _seconds(max(math.floor(s.pitch_jump_time * RATE), 1))
    draft.knob("jump_time", seconds, 0, 1, "Seconds until the jump")
    frame = draft.frame()
    draft.signal("wait", f"round(jump_time * {RATE})")
    if not _repeat(s):
        return f" + jump * ({frame} >= wait)"
    # The first repeat after a jump starts the wait for another.
    draft.signal("jumps", f"floor(({frame} - wait) / (lap * max(ceil(wait / lap), 1))) + 1")
    return " + jump * jumps"


def _jitter(draft: Draft) -> str:
    """Add the sine of the frame's fifth power, which is too large for `sin` to take whole."""
    frame = draft.frame()
    draft.signal("power", f"{frame} ** 3 * {frame} ** 2")
    draft.signal("top", "floor(power / 2 ** 42)")
    return draft.signal("jitter", f"sin(power - top * 2 ** 42 + top % 2 ** 44 * {_HUGE_ANGLE})")


def _wave(draft: Draft, s: Zzfx, pitch: str) -> str:
    shape = min(max(math.ceil(s.shape), TRIANGLE), SQUARE) if s.shape else SINE
    # Past half the sample rate, where a sweep may go, an oscillator would not fold back.
    if shape == SINE and not (_sweeps(s) or s.noise) and abs(s.frequency) < RATE / 4:
        draft.comment("The wave.")
        draft.node("wave", "sine", freq=pitch)
    elif shape == NOISE:
        _chirp(draft, pitch)
    else:
        draft.comment("A raw wave, which aliases as ZzFX's does.")
        step = f"phase + {pitch} / {RATE}"
        draft.node("phase", "delay", input=f"({step}) % 1", time=0)
        if shape == SQUARE:
            return _square(draft, s, step)
        waves = {
            SINE: "sin(2 * pi * phase)",
            TRIANGLE: "abs(4 * phase - 2) - 1",
            SAW: "1 - 2 * phase",
            TAN: "clip(sin(2 * pi * phase) / cos(2 * pi * phase), -1, 1)",
        }
        draft.signal("wave", waves[shape])
    if s.shape_curve == 1:
        return "wave"
    draft.knob("curve", s.shape_curve, 0, 5, "0 squares the wave off, and over 1 sharpens it")
    return draft.signal("shaped", "sign(wave) * clip(abs(wave), 1e-9, 1) ** curve")


def _square(draft: Draft, s: Zzfx, step: str) -> str:
    draft.knob("duty", min(s.shape_curve / 2, 1), 0, 1, "The share of a cycle that is high")
    falls = min(s.frequency, s.slide, s.delta_slide, s.pitch_jump) < 0
    if not (falls or s.modulation or s.noise):
        return draft.signal("wave", "2 * (phase < duty) - 1")
    draft.comment("It stays high while it has run further backwards than forwards.")
    draft.node("cycles", "delay", input=f"cycles + floor({step})", time=0)
    return draft.signal("wave", "2 * max(phase < duty, cycles < 0) - 1")


def _chirp(draft: Draft, pitch: str) -> None:
    draft.comment(
        "The sine of the angle cubed is a chirp that turns into noise. The angle needs many "
        "digits, so it is kept in two parts, and `time` makes their sum a float64."
    )
    draft.signal("angle", "coarse + fine + 0 * time")
    draft.signal("next", f"(angle + 2 * pi * {pitch} / {RATE}) * 2048")
    draft.node("coarse", "delay", input="floor(next) / 2048", time=0)
    draft.node("fine", "delay", input="next % 1 / 2048", time=0)
    draft.signal("wave", "sin((angle - 1e5 * round(angle / 1e5)) ** 3)")


def _envelope(draft: Draft, s: Zzfx) -> Envelope:
    envelope = Envelope(draft)
    envelope.stage("attack", s.attack or round(_SHORTEST_ATTACK, 6), "Seconds to rise", 1)
    level: str | float = 1
    if s.sustain_volume != 1:
        level = "sustain_level"
        envelope.stage("decay", s.decay, "Seconds to fall to the sustain level", level)
        draft.knob("sustain_level", s.sustain_volume, 0, 1, "Gain after the decay")
    if sustain := s.sustain + s.decay * (s.sustain_volume == 1):
        envelope.stage("sustain", sustain, "Seconds to hold", level)
    envelope.stage("release", s.release, "Seconds to fade", 0)
    return envelope


def _echo(draft: Draft, s: Zzfx, sound: str, end: str, crush: int) -> str:
    draft.comment("An echo feeds back at half the level, and fades over its last pass.")
    seconds = _seconds(math.ceil(s.delay * RATE - 1e-9) or 1)
    longest = math.ceil(seconds)
    draft.knob("delay", seconds, min(seconds, 0.001), longest, "Seconds between echoes")
    source = "filtered" if s.filter else "held" if crush > 1 else "echoing"
    time = f"round(delay * {RATE}) / {RATE}"  # between two frames, the echo would be duller
    draft.node("echo", "delay", input=source, time=time, max_time=longest)
    draft.signal("fade", f"clip(({end} - time) / delay, 0, 1)")
    return draft.signal("echoing", f"({sound} + echo * fade) / 2")


def _crush(draft: Draft, sound: str, crush: int) -> str:
    draft.comment("Holding each sample for several frames crushes the sound.")
    draft.knob("crush", crush, 2, 100, "Frames for which each sample is held")
    draft.signal("clock", f"({draft.frame()} + 1) % crush < 1")
    return draft.node("held", "hold", input=sound, trigger="clock")


def _filter(draft: Draft, s: Zzfx, sound: str, crush: int) -> str:
    kind = "highpass" if s.filter > 0 else "lowpass"
    draft.knob(kind, 2 * abs(s.filter), 0, 22_000, "Hertz" + ", divided by crush" * (crush > 1))
    if crush == 1:
        draft.comment("A resonant filter.")
        return draft.node("filtered", kind, input=sound, freq=kind, q=2)
    draft.comment("A biquad filter with a Q of 2, which steps only as often as the sound does.")
    for letter, source in ("x", sound), ("y", "filtered"):
        draft.node(f"{letter}1", "delay", input=source, time=0)
        longest = max(0.005, crush / 20_000)
        draft.node(
            f"{letter}2", "delay", input=source, time=f"1.5 * crush / {RATE}", max_time=longest
        )
    draft.signal("g", f"sin(pi * {kind} / {RATE}) / cos(pi * {kind} / {RATE})")
    forward = f"{sound} - 2 * x1 + x2" if s.filter > 0 else f"g * g * ({sound} + 2 * x1 + x2)"
    draft.signal("y", f"{forward} + 2 * (1 - g * g) * y1 - (1 - g / 2 + g * g) * y2")
    return draft.node("filtered", "hold", input="y / (1 + g / 2 + g * g)", trigger="clock")
