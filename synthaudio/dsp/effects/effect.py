"""`Effect` is the base class of bus effects, and `EFFECTS` declares a key that lists them."""

from collections.abc import Mapping
from typing import Any, ClassVar

from synthaudio.dsp import nodes  # noqa: F401 (their types are listed below)
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.modules import ModuleNode
from synthaudio.dsp.graph.node import NODE_TYPES, Processor, TypedOrModule
from synthaudio.schema.errors import Mistake, PresetError
from synthaudio.schema.kinds import ListOf
from synthaudio.schema.record import Record, field

Stereo = tuple[Lanes, Lanes]

EFFECT_TYPES: dict[str, type[Record]] = {
    tag: node for tag, node in NODE_TYPES.items() if issubclass(node, Processor)
}


class Effect(Record):
    """An effect processes both channels of a bus together."""

    tag: ClassVar[str] = ""

    def __init_subclass__(cls, tag: str = "") -> None:
        super().__init_subclass__()
        cls.tag = tag
        if tag:
            EFFECT_TYPES[tag] = cls

    @property
    def widens(self) -> bool:
        """Tell whether the effect turns mono into stereo."""
        return False

    def latency(self, params: Mapping[str, float]) -> float:
        """Return the seconds by which all of the effect's output is delayed."""
        return 0.0

    def memory(self, params: Mapping[str, float]) -> float:
        """Return the longest silent gap, in seconds, after which the effect can still sound."""
        return self.latency(params)

    def process(self, state: Any, *args: Any, **inputs: Any) -> Stereo:
        """Return one stereo sample. Like a node's `tick`, it gets `bus` and the fields it names."""
        raise NotImplementedError


class _AnyEffect(TypedOrModule):
    def read(self, value: Any) -> Any:
        effect = value if isinstance(value, Processor) else super().read(value)
        if isinstance(effect, Processor) and effect.input is not None:
            raise PresetError(Mistake("an effect takes no input; it works on the bus", ("input",)))
        if (
            isinstance(effect, ModuleNode)
            and effect.definition.module
            and "input" not in effect.fields
        ):
            cause = f'to be an effect, the module "{effect.tag}" needs an input called "input"'
            raise PresetError(Mistake(cause, ("type",)))
        return effect


EFFECTS = field(ListOf(_AnyEffect(Effect, EFFECT_TYPES), 0, 32), "Applied in order", [])
