"""Reading and writing MIDI share these General MIDI numbers and conversions."""

import math
from typing import Any

DRUM_CHANNEL = 9  # counted from 0
NOTE_OFF, NOTE_ON, CONTROL, PROGRAM, BEND = 0x80, 0x90, 0xB0, 0xC0, 0xE0

BANK, DATA, VOLUME, PAN, EXPRESSION, DATA_FINE = 0, 6, 7, 10, 11, 38
MODULATION, REVERB, CHORUS = 1, 91, 93
PEDAL, SOSTENUTO, SOFT = 64, 66, 67
NRPN_FINE, NRPN, RPN_FINE, RPN = 98, 99, 100, 101
SOUND_OFF, RESET, NOTES_OFF, OMNI_OFF, OMNI_ON, MONO, POLY = 120, 121, 123, 124, 125, 126, 127
BEND_RANGE, FINE_TUNING, COARSE_TUNING = 0, 1, 2  # registered parameters (RPNs)

GM2_DRUM_BANK, GM2_PITCHED_BANK, XG_DRUM_BANKS = 120, 121, (126, 127)
# Drums that silence each other: scratches, hi-hats, whistles, guiros, cuicas, triangles, surdos.
EXCLUSIVE_GROUPS = ((29, 30), (42, 44, 46), (71, 72), (73, 74), (78, 79), (80, 81), (86, 87))

# Only the orchestra follows these. Each is an amount from 0 to 1, and starts at 0.
SENDS = {"reverb": REVERB, "chorus": CHORUS}
AMOUNTS = {"modulation": MODULATION, **SENDS}

UNITY = 100  # the volume that a channel starts at
FULL_BEND = 8192
USUAL_BEND_RANGE = 2  # semitones
MICROSECONDS_A_MINUTE = 60_000_000


def gain_of(volume: Any, expression: Any = 127) -> Any:
    """Return the gain that General MIDI's square law gives, for numbers or arrays."""
    return (volume / UNITY * expression / 127) ** 2


def volume_of(gain: float) -> int:
    return min(round(UNITY * math.sqrt(gain)), 127)


def pan_of(value: Any) -> Any:
    return (value - 64.0) / (63 + (value < 64))


def pan_value(pan: float) -> int:
    return 64 + round(min(max(pan, -1), 1) * (64 if pan < 0 else 63))
