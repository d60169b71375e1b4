"""The messages of OSC become calls on a player and its voices here."""

import json
from collections import OrderedDict
from typing import Any

from synthaudio.api.engine import Engine
from synthaudio.api.levels import Level
from synthaudio.api.live.player import Player
from synthaudio.api.voice import Voice
from synthaudio.io.osc.routes import Value
from synthaudio.preset.checks.references import check_name
from synthaudio.schema.errors import PresetError, at_key, shown
from synthaudio.schema.kinds import Text, expected

MAX_VOICES = 4096  # names; past it, the one that has been left alone longest is forgotten


class Remote:
    """A remote calls the method that a route names, and keeps the voices that senders name."""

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
        """Load or unload a level. A sender may load only what the preset lists in `levels`."""
        known = self.controls._preset.levels if verb == "load" else self._levels
        check_name("level", name := Text().read(name), known)
        if verb == "load":
            self._levels[name] = self.controls.load(name)
        else:
            self._levels[name].unload(**options)

    def _remember(self, name: Value, voice: Voice) -> None:
        """Name a voice. One that loses its name is released, as nothing could do that later."""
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
