"""The settings of the two formats are declared here, in their own order and with their defaults."""

from typing import NamedTuple

RATE = 44_100  # of both programs


class Jsfxr(NamedTuple):
    """A jsfxr sound is a wave shape and slider positions. A link holds all but the volume."""

    wave_type: float = 0
    p_env_attack: float = 0
    p_env_sustain: float = 0.3
    p_env_punch: float = 0
    p_env_decay: float = 0.4
    p_base_freq: float = 0.3
    p_freq_limit: float = 0
    p_freq_ramp: float = 0
    p_freq_dramp: float = 0
    p_vib_strength: float = 0
    p_vib_speed: float = 0
    p_arp_mod: float = 0
    p_arp_speed: float = 0
    p_duty: float = 0
    p_duty_ramp: float = 0
    p_repeat_speed: float = 0
    p_pha_offset: float = 0
    p_pha_ramp: float = 0
    p_lpf_freq: float = 1
    p_lpf_ramp: float = 0
    p_lpf_resonance: float = 0
    p_hpf_freq: float = 0
    p_hpf_ramp: float = 0
    sound_vol: float = 0.5


class Zzfx(NamedTuple):
    """A ZzFX sound is the arguments of one call."""

    volume: float = 1
    randomness: float = 0.05
    frequency: float = 220
    attack: float = 0
    sustain: float = 0
    release: float = 0.1
    shape: float = 0
    shape_curve: float = 1
    slide: float = 0
    delta_slide: float = 0
    pitch_jump: float = 0
    pitch_jump_time: float = 0
    repeat_time: float = 0
    noise: float = 0
    modulation: float = 0
    bit_crush: float = 0
    delay: float = 0
    sustain_volume: float = 1
    decay: float = 0
    tremolo: float = 0
    filter: float = 0


# The sliders end at 1, but jsfxr's Mutate and Random buttons go past their ends.
JSFXR_RANGES = dict.fromkeys(Jsfxr._fields, (-2.0, 2.0)) | {"wave_type": (0, 3)}
ZZFX_RANGES = (
    dict.fromkeys(Zzfx._fields, (-1e6, 1e6))
    | dict.fromkeys(("attack", "decay", "sustain", "release"), (0, 60))
    | dict.fromkeys(("volume", "sustain_volume", "tremolo", "randomness"), (-100, 100))
    | {"shape_curve": (0, 1000), "bit_crush": (-100, 100), "delay": (0, 10)}
    | {"filter": (-11_000, 11_000)}  # at a quarter of its rate, ZzFX's filter blows up
)
