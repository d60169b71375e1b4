"""Code outside the subset is refused, with its file, its line and the cause."""

import pytest
from subset_tools import module_of

from synthaudio.compiler.subset.translation import translate
from synthaudio.compiler.subset.typesystem import OutsideSubset

PROGRAM = """
class Pair(NamedTuple):
    a: int
    b: int

class Sized:
    def __len__(self) -> int:
        return 0

@dataclass(frozen=True)
class Data:
    n: int

def scaled_by(k):
    def scaled(n: int) -> int:
        return k * n
    return scaled

k, doubled = 3, scaled_by(2)

def untyped(n): return n
def starred(*ns: int) -> int: return 0
def texts(n: str) -> int: return 0
def endless(n: tuple[int, ...]) -> int: return 0

class Program:
    @exported
    def run(self, n: int, x: float, ns: list[int], fs: Floats, ds: Doubles, p: Pair, d: Data,
            s: Sized, u: Pair | int, r: Region) -> None:
        {}
"""
REFUSED = {
    "y = {n: 1}": "is not in the subset",
    "y = 'text'": "the value 'text'",
    "y = 2**200": "the value",
    "y = f'{n}'": "is not in the subset",
    "y = lambda: 1": "is not in the subset",
    "raise ValueError": "`raise ValueError` is not",
    "import os": "`import os` is not",
    "print(n)": "`print` cannot be called",
    "y = missing": '"missing" is not defined',
    "y = y + 1": "read before it is assigned",
    "_ = 1; y = _": '"_" cannot be read',
    "n = x": "expected int, not float",
    "n: float = 1.0": "already has the type int",
    "return n": "expected None, not int",
    "y = n ** 2": "only on constants",
    "y = x // 2": "floats have only",
    "y = n is k": "`is` works only",
    "y = n in ns": "`in` works only",
    "y = n in (1, 2) == p": "`in` works only",
    "y = ns == ns": "cannot be compared",
    "y = d == d": "Data defines __eq__",
    "y = not s": "Sized defines __len__",
    "d.n = 1": "Data defines __setattr__",
    "y = p[2]": "Pair has no item 2",
    "y = p.c": 'no field "c"',
    "y = p._replace(c=1)": 'no field "c"',
    "a, b, c = p": "expected 3 items, not 2",
    "y = max(ns)": "max() is not in the subset",
    "y = round(x, 1)": "round() is not in the subset",
    "y = isinstance(u, (int, Pair))": "expected a class",
    "y = [n]": "made only in __init__",
    "y = Sized()": "made only in __init__",
    "with r: y = []": "an empty list needs a type",
    "with r: y = Data(1)": "Data.__init__ is",
    "with r: y = np.zeros(n)": "np.zeros() is not in the subset",
    "with r: y = np.zeros(n, np.uint8)": "an array holds",
    "with r: y: deque[int] = deque(maxlen=2)": "deque takes no arguments",
    "ns.sort()": "sort() is not in the subset",
    "ns.pop(index=0)": "takes no keywords",
    "y = ns[1:]": "only an array can be sliced",
    "y = fs[0]": ".item()",
    "y = fs + fs": "assigned to a slice",
    "fs[:] = ds": "expected array of float32",
    "fs[:] = fs / 2": "arrays have only",
    "y = dot(ds, ds)": "expected an array of float32",
    "y = address(n)": "expected an array",
    "for i, m in enumerate(ns, start=1): pass": "enumerate() is not in the subset",
    "assert n, n": "must be constant text",
    "doubled(n)": "is a closure",
    "untyped(n)": 'needs a type for "n"',
    "starred(n)": "has a * among",
    "texts(n)": "the type str",
    "endless(p)": "the type tuple[int, ...]",
    "Pair(*p)": "a * in a call",
    "Pair(n)": "missing a required argument",
    "y = 1 << -1": "negative shift count",
    "y = math.missing": "has no attribute",
    "match u:\n            case Pair(1, _) | int(): pass": "the pattern",
    "match u:\n            case Pair(a, b, c): pass": "has only 2 items",
}


def refusal(source, folder):
    module = module_of(source, folder)
    with pytest.raises(OutsideSubset) as caught:
        translate([module.Program])
    with open(module.__file__) as file:
        (line,) = (n for n, text in enumerate(file, 1) if "# here" in text)
    place, cause = str(caught.value).split(": ", 1)
    assert place == f"{module.__file__}:{line}"
    return cause


@pytest.mark.parametrize("code", REFUSED)
def test_a_statement_outside_the_subset_is_refused(code, tmp_path):
    marked = code.replace("\n", "  # here\n") if "\n" in code else f"{code}  # here"
    assert REFUSED[code] in refusal(PROGRAM.format(marked), tmp_path)


@pytest.mark.parametrize(
    "signature", ["(self)", "(self, n) -> None", "(self, n: str) -> None", "(self) -> 'Missing'"]
)
def test_an_exported_method_needs_types_of_the_subset(signature, tmp_path):
    assert refusal(f"class Program:\n @exported  # here\n def run{signature}: pass", tmp_path)


def test_every_function_that_is_refused_is_reported_at_once(tmp_path):
    methods = "".join(f" @exported\n def {name}(self) -> None: del self\n" for name in "ab")
    with pytest.raises(OutsideSubset, match=r"del self.*\n.*del self"):
        translate([module_of(f"class Program:\n{methods}", tmp_path).Program])
