"""The runtime's own maths, hashes and containers, compiled, against numpy's and Python's."""

import math
import random
import zlib
from collections import deque

import numpy as np
import pytest
from subset_tools import compiled

from synthaudio.compiler.subset.library import Wide, exported
from synthaudio.dsp.graph.rng import derive
from synthaudio.runtime.core import maths
from synthaudio.runtime.core.ring import Ring
from synthaudio.runtime.core.rng import hashed
from synthaudio.runtime.core.table import Table

CAPACITY = 5
NAMES = "exp2", "exp", "log2", "sin", "tanh", "sqrt", "floor", "power", "divide"


class Core:
    ring: Ring[tuple[int, float]]
    table: Table[int]

    @exported
    def __init__(self) -> None:
        self.ring, self.table = Ring[tuple[int, float]](CAPACITY), Table[int]()

    @exported
    def apply(self, function: int, x: float, y: float) -> float:
        if function < 4:
            return (maths.exp2(x), maths.exp(x), maths.log2(x), maths.sin(x))[function]
        others = maths.tanh(x), maths.sqrt(x), maths.floor(x), maths.power(x, y), maths.divide(x, y)
        return others[function - 4]

    @exported
    def key(self, seed: Wide, checksum: int, number: Wide) -> int:
        return hashed(seed).with_name(checksum).with_number(number).key

    @exported
    def push(self, n: int) -> int:
        self.ring.push((n, n / 2))
        return self.ring.count

    @exported
    def pop(self) -> tuple[int, float] | None:
        return self.ring.pop()

    @exported
    def put(self, key: int, value: int) -> None:
        self.table.put(key, value)

    @exported
    def take(self, key: int) -> tuple[bool, int | None, int | None]:
        return self.table.has(key), self.table.get(key), self.table.pop(key)


@pytest.fixture(scope="module")
def machine():
    return compiled(Core).instance


@pytest.fixture(params=["python", "compiled"])
def core(request, machine):
    return Core() if request.param == "python" else machine.new(Core)


def both(core, name, *columns):
    """Return the runtime's results and numpy's."""
    rows = zip(*(columns * 2)[:2], strict=True)
    got = np.array([core.apply(NAMES.index(name), float(x), float(y)) for x, y in rows])
    with np.errstate(all="ignore"):
        return got, getattr(np, name)(*columns)


def spread(least, most, signed=True):
    rng = np.random.default_rng(0)
    sizes = np.exp(rng.uniform(math.log(least), math.log(most), 600))
    return sizes * rng.choice([-1, 1], len(sizes)) if signed else sizes


def ulps(got, expected):
    return np.abs(got - expected) / np.spacing(np.abs(expected))


@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("exp2", np.append(spread(1e-3, 1020), [1023.9, -1074])),
        ("log2", np.concatenate([spread(1e-320, 1e308, False), spread(0.5, 2, False)])),
        ("sin", spread(1e-9, 1e6)),
        ("tanh", spread(1e-9, 30)),
        ("sqrt", spread(1e-9, 1e9, False)),
        ("floor", spread(1e-3, 1e20)),
    ],
)
def test_a_function_is_within_four_ulp(core, name, x):
    assert ulps(*both(core, name, x)).max() <= 4


def test_exp_and_power_lose_only_the_rounding_of_their_exponent(core):
    """Each rounding of the power of two, `n`, by half an ulp costs the result up to 0.7 n ulp."""
    x = spread(1e-3, 700)
    assert (ulps(*both(core, "exp", x)) <= 4 + 2 * np.abs(x)).all()
    x, y = spread(1e-3, 1e3, False), spread(1e-2, 30)[::-1]
    assert (ulps(*both(core, "power", x, y)) <= 4 + 4 * np.abs(y * np.log2(x))).all()


@pytest.mark.parametrize("name", NAMES)
def test_special_values_are_numpys(core, name):
    columns = [[0.0, -0.0, 1, -1, 0.5, -0.5, 2, -2, 3, 2000, -2001, np.inf, -np.inf, np.nan]]
    if name in ("power", "divide"):
        columns = [each.ravel() for each in np.meshgrid(*columns * 2)]
    got, expected = both(core, name, *map(np.array, columns))
    # This compares zeros, infinities and NaNs. The tests above judge the other values finely.
    is_wrong = ~np.isclose(got, expected, rtol=1e-12, atol=0, equal_nan=True)
    assert not is_wrong.any(), np.transpose([*columns, got, expected])[is_wrong].tolist()


def test_a_hash_gives_the_key_that_derive_does(core):
    numbers = [0, 1, -1, 9, 10, -10, 100, 2**31, 2**63, -(2**64), 10**38, 2**127 - 1]
    for seed in numbers:
        for number in numbers:
            assert core.key(seed, zlib.crc32(b"lead"), number) == derive(seed, "lead", number)


def test_a_ring_is_a_queue_that_drops_its_oldest(core):
    model, pick = deque(maxlen=CAPACITY), random.Random(0)
    for n in range(2000):
        if pick.random() < (0.8 if n % 100 < 50 else 0.2):
            model.append((n, n / 2))
            assert core.push(n) == len(model)
        else:
            assert core.pop() == (model.popleft() if model else None)


def test_a_table_is_a_sorted_dict(core):
    model, pick = {}, random.Random(0)
    for value in range(2000):
        key = pick.choice([pick.randint(-30, 30), 2**63 - 1, -(2**63)])
        if pick.random() < 0.6:
            core.put(key, value)
            model[key] = value
        else:
            assert core.take(key) == (key in model, model.get(key), model.pop(key, None))
    assert list(zip(core.table.keys, core.table.values, strict=True)) == sorted(model.items())
