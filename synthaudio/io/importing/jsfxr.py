"""This module writes the preset for a jsfxr sound, with its sliders turned into real units.

jsfxr moves its controls once a frame, and makes the wave in eight ticks a frame, which it averages.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from synthaudio.io.importing.draft import Draft
from synthaudio.io.importing.settings import RATE, Jsfxr
from synthaudio.schema.errors import PresetError

TICKS = 8 * RATE
SQUARE, SAW, SINE, NOISE = range(4)
_HERTZ = TICKS / (2 * math.pi)  # of one radian a tick
_ALIASING = 3000  # Hz. Under this pitch, what jsfxr folds back is some 50 dB down


class Sweep(NamedTuple):
    """The course of a sound's pitch decides which parts its preset needs. Times are seconds."""

    start: float
    lowest: float  # the pitch at which a slide rests, or ends the sound
    slide: float  # octaves a second
    bend: float  # octaves a second, each second
    jump: float
    jump_time: float  # infinite for never, like the next two
    repeat: float
    cut: float
    length: float
    pitches: NDArray[np.float64]  # for each frame, before vibrato and without `lowest`


def jsfxr_preset(s: Jsfxr) -> str:
    draft, sweep = Draft("A sound imported from jsfxr."), _sweep(s)
    draft.knob("volume", round(math.expm1(s.sound_vol), 4), 0, 1, "Gain")
    draft.keys["stop"] = ""
    duty_moves = s.wave_type in (SQUARE, SAW) and _duty(s, sweep.length) != _duty(s, 0)
    age = "time"
    draft.comment("Pitch, in hertz.")
    if sweep.repeat < sweep.length and (sweep.slide or sweep.bend or duty_moves):
        draft.knob("repeat", sweep.repeat, 0.0005, 2, "Seconds until the sweeps start again")
        age = draft.signal("age", "time - repeat * floor(time / repeat)")
    plain = _is_plain(s, sweep, duty_moves)
    pitch = _pitch(draft, s, sweep, age, plain)
    duty = _duty_signal(draft, s, age, duty_moves) if s.wave_type in (SQUARE, SAW) else ""
    if s.wave_type == NOISE:
        sound = _noise(draft, pitch)
    else:
        sound = (_oscillator if plain else _counter)(draft, s, pitch, duty)
    if not plain:
        draft.keys["oversample"] = 8
    if s.p_lpf_freq != 1:
        sound = _lowpass(draft, s, sound)
    if s.p_hpf_freq or s.p_hpf_ramp > 0 or s.wave_type == SQUARE or not plain:
        sound = _highpass(draft, s, sound)
    gain = "2 * volume"  # at rest, the flanger adds the sound to itself
    if _has_flanger(s, sweep):
        sound, gain = _flanger(draft, s, sound), "volume"
    if sweep.pitches.max() / (1 - _vibrato(s)) > _ALIASING and s.wave_type != NOISE:
        sound = _aliasing(draft, sound)
    draft.signal("out", f"{sound} * {_envelope(draft, s, sweep)} * {gain} * velocity")
    return draft.text()


def _hertz(slider: float) -> float:
    return TICKS * (slider**2 + 0.001) / 100


def _wait(speed: float) -> float:
    return math.floor((1 - speed) ** 2 * 20_000 + 32) / RATE


def _stages(s: Jsfxr) -> list[float]:
    sliders = s.p_env_attack, s.p_env_sustain, s.p_env_decay
    return [math.floor(slider**2 * 100_000) / RATE for slider in sliders]


def _vibrato(s: Jsfxr) -> float:
    return min(s.p_vib_strength / 2, 0.99) if s.p_vib_strength > 0 and s.p_vib_speed else 0


def _duty(s: Jsfxr, age: float) -> float:
    start = min(max(0.5 - s.p_duty / 2, 0), 0.5)
    return min(max(start - s.p_duty_ramp * 5e-5 * RATE * age, 0), 0.5)


def _has_flanger(s: Jsfxr, sweep: Sweep) -> bool:
    return s.p_pha_offset**2 * 1020 + s.p_pha_ramp**2 * RATE * sweep.length >= 1


