"""`Node` is the base class of all nodes; `live`, `once` and `fixed` declare their inputs."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from copy import copy
from enum import Enum
from typing import Any, ClassVar, TypeVar

from synthaudio.dsp.graph.copies import MAX_COUNT
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.signal import Number, Signal, evaluate, parse
from synthaudio.schema.errors import KeyPath, PresetError, at_key
from synthaudio.schema.kinds import ListOf, LiteralNumber, Nested, Typed
from synthaudio.schema.limits import TABLES
from synthaudio.schema.record import REQUIRED, Field, Kind, Record, Schema, field

NODE_TYPES: dict[str, type["Node"]] = {}
ANY = (-1e30, 1e30)
LONGEST = 1e6  # seconds: the limit of any time that a preset writes
SEED = LiteralNumber(-(2**63), 2**64, whole=True)
# While a preset is being read, this holds the `ModuleScope` that knows its modules.
MODULE_SCOPE: ContextVar[Any] = ContextVar("modules", default=None)
_R = TypeVar("_R", bound=Record)


class When(Enum):
    """Each member names a time at which a number is read."""

    LIVE = "live"  # at every sample
    ONCE = "per note"  # by the voice as it starts, so it may use the note and `random`
    FIXED = "at the start"  # from the params alone


class NumberKind(LiteralNumber):
    """The value is a number, or an expression that gives one. `is_exact` asks for float64."""

    def __init__(
        self,
        when: When,
        span: tuple[float, float] = ANY,
        unit: str = "",
        whole: bool = False,
        is_exact: bool = False,
    ) -> None:
        super().__init__(*span, unit=unit, whole=whole)
        self.when, self.is_exact = when, is_exact

    def read(self, value: Any) -> Any:
        if isinstance(value, str):
            value = parse(value)
        elif isinstance(value, dict) and self.when is not When.FIXED:
            value = NODE.read(value)
        return value if isinstance(value, Signal) else super().read(value)

    def resolve(self, value: Any, params: Mapping[str, float]) -> Any:
        """Return the value for these params, checked as a written number would be."""
        if not isinstance(value, Signal):
            return value
        number = evaluate(value, params)
        try:
            return super().read(round(number) if self.whole and math.isfinite(number) else number)
        except PresetError as error:
            raise PresetError(f'"{value!r}" gives {number:g}, but {error}') from None

    def clamp(self, value: Any, params: Mapping[str, float]) -> Any:
        """Return the value held within range, as a running game must not fail on a knob."""
        if not isinstance(value, Signal):
            return value
        number = evaluate(value, params)
        number = min(max(0.0 if math.isnan(number) else number, self.low), self.high)
        return round(number) if self.whole else number

    def schema(self, definitions: Schema) -> Schema:
        options = [super().schema(definitions), {"type": "string"}]
        return {
            "anyOf": options if self.when is When.FIXED else [*options, NODE.schema(definitions)]
        }


def live(doc: str, default: Any = REQUIRED, unit: str = "", span: tuple[float, float] = ANY) -> Any:
    """Declare an input that is read at every sample. A moving value is held within `span`."""
    return field(NumberKind(When.LIVE, span, unit), doc, default)


def once(doc: str, default: Any = REQUIRED, unit: str = "", span: tuple[float, float] = ANY) -> Any:
    """Declare an input that is read as the note starts. It arrives as float64."""
    return field(NumberKind(When.ONCE, span, unit), doc, default)


def fixed(
    doc: str,
    default: Any = REQUIRED,
    unit: str = "",
    span: tuple[float, float] = ANY,
    whole: bool = False,
) -> Any:
    """Declare an input that is a plain Python number by the time it is used."""
    return field(NumberKind(When.FIXED, span, unit, whole), doc, default)


class TriggerKind(NumberKind):
    """The value is a signal. The node is told only when it rises above 0.

    A trigger that `begins_a_sound` is ignored as the voice winds down, and one that `needs_gate` as
    soon as the gate has closed.
    """

    def __init__(self, begins_a_sound: bool, needs_gate: bool) -> None:
        super().__init__(When.LIVE)
        self.begins_a_sound, self.needs_gate = begins_a_sound, needs_gate

    def describe(self) -> str:
        return "trigger"


def trigger(
    doc: str, default: Any = None, begins_a_sound: bool = False, needs_gate: bool = False
) -> Any:
    """Declare a node's `trigger`. Each time that it fires, the inputs read once are read again."""
    return field(TriggerKind(begins_a_sound, needs_gate), doc, default)


def is_triggered(step: object) -> bool:
    if not isinstance(step, Node) or "trigger" not in step.given:
        return False
    return isinstance(step.fields["trigger"].kind, TriggerKind)


class _CountKind(NumberKind):
    """The value is a number of copies."""


COUNTS = _CountKind(When.FIXED, (1, MAX_COUNT), whole=True)
COUNT = Field(COUNTS, "Adds up so many copies, each with its own `index` from 0", None)


