"""This module writes the preset for a jsfxr sound.

A tame sound, which is steady and of middling pitch, gets a stock oscillator. The rest count ticks
as jsfxr does, since much of their character comes from the counting.
"""

import math

from synthaudio.io.importing.draft import Draft
from synthaudio.io.importing.envelope import MARGIN, Envelope
from synthaudio.io.importing.settings import RATE, Jsfxr
from synthaudio.io.importing.sliders import CURVATURE, NOISE, SAW, SINE, SQUARE, TICKS, Sound

_ALIASING = 3600  # Hz. Under this pitch, what jsfxr folds back is about 50 dB down


def jsfxr_preset(settings: Jsfxr) -> str:
    """Return the TOML of a preset that sounds like these settings."""
    draft, s = Draft("A sound imported from jsfxr."), Sound(settings)
    draft.knob("volume", round(s.volume, 4), 0, 1, "Gain")
    tame = _is_tame(s)
    aliases = not tame and (s.is_bright or (s.highest > _ALIASING and s.shape != NOISE))
    draft.comment("Pitch, in hertz.")
    age = _age(draft, s, tame)
    pitch = _pitch(draft, s, age, tame)
    sound = (_oscillator if tame else _counter)(draft, s, pitch, age)
    if s.has_lowpass:
        sound = _lowpass(draft, s, sound)
    if s.has_highpass or s.shape == SQUARE or not tame:
        sound = _highpass(draft, s, sound)
    gain = "2 * volume"  # at rest, the flanger adds the sound to itself
    if s.has_flanger:
        sound, gain = _flanger(draft, s, sound), "volume"
    sound += f" * {_envelope(draft, s)}"
    if aliases:
        sound = _aliasing(draft, sound)
    elif s.is_bright:
        draft.comment("jsfxr averages the ticks of each frame, which softens the treble.")
        sound = draft.node("soft", "onepole", input=sound, freq=21_000)
    draft.signal("out", f"{sound} * {gain} * velocity")
    if not tame or s.has_lowpass or s.is_bright:
        draft.keys["oversample"] = 4 if tame else 8
    return draft.text()


def _is_tame(s: Sound) -> bool:
    """Tell whether a stock oscillator sounds the same as jsfxr's count of ticks."""
    # jsfxr times each cycle by the pitch at its end, which detunes a wave that changes quickly.
    octaves = abs(s.slide) + abs(s.bend) * s.length
    change = (octaves * math.log(2) + 2 * math.pi * s.vibrato * s.vibrato_rate) / s.lowest
    steady = change < 0.004 and max(s.floor, 50) <= s.lowest and s.highest <= _ALIASING
    return steady and s.shape != NOISE and not (_is_skewed(s) or s.has_flanger)


def _is_skewed(s: Sound) -> bool:
    """Tell whether the wave is between a sawtooth and a triangle."""
    return s.shape == SAW and (s.duty_sweep != 0 or 0 < s.duty < 0.5)


def _age(draft: Draft, s: Sound, tame: bool) -> str:
    """Return the time that the sweeps follow. jsfxr moves them at the start of each frame."""
    if not (s.slide or s.bend or s.duty_sweep):
        return "time"
    if s.repeat >= s.length:
        return "time" if tame else draft.signal("age", f"({draft.frame()} + 1) / {RATE}")
    draft.knob("repeat", round(s.repeat, 5), 0.0005, 2, "Seconds until the sweeps start again")
    if tame:
        return draft.signal("age", "time % repeat")
    frame = draft.frame()
    draft.signal("lap", f"round(repeat * {RATE})")
    return draft.signal("age", f"(({frame} + 1) % lap + ({frame} + 1 >= lap)) / {RATE}")


