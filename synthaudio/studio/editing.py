"""The page's settings are written into a preset's text here, leaving the rest of it as it was."""

from collections.abc import Mapping, MutableMapping
from typing import Any

import tomli
import tomlkit
from tomlkit.exceptions import TOMLKitError

from synthaudio.schema.errors import KeyPath, Mistake, PresetError
from synthaudio.schema.kinds import normalize_name

_SAVE_A_COPY = "a preset that extends another cannot take this away; save a copy instead"


def with_settings(text: str, params: Mapping[str, float], seed: int | None) -> str:
    """Return the text with these as its params' defaults, and this as its seed."""
    if not params and seed is None:
        return text
    try:
        document = tomlkit.parse(text)
    except TOMLKitError:
        raise PresetError("the sliders cannot be written until the text is valid TOML") from None
    for name, value in params.items():
        if not isinstance(table := document.setdefault("params", {}), MutableMapping):
            raise PresetError("expected a table").under("params")
        is_whole = value == int(value) and abs(value) < 1e15
        _set_default(table, name, int(value) if is_whole else value)
    if seed is not None:
        document["seed"] = seed
    return document.as_string()


def _set_default(table: MutableMapping[str, Any], name: str, value: float) -> None:
    """Set a param's default. A dotted name may be one quoted key, or lie in nested tables."""
    for key in table:
        own, is_table = normalize_name(key), isinstance(table[key], MutableMapping)
        if own == name:
            holder, key = (table[key], "default") if is_table else (table, key)
            holder[key] = value
            return
        if is_table and name.startswith(f"{own}."):
            _set_default(table[key], name.removeprefix(f"{own}."), value)
            return
    table[name] = value


def extending(base: str, base_text: str, text: str) -> str:
    """Return a preset that extends `base`, and holds only the keys in which `text` differs."""
    try:
        old, new = tomli.loads(base_text), tomli.loads(text)
    except tomli.TOMLDecodeError:
        raise PresetError("this is not valid TOML yet; mend it, or save a copy") from None
    if old.pop("extends", None) != new.pop("extends", None):
        raise PresetError(Mistake(_SAVE_A_COPY, ("extends",)))
    old.pop("export", None)  # it is never inherited
    return tomlkit.dumps({"extends": base, **_laid_out(_changes(old, new, ()), ())})


def _changes(old: Mapping[str, Any], new: Mapping[str, Any], path: KeyPath) -> dict[str, Any]:
    """Return the keys that turn the old table into the new one, when they are merged into it."""
    for key in old.keys() - new.keys():
        raise PresetError(Mistake(_SAVE_A_COPY, (*path, key)))
    changes = {}
    for key, value in new.items():
        before = old.get(key)
        if value == before:
            continue
        if isinstance(value, dict) and isinstance(before, dict):
            # A node of another type starts afresh.
            if value.get("type") == before.get("type") or key == "nodes":
                value = _changes(before, value, (*path, key))
            if path[:1] == ("params",) and value.keys() == {"default"}:
                value = value["default"]
        changes[key] = value
    return changes


def _laid_out(table: Mapping[str, Any], path: KeyPath) -> dict[str, Any]:
    """Put each node and each param on one line, as people write them."""
    is_inline = path[-1:] in (("nodes",), ("params",))
    return {
        key: (_inline(value) if is_inline else _laid_out(value, (*path, key)))
        if isinstance(value, dict)
        else value
        for key, value in table.items()
    }


def _inline(table: Mapping[str, Any]) -> Any:
    inline = tomlkit.inline_table()
    inline.update(table)
    return inline
