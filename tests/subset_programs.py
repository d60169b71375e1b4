"""This module writes random programs in the subset, and copies of them that check their limits.

`LIMIT_int(...)` and its like mark where docs/subset.md allows a fault that CPython would not give.
"""

import math
import random
import re

INTS = [0, 1, -1, 2, -2, 3, 7, -10, 63, 64, 255, 2**31, -(2**31), 2**32 + 1, 3037000500]
INTS += [2**53, 2**53 + 1, -(2**53) - 1, 2**62, -(2**62), 2**63 - 1, -(2**63), 1 - 2**63]
WIDES = [2**63, 2**64, -(2**64) - 1, 2**100 + 2**47, 10**30, 2**126, 2**127 - 1, -(2**127)]
FLOATS = [0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -3.5, 0.49999999999999994, 0.1, 1e-320, 1e308, 3e38]
FLOATS += [2.0**52 + 1, 2.0**53, 2.0**63, -(2.0**63), math.inf, -math.inf, math.nan]

PRELUDE = """
class Colour(IntEnum):
    RED = 0
    BLUE = 5

class Dot(NamedTuple):
    n: int
    x: float = 0.25

    @property
    def twice(self) -> int:
        return LIMIT_int(2 * self.n)

class Span(NamedTuple):
    w: Wide
    n: int
    inner: Dot | None

class Mark(NamedTuple):
    colour: Colour
    n: int

Shape = Dot | Span | Mark
Anything = Shape | int | None

class Box(Generic[T]):
    value: T
    swaps: int = 10

    def __init__(self, value: T) -> None:
        self.value = value

    def swap(self, value: T) -> T:
        old, self.value = self.value, value
        self.swaps += 1
        return old

def either(first: T, second: T, is_first: bool = False) -> T:
    return first if is_first else second

def pushed(items: list[int], n: int) -> int:
    items.append(n)
    return len(items)

def digits(n: int) -> int:
    return 0 if -10 < n < 10 else 1 + digits(n // 10)

def flat(shape: Dot | Mark | None) -> int:
    return -1 if shape is None else shape.n

class Program:
    region: Region

    @exported
    def __init__(self) -> None:
        self.region = Region()
"""
FUNCTION = """
    @exported
    def run_{number}(self, a: int, b: int, v: Wide, x: float, y: float) -> tuple[
        int, int, Wide, float, float, bool, int | None, Shape, Anything, list[int], list[Shape]
    ]:
        self.region.free()
        self.region = Region()
        with self.region:
            ints, box, float_box = [3, a, b], Box[int](b), Box[float](y)
            queue: deque[Shape] = deque()
            fs, gs = np.zeros(40, np.float32), np.zeros(40, np.float32)
            ws = np.zeros(4, np.int32)
        for n in range(40):
            gs[n] = n / 7
        p = a < b
        o: int | None = b if p else None
        s: Shape = Dot(a, x)
        t: Anything = None
        queue.append(s)
        if a & 3:
            late = 1
{body}
        return a, b, v, x, y, p, o, s, t, ints, queue
"""

