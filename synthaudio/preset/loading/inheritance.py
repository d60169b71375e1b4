"""`extends` lays one preset's keys over another's, before either is read."""

from collections.abc import Mapping
from typing import Any

from synthaudio.preset.loading.recordings import is_recording
from synthaudio.preset.uses import Rules, Uses
from synthaudio.schema.kinds import keyword, normalize_name
from synthaudio.schema.record import Record

_LENGTHS = {"duration", "bars"}


def extended(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys of `base` with `changes` merged in.

    `[export]` is never inherited, and either way of giving a length replaces the other.
    """
    dropped = {"export", *(_LENGTHS if _LENGTHS & changes.keys() else ())}
    kept = {key: value for key, value in base.items() if key not in dropped}
    return dict(_merged(kept, changes, ()))


def _merged(base: Any, changes: Any, path: tuple[str, ...]) -> Any:
    """Return `changes` laid over `base`. Tables merge by key, and anything else is replaced."""
    if base is None:
        return changes
    match path:
        case ("params", _):  # a number alone is the default, and leaves the range as it is
            base, changes = (
                {"default": param} if isinstance(param, int | float) else param
                for param in (base, changes)
            )
        case ("use",) if isinstance(base, Uses):
            base = {**base.entries, **base.libraries}
        case ("use", _) if isinstance(changes, Mapping):  # new rules for the same source
            if changes.keys() & {"preset", "file"}:
                return changes
            if not isinstance(base, Mapping | Rules):
                base = {"file" if is_recording(base) else "preset": base}
        case ("instruments", _, "midi"):  # a program or a drum, never both
            return changes
    if not isinstance(changes, Mapping) or _changes_type(base, changes, path):
        return changes
    if isinstance(base, Record):
        base = {**({"type": tag} if (tag := getattr(base, "tag", "")) else {}), **base.given}
    if not isinstance(base, Mapping):
        return changes
    old = {normalize_name(key): value for key, value in base.items()}
    return old | {
        normalize_name(key): _merged(old.get(normalize_name(key)), value, (*path, key))
        for key, value in changes.items()
    }


def _changes_type(base: Any, changes: Mapping[str, Any], path: tuple[str, ...]) -> bool:
    """Tell whether a node is given another type. It then has other inputs, and inherits none."""
    if len(path) < 2 or path[2:] == ("nodes",) or not isinstance(changes.get("type"), str):
        return False  # in a table of names, "type" is just a name
    old = base.get("type") if isinstance(base, Mapping) else getattr(base, "tag", None)
    return keyword(str(old)) != keyword(changes["type"])
