"""These functions read and write the little of WebAssembly's binary format that an export needs."""

from collections import deque
from collections.abc import Iterator

_CUSTOM, _CODE = 0, 10  # kinds of section
_HEADER = 8  # bytes
_RELOCATIONS = b"\x0areloc.CODE"  # the name of a custom section
_INDICES = 0, 6, 7, 20  # the kinds of relocation for a function, a type, a global and a table


def custom_section(name: str, content: bytes) -> bytes:
    return bytes([_CUSTOM]) + _sized(_sized(name.encode()) + content)


def stripped(module: bytes) -> bytes:
    """Return an object file without what is for a linker: its custom sections, and padding."""
    sections = list(_sections(module))
    kept = {kind: body for kind, body in sections if kind != _CUSTOM}
    for kind, body in sections:
        if kind == _CUSTOM and body.startswith(_RELOCATIONS):
            kept[_CODE] = _unpadded(kept[_CODE], _places(body))
    return module[:_HEADER] + b"".join(bytes([kind]) + _sized(body) for kind, body in kept.items())


def _places(relocations: bytes) -> list[int]:
    """Return where the code has an index of five bytes, which a linker could overwrite."""
    _, at = _number(relocations, len(_RELOCATIONS))
    count, at = _number(relocations, at)
    places = []
    for _ in range(count):
        assert relocations[at] in _INDICES, "the code needs a linker"
        place, at = _number(relocations, at + 1)
        _, at = _number(relocations, at)
        places.append(place)
    return sorted(places)


def _unpadded(code: bytes, places: list[int]) -> bytes:
    """Return a code section in which the numbers at these places are as short as they can be."""
    functions, at = _number(code, 0)
    bodies, waiting = [], deque(places)
    for _ in range(functions):
        size, at = _number(code, at)
        end, body = at + size, bytearray()
        while waiting and waiting[0] < end:
            index, after = _number(code, place := waiting.popleft())
            body += code[at:place] + _leb128(index)
            at = after
        bodies.append(_sized(bytes(body) + code[at:end]))
        at = end
    return _leb128(functions) + b"".join(bodies)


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


def _leb128(number: int) -> bytes:
    head = bytearray()
    while number > 127:
        head.append(number & 127 | 128)
        number >>= 7
    return bytes([*head, number])


def _sized(body: bytes) -> bytes:
    return _leb128(len(body)) + body
