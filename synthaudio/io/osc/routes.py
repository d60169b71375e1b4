"""From OSC packets to a player's commands. Nothing here can name a file."""

import json
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.parsing import osc_types

from synthaudio.api.engine import Engine
from synthaudio.api.levels import Level
from synthaudio.api.live.player import Player
from synthaudio.api.voice import Voice
from synthaudio.preset.checks.references import check_name
from synthaudio.schema.errors import PresetError, at_key, shown, unknown
from synthaudio.schema.kinds import Text, expected

MAX_VOICES = 4096  # names; past it, the one that has been left alone longest is forgotten
MAX_TEXT = 256
_LONGEST_STATE = 2**16
_BUNDLE_HEAD = 16
_TYPES = set(",ifhdsTF")
_WIDTHS = {"position": 3, "forward": 3, "param": 2}

Value = int | float | str


class Route(NamedTuple):
    """Its arguments come first, in order. Each option is its name, and then its values."""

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


def read(message: bytes) -> tuple[str, dict[str, Any] | None]:
    """Return the route and its values by name, or None for those if a button has been let go."""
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


class Remote:
    """Calls the method that a route names. It keeps the voices that senders have given names."""

    def __init__(self, controls: Engine | Player) -> None:
        self.controls, self.has_quit = controls, False
        self._levels: dict[str, Level] = {}
        self._voices: OrderedDict[Value, Voice] = OrderedDict()

    def obey(self, address: str, named: dict[str, Any]) -> None:
        verb, name = address[1:], named.pop("voice", None)
        with at_key(address):
            if verb in ("load", "unload"):
                self._change_level(verb, **named)
            elif verb == "quit":
                self.has_quit = True
            elif verb == "restore":
                self.controls.restore(_parsed(named["state"]))
            elif name is None:
                getattr(self.controls, verb)(**named)
            elif verb == "volume" and "layer" in named:
                raise PresetError("a volume is for either a layer or a voice")
            elif verb == "play":
                self._remember(name, self.controls.play(**named))
            elif name in self._voices:
                self._voices.move_to_end(name)
                getattr(self._voices[name], verb)(**named)
            else:
                raise PresetError(f"there is no voice {shown(name)}; name one in /play")

    def _change_level(self, verb: str, name: Any, **options: Any) -> None:
        """A sender may load only what the preset lists in `levels`."""
        known = self.controls._preset.levels if verb == "load" else self._levels
        check_name("level", name := Text().read(name), known)
        if verb == "load":
            self._levels[name] = self.controls._load_level(name)
        else:
            self._levels[name].unload(**options)

    def _remember(self, name: Value, voice: Voice) -> None:
        """A held voice that loses its name could never be released, so that is done now."""
        if name in self._voices:
            self._voices.pop(name).release()
        self._voices[name] = voice
        if len(self._voices) > MAX_VOICES:
            self._voices.popitem(last=False)[1].release()


def _parsed(text: Value) -> Any:
    try:
        return json.loads(str(text))
    except (ValueError, RecursionError):
        raise expected("a state as JSON", text) from None
