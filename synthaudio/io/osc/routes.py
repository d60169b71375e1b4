"""From OSC packets to a player's commands. Nothing here can name a file."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.parsing import osc_types

from synthaudio.api.controls import Controls, Voice
from synthaudio.schema.errors import PresetError, at_key, shown, unknown
from synthaudio.schema.kinds import expected

MAX_VOICES = 4096  # names; past it, the one that has been left alone longest is forgotten
MAX_TEXT = 256
_BUNDLE_HEAD = 16
_TYPES = set(",ifhds")
_WIDTHS = {"position": 3, "forward": 3, "param": 2}

Value = int | float | str


class Route(NamedTuple):
    """Its arguments come first, in order. Each option is its name, and then its values."""

    arguments: tuple[str, ...] = ()
    options: tuple[str, ...] = ()


_SOUND = ("note", "gate", "velocity", "pan", "position", "max_distance", "layer", "seed", "param")
ROUTES = {
    "/play": Route(("name",), (*_SOUND, "voice", "at")),
    "/release": Route(("voice",), ("at",)),
    "/move": Route(("voice", "position"), ("fade", "at")),
    "/set": Route(("name", "value"), ("fade", "voice", "at")),
    "/fader": Route(("layer", "value"), ("fade", "at")),
    "/scene": Route(("name",), ("fade", "at")),
    "/tempo": Route(("tempo",), ("at",)),
    "/mark": Route(("name",), ("at",)),
    "/listener": Route(("position",), ("forward", "at")),
    "/volume": Route(("value",), ("fade",)),
    "/pause": Route(),
    "/resume": Route(),
    "/subscribe": Route(),
    "/unsubscribe": Route(),
}


def messages(packet: bytes) -> Iterator[bytes]:
    """Bundles are opened here, as python-osc goes round for ever on a negative length."""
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


def read(message: bytes) -> tuple[str, dict[str, Any]]:
    """The route, and its values by name."""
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


def _named(route: Route, values: Sequence[Value]) -> dict[str, Any]:
    if any(isinstance(value, str) and len(value) > MAX_TEXT for value in values):
        raise PresetError(f"a string may have {MAX_TEXT} characters at most")
    named: dict[str, Any] = {}
    rest, required = list(values), list(route.arguments)
    while required or rest:
        key = required.pop(0) if required else _option(route, rest.pop(0))
        width = _WIDTHS.get(key, 1)
        taken, rest = rest[:width], rest[width:]
        if len(taken) < width:
            raise PresetError(f"{key} needs {width} value{'s' * (width > 1)}")
        if key == "param":
            named.setdefault("params", {})[taken[0]] = taken[1]
        else:
            named[key] = taken if width > 1 else taken[0]
    return named


def _option(route: Route, key: Value) -> str:
    if not isinstance(key, str):
        raise expected("an option's name", key)
    if key not in route.options:
        raise PresetError(unknown("option", key, route.options))
    return key


class Remote:
    """Calls the method that a route names. It keeps the voices that senders have given names."""

    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._voices: OrderedDict[Value, Voice] = OrderedDict()

    def obey(self, address: str, named: dict[str, Any]) -> None:
        verb, name = address[1:], named.pop("voice", None)
        with at_key(address):
            if name is None:
                getattr(self._controls, verb)(**named)
            elif verb == "play":
                self._remember(name, self._controls.play(**named))
            elif name in self._voices:
                self._voices.move_to_end(name)
                getattr(self._voices[name], verb)(**named)
            else:
                raise PresetError(f"there is no voice {shown(name)}; name one in /play")

    def _remember(self, name: Value, voice: Voice) -> None:
        """A held voice that loses its name could never be released, so that is done now."""
        if name in self._voices:
            self._voices.pop(name).release()
        self._voices[name] = voice
        if len(self._voices) > MAX_VOICES:
            self._voices.popitem(last=False)[1].release()
