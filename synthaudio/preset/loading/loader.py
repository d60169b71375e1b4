"""A preset is built from keywords or loaded from a file. Through `use`, each calls the other."""

import os
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

from synthaudio.dsp.graph.node import MODULE_SCOPE
from synthaudio.preset.checks.lint import lint_preset
from synthaudio.preset.checks.misplaced_keys import check_misplaced_keys, with_advice
from synthaudio.preset.checks.references import check_references
from synthaudio.preset.contents import FORMAT, Contents
from synthaudio.preset.finding import find, is_bundled
from synthaudio.preset.loading import syntax
from synthaudio.preset.loading.inheritance import extended
from synthaudio.preset.loading.module_scope import ModuleScope
from synthaudio.preset.loading.recordings import is_recording, recording_keys
from synthaudio.preset.options import check_one_length
from synthaudio.preset.params import dotted
from synthaudio.preset.source import SourceFile
from synthaudio.preset.uses import Rules, Uses
from synthaudio.schema.deferred import defer, deferring
from synthaudio.schema.errors import KeyPath, Mistake, PresetError, at_key, cycle
from synthaudio.schema.kinds import File, ListOf, Nested, TableOf, Text, expected, normalize_name
from synthaudio.schema.limits import BYTES, FILES, counting
from synthaudio.schema.record import Leaf, Schema, field

MAX_USES = 128
MAX_CHAIN = 12
_MIDI_SUFFIXES = (".mid", ".midi", ".rmi", ".kar")
_DECLARATIONS = ("params", "instruments", "phrases", "layers", "scenes")

# The files that are being read, the outermost first.
_chain: ContextVar[tuple[Path, ...]] = ContextVar("chain", default=())


class _PresetReference(Text):
    """The value is another preset, given by bundled name or by path."""

    def read(self, value: Any) -> Any:
        if not isinstance(value, str | os.PathLike | Preset):
            raise expected("a preset's name or path in quotes", value)
        # A MIDI file follows the `orchestra` key of the preset that names it.
        is_song = value.is_song if isinstance(value, Preset) else _is_midi(find(value))
        return load(value, orchestra=False if is_song else None)

    def describe(self) -> str:
        return "preset"


class Use(Rules):
    """An entry in `use` is a preset or a recording, with the rules by which a game plays it."""

    preset: "Preset | None" = field(_PresetReference(), "A bundled name, or a path", None)


class _UseEntry(Nested):
    """The value is a table, or just the preset or the recording."""

    def read(self, value: Any) -> Any:
        if isinstance(value, Mapping | Use):
            return super().read(value)
        if is_recording(value):
            return Use(file=File().read(value))
        return Use(preset=_PresetReference().read(value))

    def schema(self, definitions: Schema) -> Schema:
        return {"anyOf": [{"type": "string"}, super().schema(definitions)]}


class _LevelPath(Text):
    def read(self, value: Any) -> Any:
        if not isinstance(value, str | os.PathLike):
            raise expected("a preset's name or path in quotes", value)
        return find(value).absolute()

    def leaves(self, value: Any, path: KeyPath) -> Iterator[Leaf]:
        yield from ()  # no sound depends on it until it is loaded

    def describe(self) -> str:
        return "preset"


