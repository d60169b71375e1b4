"""This module lays out the TOML of an imported preset as a person would."""

import json
import textwrap
from typing import Any

from synthaudio.io.importing.settings import RATE


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_toml(inner)}' for key, inner in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value) if isinstance(value, str) else f"{value:.9g}"


class Draft:
    """A draft collects the knobs, nodes and other `keys` of one instrument.

    Each method that adds a knob or a node returns its name, for use in later expressions.
    """

    def __init__(self, description: str) -> None:
        self.keys: dict[str, str | float] = {}
        self._description = description
        self._knobs: list[str] = []
        self._nodes: list[str] = []

    def knob(self, name: str, value: float, low: float, high: float, description: str) -> str:
        """Add a param. Its range grows to hold a value that lies outside it."""
        if not low <= value <= high:
            reach = float(f"{2 * value:.1g}")
            low, high = (low, reach) if value > high else (min(reach, 0), high)
        table = {"default": value + 0.0, "min": low, "max": high, "description": description}
        self._knobs.append(f"{name} = {_toml(table)}")
        return name

    def comment(self, text: str) -> None:
        """Begin a paragraph of nodes."""
        lines = textwrap.fill(text, 100, initial_indent="# ", subsequent_indent="# ")
        if self._nodes and self._nodes[-1].startswith("#"):  # the last paragraph has no nodes
            self._nodes[-1] = lines
        else:
            self._nodes += [""] * bool(self._nodes) + [lines]

    def signal(self, name: str, expression: str) -> str:
        self._nodes.append(f"{name} = {_toml(expression)}")
        return name

    def node(self, name: str, type: str, **keys: Any) -> str:
        self._nodes.append(f"{name} = {_toml({'type': type, **keys})}")
        return name

    def frame(self) -> str:
        """Add the count of frames so far, unless it is there already."""
        line = f'frame = "floor(time * {RATE})"'
        self._nodes += [line] * (line not in self._nodes)
        return "frame"

    def text(self) -> str:
        keys = [f"{key} = {_toml(value)}" for key, value in self.keys.items()]
        tables = [
            # Without a duration, a file would lose any silence at the end of the original.
            [f"description = {_toml(self._description)}", f"duration = {_toml(self.keys['stop'])}"],
            ["[params]", *self._knobs],
            ["[instruments.sound]", f"sample_rate = {RATE}", *keys],
            ["[instruments.sound.nodes]", *self._nodes],
            ["[export]", f"rate = {RATE}"],
        ]
        return "\n\n".join("\n".join(lines) for lines in tables) + "\n"
