"""These checks need the whole preset: every name must resolve, and nothing may form a cycle.

They also run on a preset that was salvaged, where whatever could not be read is `None`.
"""

from collections.abc import Collection, Mapping
from typing import Any

from synthaudio.dsp.graph.signal import Signal
from synthaudio.music.patterns import Pattern, checked_extent, phrase_extents
from synthaudio.music.pitch import Pitch
from synthaudio.preset import commands
from synthaudio.preset.arrangement import ANY_SCENE, MAIN
from synthaudio.preset.checks.numbers import check_numbers
from synthaudio.preset.contents import Contents
from synthaudio.preset.names import ResolvedName, find_instrument, find_playable
from synthaudio.preset.options import Export
from synthaudio.preset.params import Param, find_param
from synthaudio.preset.routing import layer_order, sidechain_keys
from synthaudio.schema.errors import KeyPath, LimitError, Mistakes, PresetError, at_key, unknown
from synthaudio.schema.kinds import Text
from synthaudio.schema.limits import PARTS

MAX_LAYERS = 128


def check_references(preset: Contents) -> None:
    """Raise one error with every mistake that shows only when tables are read together."""
    mistakes = Mistakes()
    _check_routing(preset, mistakes)
    check_numbers(preset, mistakes)
    _check_tracks(preset, mistakes)
    plays = (command for _, command in preset.commands() if isinstance(command, commands.Play))
    voices = {play.voice: play.play for play in plays if play.voice}
    for path, command in preset.commands():
        try:
            if command is not None:
                check_command(preset, command, voices)
        except PresetError as error:
            mistakes.add_error(error, *path)
    for path, scene in ((("scene",), preset.scene), (("export", "scene"), preset.export.scene)):
        with mistakes.at(*path):
            check_name("scene", scene, preset.scenes)
    for index, transition in enumerate(preset.transitions):
        named = {"from": transition.sources, "to": transition.to, "via": [transition.via]}
        for key, scenes in named.items():
            for scene in scenes or ():
                with mistakes.at("transitions", index, key):
                    if scene != ANY_SCENE or key == "via":
                        check_name("scene", scene, preset.scenes)
    for name, value in preset.export.set.items():
        with mistakes.at("export", "set", name):
            _check_value(find_param(preset.knobs, name), value)
    with mistakes.at("export"):
        check_matrix(preset, preset.export)
    mistakes.raise_if_any(salvaged=())  # there is nowhere left to look


def check_matrix(preset: Contents, options: Export) -> None:
    """Raise unless each key of the matrix is a param, `note` or `scene`, with valid values."""
    mistakes = Mistakes()
    for key, values in options.matrix.items():
        if key not in (known := [*preset.knobs, "note", "scene"]):
            mistakes.add(unknown("param", key, known), "matrix", key)
            continue
        for index, value in enumerate(values or ()):
            with mistakes.at("matrix", key, index):
                if key in preset.knobs:
                    _check_value(preset.knobs[key], value)
                elif value is not None and key == "scene":
                    check_name("scene", Text().read(value), preset.scenes)
                elif value is not None and isinstance(Pitch().read(value), Signal):
                    raise PresetError(f'expected a note, such as "C4", not "{value}"')
    mistakes.raise_if_any()


def check_name(what: str, name: str | None, known: Collection[str]) -> None:
    """Raise if a name is given and is not among the known ones."""
    if name is not None and name not in known:
        raise PresetError(unknown(what, name, known))


def _check_tracks(preset: Contents, mistakes: Mistakes) -> None:
    for index, track in enumerate(preset.tracks):
        if track.instrument is not None:
            with mistakes.at("tracks", index, "instrument"):
                find_instrument(preset, track.instrument)
    patterns: dict[KeyPath, Pattern] = {("phrases", k): p for k, p in preset.phrases.items() if p}
    patterns |= {("tracks", n, "notes"): t.notes for n, t in enumerate(preset.tracks) if t.notes}
    patterns |= {("tracks", n, "chords"): c for n, t in enumerate(preset.tracks) if (c := t.chords)}
    before = len(mistakes)
    for path, pattern in patterns.items():
        for name in sorted(pattern.phrase_names(preset.phrases)):
            with mistakes.at(*path):
                check_name("phrase", name, preset.phrases)
    if len(mistakes) > before or None in preset.phrases.values():
        return
    try:
        extents = phrase_extents(preset.phrases)
    except PresetError as error:
        return mistakes.add_error(error, "phrases")
    for path, pattern in patterns.items():
        with mistakes.at(*path):
            checked_extent(pattern, extents)