class _Uses(TableOf):
    def __init__(self) -> None:
        super().__init__(_UseEntry(Use), MAX_USES)

    def read(self, value: Any) -> Uses["Preset"]:
        uses = value if isinstance(value, Uses) else self._opened(value)
        if scope := MODULE_SCOPE.get():
            scope.adopt(uses.with_libraries())
        return uses

    def _opened(self, value: Any) -> Uses["Preset"]:
        try:
            entries = super().read(value) if isinstance(value, Mapping) else self._listed(value)
        except PresetError as error:
            error.salvaged = None
            raise
        libraries = {alias: e for alias, e in entries.items() if e.preset and e.preset.library}
        entries, presets = {a: e for a, e in entries.items() if a not in libraries}, {}
        for alias, entry in entries.items():
            with at_key(alias):
                presets[alias] = entry.preset or Preset(**recording_keys(entry, alias))
        return Uses(presets, entries, libraries)

    def _listed(self, value: Any) -> dict[str, Use]:
        entries: dict[str, Use] = {}
        for index, entry in enumerate(ListOf(self.item, 0, MAX_USES).read(value)):
            path = entry.file or entry.preset.source.path
            with at_key(index):
                if not path:
                    raise PresetError(
                        "this preset has no name; give `use` a table of alias = preset"
                    )
                first = entries.setdefault(name := normalize_name(path.stem), entry)
                if (first.file or (first.preset and first.preset.source.path)) != path:
                    raise PresetError(f'two are called "{name}"; use a table of alias = source')
        return entries

    def leaves(self, value: Any, path: KeyPath) -> Iterator[Leaf]:
        return (Leaf((*path, alias), self, each) for alias, each in value.with_libraries().items())

    def schema(self, definitions: Schema) -> Schema:
        return {"anyOf": [ListOf(self.item).schema(definitions), super().schema(definitions)]}

    def describe(self) -> str:
        return "list of presets and recordings, or table of alias = one of those or a table"


class Preset(Contents):
    """A preset is a sound or a piece of music. Its keywords are the keys of a preset file."""

    extends: "Preset | None" = field(
        _PresetReference(), "A preset to start from: tables merge, lists replace", None
    )
    use: "Uses[Preset]" = field(_Uses(), "Other presets, and recordings, to play", [])
    levels: Mapping[str, Path] = field(
        TableOf(_LevelPath()), "Presets to `load` by these names", {}
    )

    def __init__(self, first: Any = None, /, **given: Any) -> None:
        newer = given.get("format")
        if isinstance(newer, int | float) and newer > FORMAT:
            cause = f"this needs a newer synthaudio, as this one reads format {FORMAT}; upgrade it"
            raise PresetError(cause).under("format")
        if isinstance(given.get("params"), Mapping):
            given["params"] = dict(dotted(given["params"]))
        with at_key("extends"):
            base = (
                _PresetReference().read(given["extends"])
                if given.get("extends") is not None
                else None
            )
        written = {key: value for key, value in given.items() if key != "extends"}
        if base:
            written = extended(vars(base)["_written"], written)
        vars(self).update(_written=written, _base=base, source=SourceFile())
        token = MODULE_SCOPE.set(ModuleScope(written))
        try:
            if written.get("orchestra") is True:
                from synthaudio.preset.loading.orchestra import orchestrated

                written = orchestrated(written, self.fields["use"].kind.read)
            # `use` brings modules into scope. Its own come last, so that a mistake is met in a use.
            in_order = sorted(written, key=lambda key: {"use": -1, "modules": 1}.get(key, 0))
            super().__init__(first, **{key: written[key] for key in in_order})
        finally:
            MODULE_SCOPE.reset(token)
        if not _chain.get():  # one from a file waits until it knows its lines
            lint_preset(self)

    @property
    def is_song(self) -> bool:
        """Tell whether it is a MIDI file itself, and not a preset that names one."""
        return self.source.path is not None and _is_midi(self.source.path)

    def check(self) -> None:
        check_one_length(self)
        check_references(self)

    def replace(self, **changes: Any) -> "Preset":
        copy = Preset(**{**vars(self)["_written"], **changes})
        vars(copy).update(source=self.source, _base=vars(self)["_base"])
        return copy


def _is_midi(path: Path) -> bool:
    return path.suffix.lower() in _MIDI_SUFFIXES


def load(source: str | os.PathLike[str] | Preset, *, orchestra: bool | None = None) -> Preset:
    """Read a preset, by bundled name or by path. Raises `PresetError`.

    `orchestra` takes the place of the key of that name, which for a MIDI file is true.
    """
    if isinstance(source, Preset):
        is_same = orchestra in (None, source.orchestra)
        return source if is_same else source.replace(orchestra=orchestra)
    if not isinstance(source, str | os.PathLike):
        raise PresetError(f"expected a name, a path or a Preset, not {type(source).__name__}")
    path = find(source)
    return _load(path, True if orchestra is None and _is_midi(path) else orchestra, None)


def load_text(text: str, path: Path) -> Preset:
    """Read a preset's text as if it had been saved at this path. Raises `PresetError`."""
    return _load(path, None, text)


