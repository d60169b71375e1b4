"""OSC packets are parsed here into routes and named values. No route can name a file."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.parsing import osc_types

from synthaudio.schema.errors import PresetError, at_key, shown, unknown
from synthaudio.schema.kinds import expected

MAX_TEXT = 256
_LONGEST_STATE = 2**16
_BUNDLE_HEAD = 16
_TYPES = set(",ifhdsTF")
_WIDTHS = {"position": 3, "forward": 3, "param": 2}

Value = int | float | str


class Route(NamedTuple):
    """A route lists the arguments that come first, and the options that may follow by name."""

    arguments: tuple[str, ...] = ()
    options: tuple[str, ...] = ()


_SOUND = ("note", "gate", "velocity", "pan", "position", "max_distance", "layer", "seed", "param")
_VOICE = ("fade", "voice", "at")
ROUTES = {
    "/play": Route(("name",), (*_SOUND, "priority", "doppler", "follow", "voice", "at")),
    "/release": Route(("voice",), ("at",)),
    "/stop": Route(("voice",), ("fade", "at")),
    "/move": Route(("voice", "position"), ("fade", "at")),
    "/pitch": Route(("voice", "value"), ("fade", "at")),
    "/occlude": Route(("voice", "value"), ("fade", "at")),
    "/set": Route(("name", "value"), _VOICE),
    "/fader": Route(("layer", "value"), _VOICE),
    "/scene": Route(("name",), _VOICE),
    "/tempo": Route(("tempo",), ("fade", "at")),
    "/mark": Route(("name",), ("at",)),
    "/seek": Route(("to",), ("at",)),
    "/listener": Route(("position",), ("forward", "at")),
    "/volume": Route(("value",), ("layer", *_VOICE)),
    "/speed": Route(("layer", "value"), ("fade", "at")),
    "/pause": Route((), ("layer", "at")),
    "/resume": Route((), ("layer", "at")),
    "/load": Route(("name",)),
    "/unload": Route(("name",), ("fade", "at")),
    "/state": Route(),
    "/restore": Route(("state",)),
    "/ping": Route(),
    "/clock": Route(),
    "/quit": Route(),
    "/subscribe": Route(),
    "/unsubscribe": Route(),
}


def messages(packet: bytes) -> Iterator[bytes]:
    """Yield the messages of a packet. python-osc would loop for ever on a negative length."""
    pending = [packet]
    while pending:
        packet = pending.pop()
        if not OscBundle.dgram_is_bundle(packet):
            yield packet
            continue
        parts, start = [], _BUNDLE_HEAD
        while start < len(packet):
            end = start + 4 + int.from_bytes(packet[start : start + 4])
            if end > len(packet):
                raise PresetError("a bundle is cut short")
            parts.append(packet[start + 4 : end])
            start = end
        pending += reversed(parts)


def read(message: bytes) -> tuple[str, dict[str, Any] | None]:
    """Return a message's route and its values by name. A button that is let go gives None."""
    try:
        address, end = osc_types.get_string(message, 0)
        if message[end:] and not _TYPES.issuperset(osc_types.get_string(message, end)[0]):
            raise PresetError(f"{shown(address)} takes only numbers and strings")
        values = OscMessage(message).params
    except (ParseError, osc_types.ParseError, UnicodeDecodeError):
        raise PresetError("a packet is not OSC") from None
    if address not in ROUTES:
        raise PresetError(unknown("route", address, ROUTES))
    with at_key(address):
        return address, _named(ROUTES[address], values)


def _named(route: Route, values: Sequence[Value]) -> dict[str, Any] | None:
    longest = _LONGEST_STATE if route.arguments == ("state",) else MAX_TEXT
    if any(isinstance(value, str) and len(value) > longest for value in values):
        raise PresetError(f"a string may have {longest} characters at most")
    named: dict[str, Any] = {}
    rest, required = list(values), list(route.arguments)
    while required or rest:
        # A controller's button adds one number: 0 as it is let go, and more as it is pressed.
        if not required and len(rest) == 1 and not isinstance(rest[0], str):
            return named if rest[0] else None
        key = required.pop(0) if required else _option(route, rest.pop(0))
        width = _WIDTHS.get(key, 1)
        taken, rest = rest[:width], rest[width:]
        if len(taken) < width:
            raise PresetError(f"{key} needs {width} value{'s' * (width > 1)}")
        if key == "param":
            named.setdefault("params", {})[taken[0]] = taken[1]
        elif key == "follow":
            named.setdefault("follow", []).append(taken[0])
        else:
            named[key] = taken if width > 1 else taken[0]
    return named


def _option(route: Route, key: Value) -> str:
    if not isinstance(key, str):
        raise expected("an option's name", key)
    if key not in route.options:
        raise PresetError(unknown("option", key, route.options))
    return key
