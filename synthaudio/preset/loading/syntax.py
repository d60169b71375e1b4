"""A file's bytes are decoded and parsed as TOML here, with hints for common typing mistakes."""

import re
from pathlib import Path
from typing import Any

import tomli

from synthaudio.schema.errors import Mistake, PresetError
from synthaudio.schema.kinds import TextWithFolder
from synthaudio.schema.limits import ENTRIES

MAX_NESTING = 24
_TOO_DEEP = f"tables and lists may nest {MAX_NESTING} deep"
# The parser's time grows with the square of a dotted key's length, so look for those first.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(
    rf"^[ \t\[]*+(?:{_KEY_PART}\.){{{MAX_NESTING},}}+{_KEY_PART}[=\]]", re.MULTILINE
)
_SOUND_FILE = re.compile(rb"(?s)(?:RIFF|RF64)....WAVE|FORM....AIF|OggS|fLaC|ID3|\xff[\xe2-\xfb]")
_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x1f]|\0{8}")
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")  # of UTF-16 and UTF-32

# What the line looks like where the parser gave up, and what to do about it.
_HINTS = {
    "[“”‘’„«»]": "use straight quotes, not curly ones",
    "[\xa0\u2000-\u200f\u202f\u3000\ufeff]": "there is a special space here; retype it",
    "[−–]": "write a minus as a plain -",
    "^```": "remove the ``` lines that were copied with it",
    r"\r(?=.)": "save the file with LF or CRLF line endings",
    r"=\s*-?[0-9]+,[0-9]+": "write decimals with a point, not a comma",
    r"[=\[,]\s*[-+]?\.[0-9]": "write a 0 before the point, as in 0.5",
    r"[0-9]\.(?![0-9])": "write a digit after the point, as in 1.0",
    r"[=\[,]\s*-?0[0-9]": "write numbers without a leading 0",
    r'"[^"]*\\.': "write paths with / in place of \\",
    r"=\s*(?:True|False|TRUE|FALSE|yes|no|on|off)\b": "write true or false, in lower case",
    r"(?i)[0-9]\s*(?:m?s|sec|k?hz|db|bpm|%)(?!\w)": "leave out units: they are seconds and hertz",
    r"(?:^|\s)(?://|;)": "begin a comment with #",
    r"[\w\"]:\s": "write key = value",
    r"""(?:^|[{,])[^="'#,{]*[^\x00-\x7f]""": "put a name with accents or another script in quotes",
    r"[=\[,]\s*(?!true|false|inf)[^\W\d][^\s=]*+(?!\s*=)": "put text and expressions in quotes",
    r"=\s*-?[0-9.]+\s*[-+*/:]": "put expressions, times and meters in quotes",
    r"""[}\]"0-9]\s+(?:[{"]|\w+\s*=)|^\s*[{"]""": "is a comma missing before this?",
}
_HINTS_BY_MESSAGE = {
    "Cannot overwrite": "this key is there twice",
    "Cannot declare": "join the two tables, or for a list such as tracks write [[double brackets]]",
    "Illegal character '\\n'": 'close the quote, or use """ for several lines',
}


def decode(content: bytes) -> str:
    try:
        if b"\0" not in content:  # UTF-16 without its mark would decode
            return content.decode("utf-8-sig")
        start = content.index(b"\0")
    except UnicodeDecodeError as error:
        start = error.start
    if content.startswith(b"MThd"):
        raise PresetError("this is a MIDI file; give it a name that ends in .mid")
    if _SOUND_FILE.match(content):
        node = 'out = { type = "sample", file = "..." }'
        raise PresetError(f"this is a sound file, not a preset; to play it, write one with {node}")
    if _CONTROL_BYTE.search(content, 0, 4096) and not content.startswith(_WIDE_MARKS):
        raise PresetError("this is a binary file, not a preset; give a TOML or MIDI file")
    line = content.count(b"\n", 0, start) + 1
    raise PresetError(Mistake("this is not UTF-8 text; save it as UTF-8", line=line))


def parse(text: str, folder: Path) -> dict[str, Any]:
    """Parse TOML. Strings remember `folder`, so paths still work if another preset extends it."""
    ENTRIES.spend(max(map(text.count, "=,[")))  # near enough, and known before the work is done
    if deep := _DEEP_KEY.search(text):
        raise PresetError(Mistake(_TOO_DEEP, line=text.count("\n", 0, deep.start()) + 1))
    try:
        document = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        hint = _hint(text.split("\n")[error.lineno - 1], error.colno - 1, error.msg)
        cause = f"not valid TOML at column {error.colno}: {error.msg}{f'; {hint}' if hint else ''}"
        raise PresetError(Mistake(cause, line=error.lineno)) from None
    except RecursionError:
        raise PresetError(_TOO_DEEP) from None
    except ValueError:
        raise PresetError("a number has thousands of digits") from None
    if not document:
        raise PresetError("this file is empty; `synthaudio new kick` makes one to start from")
    _anchor(document, folder, 1)
    return document


def _hint(line: str, column: int, message: str) -> str | None:
    for opening, hint in _HINTS_BY_MESSAGE.items():
        if message.startswith(opening):
            return hint
    start = max(0, column - 200)
    for sign, hint in _HINTS.items():
        for match in re.compile(sign).finditer(line, start, column + 200):
            if match.start() - 1 <= column <= match.end() + 1:
                return hint
    return None


def _anchor(holder: Any, folder: Path, depth: int) -> None:
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if depth > MAX_NESTING:
            raise PresetError(_TOO_DEEP)
        if isinstance(value, str):
            holder[key] = text = TextWithFolder(value)
            text.folder = folder
        elif isinstance(value, (dict, list)):
            _anchor(value, folder, depth + 1)
