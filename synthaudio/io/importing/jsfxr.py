"""This module writes the preset for a jsfxr sound.

A tame sound gets a stock oscillator. The rest count jsfxr's ticks, since much of their character
comes from the counting.
"""

import math

from synthaudio.io.importing.draft import Draft
from synthaudio.io.importing.envelope import MARGIN, Envelope
from synthaudio.io.importing.settings import RATE, Jsfxr
from synthaudio.io.importing.sliders import NOISE, SAW, SINE, SQUARE, TICKS, Sound

_ALIASING = 3600  # Hz. Under this pitch, what jsfxr folds back is about 50 dB down


def jsfxr_preset(settings: Jsfxr) -> str:
    draft, s = Draft("A sound imported from jsfxr."), Sound(settings)
    draft.knob("volume", round(s.volume, 4), 0, 1, "Gain")
    tame, aliases = _is_tame(s), s.highest > _ALIASING and s.shape != NOISE or (s.is_bright and not tame)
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
    if aliases:
        sound = _aliasing(draft, sound)
    elif s.is_bright:
        draft.comment("jsfxr averages the ticks of each frame, which softens the treble.")
        sound = draft.node("soft", "onepole", input=sound, freq=21_000)
    draft.signal("out", f"{sound} * {_envelope(draft, s)} * {gain} * velocity")
    if not tame or s.has_lowpass or s.is_bright:
        draft.keys["oversample"] = 4 if tame else 8
    return draft.text()


def _is_tame(s: Sound) -> bool:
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
    speeds = [draft.knob("slide", s.slide, -50, 50, "Octaves a second")] if s.slide else []
    if s.bend:
        draft.knob("bend", s.bend, -100, 100, "Growth of the slide, each second")
        speeds.append(f"bend * {age} / 2")
        if not tame:  # the next term of the series for jsfxr's product of periods
            speeds.append(f"2.6196e-6 * (bend * {age}) ** 2")
    if speeds:
        speed = speeds[0] if len(speeds) == 1 else f"({' + '.join(speeds)})"
        pitch += f" * 2 ** min({speed} * {age}, 20)"
    if s.jump_time < s.length:
        draft.knob("jump", jump, 0.05, 10, "What the pitch is multiplied by")
        draft.knob("jump_time", round(s.jump_time, 5), 0, 1, "Seconds until the jump")
        due = "time >= jump_time" if tame else f"{draft.frame()} >= round(jump_time * {RATE})"
        pitch += f" * mix(1, jump, {due})"
    if s.lowest < s.floor:
        floor = f"{s.floor * (1 - 3e-7):.7g}"  # so that rounding cannot lose a tick of the period
        if 0 < -s.slide < s.bend * min(s.repeat, s.length):  # the slide turns round in time
            turned = f"max({age} + slide / max(bend, 0.0001), 0)"
            floor = draft.signal("rebound", f"{floor} * 2 ** min(bend * {turned} ** 2 / 2, 20)")
        elif s.slide < 0 and s.jumps_from_floor:
            kick = "(time >= jump_time) * jump * 2 ** (slide * max(time - jump_time, 0))"
            floor = draft.signal("rebound", f"{floor} * max({kick}, 1)")
        pitch = f"max({pitch}, {floor})"
    if s.vibrato:
        draft.knob("vibrato", s.vibrato, 0, max(0.5, s.vibrato), "Depth")
        draft.knob("vibrato_rate", s.vibrato_rate, 0, 70, "Hertz")
        if tame:
            draft.node("wobble", "sine", freq="vibrato_rate")
        else:
            draft.signal("wobble", f"sin(2 * pi * vibrato_rate * ({draft.frame()} + 1) / {RATE})")
        pitch += " / (1 + vibrato * wobble)"
    return pitch if pitch == "pitch" else draft.signal("hertz", pitch)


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
    draft.signal("cycles", f"(time * {TICKS} + 1.01 - began) / period")
    if s.shape == NOISE:
        return _noise(draft, s)
    if s.shape == SINE:
        return draft.signal("wave", "sin(2 * pi * cycles)")
    if s.shape == SQUARE:
        duty = _duty(draft, s, age)
        wave, mean = f"(cycles % 1 < {duty}) - 0.5", f"ceil(8 * {duty}) / 8 - 0.5"
    elif _is_skewed(s):
        duty = _duty(draft, s, age)
        wave = f"2 * min(cycles % 1 / max({duty}, 1e-9), (1 - cycles % 1) / (1 - {duty})) - 1"
        mean = f"({duty} == 0) / 8"
    elif s.duty:
        wave, mean = "1 - abs(cycles % 1 * 4 - 2)", "0"
    else:
        wave, mean = "1 - cycles % 1 * 2", "0.125"
    # A cycle of one frame averages to a constant. At another sample rate it would whistle.
    return draft.signal(
        "wave", f"mix({wave}, {mean}, period == 8)" if s.highest > TICKS / 9 else wave
    )


def _noise(draft: Draft, s: Sound) -> str:
    draft.comment("The noise takes 32 random levels in each cycle.")
    steps = "32"
    if s.highest > _ALIASING:
        # A trigger needs a few ticks to fall and rise. Fewer, softer levels have the same spectrum.
        steps = draft.signal("steps", "min(32, floor(period / 3))")
    draft.signal("step", f"floor(cycles % 1 * {steps})")
    draft.node("last", "delay", input="step", time=0)
    hiss = draft.node("hiss", "random", min=-1, max=1, trigger="step != last")
    return hiss if steps == "32" else draft.signal("wave", "hiss * sqrt(steps / min(32, period))")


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
    return draft.node("thin", "onepole", mode="highpass", input=sound, freq=freq)


def _flanger(draft: Draft, s: Sound, sound: str) -> str:
    draft.comment("A flanger.")
    lag = draft.knob("flanger", round(s.flanger * 1000, 5), -2.9, 2.9, "Milliseconds of delay")
    if speed := round(s.flanger_sweep * 1000, 5):
        lag += f" + {draft.knob('flanger_sweep', speed, -125, 125, 'Change a second')} * time"
    draft.node("copy", "delay", input=sound, time=f"min(abs({lag}), 2.8997) / 1000", max_time=0.003)
    return f"({sound} + copy)"


def _aliasing(draft: Draft, sound: str) -> str:
    draft.comment("jsfxr only averages the ticks of each frame, so high pitches fold back.")
    # A leaky sum, less what is left of it from a frame ago, is the average over that frame.
    draft.node("total", "smooth", input=sound, seconds=0.001)
    draft.node("before", "delay", input="total", time=1 / RATE)
    # A delay that grows with time holds a value, and can take it from between two samples.
    time = f"((time * {RATE} + 0.01) % 1 + 0.115) / {RATE}"
    draft.node("held", "delay", input="44.6 * total - 43.6 * before", time=time, max_time=0.001)
    return draft.unheld("held")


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
