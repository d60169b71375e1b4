"""A MIDI file's reverb and chorus sends become layers, and a timeline for those that move."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from synthaudio.music.midi.controllers import SENDS
from synthaudio.music.midi.pattern import MidiPattern
from synthaudio.music.midi.song import SongPart
from synthaudio.preset.commands import Set

MOST_MOVES = 10_000  # timeline entries, which the file's tempos and markers need too
_MOST_LAYERS = 100  # of 128: the rest are for the families, the two effects and the preset's own
_EFFECTS = {
    # The hall that General MIDI 2 starts with rings for 1.8 s.
    "reverb": {"seconds": 1.8, "decay": 3, "damping": 0.5, "predelay": 0.015},
    "chorus": {"freq": 0.4, "depth": 0.003, "time": 0.012},
}
_RETURN = 0.7  # at a full send, an effect is 3 dB under the dry sound


class _Send(NamedTuple):
    """A send has a first value, and then each of `values` from its tick on."""

    effect: str
    first: float
    ticks: tuple[int, ...]
    values: tuple[float, ...]


class Sends:
    """The sends of a MIDI file's tracks are laid out as layers and params.

    Each track is given as its family's layer and its pattern, and `routes` has a layer for each. If
    all the channels of a family send alike, that is the family's own. If not, each channel has a
    layer that feeds the family's.
    """

    def __init__(self, tracks: Sequence[tuple[str, MidiPattern]]) -> None:
        self.layers: dict[str, dict[str, Any]] = {family: {} for family, _ in tracks}
        self.params: dict[str, dict[str, Any]] = {
            name: {"default": 1, "min": 0, "max": 4, "description": f"The level of the {name}"}
            for name in SENDS
        }
        self._moving: dict[_Send, str] = {}
        self._patterns = {_channel(pattern.part): pattern for _, pattern in _latest_first(tracks)}
        self._sends = {channel: _sends(each) for channel, each in self._patterns.items()}
        self.routes = self._routed([(family, _channel(each.part)) for family, each in tracks])

    def _routed(self, tracks: list[tuple[str, int]]) -> list[str]:
        leaders: dict[tuple[_Send, ...], int] = {}  # the first channel that sends in each way
        alike = {n: leaders.setdefault(sends, n) for n, sends in sorted(self._sends.items())}
        families = defaultdict[str, dict[int, int]](dict)
        for family, channel in sorted(tracks):
            families[family].setdefault(alike[channel], channel)
        is_crowded = sum(len(ways) for ways in families.values() if len(ways) > 1) > _MOST_LAYERS
        routes = []
        for family, channel in tracks:
            name, layer = family, dict[str, Any]()
            if len(ways := families[family]) > 1 and is_crowded:
                name = f"channel_{alike[channel] + 1}"
            elif len(ways) > 1:
                name, layer["output"] = f"{family}_{ways[alike[channel]] + 1}", family
            if not self.layers.get(name):
                gains = {send.effect: self._gain(send, channel) for send in self._sends[channel]}
                self.layers[name] = layer | ({"sends": gains} if gains else {})
            routes.append(name)
        return routes

    def _gain(self, send: _Send, channel: int) -> float | str:
        """Return a send's gain, and make the effect and the param that it needs."""
        effect = {"type": send.effect, "dry": 0, "wet": _RETURN, **_EFFECTS[send.effect]}
        self.layers[send.effect] = {"effects": [effect], "gain": send.effect}
        if not send.ticks:
            return send.first
        name = self._moving.setdefault(send, f"{send.effect}_{channel + 1}")
        self.params[name] = {"default": send.first, "min": 0, "max": 1}
        self.params[name]["description"] = "A channel's send, which the file moves"
        return name

    def timeline(self) -> list[Set]:
        """Return the commands that move the sends, thinned out to `MOST_MOVES` at most."""
        ticks, span = [np.array(send.ticks) for send in self._moving], 1
        while True:
            kept = [np.flatnonzero(np.diff(each // span, append=-1)) for each in ticks]
            if sum(map(len, kept)) <= MOST_MOVES:
                break
            span *= 2
        song = next(iter(self._patterns.values())).song
        return [
            Set(name, at=song.bar_beat(send.ticks[row]), value=send.values[row])
            for (send, name), rows in zip(self._moving.items(), kept, strict=True)
            for row in rows.tolist()
        ]


def _channel(part: SongPart) -> int:
    """Return a part's channel. Those of a file's later ports count on from 16."""
    return int(part.keys["channel"][0])


def _latest_first(tracks: Sequence[tuple[str, MidiPattern]]) -> list[tuple[str, MidiPattern]]:
    return sorted(tracks, key=lambda track: -track[1].part.keys["tick"][0])


def _sends(pattern: MidiPattern) -> tuple[_Send, ...]:
    """Return the sends of a channel that are ever above 0, given the part that it plays first."""
    sends, start = [], pattern.part.keys["tick"][0]
    for effect, controller in SENDS.items():
        rows = pattern.part.amount(controller)
        rows = rows.compress(rows["tick"] <= pattern.length // pattern.tick)
        if rows["value"].any():
            first = float(rows["value"][0]) if rows["tick"][0] <= start else 0.0
            later = rows.compress(rows["tick"] > start)
            ticks, values = (tuple(later[name].tolist()) for name in ("tick", "value"))
            sends.append(_Send(effect, first, ticks, values))
    return tuple(sends)
