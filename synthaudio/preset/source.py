"""A preset's text is scanned here for the line of each key, as TOML parsers keep no positions."""

import math
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from synthaudio.schema.errors import KeyPath, Mistake, PresetError, Within
from synthaudio.schema.kinds import normalize_name

_STRING = "|".join(
    (r'"""(?:\\.|[^\\])*?"{3,5}', r"'''.*?'{3,5}", r'"(?:\\.|[^"\\])*+"', r"'[^']*'")
)
# A simple table on one line is one token. Most hold no mistake, and need not be opened.
_FLAT_TABLE = r"""\{(?:[^{}"'#\n]++|"[^"\\\n]++")*+\}"""
_TOKEN = re.compile(rf"{_STRING}|#[^\n]*|[\w+:-]+|{_FLAT_TABLE}|\S|\n", re.DOTALL)


class SourceFile(NamedTuple):
    """A source file holds the path and text of a preset, for locating its mistakes."""

    path: Path | None = None
    label: str | None = None  # the path as the user would name it
    text: str = ""
    base: "SourceFile | None" = None  # of the preset that it extends

    def locate(self, error: PresetError) -> PresetError:
        """Return the same mistakes in the order of the file, each with its file and line."""
        error = type(error)(*map(self._out_of_module, error.mistakes))
        paths = [_split(m.path) for m in error.mistakes if not m.file]
        wanted = {path[:size] for path in paths for size in range(1, len(path) + 1)}
        files = [(file.label, _key_lines(file.text, wanted)) for file in self.chain() if wanted]

        def placed(mistake: Mistake) -> Mistake:
            if mistake.file:
                return mistake
            path = _split(mistake.path)
            # An inherited key is in the file that wrote it, and a missing one is at its table.
            for size in range(len(path), 0, -1):
                for label, lines in files:
                    if path[:size] in lines:
                        return mistake._replace(file=label, line=lines[path[:size]])
            return mistake._replace(file=self.label)

        mistakes = map(placed, error.mistakes)
        return type(error)(*sorted(mistakes, key=lambda m: (m.file or "", m.line or math.inf)))

    def _out_of_module(self, mistake: Mistake) -> Mistake:
        """Move a mistake in a module to where that is used, with its own place in its cause."""
        for place, key in enumerate(() if mistake.file else mistake.path):
            if isinstance(key, Within):
                inner = mistake._replace(path=("modules", str(key), *mistake.path[place + 1 :]))
                located: Mistake = (key.source or self).locate(PresetError(inner)).mistakes[0]
                return Mistake(f"in {located}", mistake.path[:place]) if place else located
        return mistake

    def chain(self) -> list["SourceFile"]:
        """Return this file, followed by each that it extends."""
        return [self, *(self.base.chain() if self.base else ())]


def _parts(key: str) -> list[str]:
    return normalize_name(key).split(".")


def _split(path: KeyPath) -> KeyPath:
    return tuple(part for key in path for part in (_parts(key) if isinstance(key, str) else [key]))


def _key_lines(text: str, wanted: set[KeyPath]) -> dict[KeyPath, int]:
    """Return the first line of each wanted table, key and list entry of a valid TOML document.

    The result may also hold keys that were not wanted.
    """
    lines: dict[KeyPath, int] = {}
    arrays = Counter[KeyPath]()  # how many entries each [[array of tables]] has so far
    table: KeyPath = ()
    value: KeyPath | None = None  # where the value that is being read belongs; None in a key
    open_values: list[tuple[KeyPath, int | None]] = []  # with the index in a list
    key: list[str] = []
    line, brackets = 1, 0
    tokens = _TOKEN.findall(f"{text}\n")[::-1]
    while tokens:
        if (token := tokens.pop()) == "\n":
            if brackets:
                table = ()
                for number, part in enumerate(key, 1):
                    table += (part,)
                    lines.setdefault(table, line)
                    arrays[table] += brackets == 2 and number == len(key)
                    table += (arrays[table] - 1,) if arrays[table] else ()
                lines.setdefault(table, line)
            if not open_values:
                value, key, brackets = None, [], 0
        elif token.startswith("#"):
            pass
        elif token in "]}" and open_values:
            value = open_values.pop()[0]
        elif token == "," and open_values:
            path, index = open_values.pop()
            open_values.append((path, None if index is None else index + 1))
            value = None if index is None else (*path, index + 1)
        elif value is not None:
            lines.setdefault(value, line)
            if token in "[{":
                open_values.append((value, 0 if token == "[" else None))
                value = (*value, 0) if token == "[" else None
            elif token.startswith("{") and value in wanted:
                tokens += ["{", *_TOKEN.findall(token, 1)][::-1]
        elif token == "=":
            value = open_values[-1][0] if open_values else table
            for part in key:
                value += (part,)
                lines.setdefault(value, line)
            key = []
        elif token == "[":
            brackets += 1
        elif token not in ".]":
            key += _parts(token.strip("\"'"))
        line += token.count("\n")
    return lines
