"""A request's JSON is read and checked here."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

from synthaudio.dsp.graph.node import SEED
from synthaudio.schema.errors import PresetError, at_key
from synthaudio.schema.kinds import LiteralNumber, expected
from synthaudio.studio.jobs import Settings

T = TypeVar("T")
Asked = Mapping[str, Any]


class Malformed(PresetError):
    """A request is not one that the page would send."""


def given(asked: Asked, key: str, kind: type[T], usual: Any = ...) -> T:
    """Return a key's value, which must be of this type. With a `usual` one, it may be left out."""
    value = asked.get(key)
    if value is None and usual is not ...:
        value = usual
    elif not isinstance(value, kind):
        raise Malformed(*expected(kind.__name__, value).under(key).mistakes)
    result: T = value
    return result


def settings_in(asked: Asked) -> Settings:
    params, seed = given(asked, "params", dict, {}), given(asked, "seed", str, "")
    with at_key("params"):
        values = {name: LiteralNumber().read(value) for name, value in params.items()}
    with at_key("seed"):  # it comes as text, since JavaScript's numbers have only 53 bits
        is_whole = seed.removeprefix("-").isdecimal() and len(seed) < 30
        number = SEED.read(int(seed) if is_whole else seed) if seed else None
    return Settings(values, number, given(asked, "scene", str, None))


def parsed(body: bytes) -> Asked:
    try:
        asked = json.loads(body)
        json.dumps(asked, ensure_ascii=False).encode()  # half of a surrogate pair is not text
    except (ValueError, RecursionError):
        raise Malformed("this is not JSON, or holds a broken character") from None
    return given({"request": asked}, "request", dict)