# In a form, `{int}` stands for any expression of that type. Nothing widens an int to a float.
_ORDER = ["<", "<=", ">", ">=", "==", "!="]
FORMS = {
    "int": [
        *(f"LIMIT_int({{int}} {op} {{int}})" for op in ["+", "-", "*", "//", "%", "&", "|", "^"]),
        *(f"LIMIT_int({{int}} {op} {{small}})" for op in ["//", "%", "<<", ">>"]),
        *(f"LIMIT_int({f}({{float}}))" for f in ("int", "round", "math.floor", "math.ceil")),
        *(f"LIMIT_int({f}({{int}}))" for f in ("abs", "-", "~", "round", "math.floor")),
        "LIMIT_int({int} << {int} % 80 - 2)",
        "({int} >> {int} % 80 - 2)",
        "LIMIT_int(int({wide}))",
        "LIMIT_int({bool} + {int})",
        "LIMIT_int(divmod({int}, {int}))[{bit}]",
        "min({int}, {int})",
        "max({int}, {int}, {int})",
        "({int} if {bool} else {int})",
        "({int} and {int})",
        "({optional} or {int})",
        "({int}, {int}, {int})[LIMIT_index({int} % 5 - 1)]",
        "ints[LIMIT_index({int} % 5 - 1)]",
        "ints[-1]",
        "ints.pop()",
        "pushed(ints, {int})",
        "len(queue)",
        "ws.item({int} & 3)",
        "{shape}.n",
        "Dot({int}).twice",
        "box.swap({int})",
        "box.swaps",
        "either({int}, {int}, is_first={bool})",
        "digits({int})",
        "sum(n % 9 for n in ints if n > {small})",
        "(flat(s) if not isinstance(s, Span) else flat(s.inner))",
        "(b := {int})",
        "late",
    ],
    "wide": [
        *(
            f"LIMIT_wide({{wide}} {op} {{whole}})"
            for op in ["+", "-", "*", "//", "%", "&", "|", "^"]
        ),
        *(f"LIMIT_wide({{int}} {op} {{wide}})" for op in ["-", "*", "//", "%"]),
        *(f"LIMIT_wide({{wide}} {op} {{int}} % 140 - 2)" for op in ("<<", ">>")),
        "LIMIT_wide({wide} * {whole} // {whole})",
        "LIMIT_wide({wide} * {whole} >> {int} % 270)",
        "LIMIT_wide(abs({wide}))",
        "LIMIT_wide(-{wide})",
        "LIMIT_wide(divmod({wide}, {whole}))[{bit}]",
        "wide({int})",
        "max({wide}, {whole})",
        "({wide} if {bool} else {int})",
        "either({wide}, {wide})",
    ],
    "float": [
        *(f"({{float}} {op} {{number}})" for op in "+-*/"),
        *(f"({{whole}} {op} {{float}})" for op in "-*/"),
        *(f"{f}({{float}})" for f in ("abs", "-", "math.sqrt", "float_box.swap")),
        *(f"{f}({{float}}, {{float}})" for f in ("min", "max", "either")),
        "({whole} / {whole})",
        "({whole} / {whole})",
        "float({whole})",
        "math.copysign({number}, y if y == y else -0.0)",  # the sign of a NaN varies by CPU
        "({float} or {float})",
        "fs.item(LIMIT_index({int} % 42 - 1))",
        "peak(fs[{bit} : 20 + {int} % 21])",
    ],
    "bool": [
        *(f"({{whole}} {op} {{whole}})" for op in _ORDER),
        *(f"({{float}} {op} {{float}})" for op in _ORDER),
        *(f"({{int}} {op} {{float}})" for op in _ORDER),
        *(f"(float(a) {op} a)" for op in _ORDER),
        *(f"(({{small}}, {{int}}) {op} ({{small}}, {{whole}}, 1))" for op in _ORDER),
        *(f"(Mark({{colour}}, {{small}}) {op} ({{colour}}, {{small}}))" for op in _ORDER),
        "(LIMIT_int({wide}) < {float})",
        "({int} < {int} <= {int})",
        "({optional} == {int})",
        "({optional} != {optional})",
        "({optional} is None)",
        "(t == {small})",
        "({int} in ({small}, {optional}, 2.0))",
        "({colour} is Colour.RED)",
        "({bool} and {bool} or {bool})",
        "({bool} ^ {bool})",
        "(not {number})",
        "bool({anything})",
        "isinstance({anything}, Dot | int)",
        "isinstance({anything}, tuple)",
        "math.isnan({float})",
        "any(n > {small} for n in ints)",
        "all(each.n for each in queue)",
    ],
    "optional": ["({int} if {bool} else None)", "(None if p else o)"],
    "shape": [
        "Dot({int})",
        "Dot(x={float}, n={int})",
        "Span({whole}, {int}, Dot({int}) if {bool} else None)",
        "Mark({colour}, {int})",
        "({shape} if {bool} else {shape})",
        "{shape}._replace(n={int})",
        "queue[0]",
        "queue.popleft()",
    ],
    "anything": ["{shape}", "{optional}", "{int}", "({shape} if {bool} else {optional})"],
    "colour": ["(Colour.RED if {bool} else Colour.BLUE)"],
}
STATEMENTS = [
    *["a = {int}", "b = {int}", "v = {wide}", "x = {float}", "y = {float}", "p = {bool}"] * 3,
    *["o = {optional}", "s = {shape}", "t = {anything}", "a, b = b, {int}", "late = {int}"],
    *["x *= {float}", "a ^= {int}", "box.value &= {int}", "ints[0] |= {int}", "ints[-1] = {int}"],
    *["ints.append({int})", "queue.append({shape})", "del ints[LIMIT_index({int} % 4)]"],
    "ints.insert(a % (len(ints) + 1), {small})",
    "for n in range(9):\n    queue.append({shape})\n    if n % 3:\n        s = queue.popleft()",
    "with self.region:\n    ints = [n ^ {small} for n in ints if n != {small}]",
    "with self.region:\n    box = Box[int]({int})",
    "ws[{bit}] = {int}",
    "fs[a % 40] = {float}",
    "k = {int} % 38\nfs[2 : 2 + k] = gs[:k] * {float} - gs[1 : k + 1]\ny = fs.item(k)",
    "k = {int} % 38\ngs[:k] += gs[2 : k + 2]\ny = gs.item(k // 2)",
    "assert {bool} or {bool} or {bool}",
]
BLOCKS = [
    "if {bool}:\n{block}",
    "if {number}:\n{block}\nelif {optional}:\n{block}\nelse:\n{block}",
    "for {name} in range({int} % 5):\n    b ^= {name}\n{loop}",
    "for {name} in range({int} % 9, {small} % 9 - 4, {int} % 7 - 4):\n    b ^= {name}\n{loop}",
    "for {name}, a in enumerate(range({int}, {int}, {int})):\n"
    "    if {name} > 3:\n        break\n{loop}",
    "for {name}, b in enumerate(ints):\n    if {name} > 5:\n        break\n{loop}",
    "for a in reversed(ints):\n{loop}",
    "for y in ({float}, {float}):\n{loop}",
    "{name} = 0\nwhile ({name} := {name} + 1) < 4 and {bool}:\n{loop}",
    "match {shape} if {bool} else s if a else t:\n    case Dot(a, x) if {bool}:\n    {deep}\n"
    "    case Span(v, _, _):\n        pass\n    case None | Mark():\n    {deep}",
    "match {optional}:\n    case 0 | 1:\n    {deep}\n    case int():\n        p = not p\n"
    "    case _:\n    {deep}",
    "match t:\n    case Mark():\n        b = t.colour + 0\n    case Span():\n        v = t.w",
]


