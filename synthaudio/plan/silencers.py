"""A silencer is an envelope that multiplies a whole voice and ends at zero.

Once it has ended the voice can make no more sound, and so its lane can be freed early.
"""

from synthaudio.dsp.graph.node import Node, is_triggered
from synthaudio.dsp.graph.signal import Call, Name, Number
from synthaudio.dsp.graph.wiring import Graph
from synthaudio.dsp.nodes.envelopes import ADSR, Ramp
from synthaudio.preset.instrument import Instrument


def silencers(instrument: Instrument, graph: Graph) -> list[str]:
    """Return the names of the silencers in an instrument's graph."""
    if instrument.legato:  # the next note would start afresh, and not stay silent
        return []
    first, *others = (_factors(graph, name) for name in graph.sides("out"))
    return sorted(name for name in first.intersection(*others) if _ends_at_zero(graph.steps[name]))


def _factors(graph: Graph, step: str) -> set[str]:
    """Return the nodes of which a step is a plain product."""
    seen, pending, opened = {step}, [graph.steps[step]], set()
    while pending:
        term = pending.pop()
        if isinstance(term, Call) and term not in opened:
            opened.add(term)
            pending += {"*": term.args, "/": term.args[:1]}.get(term.function, ())
        elif isinstance(term, Name) and term.name in graph.steps and term.name not in seen:
            seen.add(term.name)
            pending.append(graph.steps[term.name])
    return {name for name in seen if isinstance(graph.steps[name], Node)}


def _ends_at_zero(node: Number) -> bool:
    if is_triggered(node):
        return False
    if isinstance(node, Ramp):
        return bool(node.points) and node.points[-1].to == 0
    return isinstance(node, ADSR)
