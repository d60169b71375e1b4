"""This module draws a small picture of a sound, with no plotting library."""

import struct
import zlib

import numpy as np

from synthaudio.io.rendering.overview import RANGE_DB, Overview

COLUMNS, ROWS = 240, 64
_WAVE_ROWS = 33
_SHADES = 32
_HEAT = [(12, 10, 28), (80, 20, 120), (185, 55, 120), (250, 135, 95), (252, 250, 190)]
_WAVE = (120, 200, 235)


def thumbnail(view: Overview) -> bytes:
    """Return a PNG of the waveform, from -1 to 1, above the spectrogram."""
    heights = np.linspace(1, -1, _WAVE_ROWS)[:, None]
    slack = 1 / (_WAVE_ROWS - 1)
    wave = (view.lows.min(axis=0) - slack <= heights) & (heights <= view.highs.max(axis=0) + slack)
    below = max(float(view.levels.max()), -RANGE_DB) - view.levels[::-1]
    heat = (1 - below / RANGE_DB).clip(0, 1) * (_SHADES - 1)
    pixels = np.concatenate([wave * _SHADES, heat]).astype(np.uint8)
    places = np.linspace(0, len(_HEAT) - 1, _SHADES)
    shades = [np.interp(places, range(len(_HEAT)), colour) for colour in np.transpose(_HEAT)]
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", *pixels.shape[::-1], 8, 3, 0, 0, 0),  # 8 bits, indexed
        b"PLTE": np.transpose(shades).astype(np.uint8).tobytes() + bytes(_WAVE),
        b"IDAT": zlib.compress(np.pad(pixels, ((0, 0), (1, 0))).tobytes()),  # rows are unfiltered
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)
        for name, body in chunks.items()
    )
