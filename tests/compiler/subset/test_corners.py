"""These corners of Python are easy to compile wrongly, and random programs seldom reach them."""

import textwrap

import pytest
from subset_tools import compiled, module_of

PRELUDE = """
class Kind(IntEnum):
    ONE = 1

class Base:
    def one(self) -> int:
        return 1

class Derived(Base):
    n: int = 7

class Cell(Generic[T]):
    pass

def grown(items: list[int]) -> int:
    for n in range(20):
        items.append(n)
    return 5

def first(a: int, /, b: int = 2, *, c: int = 3) -> int:
    return 100 * a + 10 * b + c
"""
CORNERS = [
    "items = [n]\nitems[0] += grown(items)\nreturn items[0]",
    "m: int = 1\nif n > 9:\n    m: int = 2\nreturn m",
    "item = [n, 2]\nreturn list(item)[0] + [item for item in item][1]",
    "return isinstance(n > 0, int) + 2 * isinstance(Kind.ONE, int) + 4 * isinstance(n, bool)",
    "return isinstance([n], list) + 2 * isinstance(Derived(), Base) + 4 * Derived().one()",
    "return Derived().n",
    "return isinstance(Cell[int](), Cell)",
    "a, b = Base(), Base()\nreturn (a is b) + 2 * (a == a) + 4 * (a is not None)",
    "return (Kind.ONE is True) + 2 * (Kind.ONE == True)",
    "return (n in ()) + 2 * ((n, 1) == (n,)) + 4 * ((n,) < (n, 0))",
    "m: int | None = None\nreturn ((n, m) < (4, m)) + 2 * (m == 0)",
    "return first(n) + first(n, c=1, b=5)",
    "return round(2**62 + n) - math.ceil(2**62 + n - 1)",
    "return (n - 3 - 2**62 - 2**62) % (2 - n) + divmod(n - 3 - 2**62 - 2**62, n)[1]",
    "return math.ceil(n * 0.0 - 2.0**63)",
    "return sum(1 for _ in range(-(2**63), 2**63 - 1, 2**62 + n))",
    "return (2**53 + n - 2 > 2.0**53) + 2 * (2.0**63 > n + (2**63 - 4))",
    "nothings = [None for _ in range(n * 3)]\nreturn len(nothings)",
    "match n:\n    case float():\n        return 1\n    case int():\n        return 2\nreturn 3",
]


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    source = PRELUDE + "class Program:\n @exported\n def __init__(self) -> None: pass\n"
    for number, body in enumerate(CORNERS):
        source += f" @exported\n def run_{number}(self, n: int) -> int:\n  with Region():\n"
        source += textwrap.indent(body, "   ") + "\n"
    cls = module_of(source, tmp_path_factory.mktemp("corners")).Program
    return cls(), compiled(cls)


@pytest.mark.parametrize("number", range(len(CORNERS)))
def test_a_corner_agrees_with_cpython(both, number):
    expected, got = (getattr(program, f"run_{number}")(3) for program in both)
    assert got == expected, CORNERS[number]
