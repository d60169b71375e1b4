"""System exclusive messages are turned into controller changes on the channels that they reach.

These controllers are numbered past MIDI's own, so that the reader treats both kinds alike.
"""

from collections.abc import Iterable

SYSTEM_ON, RHYTHM_PART, MASTER_VOLUME, MASTER_FINE, MASTER_COARSE = range(128, 133)
GM, GS, XG = range(3)  # the values of SYSTEM_ON
_MAKERS = {0x7E: "universal", 0x7F: "real time", 0x41: "Roland", 0x43: "Yamaha"}
_ALL = range(16)
# GS numbers its parts with the drums first.
_GS_CHANNELS = (9, *range(9), *range(10, 16))


def as_controller(data: bytes) -> tuple[Iterable[int], int, int]:
    """Return the channels, controller and value of a message; no channels if it is unknown.

    `data` follows the F0. Its second byte names a device, and is ignored.
    """
    body = [byte & 0x7F for byte in data[2:9]]
    match _MAKERS.get(data[0]), body:
        case "universal", [0x09, 0x01 | 0x03, *_]:
            return _ALL, SYSTEM_ON, GM
        case "real time", [0x04, 0x01, _, coarse, *_]:
            return _ALL, MASTER_VOLUME, coarse
        case "real time", [0x04, 0x03, fine, coarse, *_]:
            return _ALL, MASTER_FINE, 128 * coarse + fine
        case "real time", [0x04, 0x04, _, coarse, *_]:
            return _ALL, MASTER_COARSE, coarse
        case "Roland", [0x42, 0x12, 0x40 | 0x00, 0x00, 0x7F, *_]:
            return _ALL, SYSTEM_ON, GS
        case "Roland", [0x42, 0x12, 0x40, 0x00, 0x04, volume, *_]:
            return _ALL, MASTER_VOLUME, volume
        case "Roland", [0x42, 0x12, 0x40, part, 0x15, kit, *_] if part >> 4 == 1:
            return [_GS_CHANNELS[part & 0x0F]], RHYTHM_PART, kit
        case "Yamaha", [0x4C, 0x00, 0x00, 0x7E, *_]:
            return _ALL, SYSTEM_ON, XG
        case "Yamaha", [0x4C, 0x00, 0x00, 0x04, volume, *_]:
            return _ALL, MASTER_VOLUME, volume
        case "Yamaha", [0x4C, 0x08, part, 0x07, mode, *_] if part in _ALL:
            return [part], RHYTHM_PART, mode
    return (), 0, 0
