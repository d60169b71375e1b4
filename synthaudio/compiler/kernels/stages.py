"""Where few voices leave lanes empty, work that has no memory is done for several samples at once.

Only a recurrence, such as a filter or a phase, must go sample by sample. Hashing noise, reading
tables and shaping need not. So the work is sorted into stages that take turns: the even ones are
parallel in time, and the odd ones serial.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

from synthaudio.dsp.graph.trace import Value

Edges = Mapping[int, Sequence[int]]
_WORTH_A_STAGE = 8  # operations


def stages_of(
    work: Sequence[Value], bound: Iterable[Sequence[Value]], serial: Collection[int]
) -> dict[int, int]:
    """Return the stage of each value, by its id.

    The values of each list in `bound` stay in one stage. Those with ids in `serial` get an odd one.
    """
    needs = {value.id: list[int]() for value in work}
    for value in work:
        needs[value.id] += [arg.id for arg in value.args if arg.id in needs]
    for values in bound:
        for a, b in pairwise(values):
            needs[a.id].append(b.id)
            needs[b.id].append(a.id)
    cycles = _strong_components(needs)
    stages = _earliest(cycles, needs, set(serial))
    # A few operations between two filters cost less where they are than in a stage of their own.
    linked = {id: [n for n in needs[id] if stages[n] == stages[id]] for id in needs}
    users = _reversed(linked)
    islands = _components(linked, {id: [*linked[id], *users[id]] for id in linked})
    sizes = {id: len(island) for island in islands for id in island}
    return _earliest(cycles, needs, {*serial, *(id for id in needs if sizes[id] < _WORTH_A_STAGE)})


def _earliest(cycles: list[list[int]], needs: Edges, serial: set[int]) -> dict[int, int]:
    """Give each group the first stage of its kind that comes no sooner than all that it needs."""
    stages: dict[int, int] = {}
    for group in cycles:
        ready = max((stages.get(need, 0) for id in group for need in needs[id]), default=0)
        is_serial = not serial.isdisjoint(group)
        stages |= dict.fromkeys(group, ready + (ready + is_serial) % 2)
    return stages


def _strong_components(needs: Edges) -> list[list[int]]:
    """Group the ids that need each other, by Kosaraju's method. A group follows those it needs."""
    users, finished, seen = _reversed(needs), list[int](), set[int]()
    pending = [(id, False) for id in needs]
    while pending:
        id, is_finished = pending.pop()
        if is_finished:
            finished.append(id)
        elif id not in seen:
            seen.add(id)
            pending += [(id, True), *((user, False) for user in users[id])]
    return _components(reversed(finished), needs)


def _components(starts: Iterable[int], edges: Edges) -> list[list[int]]:
    """Return what each start reaches, less what an earlier one has reached."""
    groups, seen = list[list[int]](), set[int]()
    for start in starts:
        group, pending = list[int](), [start]
        while pending:
            if (id := pending.pop()) not in seen:
                seen.add(id)
                group.append(id)
                pending += edges[id]
        if group:
            groups.append(group)
    return groups


def _reversed(edges: Edges) -> dict[int, list[int]]:
    turned: dict[int, list[int]] = {id: [] for id in edges}
    for id, others in edges.items():
        for other in others:
            turned[other].append(id)
    return turned
