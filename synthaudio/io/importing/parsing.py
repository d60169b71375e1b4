"""The parser tells which format a pasted text is in, and reads its numbers."""

import json
import re
import struct
from collections.abc import Mapping
from typing import Any

from synthaudio.io.importing.settings import JSFXR_RANGES, ZZFX_RANGES, Jsfxr, Zzfx
from synthaudio.schema.errors import Mistakes, PresetError, shown, unknown

LONGEST_SOURCE = 10_000  # characters; jsfxr's JSON has about 900

_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_PACKED = struct.Struct("<B22f")
# jsfxr writes these too. They describe its WAV export or its editor, and not the sound.
_IGNORED = {"oldParams", "sample_rate", "sample_size", "p_vib_delay", "ctime", "mtime", "preset"}

_LINK = re.compile(r"(?:[^\s#]*#|(?=\w{40}))(\w+)")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_ASSIGNMENT = re.compile(r"(?:(?:export|const|let|var)\s+)*[\w$.]+\s*=\s*")
_CALL = re.compile(r"(?:zzfx|ZZFX\.play|new\s+(?:ZZFX)?Sound)\s*\((.*)\)", re.DOTALL)
_ARRAY = re.compile(r"(?:\.\.\.\s*)?\[(.*)\]", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)


def parse(source: str) -> Jsfxr | Zzfx:
    """Return the settings that the text holds. Raises `PresetError`."""
    if len(source) > LONGEST_SOURCE:
        raise PresetError(f"this is over {LONGEST_SOURCE:,} characters; give one sound's settings")
    text = source.lstrip("\ufeff").strip()
    if link := _LINK.fullmatch(text.strip("\"'")):
        return _from_link(link[1])
    text = _COMMENT.sub(" ", text).strip().rstrip(";,").rstrip()
    if assignment := _ASSIGNMENT.match(text):
        text = text[assignment.end() :]
    if text.startswith("{"):
        return _from_json(text)
    if call := _CALL.fullmatch(text):
        text = call[1].strip()
    if array := _ARRAY.fullmatch(text):
        return _from_arguments(array[1])
    if call:
        return _from_arguments(text)
    raise PresetError(
        f"expected jsfxr's JSON or link, or ZzFX's array or call, not {shown(source.strip())}"
    )


def _from_link(code: str) -> Jsfxr:
    number = 0
    for letter in code:
        if letter not in _BASE58:
            raise PresetError(f"a jsfxr link never has {shown(letter)} after its #; copy it again")
        number = number * 58 + _BASE58.index(letter)
    zeros = bytes(len(code) - len(code.lstrip("1")))
    packed = zeros + number.to_bytes((number.bit_length() + 7) // 8)
    if len(packed) != _PACKED.size:
        fault = "short" if len(packed) < _PACKED.size else "long"
        raise PresetError(f"this is too {fault} for a jsfxr link; copy it again")
    try:
        return _jsfxr(dict(zip(Jsfxr._fields, _PACKED.unpack(packed), strict=False)))
    except PresetError as error:
        raise PresetError(f"this jsfxr link is damaged ({error.mistakes[0]})") from None


def _from_json(text: str) -> Jsfxr:
    try:
        given = json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        raise PresetError(f"this is not JSON: {error}") from None
    except RecursionError:
        raise PresetError("this JSON is nested too deeply to be jsfxr's") from None
    if not given.keys() & JSFXR_RANGES.keys():
        raise PresetError('this JSON has none of jsfxr\'s keys, such as "wave_type"')
    return _jsfxr({key: value for key, value in given.items() if key not in _IGNORED})


def _jsfxr(given: Mapping[str, Any]) -> Jsfxr:
    settings = Jsfxr(**_checked(given, JSFXR_RANGES))
    if settings.wave_type % 1:
        raise PresetError(f"wave_type: expected 0, 1, 2 or 3, not {shown(settings.wave_type)}")
    return settings


def _from_arguments(text: str) -> Zzfx:
    words = [word.strip() for word in text.split(",")]
    if not words[-1]:
        words.pop()
    if "[" in text or "]" in text:
        raise PresetError("this has several arrays; give the numbers of one ZzFX sound")
    if len(words) > len(Zzfx._fields):
        raise PresetError(f"ZzFX takes up to {len(Zzfx._fields)} numbers, not {len(words)}")
    # JSON turns a hole into null, so that is read as a hole too.
    given = {
        name: word
        for name, word in zip(Zzfx._fields, words, strict=False)
        if word not in ("", "undefined", "null")
    }
    return Zzfx(**_checked(given, ZZFX_RANGES))


def _checked(
    given: Mapping[str, Any], ranges: Mapping[str, tuple[float, float]]
) -> dict[str, float]:
    mistakes, numbers = Mistakes(), {}
    for name, value in given.items():
        if isinstance(value, str) and _NUMBER.fullmatch(value):
            value = float(value)
        if name not in ranges:
            mistakes.add(unknown("key", name, ranges))
        elif type(value) not in (int, float):
            mistakes.add(
                f"expected a number, not {'null' if value is None else shown(value)}", name
            )
        elif not ranges[name][0] <= value <= ranges[name][1]:
            low, high = map(shown, ranges[name])
            mistakes.add(f"expected {low} to {high}, not {shown(value)}", name)
        else:
            numbers[name] = value if abs(value) > 1e-9 else 0.0
    mistakes.raise_if_any()
    return numbers
