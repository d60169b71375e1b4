"""These functions read and write the little of WebAssembly's binary format that an export needs."""

from collections.abc import Iterator

_CUSTOM, _CODE = 0, 10  # kinds of section
_HEADER = 8  # bytes


def custom_section(name: str, content: bytes) -> bytes:
    return bytes([_CUSTOM]) + _sized(_sized(name.encode()) + content)


def stripped(module: bytes) -> bytes:
    """Return a module without its custom sections, which in an object file are for a linker."""
    kept = (bytes([kind]) + _sized(body) for kind, body in _sections(module) if kind != _CUSTOM)
    return module[:_HEADER] + b"".join(kept)


def local_counts(module: bytes) -> Iterator[int]:
    """Yield how many local variables each function of a module has."""
    section = dict(_sections(module))[_CODE]
    functions, end = _number(section, 0)
    for _ in range(functions):
        size, at = _number(section, end)
        end, total = at + size, 0
        runs, at = _number(section, at)
        for _ in range(runs):
            count, at = _number(section, at)
            total, at = total + count, at + 1
        yield total


def _sections(module: bytes) -> Iterator[tuple[int, bytes]]:
    at = _HEADER
    while at < len(module):
        size, start = _number(module, at + 1)
        yield module[at], module[start : start + size]
        at = start + size


def _number(content: bytes, at: int) -> tuple[int, int]:
    """Return the LEB128 number at a place, and the place after it."""
    number = shift = 0
    while shift == 0 or content[at - 1] & 128:
        number, shift, at = number | (content[at] & 127) << shift, shift + 7, at + 1
    return number, at


def _sized(body: bytes) -> bytes:
    """Return some bytes, led by their length in LEB128."""
    head, size = bytearray(), len(body)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size]) + body