def _sweep(s: Jsfxr) -> Sweep:
    start, lowest, stretch = (
        _hertz(s.p_base_freq),
        _hertz(s.p_freq_limit),
        1 - s.p_freq_ramp**3 / 100,
    )
    slide = round(-math.log2(stretch) * RATE, 4)
    bend = round(s.p_freq_dramp**3 * 1e-6 / stretch / math.log(2) * RATE**2, 4)
    jump = 1 / max(1 + s.p_arp_mod**2 * (-0.9 if s.p_arp_mod > 0 else 10), 1e-3)
    jump_time = _wait(s.p_arp_speed) if s.p_arp_speed != 1 and jump != 1 else math.inf
    repeat = _wait(s.p_repeat_speed) if s.p_repeat_speed else math.inf
    length, cut = sum(_stages(s)), math.inf
    time = np.arange(round(length * RATE)) / RATE
    age = time % repeat
    octaves = (slide + bend * age / 2) * age + math.log2(jump) * (time >= jump_time)
    pitches = start * np.exp2(np.clip(octaves, -30, 30))
    if s.p_freq_limit > 0 and (pitches < lowest).any():
        pitches = pitches[: np.argmax(pitches < lowest)]
        length = cut = len(pitches) / RATE
    if not length:
        cause = "p_base_freq is below p_freq_limit" if cut == 0 else "its envelope has no length"
        raise PresetError(f"this sound is empty in jsfxr too: {cause}")
    return Sweep(start, lowest, slide, bend, jump, jump_time, repeat, cut, length, pitches)


def _is_plain(s: Jsfxr, sweep: Sweep, duty_moves: bool) -> bool:
    """Tell whether a stock oscillator, without oversampling, gives the same sound."""
    depth, low = _vibrato(s), sweep.pitches.min()
    # jsfxr times each cycle by the pitch at its end, which detunes a wave that changes quickly.
    octaves = abs(sweep.slide) + abs(sweep.bend) * sweep.length
    change_in_a_cycle = (octaves * math.log(2) + depth * s.p_vib_speed**2 * RATE / 100) / low
    return bool(
        s.wave_type != NOISE
        and (s.wave_type != SAW or (not duty_moves and _duty(s, 0) in (0, 0.5)))
        and low > 50
        and sweep.pitches.max() / (1 - depth) <= _ALIASING
        and change_in_a_cycle < 0.01
        and not _has_flanger(s, sweep)
    )


