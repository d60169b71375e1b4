"""This module edits the pages of an Ogg file in place (RFC 3533)."""

import os
import zlib
from collections.abc import Callable
from typing import BinaryIO

_HEADER = 27
_GRANULE, _SERIAL, _CHECKSUM = slice(6, 14), slice(14, 18), slice(22, 26)
_MIRROR = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def rewrite_pages(file: BinaryIO, serial: int, edit: Callable[[bytes], bytes]) -> None:
    """Replace the encoder's random serial number, and `edit` the pages before the sound."""
    while header := file.read(_HEADER):
        lacing = file.read(header[-1])
        body = file.read(sum(lacing))
        page = bytearray(header + lacing + (body if any(header[_GRANULE]) else edit(body)))
        page[_SERIAL], page[_CHECKSUM] = serial.to_bytes(4, "little"), bytes(4)
        page[_CHECKSUM] = _checksum(page)
        file.seek(-len(page), os.SEEK_CUR)
        file.write(page)


def _checksum(page: bytearray) -> bytes:
    """Compute Ogg's CRC, which is zlib's with the bits reversed and none of them inverted."""
    mirrored = zlib.crc32(page.translate(_MIRROR), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return mirrored.to_bytes(4, "big").translate(_MIRROR)
