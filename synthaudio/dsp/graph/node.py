"""`Node` is the base class of all nodes; `live`, `once` and `fixed` declare their inputs."""

import math
from collections.abc import Mapping
from enum import Enum
from typing import Any, ClassVar

from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.signal import Number, Signal, evaluate, parse
from synthaudio.schema.errors import PresetError, at_key
from synthaudio.schema.kinds import LiteralNumber, Typed
from synthaudio.schema.record import REQUIRED, Field, Record, Schema, field

NODE_TYPES: dict[str, type["Node"]] = {}
ANY = (-1e30, 1e30)
LONGEST = 1e6  # seconds: the limit of any time that a preset writes
SEED = LiteralNumber(-(2**63), 2**64, whole=True)


class When(Enum):
    """Each member names a time at which a number is read."""

    LIVE = "live"  # at every sample
    ONCE = "per note"  # by the voice as it starts, so it may use the note and `random`
    FIXED = "at the start"  # from the params alone


class NumberKind(LiteralNumber):
    """The value is a number, or an expression that gives one."""

    def __init__(
        self, when: When, span: tuple[float, float] = ANY, unit: str = "", whole: bool = False
    ) -> None:
        super().__init__(*span, unit=unit, whole=whole)
        self.when = when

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
        if tag:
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

    def tick(self, state: Any, *args: Any, **inputs: Any) -> Lanes:
        """Return the node's output for one sample."""
        raise PresetError(f"{type(self).__name__} needs a method tick(self, state, ...)")

    def feed(self, state: Any, *args: Any, **inputs: Any) -> None:
        """Receive the `late` inputs, after the whole graph has ticked."""


class Processor(Node):
    """A processor is a node that changes a signal. In a list of effects, the bus is its input."""

    input: Number | None = live("The signal to work on", None)


NODE = Typed(Node, NODE_TYPES)
