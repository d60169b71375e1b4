"""Writes reference.md from the declarations in the code: python docs/make_reference.py"""

import argparse
import inspect
import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import synthaudio as sa
from synthaudio.cli.main import COMMANDS as PROGRAMS
from synthaudio.cli.main import parser_for
from synthaudio.dsp.effects.effect import EFFECT_TYPES
from synthaudio.dsp.graph.modules import Module
from synthaudio.dsp.graph.node import COUNT, NODE_TYPES, NumberKind
from synthaudio.dsp.nodes.envelopes import Point
from synthaudio.music.generators import GENERATOR_TYPES
from synthaudio.preset.arrangement import Layer, Master, Scene, Track, Transition
from synthaudio.preset.commands import COMMANDS
from synthaudio.preset.instrument import Instrument, Midi
from synthaudio.preset.loading.loader import Preset, Use
from synthaudio.preset.options import Export
from synthaudio.preset.params import Param
from synthaudio.schema.record import REQUIRED, Record

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """# Reference

Every key of a preset, and every flag. `python docs/make_reference.py` writes this from the code.
[presets.md](presets.md) and [music.md](music.md) explain the ideas.

Where the *Read* column has an entry, the number may be an expression:

| Read | When | The expression may use |
|---|---|---|
| live | At every sample | Params and, in an instrument, its nodes and the note's values |
| per note | As each note starts, or a `trigger` fires | Params, the note's values, `random` nodes |
| at the start | As the preset, note or command that holds it starts | Params |
"""
TABLES = {
    "Top level": Preset,
    "An entry in `use`": Use,
    "`[params]`": Param,
    "`[instruments.NAME]`": Instrument,
    "An instrument's `midi`": Midi,
    "`[modules.NAME]`": Module,
    "`[[tracks]]`": Track,
    "`[layers.NAME]`": Layer,
    "`[scenes.NAME]`": Scene,
    "`[[transitions]]`": Transition,
    "`[master]`": Master,
    "`[export]`": Export,
}


def row(*cells: object) -> str:
    return f"| {' | '.join(str(cell).replace('|', chr(92) + '|') for cell in cells)} |"


def heading(name: str, record: type[Record]) -> str:
    public = getattr(sa, record.__name__, None) is record
    return f"`{name}`, in Python `sa.{record.__name__}`" if public else f"`{name}`"


def keys(record: type[Record]) -> Iterator[str]:
    yield row("Key", "Default", "Values", "Read", "Meaning")
    yield "|---" * 5 + "|"
    for name, (kind, doc, default) in record.fields.items():
        if kind is COUNT.kind:
            continue
        unset = default is None or default in ([], {}, "")
        shown = "required" if default is REQUIRED else "" if unset else f"`{json.dumps(default)}`"
        number = getattr(kind, "item", kind)
        read = number.when.value if isinstance(number, NumberKind) else ""
        yield row(f"`{name}`", shown, kind.describe(), read, doc)
    yield ""


def section(title: str, records: Mapping[str, type[Record]]) -> Iterator[str]:
    """Neighbours with the same keys share a table."""
    yield f"## {title}\n"
    names, kinds = list(records), list(records.values())
    for name, record, following in zip(names, kinds, [*kinds[1:], Record], strict=True):
        yield f"### {name}\n\n{inspect.cleandoc(record.__doc__ or '')}\n"
        if record.fields == following.fields:
            yield "It has the keys of the next.\n"
        else:
            yield from keys(record)


def command_line() -> Iterator[str]:
    yield "## Command line\n"
    yield "Exit status is 0, or 2 for a mistake, with a message on standard error.\n"
    for name, summary in PROGRAMS.items():
        yield f"### `synthaudio {name}`\n\n{summary[0].upper()}{summary[1:]}.\n"
        if arguments := list(arguments_of(name)):
            yield row("Argument", "Meaning") + "\n|---|---|"
            for action in arguments:
                value = "" if action.nargs == 0 else action.metavar or action.dest.upper()
                written = " ".join(filter(None, (", ".join(action.option_strings), str(value))))
                yield row(f"`{written}`", (action.help or "") % vars(action))
            yield ""


def arguments_of(command: str) -> Iterator[argparse.Action]:
    inner = parser_for(command)._actions[-1].choices[command]
    return (action for action in inner._actions if action.dest != "help")


def page() -> str:
    def typed(types: Mapping[str, type[Record]]) -> dict[str, type[Record]]:
        return {heading(name, record): record for name, record in types.items()}

    shared = ", ".join(f"`{name}`" for name in EFFECT_TYPES if name in NODE_TYPES)
    effects = {name: effect for name, effect in EFFECT_TYPES.items() if name not in NODE_TYPES}
    lines = [
        INTRODUCTION,
        *section("Tables", TABLES),
        *section("Nodes", typed(NODE_TYPES) | {"A ramp's `points`": Point}),
        f"Every node and module also has `count`, from {COUNT.kind.span()}. {COUNT.doc}.\n",
        *section("Effects", typed(effects)),
        f"These nodes are effects too, without their `input`: {shared}.\n",
        *section("Generators", typed(GENERATOR_TYPES)),
        *section("Timeline entries", typed(COMMANDS)),
        *command_line(),
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