def _check_routing(preset: Contents, mistakes: Mistakes) -> None:
    if len(preset.all_layers.keys() - {MAIN}) > MAX_LAYERS:
        raise LimitError(
            f"a preset may have {MAX_LAYERS} layers, counting those that it only names"
        )
    named: list[tuple[KeyPath, str]] = []
    for path, bus in preset.buses().items():
        PARTS.spend((path != ("master",)) + len(bus.effects) + len(getattr(bus, "sends", ())))
        named += [
            ((*path, "effects", index, "key"), key) for index, key in sidechain_keys(bus.effects)
        ]
        named += [((*path, "sends", target), target) for target in getattr(bus, "sends", ())]
    named += [(("layers", n, "output"), b.output) for n, b in preset.layers.items() if b.output]
    for name, scene in preset.scenes.items():
        named += [(("scenes", name, "layers", layer), layer) for layer in scene.layers]
        named += [(("scenes", name, "restart", n), layer) for n, layer in enumerate(scene.restart)]
    before = len(mistakes)
    for path, name in named:
        with mistakes.at(*path):
            check_name("layer", name, preset.all_layers)
    if len(mistakes) == before:
        with mistakes.at("layers"):
            layer_order(preset)


def _check_value(param: Param, value: Any) -> None:
    """Check that a written value is in range. An expression's is clamped as it plays."""
    if value is not None and not isinstance(value, Signal):
        param.range.read(value)


def check_command(preset: Contents, command: commands.Command, voices: Mapping[str, str]) -> None:
    """Check the names and values in a command. `voices` says what each named voice plays."""
    verb = command.verb
    if (name := getattr(command, verb)) is None:
        return
    if isinstance(command, commands.Play):
        with at_key(verb):
            knobs = find_playable(preset, name).preset.knobs
        mistakes = Mistakes()
        for knob, value in command.params.items():
            with mistakes.at("params", knob):
                _check_value(find_param(knobs, knob), value)
        mistakes.raise_if_any()
    elif isinstance(command, commands.Set):
        with at_key("voice"):
            check_name("voice", command.voice, voices)
            played = command.voice and voices[command.voice]
            owner = find_playable(preset, played).preset if played else preset
        with at_key(verb):
            param = find_param(owner.knobs, name)
        with at_key("value"):
            _check_value(param, command.value)
    elif isinstance(command, commands.Restore):
        with at_key(verb):
            name.check_names(preset.scenes, preset.knobs, preset.all_layers)
    else:
        _check_targets(preset, command, voices)


def _check_targets(preset: Contents, command: commands.Command, voices: Mapping[str, str]) -> None:
    verb, name = command.verb, getattr(command, command.verb)
    with at_key("voice" if "voice" in command.given else verb):
        check_name("voice", voice := commands.voice_of(command), voices)
        if voice and isinstance(command, commands.Fade | commands.Enter):
            preset = played_whole(find_playable(preset, voices[voice]))
    with at_key("layer"):
        check_name("layer", command.given.get("layer"), preset.all_layers)
    with at_key(verb):
        match command:
            case commands.Fade() | commands.Pause() | commands.Resume():
                check_name("layer", name, preset.all_layers)
            case commands.Enter():
                check_name("scene", name, preset.scenes)
            case commands.Unload():
                check_name("used preset", name, preset.use)


def played_whole(found: ResolvedName) -> Contents:
    """Return the preset whose scenes and faders a voice of this sound can reach."""
    if found.instrument_name or not (found.preset.tracks or any(found.preset.commands())):
        raise PresetError(f'"{found.name}" is a single sound, with no scenes or faders of its own')
    return found.preset