def written_keys(preset: Preset) -> Mapping[str, Any]:
    """Return a preset's keys as they were written, merged with those that it inherits."""
    keys: Mapping[str, Any] = vars(preset)["_written"]
    return keys


def label_of(path: Path) -> str:
    """Return the name by which mistakes refer to a preset's file."""
    return path.name if is_bundled(path) else str(path)


def _load(path: Path, orchestra: bool | None, text: str | None) -> Preset:
    if _chain.get():
        return _read_in_chain(path, orchestra, text)
    with deferring() as tasks:
        preset = _read_in_chain(path, orchestra, text)
    try:
        for task in tasks:
            task()
    except PresetError:
        pass  # read it again with each task in its place, so that the mistake has its key and line
    else:
        return preset
    return _read_in_chain(path, orchestra, text)


def _read_in_chain(path: Path, orchestra: bool | None, text: str | None) -> Preset:
    """Read a file as the next in the chain of `use` and `extends`, which must not form a cycle."""
    identity, chain = path.resolve(), _chain.get()
    if identity in chain:
        loop = [file.name for file in (*chain[chain.index(identity) :], identity)]
        raise PresetError(f"{cycle(loop)}; a preset cannot hold itself")
    if len(chain) >= MAX_CHAIN:
        raise PresetError(f"presets may use or extend each other {MAX_CHAIN} deep")
    token = _chain.set((*chain, identity))
    try:
        with counting():
            FILES.spend(1)
            return _read(path, orchestra, text)
    except PresetError as error:
        # A file that is used twice has its mistakes found twice.
        raise type(error)(*(error.mistakes if chain else dict.fromkeys(error.mistakes))) from None
    finally:
        _chain.reset(token)


def _read(path: Path, orchestra: bool | None, text: str | None) -> Preset:
    label = label_of(path)
    source = SourceFile(path.absolute(), label)
    try:
        if _is_midi(path):
            from synthaudio.preset.loading.general_midi import song_keys

            document = song_keys(path, label)
        else:
            if text is None:
                text = syntax.decode(_content(path))
            else:
                BYTES.spend(len(text.encode()))
            source = source._replace(text=text)
            document = syntax.parse(source.text, path.parent)
        document |= {} if orchestra is None else {"orchestra": orchestra}
        if isinstance(document.get("extends"), str):
            with at_key("extends"):
                base = document["extends"] = _PresetReference().read(document["extends"])
                # Its keys are about to be read again.
                BYTES.spend(sum(len(file.text) for file in base.source.chain()))
            source = source._replace(base=base.source)
        preset = _built(document)
    except PresetError as error:
        raise source.locate(type(error)(*map(with_advice, error.mistakes))) from None
    vars(preset)["source"] = source
    if not is_bundled(path):
        defer(partial(lint_preset, preset))  # some need the sound files, which are read late
    return preset


def _content(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        BYTES.spend(size)
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise PresetError(f"cannot read it: {error.strerror}") from None


def _built(document: dict[str, Any]) -> Preset:
    """Build a preset. If keys are wrong, also check the names in whatever could be read."""
    try:
        preset = Preset(**document)
    except PresetError as error:
        if not isinstance(error.salvaged, Preset) or any(map(_hides_names, error.mistakes)):
            raise
        more: list[Mistake] = []
        try:
            check_references(error.salvaged)
        except PresetError as further:
            more = [m for m in further.mistakes if not _follows(m, error.mistakes)]
        raise PresetError(*error.mistakes, *more) from None
    check_misplaced_keys(preset, document)
    return preset


def _hides_names(mistake: Mistake) -> bool:
    """Tell whether a mistake leaves it unknown which names the preset declares."""
    if mistake.file or mistake.path[:1] in (("use",), ("extends",)):
        return True
    return len(mistake.path) == 1 and mistake.path[0] in _DECLARATIONS


def _follows(mistake: Mistake, earlier: list[Mistake]) -> bool:
    """Tell whether a mistake is about a table that already holds an earlier one."""
    return any(first.path[: len(mistake.path)] == mistake.path for first in earlier)
