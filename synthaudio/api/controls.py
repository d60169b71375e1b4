"""These are the commands as methods, the same on `Engine` and `Player`."""

from collections.abc import Mapping, Sequence
from itertools import count
from threading import RLock
from typing import Any

from synthaudio.api.levels import Level, LoadedLevel
from synthaudio.api.sender import UNNAMED, At, Length, Loans, Sender, Source
from synthaudio.api.voice import Voice, clamped, in_range, plain_point
from synthaudio.dsp.graph.node import LONGEST
from synthaudio.plan.commands import Converter
from synthaudio.plan.machine import machine
from synthaudio.plan.states import snapshot_of, state_of
from synthaudio.preset import commands
from synthaudio.preset.checks.references import check_name
from synthaudio.preset.names import find_playable
from synthaudio.preset.params import find_param
from synthaudio.preset.state import read_state
from synthaudio.runtime import commands as runtime_commands
from synthaudio.runtime import levels
from synthaudio.runtime.commands import Request, Timing
from synthaudio.runtime.core.controls import FIRST_PARAM
from synthaudio.runtime.engine import Engine
from synthaudio.runtime.snapshot import Parcel, Snapshot
from synthaudio.schema.errors import PresetError, at_key, unknown
from synthaudio.schema.kinds import LiteralNumber

_VOLUME, _SECONDS = LiteralNumber(0, 16), LiteralNumber(0, LONGEST, unit="s")