def count_of(node: "Node") -> Number | None:
    """Return a node's `count`, unless it is a user's own node with an input of that name."""
    count = node.given.get("count")
    return (
        count if count is not None and isinstance(node.fields["count"].kind, _CountKind) else None
    )


def numbers_in(record: Record) -> Iterator[tuple[KeyPath, NumberKind, Number]]:
    """Yield each number that a node or an effect reads as it runs, with its key and its kind."""
    for path, kind, value in record.leaves():
        if isinstance(kind, NumberKind) and kind.when is not When.FIXED:
            yield path, kind, value


def with_numbers(record: _R, change: Callable[[KeyPath, NumberKind, Signal], Any]) -> _R:
    """Return a copy in which each expression is changed. Its `given` stays as it was written."""

    def changed(kind: Kind, value: Any, path: KeyPath) -> Any:
        if isinstance(kind, NumberKind) and isinstance(value, Signal):
            return change(path, kind, value)
        if isinstance(kind, ListOf) and isinstance(value, tuple):
            return tuple(changed(kind.item, item, (*path, n)) for n, item in enumerate(value))
        if isinstance(kind, Nested) and isinstance(value, Record):
            value = copy(value)
            for name, declared in value.fields.items():
                vars(value)[name] = changed(declared.kind, getattr(value, name), (*path, name))
        return value

    result: _R = changed(Nested(type(record)), record, ())
    return result


def resolved(record: Record, name: str, params: Mapping[str, float]) -> Any:
    """Return a field as a plain number. Raises if an expression is out of range."""
    kind = record.fields[name].kind
    assert isinstance(kind, NumberKind)
    with at_key(name):
        return kind.resolve(getattr(record, name), params)


def current(record: Record, name: str, params: Mapping[str, float]) -> Any:
    """Return a field as a plain number, held within its range."""
    value = getattr(record, name)
    if not isinstance(value, Signal):
        return value
    kind = record.fields[name].kind
    assert isinstance(kind, NumberKind)
    return kind.clamp(value, params)


class Node(Record, Signal):
    """A node is one step of a graph, written as numpy code for one sample of all voices.

    Annotate each input in the class body, and write `tick(self, state, ...)` with a parameter for
    each. Attributes of `state` start at 0 for every note and are kept from sample to sample.
    """

    tag: ClassVar[str] = ""
    # Inputs that go to `feed` once the whole graph has ticked, and so may close a cycle.
    late: ClassVar[tuple[str, ...]] = ()
    # True if the value never changes during a note.
    steady: ClassVar[bool] = False

    def __init_subclass__(cls, tag: str = "") -> None:
        super().__init_subclass__()
        cls.tag = tag or cls.__name__.lower()
        # `count` comes last, as the first key may be given by position, and gives way to a user's.
        if cls.fields.get("count") is COUNT:
            del cls.fields["count"], cls._defaults["count"]
        if "count" not in cls.fields and not hasattr(cls, "count"):
            cls.fields["count"], cls._defaults["count"] = COUNT, None
        is_built_in = cls.__module__.startswith("synthaudio.")
        if tag and not (is_built_in and tag in NODE_TYPES):
            NODE_TYPES[tag] = cls

    @classmethod
    def _declare(cls, name: str, value: Any) -> Field | None:
        if cls.__module__ == __name__ and not isinstance(value, Field):
            return None
        if name in ("tag", "late", "steady", "given", "fields"):
            raise TypeError(f'a node cannot have an input named "{name}"')
        declared: Field = value if isinstance(value, Field) else live("", value)
        return declared

    def native_rate(self) -> int | None:
        """Return the one sample rate at which this node is right, if its level depends on that."""
        return None

    def _is_stereo(self) -> bool:
        """Tell whether it has two sides by itself. A copy for each then has `_side`, 0 or 1."""
        return False

    def tick(self, state: Any, *args: Any, **inputs: Any) -> Lanes:
        """Return the node's output for one sample."""
        raise PresetError(f"{type(self).__name__} needs a method tick(self, state, ...)")

    def feed(self, state: Any, *args: Any, **inputs: Any) -> None:
        """Receive the `late` inputs, after the whole graph has ticked."""


class Processor(Node):
    """A processor is a node that changes a signal. In a list of effects, the bus is its input."""

    input: Number | None = live("The signal to work on", None)


class TypedOrModule(Typed):
    """The value is a record whose `type` is built in, or is one of the preset's modules."""

    def read(self, value: Any) -> Any:
        scope = MODULE_SCOPE.get()
        is_typed = isinstance(value, Mapping) and isinstance(value.get("type"), str)
        if scope and is_typed and (node := scope.node(value, self)):
            TABLES.spend(1)
            return node
        return super().read(value)

    def schema(self, definitions: Schema) -> Schema:
        is_new, reference = self.describe() not in definitions, super().schema(definitions)
        if is_new:
            name = {"type": "string", "not": {"enum": list(self.types)}}
            use = {"type": "object", "properties": {"type": name}, "required": ["type"]}
            definitions[self.describe()]["anyOf"].append({**use, "description": "A module."})
        return reference


NODE = TypedOrModule(Node, NODE_TYPES)