class Author:
    def __init__(self, seed):
        self.random, self._names = random.Random(seed), 0

    def integer(self):
        pick = self.random
        if pick.random() < 0.6:
            return pick.randint(-9, 30)
        return pick.choice(
            [pick.choice(INTS), pick.getrandbits(pick.randint(1, 63)) * pick.choice([1, -1])]
        )

    def wide(self):
        pick = self.random
        return pick.choice(
            [
                self.integer(),
                pick.choice(WIDES),
                pick.getrandbits(pick.randint(1, 127)) * pick.choice([1, -1]),
            ]
        )

    def real(self):
        pick = self.random
        return pick.choice([pick.choice(FLOATS), pick.uniform(-9, 9), float(self.integer())])

    def arguments(self):
        return self.integer(), self.integer(), self.wide(), self.real(), self.real()

    def _leaf(self, kind):
        real = re.sub("inf|nan", r"math.\g<0>", repr(self.real()))
        leaves = {
            "int": ["a", "b", "a", "b", f"int({self.integer()})"],
            "wide": ["v", "v", f"wide({self.wide()})"],
            "float": ["x", "y", f"({real})"],
            "bool": ["p", "(a > 2)"],
            "optional": ["o"],
            "shape": ["s"],
            "anything": ["t"],
            "colour": ["Colour.RED", "Colour.BLUE"],
            "small": ["0", "1", "2", "3", "8", "10", "63", "64", "(-1)", "(-4)"],
            "bit": ["0", "1"],
        }
        return self.random.choice(leaves[kind])

    def _expression(self, kind, depth):
        if kind in ("whole", "number"):
            kind = self.random.choice(["int", "wide"] + ["float"] * 2 * (kind == "number"))
        if kind not in FORMS or self.random.random() > depth / 2:
            return self._leaf(kind)
        form = self.random.choice(FORMS[kind])
        return re.sub(r"{(\w+)}", lambda hole: self._expression(hole[1], depth - 1), form)

    def _statement(self, depth, is_in_loop):
        if is_in_loop and self.random.random() < 0.3:
            form = "if {bool}:\n    " + self.random.choice(["break", "continue"])
        else:
            form = self.random.choice(BLOCKS if self.random.random() < depth / 6 else STATEMENTS)
        self._names += 1

        def fill(hole):
            if hole[1] == "deep":
                return self._block(depth - 1, is_in_loop, 2, " " * 8)[4:]
            if hole[1] in ("block", "loop"):
                return self._block(depth - 1, is_in_loop or hole[1] == "loop", 2, " " * 4)
            return self._expression(hole[1], 2)

        return re.sub(r"{(\w+)}", fill, form.replace("{name}", f"i{self._names}"))

    def _block(self, depth, is_in_loop, most, indent):
        count = self.random.randint(most // 2, most)
        text = "\n".join(self._statement(depth, is_in_loop) for _ in range(count))
        return "\n".join(indent + line for line in text.splitlines())

    def program(self, functions):
        bodies = (self._block(2, False, 6, " " * 8) for _ in range(functions))
        return PRELUDE + "".join(FUNCTION.format(number=n, body=b) for n, b in enumerate(bodies))


def without_limits(source):
    return re.sub(r"LIMIT_\w+", "", source)


def with_limits(source):
    return f"from subset_programs import LIMITS\nglobals().update(LIMITS)\n{source}"


def _within(low, high):
    def check(value):
        if not all(low <= n < high for n in (value if isinstance(value, tuple) else [value])):
            raise OverflowError
        return value

    return check


LIMITS = {"LIMIT_int": _within(-(2**63), 2**63), "LIMIT_wide": _within(-(2**127), 2**127)}
LIMITS["LIMIT_index"] = _within(0, math.inf)
