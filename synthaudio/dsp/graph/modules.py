"""A module is a piece of graph with named inputs, which is then used as a node or as an effect."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

from synthaudio.dsp.graph.expression import NAME
from synthaudio.dsp.graph.node import COUNT, NODE, NumberKind, Processor, When
from synthaudio.schema.errors import KeyPath, Mistakes, PresetError, Within, unknown
from synthaudio.schema.kinds import ListOf, TableOf, Text
from synthaudio.schema.record import Kind, Leaf, Record, Schema, field

MAX_NODES = 1000
MAX_INPUTS = 64
_RESERVED = {"type": "which module is meant", "count": "how many copies there are"}


class GraphStep(Kind):
    """The value is a node, an expression, or a stereo pair of them."""

    one = NumberKind(When.LIVE)
    pair = ListOf(one, 2, 2)

    def read(self, value: Any) -> Any:
        if isinstance(value, list | tuple) and len(value) != 2:
            raise PresetError(f"a list here is [left, right], but this has {len(value)} entries")
        return (self.pair if isinstance(value, list | tuple) else self.one).read(value)

    def schema(self, definitions: Schema) -> Schema:
        simple = {"type": ["number", "string"]}
        return {"anyOf": [NODE.schema(definitions), simple, self.pair.schema(definitions)]}

    def describe(self) -> str:
        return "node or expression"

    def leaves(self, value: Any, path: KeyPath) -> Iterator[Leaf]:
        return (self.pair if isinstance(value, tuple) else self.one).leaves(value, path)


NODES = field(
    TableOf(GraphStep(), MAX_NODES),
    "The graph, in any order; `out` is what sounds, or `[left, right]`",
)
_INPUT = field(GraphStep(), "", None)


def check_node_names(nodes: Mapping[str, Any], mistakes: Mistakes) -> None:
    if "out" not in nodes:
        mistakes.add('"out" is missing: name the signal that sounds, as in out = "tone"', "nodes")
    for name in nodes:
        if not re.fullmatch(NAME, name):
            cause = "a node's name is letters, digits and _, for use in expressions"
            mistakes.add(cause, "nodes", name)


class Module(Record):
    """A module is a piece of graph with named inputs. Its name is a `type` of node and effect."""

    nodes: Mapping[str, Any] = NODES
    inputs: Mapping[str, Any] = field(
        TableOf(GraphStep(), MAX_INPUTS),
        "Each with its default. In an effect, `input` is the bus",
        {},
    )
    description: str = field(Text(), "What it does, for `show`", "")

    def check(self) -> None:
        check_node_names(self.nodes, mistakes := Mistakes())
        for name in self.inputs:
            if name in _RESERVED:
                mistakes.add(
                    f'"{name}" says {_RESERVED[name]}; choose another name', "inputs", name
                )
            elif name in self.nodes:
                mistakes.add("a node has this name too; choose another", "inputs", name)
            elif not re.fullmatch(NAME, name):
                cause = "an input's name is letters, digits and _, for use in expressions"
                mistakes.add(cause, "inputs", name)
        mistakes.raise_if_any()

    def __call__(self, input: Any = None, /, **inputs: Any) -> "ModuleNode":
        """Return a node or an effect that is this module with these inputs."""
        return ModuleNode(Definition(Within("module"), self), **{"input": input, **inputs})


class Definition(NamedTuple):
    """This is a module as a preset sees it. One that could not be read is `None`."""

    name: Within
    module: Module | None
    params: str | None = ""  # what its own preset's params begin with here, if it can read them


class ModuleNode(Processor):
    """This is one use of a module. Its keys are the module's inputs, and `count`."""

    def __init__(self, definition: Definition, /, **given: Any) -> None:
        module, mistakes, read = definition.module, Mistakes(), {}
        fields = dict.fromkeys(module.inputs if module else given, _INPUT) | {"count": COUNT}
        for name, value in given.items():
            if value is not None and name not in fields:
                cause = unknown("input", name, fields)
                mistakes.add(f'in the module "{definition.name}", {cause}', name)
            elif value is not None:
                with mistakes.at(name):
                    read[name] = fields[name].kind.read(value)
        vars(self).update(
            definition=definition, tag=str(definition.name), fields=fields, given=read
        )
        vars(self).update(input=read.get("input"), count=read.get("count"))
        mistakes.raise_if_any(salvaged=self)

    @property
    def definition(self) -> Definition:
        definition: Definition = vars(self)["definition"]
        return definition

    def replace(self, **changes: Any) -> Self:
        return type(self)(self.definition, **{**self.given, **changes})

    def leaves(self, path: KeyPath = ()) -> Iterator[Leaf]:
        for name, value in self.given.items():
            yield from self.fields[name].kind.leaves(value, (*path, name))