def _pitch(draft: Draft, s: Jsfxr, sweep: Sweep, age: str, plain: bool) -> str:
    start, jump = sweep.start, sweep.jump
    if plain:  # a cycle is a whole number of ticks
        start, after = (TICKS / max(TICKS // hertz, 8) for hertz in (start, start * jump))
        jump = after / start
    pitch = draft.knob("pitch", round(start, 3), 3, 4000, "Hertz, at the start")
    speeds = []
    if sweep.slide:
        speeds.append(draft.knob("slide", sweep.slide, -50, 50, "Octaves a second"))
    if sweep.bend:
        draft.knob("bend", sweep.bend, -100, 100, "Growth of the slide, each second")
        speeds.append(f"bend * {age} / 2")
    if speeds:
        pitch += f" * 2 ** min({_group(' + '.join(speeds))} * {age}, 20)"
    if sweep.jump_time < sweep.length:
        draft.knob("jump", round(jump, 5), 0.05, 10, "What the pitch is multiplied by")
        draft.knob("jump_time", sweep.jump_time, 0, 1, "Seconds until the jump")
        pitch += " * mix(1, jump, time >= jump_time)"
    if speeds or sweep.pitches.min() < sweep.lowest:
        lowest = f"{sweep.lowest:.5g}"
        if sweep.slide < 0 < sweep.bend and sweep.pitches.min() < sweep.lowest:
            turned = f"max({age} + slide / max(bend, 0.0001), 0)"
            lowest = draft.signal("rebound", f"{lowest} * 2 ** min(bend * {turned} ** 2 / 2, 20)")
        pitch = f"max({pitch}, {lowest})"
    if depth := _vibrato(s):
        draft.knob("vibrato", round(depth, 5), 0, max(0.5, round(depth, 5)), "Depth")
        rate = s.p_vib_speed**2 / 100 * RATE / (2 * math.pi)
        draft.knob("vibrato_rate", round(rate, 4), 0, 70, "Hertz")
        draft.node("wobble", "sine", freq="vibrato_rate")
        pitch += " / (1 + vibrato * wobble)"
    return pitch if pitch == "pitch" else draft.signal("hertz", pitch)


def _group(expression: str) -> str:
    return f"({expression})" if " + " in expression else expression


def _duty_signal(draft: Draft, s: Jsfxr, age: str, moves: bool) -> str:
    part = "is high" if s.wave_type == SQUARE else "rises"
    if s.wave_type == SAW and not moves and _duty(s, 0) in (0, 0.5):
        return ""
    draft.knob("duty", round(_duty(s, 0), 5), 0, 0.5, f"The share of a cycle that {part}")
    if not moves:
        return "duty"
    draft.knob("duty_sweep", round(-s.p_duty_ramp * 5e-5 * RATE, 5), -2.5, 2.5, "Change a second")
    return draft.signal("width", f"clip(duty + duty_sweep * {age}, 0, 0.5)")


def _oscillator(draft: Draft, s: Jsfxr, pitch: str, duty: str) -> str:
    if s.wave_type == SQUARE:
        return f"0.5 * {draft.node('wave', 'square', freq=pitch, width=duty)}"
    if s.wave_type == SINE:
        return draft.node("wave", "sine", freq=pitch)
    if _duty(s, 0):
        return draft.node("wave", "triangle", freq=pitch, phase=-0.25)
    return f"-{draft.node('wave', 'saw', freq=pitch, phase=0.5)}"


def _counter(draft: Draft, s: Jsfxr, pitch: str, duty: str) -> str:
    draft.comment("A cycle ends when it has lasted as long as the period now is, in whole ticks.")
    draft.signal("period", f"max(floor({TICKS} / {pitch}), 8) / {TICKS}")
    draft.node("began", "delay", input="began + period * floor(cycles)", time=0)
    draft.signal("cycles", "max(time - began, 0) / period")
    if s.wave_type == SINE:
        return draft.signal("wave", "sin(2 * pi * cycles)")
    draft.signal("phase", "cycles - floor(cycles)")
    if s.wave_type == SQUARE:
        return draft.signal("wave", f"(phase < {duty}) - 0.5")
    if not duty:
        return draft.signal("wave", "1 - abs(4 * phase - 2)" if _duty(s, 0) else "1 - 2 * phase")
    rise, fall = f"phase / max({duty}, 1e-9)", f"(1 - phase) / (1 - {duty})"
    return draft.signal("wave", f"2 * min({rise}, {fall}) - 1")


def _noise(draft: Draft, pitch: str) -> str:
    draft.comment("The noise takes 32 random levels in each cycle.")
    draft.node("hiss", "noise", rate=8, start=0, seconds=60)
    return draft.node("wave", "crush", input="hiss", bits=24, rate=f"min(32 * {pitch}, {TICKS})")


def _swept(draft: Draft, knob: str, octaves: float, low: float, high: float) -> str:
    if not round(octaves, 4):
        return knob
    draft.knob(f"{knob}_sweep", round(octaves, 4), -30, 30, "Octaves a second")
    return f"clip({knob} * 2 ** min({knob}_sweep * time, 20), {low:.5g}, {high:.5g})"


def _lowpass(draft: Draft, s: Jsfxr, sound: str) -> str:
    # It is a mass on a spring. A sweep changes the stiffness, and leaves the friction alone.
    stiffness = max(s.p_lpf_freq**3 / 10, 0)
    kept = 1 - min(5 / (1 + 20 * s.p_lpf_resonance**2) * (0.01 + stiffness), 0.8)
    start, top = (_HERTZ * math.sqrt(min(k, 0.1) * math.sqrt(kept)) for k in (stiffness, 0.1))
    draft.comment("A resonant low-pass.")
    draft.knob("lowpass", round(start, 2), 0, 18_000, "Hertz")
    width = round(-math.log(kept) * _HERTZ, 1)
    draft.knob("damping", width, 100, 45_000, "Width of the resonance in hertz: less rings more")
    freq = _swept(draft, "lowpass", math.log2(1 + s.p_lpf_ramp * 1e-4) * TICKS / 2, 0, top)
    freq = freq if freq == "lowpass" else draft.signal("cutoff", freq)
    return draft.node("dark", "lowpass", input=sound, freq=freq, q=f"max({freq} / damping, 0.01)")


def _highpass(draft: Draft, s: Jsfxr, sound: str) -> str:
    low, start, top = (
        -math.log(1 - min(max(leak, 1e-5), 0.1)) * _HERTZ for leak in (0, s.p_hpf_freq**2 / 10, 1)
    )
    octaves = math.log2(1 + s.p_hpf_ramp * 3e-4) * RATE
    if start > low or octaves > 0:
        draft.comment("A gentle high-pass.")
        draft.knob("highpass", round(start, 3), 0.5, 6000, "Hertz")
        freq = _swept(draft, "highpass", octaves, low, top)
    else:
        draft.comment("Any offset drains away.")
        freq = f"{low:.3g}"
    draft.node("lows", "smooth", input=sound, seconds=f"1 / (2 * pi * {freq})")
    return draft.signal("thin", f"{sound} - lows")


def _flanger(draft: Draft, s: Jsfxr, sound: str) -> str:
    draft.comment("A flanger.")
    start = s.p_pha_offset * abs(s.p_pha_offset) * 1020 / TICKS * 1000
    lag = draft.knob("flanger", round(start, 5), -2.9, 2.9, "Milliseconds of delay")
    if speed := round(s.p_pha_ramp * abs(s.p_pha_ramp) / 8 * 1000, 5):
        lag += f" + {draft.knob('flanger_sweep', speed, -125, 125, 'Change a second')} * time"
    draft.node("copy", "delay", input=sound, time=f"min(abs({lag}), 2.8997) / 1000", max_time=0.003)
    return draft.signal("flanged", f"{sound} + copy")


def _aliasing(draft: Draft, sound: str) -> str:
    draft.comment("Averaging each 44.1 kHz frame lets high pitches fold back, as they do in jsfxr.")
    draft.node("total", "smooth", input=sound, seconds=0.001)
    draft.node("before", "delay", input="total", time=1 / RATE)
    return draft.node("folded", "crush", input="44.1 * (total - before)", bits=24, rate=RATE)


def _envelope(draft: Draft, s: Jsfxr, sweep: Sweep) -> str:
    attack, sustain, decay = (round(seconds, 5) for seconds in _stages(s))
    draft.comment("The envelope.")
    times: list[str] = []
    points: list[dict[str, str | float]] = []

    def arrive(knob: str, seconds: float, description: str, level: float) -> None:
        times.append(draft.knob(knob, seconds, 0, 2.5, description))
        points.append({"at": " + ".join(times), "to": level})

    start: str | float = 0 if attack else 1
    if attack:
        arrive("attack", attack, "Seconds to rise", 1)
    if sustain and s.p_env_punch:
        draft.knob("punch", round(s.p_env_punch, 4), 0, 1, "Extra level as the sustain begins")
        if attack:
            points.append({"at": "attack", "to": "1 + 2 * punch"})
        else:
            start = "1 + 2 * punch"
    if sustain:
        arrive("sustain", sustain, "Seconds to hold", 1)
    arrive("decay", decay, "Seconds to fade", 0)
    draft.keys["stop"] = " + ".join(times)
    if sweep.cut == math.inf:
        return draft.node("level", "ramp", start=start, points=points)
    draft.knob("cut", round(sweep.cut, 5), 0, 2.5, "Seconds until the sound is cut off")
    draft.keys["stop"] = f"min({draft.keys['stop']}, cut)"
    return f"{draft.node('level', 'ramp', start=start, points=points)} * (time < cut)"
