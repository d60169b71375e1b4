"""A step that is stereo, or that reads one, is split here into a step for each side."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial

from synthaudio.dsp.graph.expansion import SIDES, Expansion, is_pair
from synthaudio.dsp.graph.node import Node, numbers_in, with_numbers
from synthaudio.dsp.graph.signal import Call, Name, Number, Signal, names_in, substituted


def split_sides(flat: Expansion, mono: Collection[str]) -> None:
    """Change the steps in place. Those named in `mono` must not turn out to be stereo."""
    readers = defaultdict[str, list[str]](list)
    for name, step in flat.steps.items():
        for number in [n for _, _, n in numbers_in(step)] if isinstance(step, Node) else [step]:
            for read in names_in(number):
                readers[read].append(name)
    pending = [name for name, step in flat.steps.items() if _is_stereo(step)]
    stereo = set(pending)
    while pending:
        fresh = set(readers[pending.pop()]) - stereo
        stereo |= fresh
        pending += fresh
    for name in sorted(stereo.intersection(mono)):
        cause = "this takes one signal, but it is stereo; pick a side, as in tone.left"
        flat.mistakes.add(cause, *flat.paths[name])

    def on(side: str, term: Signal) -> Number:
        assert isinstance(term, Name)
        step, bar, chosen = term.name.partition("|")
        return Name(step + (bar + chosen or side) * (step in stereo))

    touched = stereo.union(*(names for read, names in readers.items() if "|" in read))
    for name in [name for name in flat.steps if name in touched]:
        step, path, nesting = flat.steps.pop(name), flat.paths[name], flat.nesting[name]
        for number, side in enumerate(SIDES if name in stereo else [""]):
            change, own = partial(substituted, change=partial(on, side)), step
            if isinstance(step, Node):
                own = with_numbers(step, lambda _, __, value, change=change: change(value))  # type: ignore[misc]
                vars(own)["_side"] = number
            else:
                own = change(
                    step.args[number] if isinstance(step, Call) and is_pair(step) else step
                )
            flat.add(name + side, own, path, nesting)


def _is_stereo(step: Number) -> bool:
    return is_pair(step) or (isinstance(step, Node) and step._is_stereo())
