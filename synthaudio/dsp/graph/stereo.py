"""A step that is stereo, or that reads one, is split here into a step for each side."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial

from synthaudio.dsp.graph.expansion import SIDES, Expansion
from synthaudio.dsp.graph.node import Node, numbers_in, with_numbers
from synthaudio.dsp.graph.signal import Call, Name, Number, Signal, is_pair, names_in, substituted


def split_sides(flat: Expansion, mono: Collection[str]) -> None:
    """Change the steps in place. Those named in `mono` must not turn out to be stereo."""
    readers, stereo = defaultdict[str, list[str]](list), set[str]()
    for name, step in flat.steps.items():
        numbers = [n for _, _, n in numbers_in(step)] if isinstance(step, Node) else [step]
        if any(map(is_pair, numbers)) or (isinstance(step, Node) and step._is_stereo()):
            stereo.add(name)
        for read in set[str]().union(*map(names_in, numbers)):
            readers[read].append(name)
    pending = list(stereo)
    while pending:
        fresh = set(readers[pending.pop()]) - stereo
        stereo |= fresh
        pending += fresh
    for name in sorted(stereo.intersection(mono)):
        cause = "this takes one signal, but it is stereo; pick a side, as in tone.left"
        flat.mistakes.add(cause, *flat.paths[name])
    touched = stereo.union(*(names for read, names in readers.items() if "|" in read))
    for name in [name for name in flat.steps if name in touched]:
        step, path, nesting = flat.steps.pop(name), flat.paths[name], flat.nesting[name]
        for side, suffix in enumerate(SIDES if name in stereo else [""]):
            flat.add(name + suffix, _one_side(step, side, stereo), path, nesting)


def _one_side(step: Number, side: int, stereo: Collection[str]) -> Number:
    if isinstance(step, Node):
        node = with_numbers(step, lambda _, __, number: _one_side(number, side, stereo))
        vars(node)["_side"] = side
        return node
    own = step.args[side] if isinstance(step, Call) and is_pair(step) else step
    return substituted(own, partial(_name_on, SIDES[side], stereo))


def _name_on(side: str, stereo: Collection[str], term: Signal) -> Number:
    """Return the step that a name means on one side, unless it has chosen a side itself."""
    assert isinstance(term, Name)
    step, bar, chosen = term.name.partition("|")
    return Name(step + (bar + chosen or side) * (step in stereo))