class Controls(Sender):
    """This class has the commands that `Engine` and `Player` share.

    Each takes `at`: "now", the next "beat", "bar" or "4 bars", seconds, or "bar:beat". A wrong name
    or value raises `PresetError` at once. A param is held within its range.
    """

    _has_card = False

    def __init__(self) -> None:
        self._levels: dict[str, tuple[Level, LoadedLevel]] = {}
        self._banks, self._loans, self._volume = count(1), Loans(), 1.0
        self._loading = RLock()

    # What an engine and a player each do in their own way

    def _runtime(self) -> Engine:
        raise NotImplementedError

    def _send_level(self, level: levels.Level) -> bool:
        raise NotImplementedError

    def _snapshot(self) -> Snapshot:
        raise NotImplementedError

    def _set_volume(self, value: float, fade: float) -> None:
        raise NotImplementedError

    def _set_paused(self, is_paused: bool) -> None:
        raise NotImplementedError

    def _note_level(self, level: LoadedLevel) -> None:
        """Do nothing with a level that has just been loaded. A player adds it to its take."""

    # Sounds

    def play(
        self,
        name: str,
        *,
        note: float | str | None = None,
        gate: float | None = None,
        velocity: float | None = None,
        pan: float | None = None,
        position: Sequence[float] | None = None,
        max_distance: float | None = None,
        layer: str | None = None,
        seed: int | None = None,
        params: Mapping[str, float] | None = None,
        priority: float | None = None,
        doppler: float | None = None,
        follow: Sequence[str] | None = None,
        at: At = "now",
    ) -> Voice:
        """Play an instrument, or a used preset whole. `gate=math.inf` holds it until released."""
        voice = next(self._voices)
        command = commands.Play(
            name,
            note=note,
            gate=gate,
            velocity=velocity,
            pan=pan,
            position=position,
            max_distance=max_distance,
            layer=layer,
            seed=seed,
            params=params,
            priority=priority,
            doppler=doppler,
            follow=follow,
            voice=f"#{voice}",
        )
        converter = self._converter_with_sound(command.play)
        check_name("layer", command.layer, self._preset.all_layers)
        if command.params:
            knobs = converter.names.playable[command.play].preset.knobs
            params = {name: clamped(knobs, name, value) for name, value in command.params.items()}
            command = command.replace(params=params)
        return Voice(self, voice, command.play, converter, not self._issue(command, at, converter))

    def _converters(self) -> list[Converter]:
        return [self._converter, *(level.converter for _, level in list(self._levels.values()))]

    def _converter_with_sound(self, name: str) -> Converter:
        if name in self._plan.names.playable:
            return self._converter
        owners = [converter for converter in self._converters() if name in converter.names.playable]
        if len(owners) == 1:
            return owners[0]
        if owners:
            raise PresetError(f'several levels have "{name}"; put one\'s name and a dot before it')
        if not self._levels:
            find_playable(self._preset, name)  # it has the best advice
        known = [sound for converter in self._converters() for sound in converter.names.playable]
        raise PresetError(unknown("sound", name, known))

    def set(self, name: str, value: float, *, fade: Length = 0, at: At = "now") -> None:
        """Move a param."""
        command = commands.Set(name, value=value, fade=fade)
        for converter in self._converters():
            if command.set in converter.names.controls:
                self._issue(in_range(converter.names.preset.knobs, command), at, converter)
                return
        known = {
            n: k
            for converter in self._converters()
            for n, k in converter.names.preset.knobs.items()
        }
        find_param(known, command.set)

    def listener(
        self, position: Sequence[float], forward: Sequence[float] = (0, 0, -1), *, at: At = "now"
    ) -> None:
        """Move the listener, in metres: +x is right, +y up, and it faces -z at first."""
        place, way = plain_point(position), plain_point(forward)
        if place and way and at == "now" and not self._records:
            command = runtime_commands.Listen(place, way)
            self._send(Request(command, Timing.NOW, next(self._requests)))
        else:
            self._issue(commands.Listen(position, forward=forward), at)

    # Layers

    def fader(self, layer: str, value: float, *, fade: Length = 0, at: At = "now") -> None:
        """Move a layer's fader."""
        self._issue_to_layer(commands.Fade(layer, value=value, fade=fade), "fader", at)

    def volume(
        self, value: float, *, fade: Length = 0, layer: str | None = None, at: At = "now"
    ) -> None:
        """Set a layer's volume, which scenes never touch, or with no layer that of everything."""
        if layer is not None:
            self._issue_to_layer(commands.Volume(value, layer=layer, fade=fade), "layer", at)
            return
        _check_at_once(at)
        with at_key("value"):
            value = _VOLUME.read(value)
        with at_key("fade"):
            self._set_volume(value, _SECONDS.read(fade))
        self._volume = value

    def pause(self, layer: str | None = None, *, at: At = "now") -> None:
        """Hold the voices of a layer in their place. With no layer, stop the clock as well."""
        if layer is None:
            _check_at_once(at)
            self._set_paused(True)
        else:
            self._issue_to_layer(commands.Pause(layer), "pause", at)

    def resume(self, layer: str | None = None, *, at: At = "now") -> None:
        """Undo a `pause` of that layer, or of everything."""
        if layer is None:
            _check_at_once(at)
            self._set_paused(False)
        else:
            self._issue_to_layer(commands.Resume(layer), "resume", at)

    def speed(self, value: float, *, layer: str, fade: Length = 0, at: At = "now") -> None:
        """Play a layer's voices faster and higher, or slower and lower."""
        self._issue_to_layer(commands.Speed(value, layer=layer, fade=fade), "layer", at)

    def _issue_to_layer(self, command: commands.Command, key: str, at: At) -> None:
        check_name("layer", getattr(command, key), self._preset.all_layers)
        self._issue(command, at)

    # Music

    def scene(self, name: str, *, fade: Length = 0, at: At = UNNAMED) -> None:
        """Change scene, in place of a change that waits. With no `at`, follow a transition."""
        command = commands.Enter(name, fade=fade)
        check_name("scene", command.scene, self._preset.scenes)
        self._issue(command, at)

    def tempo(self, tempo: float, *, fade: Length = 0, at: At = "now") -> None:
        """Change tempo, in quarter notes a minute."""
        self._issue(commands.SetTempo(tempo, **({"fade": fade} if fade else {})), at)

    def mark(self, name: str, *, at: At = "now") -> None:
        """Ask for an event of this name when that moment is heard."""
        self._issue(commands.Mark(name), at)

    def seek(self, to: float | str, *, at: At = "now") -> None:
        """Take the music to "bar:beat" or to so many seconds. What the game has played goes on."""
        self._issue(commands.Seek(to), at)

    # Saved games

    def state(self) -> dict[str, Any]:
        """Return the scene, place, tempo, params, faders and volumes, as plain data."""
        snapshot = self._snapshot()
        state = state_of(snapshot, self._plan.names)
        state["volume"] = self._volume
        for name, (_, level) in list(self._levels.items()):
            values = snapshot.params[level.plan.names.first_control - FIRST_PARAM :]
            state["levels"][name] = dict(zip(level.preset.knobs, values, strict=False))
        return state

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go on from what `state` returned. If that cannot be done, nothing changes."""
        preset = self._preset
        saved = read_state(state, preset.name, preset.scenes, preset.knobs, preset.all_layers)
        on = machine(0, self._has_card)
        parcel = on.new(Parcel, snapshot_of(saved, self._plan.names))
        self._loans.add(parcel, lambda: parcel.is_spent)
        self._issue_converted(commands.Restore(saved), runtime_commands.Restore(parcel), "now")
        self.volume(saved.volume)
        for name, (_, level) in list(self._levels.items()):
            for param, value in saved.levels.get(name, {}).items():
                if param in level.preset.knobs:
                    self.set(f"{name}.{param}", value)

    # Levels

    def _load_level(self, source: Source) -> Level:
        with self._loading:  # or two threads could give their levels' params the same numbers
            return self._add_level(source)

    def _add_level(self, source: Source) -> Level:
        others = [loan[0] for loan in self._loans if isinstance(loan, tuple)]
        loaded = LoadedLevel(self, source, next(self._banks), others)
        name, host = loaded.name, self._preset
        if name in self._levels or name in host.use or name in host.instruments:
            cause = "is loaded already; unload it first" if name in self._levels else "is taken"
            raise PresetError(f'the name "{name}" {cause}')
        loaded.compile(self._opening.seed)
        self._attach(loaded)
        self._levels[name] = (level := Level(name, self._unload)), loaded
        self._note_level(loaded)
        return level

    def _attach(self, loaded: LoadedLevel) -> None:
        handle = loaded.plan.as_level(self._runtime(), self._has_card)
        self._reports.add(loaded.plan)
        if not self._send_level(handle):
            raise PresetError("commands are coming too fast; load the level again")
        self._loans.add((loaded, handle), lambda: handle.is_gone)

    def _unload(self, level: Level, command: commands.Unload, at: At) -> None:
        present, loaded = self._levels.get(level.name, (None, None))
        if loaded and present is level and self._issue(command, at, loaded.converter):
            self._levels.pop(level.name, None)


def _check_at_once(at: At) -> None:
    if at != "now":
        raise PresetError("with no `layer`, this acts at once").under("at")
