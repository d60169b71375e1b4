"""Compact code lacks what its data cannot need, and still does all that its data does need."""

import random

import numpy as np
import pytest
from subset_tools import compact, module_of

from synthaudio.compiler.compact.given import facts_of
from synthaudio.compiler.compact.survey import compact_text

# Each number of seven digits marks some code that only certain data can reach.
SOURCE = """
class Plain(NamedTuple):
    size: int

class Fancy(NamedTuple):
    size: int
    is_twisted: bool

class Echo(NamedTuple):
    size: int

@dataclass(eq=False)
class Data:
    parts: list[Plain | Fancy]
    extras: list[float]
    table: Ints
    limit: int | None
    offset: int
    is_loud: bool

class Program:
    data: Data
    echoes: list[Echo]
    calls: int
    is_warm: bool
    unread: int

    @exported
    def __init__(self, data: Data) -> None:
        self.data, self.calls, self.is_warm, self.unread = data, 0, False, 9000009
        self.echoes = []

    @exported
    def run(self, n: int) -> int:
        data, total = self.data, n + 1000001 * self.is_warm
        self.calls += 1
        self.is_warm = self.calls > 1
        for part in data.parts:
            match part:
                case Plain():
                    total += part.size
                case Fancy():
                    size, is_twisted = part._replace(size=part.size + 1)
                    total += size * 2000002
                    if is_twisted:
                        self.echoes.append(Echo(n))
        for echo in self.echoes:
            total += echo.size * 3000003
        if data.extras:
            total += int(data.extras[n % len(data.extras)] * 4000004)
        for index in range(len(data.table)):
            total += data.table.item(index) * 5000005
        if data.limit is not None:
            total = min(total, data.limit * 6000006)
        if n > 2 and data.is_loud:
            total += 7000007
        if data.offset:
            total += 8000008 + data.offset
        return total
"""


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    return module_of(SOURCE, tmp_path_factory.mktemp("survey"))


def data_of(module, **changes):
    usual = {"parts": [module.Plain(4)], "extras": [], "table": np.zeros(0, np.int32)}
    return module.Data(**usual | {"limit": None, "offset": 0, "is_loud": False} | changes)


def marks_in(module, **changes):
    text = compact_text([module.Program], facts_of(data_of(module, **changes)))
    return {n for n in range(1, 10) if f" {n * 1000001}" in text}


def test_only_code_that_the_data_can_reach_is_kept(module):
    assert marks_in(module) == {1}
    assert marks_in(module, parts=[module.Fancy(1, False)]) == {1, 2}
    assert marks_in(module, parts=[module.Fancy(1, False), module.Fancy(1, True)]) == {1, 2, 3}
    assert marks_in(module, table=np.ones(1, np.int32)) == {1, 5}
    assert marks_in(module, limit=3) == {1, 6}
    assert marks_in(module, is_loud=True) == {1, 7}
    assert marks_in(module, offset=5) == {1, 8}


def test_most_numbers_do_not_change_the_facts(module):
    first, second = (facts_of(data_of(module, limit=n, offset=n, extras=[n / 7])) for n in (2, 9))
    assert first == second
    assert first != facts_of(data_of(module, limit=2, offset=0, extras=[0.5]))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.sweep(3)
def test_what_is_kept_agrees_with_cpython(module, seed):
    draw = random.Random(seed).choice
    sizes = range(-1, 3)
    parts = [module.Plain(draw(sizes)), *(module.Fancy(draw(sizes), n > 0) for n in range(2))]
    data = module.Data(
        [draw(parts) for _ in range(draw(range(3)))],
        [draw([0.0, -0.0, 1.5]) for _ in range(draw(range(3)))],
        np.arange(draw(range(3)), dtype=np.int32),
        draw([None, None, 0, 5]),
        draw(sizes),
        draw([False, True]),
    )
    plain, small = module.Program(data), compact(module.Program, facts_of(data), data)
    assert [small.run(n) for n in range(6)] == [plain.run(n) for n in range(6)]