def _pitch(draft: Draft, s: Sound, age: str, tame: bool) -> str:
    start, jump = s.pitch, s.jump
    if tame:  # a cycle is a whole number of ticks
        start, after = (TICKS / max(TICKS // hertz, 8) for hertz in (start, start * jump))
        start, jump = round(start, 2), round(after / start, 4)
    pitch = draft.knob("pitch", start, 3, 4000, "Hertz, at the start")
    octaves, is_due = _slide(draft, s, age, tame), ""
    if s.jump_time < s.length:
        draft.knob("jump", jump, 0.05, 10, "What the pitch is multiplied by")
        draft.knob("jump_time", round(s.jump_time, 5), 0, 1, "Seconds until the jump")
        is_due = "time >= jump_time" if tame else f"{draft.frame()} >= round(jump_time * {RATE})"
    floor = f"{s.floor * (1 - 3e-7):.7g}"  # so that rounding cannot lose a tick of the period
    if s.rebounds:
        rise = " + ".join(filter(None, [octaves, is_due and f"log2(jump) * ({is_due})"]))
        pitch += f" * 2 ** min({_rebound(draft, rise, floor, age)}, 20)"
    else:
        pitch += f" * 2 ** min({octaves}, 20)" if octaves else ""
        pitch += f" * mix(1, jump, {is_due})" if is_due else ""
        pitch = f"max({pitch}, {floor})" if s.lowest < s.floor else pitch
    if s.vibrato:
        pitch += f" / (1 + vibrato * {_vibrato(draft, s, tame)})"
    return pitch if pitch == "pitch" else draft.signal("hertz", pitch)


def _slide(draft: Draft, s: Sound, age: str, tame: bool) -> str:
    """Return the octaves by which the pitch has slid, or nothing if it never does."""
    speeds = [draft.knob("slide", s.slide, -50, 50, "Octaves a second")] if s.slide else []
    if s.bend:
        draft.knob("bend", s.bend, -100, 100, "Growth of the slide, each second")
        speeds.append(f"bend * {age} / 2")
        if not tame:
            speeds.append(f"{CURVATURE:.5g} * (bend * {age}) ** 2")
    speed = " + ".join(speeds)
    return speed and (f"({speed}) * {age}" if len(speeds) > 1 else f"{speed} * {age}")


def _rebound(draft: Draft, rise: str, floor: str, age: str) -> str:
    """Return the octaves of a pitch that rests on its floor, and later climbs from there."""
    draft.signal("rise", rise)
    draft.signal("lift", f"max(lifted * ({age} > 1.5 / {RATE}), log2({floor} / pitch) - rise)")
    draft.node("lifted", "delay", input="lift", time=0)
    return "rise + lift"


def _vibrato(draft: Draft, s: Sound, tame: bool) -> str:
    draft.knob("vibrato", s.vibrato, 0, max(0.5, s.vibrato), "Depth")
    draft.knob("vibrato_rate", s.vibrato_rate, 0, 70, "Hertz")
    if tame:
        return draft.node("wobble", "sine", freq="vibrato_rate")
    return draft.signal("wobble", f"sin(2 * pi * vibrato_rate * ({draft.frame()} + 1) / {RATE})")


def _duty(draft: Draft, s: Sound, age: str) -> str:
    part = "is high" if s.shape == SQUARE else "rises"
    draft.knob("duty", round(s.duty, 5), 0, 0.5, f"The share of a cycle that {part}")
    if not s.duty_sweep:
        return "duty"
    draft.knob("duty_sweep", round(s.duty_sweep, 5), -2.5, 2.5, "Change a second")
    return draft.signal("width", f"clip(duty + duty_sweep * {age}, 0, 0.5)")


def _oscillator(draft: Draft, s: Sound, pitch: str, age: str) -> str:
    draft.comment("The wave.")
    if s.shape == SQUARE:
        return f"0.5 * {draft.node('wave', 'square', freq=pitch, width=_duty(draft, s, age))}"
    if s.shape == SINE:
        return draft.node("wave", "sine", freq=pitch)
    if s.duty:
        return draft.node("wave", "triangle", freq=pitch, phase=-0.25)
    return f"-{draft.node('wave', 'saw', freq=pitch, phase=0.5)}"


def _counter(draft: Draft, s: Sound, pitch: str, age: str) -> str:
    draft.comment(
        f"jsfxr counts {TICKS:,} ticks a second, and starts a cycle when they pass its period."
    )
    draft.signal("period", f"max(floor({TICKS} / max({pitch}, 1)), 8)")
    draft.node("began", "delay", input="began + period * floor(cycles)", time=0)
    draft.signal("cycles", f"(time * {TICKS} + 1.00001 - began) / period")
    if s.shape == NOISE:
        return _noise(draft)
    if s.shape == SINE:
        return draft.signal("wave", "sin(2 * pi * cycles)")
    if s.shape == SQUARE:
        return draft.signal("wave", f"(cycles % 1 < {_duty(draft, s, age)}) - 0.5")
    if _is_skewed(s):
        duty = _duty(draft, s, age)
        rising, falling = f"cycles % 1 / max({duty}, 1e-9)", f"(1 - cycles % 1) / (1 - {duty})"
        return draft.signal("wave", f"2 * min({rising}, {falling}) - 1")
    return draft.signal("wave", "1 - abs(cycles % 1 * 4 - 2)" if s.duty else "1 - cycles % 1 * 2")


def _noise(draft: Draft) -> str:
    # A hash, and not a draw at each step, since a moving pitch can go back over the same levels.
    draft.comment("Each cycle of noise has 32 random levels, which are hashed from one draw.")
    draft.node("draw", "random", max=6.283, trigger="cycles >= 1")
    return draft.signal("wave", "sin(draw + floor(cycles % 1 * 32)) * 999 % 2 - 1")


def _swept(draft: Draft, knob: str, octaves: float, low: float, high: float) -> str:
    if not round(octaves, 4):
        return knob
    draft.knob(f"{knob}_sweep", round(octaves, 4), -30, 30, "Octaves a second")
    return f"clip({knob} * 2 ** min({knob}_sweep * time, 20), {low:.5g}, {high:.5g})"


def _lowpass(draft: Draft, s: Sound, sound: str) -> str:
    draft.comment("A resonant low-pass.")
    draft.knob("lowpass", round(s.lowpass, 2), 0, 18_000, "Hertz")
    draft.knob("damping", round(s.damping, 1), 10, 45_000, "Hertz: less rings for longer")
    freq = _swept(draft, "lowpass", s.lowpass_sweep, 0, s.lowpass_top)
    freq = freq if freq == "lowpass" else draft.signal("cutoff", freq)
    return draft.node("dark", "lowpass", input=sound, freq=freq, q=f"max({freq} / damping, 0.01)")


def _highpass(draft: Draft, s: Sound, sound: str) -> str:
    freq: str | float = round(s.highpass_bottom, 2)
    draft.comment("A gentle high-pass." if s.has_highpass else "Any offset drains away.")
    if s.has_highpass:
        draft.knob("highpass", round(s.highpass, 3), 0.5, 6000, "Hertz")
        freq = _swept(draft, "highpass", s.highpass_sweep, s.highpass_bottom, s.highpass_top)
    if s.highest_highpass <= 1000:  # the same filter, but rounding leaves no offset at a low cutoff
        return draft.node("thin", "dcblock", input=sound, freq=freq)
    return draft.node("thin", "onepole", mode="highpass", input=sound, freq=freq)


def _flanger(draft: Draft, s: Sound, sound: str) -> str:
    draft.comment("A flanger.")
    lag = draft.knob("flanger", round(s.flanger * 1000, 5), -2.9, 2.9, "Milliseconds of delay")
    if speed := round(s.flanger_sweep * 1000, 5):
        draft.knob("flanger_sweep", speed, -125, 125, "Change a second")
        lag = f"({lag} + flanger_sweep * ({draft.frame()} + 1) / {RATE})"
    draft.signal("ticks", f"min(abs(floor({lag} * {TICKS / 1000})), 1023)")
    draft.node("copy", "delay", input=sound, time=f"ticks / {TICKS}", max_time=0.003)
    return f"({sound} + copy)"


def _aliasing(draft: Draft, sound: str) -> str:
    draft.comment("jsfxr only averages the ticks of each frame, so high pitches fold back.")
    # A leaky sum, less what is left of it from a frame ago, is the average over that frame.
    draft.node("total", "smooth", input=sound, seconds=0.01)
    draft.node("before", "delay", input="total", time=f"1 / {RATE}", max_time=0.001)
    # A delay that grows with time holds the value from the last tick of the frame before.
    time = f"(time * {RATE} % 1 + 1 / 8) / {RATE}"
    draft.node("held", "delay", input="441.5 * total - 440.5 * before", time=time, max_time=0.001)
    # This filter gives back the treble that holding loses.
    return draft.node("crisp", "lowpass", input="held", freq=30_000, q=1.5)


def _envelope(draft: Draft, s: Sound) -> str:
    envelope = Envelope(draft)
    peak: str | float = 1
    if s.attack:
        envelope.stage("attack", round(s.attack, 5), "Seconds to rise", 1)
    if s.sustain and s.punch:
        draft.knob("punch", round(s.punch, 4), 0, 1, "Extra level as the sustain begins")
        peak = "1 + 2 * punch"
        if s.attack:
            envelope.step(peak)
    if s.sustain:
        envelope.stage("sustain", round(s.sustain, 5), "Seconds to hold", 1)
    envelope.stage("decay", round(s.decay, 5), "Seconds to fade", 0)
    level = envelope.write(0 if s.attack else peak)
    if not s.is_cut:
        draft.keys["stop"] = envelope.end + envelope.margin
        return level
    draft.keys["stop"] = draft.knob("cut", s.length, 0, 3, "Seconds until it is cut off") + MARGIN
    return f"{level} * (time < cut)"
