"""While a preset is read, a `type` may name one of its modules, or one of a preset that it uses."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from synthaudio.dsp.graph.expression import NAME
from synthaudio.dsp.graph.modules import Definition, Module, ModuleNode
from synthaudio.preset.contents import Contents
from synthaudio.preset.finding import bundled_names
from synthaudio.schema.errors import LimitError, Mistakes, PresetError, Within, at_key, cycle
from synthaudio.schema.kinds import Choice, Nested, Typed, normalize_name

MAX_DEPTH = 12


class ModuleScope:
    """A scope holds the modules that a preset can name, and reads its own when first needed.

    So a module's mistakes are reported once, together with the first place that uses it.
    """

    def __init__(self, keys: Mapping[str, Any]) -> None:
        written = keys["modules"] if isinstance(keys.get("modules"), Mapping) else {}
        self._written = {normalize_name(str(name)): table for name, table in written.items()}
        self._read: dict[str, Module | None] = {}
        self._depths: dict[str, int] = {}
        self._open: list[str] = []
        self._used = defaultdict[str, dict[str, Definition]](dict)
        self._knows_all = not keys.get("use")

    def adopt(self, used: Mapping[str, Contents]) -> None:
        """Bring the modules of used presets into scope, by their own names and by dotted ones."""
        self._knows_all = True
        for alias, preset in used.items():
            for name, module in preset.modules.items():
                if name.startswith("_"):  # a helper, for that preset's own modules
                    continue
                params = None if preset.library else f"{alias}."
                definition = Definition(Within(name, preset.source), module, params)
                for known_as in (name, full := f"{alias}.{name}"):
                    self._used[known_as][full] = definition

    def module(self, name: str) -> Module | None:
        """Return one of the preset's own modules. Only the first call raises its mistakes."""
        if name not in self._read:
            self._open.append(name)
            self._read[name], self._depths[name] = None, 1
            try:
                if not re.fullmatch(NAME, name):
                    raise PresetError("a module's name is letters, digits and _")
                self._read[name] = Nested(Module).read(self._written[name])
            finally:
                self._open.pop()
        return self._read[name]

    def node(self, table: Mapping[str, Any], kind: Typed) -> ModuleNode | None:
        """Read a table whose `type` names a module. Return None if it names a built-in type."""
        # A module may take a built-in's name, so that a later built-in cannot take over its own.
        hidden = set(self._open[-1:]) & kind.types.keys()
        modules = [name for name in (*self._written, *self._used) if name not in hidden]
        with at_key("type"):
            name = self._chosen(table["type"], [*modules, *kind.types], kind)
            if name in kind.types and name not in modules:
                return None
            self._check(name)
        mistakes, definition = Mistakes(), Definition(Within(name), None)
        if name in self._written:
            with mistakes.at(definition.name):
                definition = definition._replace(module=self.module(name))
            for outer in self._open[-1:]:
                self._depths[outer] = max(self._depths[outer], self._depths[name] + 1)
        elif name in self._used:
            (definition,) = self._used[name].values()
        node = None
        with mistakes.at():
            node = ModuleNode(definition, **{k: v for k, v in table.items() if k != "type"})
        mistakes.raise_if_any(salvaged=node or ModuleNode(definition))
        return node

    def _chosen(self, written: str, names: list[str], kind: Typed) -> str:
        try:
            return Choice(names, f"{kind.describe()} type").read(written)
        except PresetError as error:
            if not self._knows_all:  # `use` has a mistake, and may be where this is
                return written
            if written not in bundled_names("modules"):
                raise
            cause = error.mistakes[0].cause.partition(";")[0]
            raise PresetError(
                f'{cause}; for the bundled module, add "{written}" to `use`'
            ) from None

    def _check(self, name: str) -> None:
        if name in self._open:
            loop = [*self._open[self._open.index(name) :], name]
            raise PresetError(f"{cycle(loop)}; a module cannot contain itself")
        if name in self._written:
            if len(self._open) + self._depths.get(name, 1) > MAX_DEPTH:
                raise LimitError(f'with "{name}", modules lie more than {MAX_DEPTH} deep')
        elif len(options := self._used.get(name, {})) > 1:
            either = " or ".join(f'"{option}"' for option in list(options)[:8])
            raise PresetError(f'"{name}" could be {either}; say which')
