"""What General MIDI's numbers mean, for reading and writing alike."""

import math
from typing import Any

DRUM_CHANNEL = 9  # counted from 0
NOTE_OFF, NOTE_ON, CONTROL, PROGRAM, BEND = 0x80, 0x90, 0xB0, 0xC0, 0xE0

DATA, VOLUME, PAN, EXPRESSION, DATA_FINE, PEDAL = 6, 7, 10, 11, 38, 64
NRPN_FINE, NRPN, RPN_FINE, RPN = 98, 99, 100, 101
SOUND_OFF, RESET, NOTES_OFF = 120, 121, 123

UNITY = 100  # the volume that a channel starts at
FULL_BEND = 8192
USUAL_BEND_RANGE = 2  # semitones
MICROSECONDS_A_MINUTE = 60_000_000


def gain_of(volume: Any, expression: Any = 127) -> Any:
    """General MIDI's square law, for numbers or arrays."""
    return (volume / UNITY * expression / 127) ** 2


def volume_of(gain: float) -> int:
    return min(round(UNITY * math.sqrt(gain)), 127)


def pan_of(value: Any) -> Any:
    return (value - 64.0) / (63 + (value < 64))


def pan_value(pan: float) -> int:
    return 64 + round(min(max(pan, -1), 1) * (64 if pan < 0 else 63))
