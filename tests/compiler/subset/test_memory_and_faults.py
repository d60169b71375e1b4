"""Compiled code reuses its memory, and checks what would otherwise corrupt it."""

from collections import deque
from typing import NamedTuple

import numpy as np
import pytest

from synthaudio.compiler.machine_code import compile_classes
from synthaudio.compiler.subset.instances import Fault, Instance
from synthaudio.compiler.subset.library import Floats, Ints, Region, address, dot, exported, reserve
from synthaudio.compiler.subset.writer import DEEPEST

POOL = 2**20


class Point(NamedTuple):
    x: float
    y: float


def down(n: int) -> int:
    return 0 if n == 0 else 1 + down_again(n - 1)


def down_again(n: int) -> int:
    return down(n)


class Subject:
    region: Region
    queue: deque[int]
    unset: list[int]

    @exported
    def __init__(self) -> None:
        self.region = Region()
        self.queue = deque()

    @exported
    def renew(self) -> None:
        self.region.free()
        self.region = Region()

    @exported
    def free(self) -> None:
        self.region.free()

    @exported
    def has_room(self, size: int) -> bool:
        return self.region.has_room(size)

    @exported
    def zeros(self, length: int) -> Floats:
        with self.region:
            return np.zeros(length, np.float32)

    @exported
    def churn(self, turns: int) -> int:
        for turn in range(turns):
            self.queue.append(turn)
            if len(self.queue) > 5:
                self.queue.popleft()
        return self.queue[0]

    @exported
    def reserved(self, length: int, room: int) -> list[int]:
        with self.region:
            items = [n for n in range(length)]  # noqa: C416
            reserve(items, room)
            self.queue.append(address(np.zeros(64, np.int64)))
        items.append(length)
        return items

    @exported
    def touch(self, way: int, items: list[int], ints: Ints, index: int) -> int:
        match way:
            case 0:
                return items[index]
            case 1:
                items[index] = 1
            case 2:
                items[index] += 1
            case 3:
                del items[index]
            case 4:
                return items.pop(index)
            case 5:
                return ints.item(index)
            case 6:
                ints[index] = 1
            case 7:
                return (4, 5, 6)[index]
        return 0

    @exported
    def insert(self, items: list[int], index: int) -> None:
        items.insert(index, 0)

    @exported
    def store(self, ints: Ints, value: int) -> None:
        ints[0] = value

    @exported
    def copy(self, array: Floats, start: int, stop: int, source: int, end: int) -> None:
        array[start:stop] = array[source:end]

    @exported
    def dot(self, a: Floats, b: Floats) -> float:
        return dot(a, b)

    @exported
    def recurse(self, depth: int) -> int:
        return down(depth)

    @exported
    def read_unset(self) -> int:
        return len(self.unset)

    @exported
    def x_of(self, point: Point | None) -> float:
        return point.x

    @exported
    def is_same(self, a: Point, b: Point) -> bool:
        return a == b


@pytest.fixture(scope="module")
def code():
    return compile_classes([Subject])


@pytest.fixture
def subject(code):
    return Instance(code, POOL).new(Subject)


def test_the_memory_of_a_freed_region_is_used_again_and_zeroed(subject):
    touched = []
    for _ in range(50):  # which is ten times the pool
        for length in 10, 900, 3000, 100_000:
            array = subject.zeros(length)
            assert not array.any()
            array[:] = 1
        subject.renew()
        touched.append(subject.instance.pool.touched)
    assert touched[0] == touched[-1]


def test_arrays_are_aligned_and_never_overlap(subject):
    arrays = [subject.zeros(n) for n in np.random.default_rng(0).integers(1, 2500, 150)]
    for number, array in enumerate(arrays):
        array[:] = number
    assert all((array == n).all() and address(array) % 64 == 0 for n, array in enumerate(arrays))


def test_a_pool_that_is_used_up_is_a_fault_and_recovers(subject):
    assert subject.has_room(POOL // 2)
    subject.zeros(POOL // 8)
    assert not subject.has_room(POOL // 2)
    with pytest.raises(Fault, match="used up"):
        for _ in range(4):
            subject.zeros(POOL // 8)
    subject.renew()
    assert subject.has_room(POOL // 2)
    assert len(subject.zeros(POOL // 8)) == POOL // 8


@pytest.mark.parametrize("length", [-1, POOL, 2**55, 2**60, 2**63 - 1])
def test_an_impossible_length_is_a_fault(subject, length):
    with pytest.raises(Fault, match=r"negative|used up|too large"):
        subject.zeros(length)


def test_a_region_that_has_just_been_freed_cannot_be_used(subject):
    subject.free()
    for use in subject.free, lambda: subject.zeros(1), lambda: subject.has_room(1):
        with pytest.raises(Fault, match="has been freed"):
            use()


def test_a_short_queue_takes_no_more_memory_however_much_passes_through(subject):
    subject.churn(100)
    touched = subject.instance.pool.touched
    assert subject.churn(100_000) == 99_995
    assert subject.instance.pool.touched == touched


@pytest.mark.parametrize("room", [-1, 0, 3, 20, 50])
def test_reserving_keeps_a_lists_items(subject, room):
    assert list(subject.reserved(20, room)) == list(range(21))


@pytest.mark.parametrize("way", range(8))
def test_an_index_is_checked(subject, way):
    ints = np.zeros(3, np.int32)
    subject.touch(way, [4, 5, 6], ints, 2)
    for index in 3, -1, 2**61, -(2**63):
        with pytest.raises(Fault, match=r"test_memory_and_faults.py:\d+: the index is out of"):
            subject.touch(way, [4, 5, 6], ints, index)


NAN, TEN = Point(np.nan, 0), np.zeros(10, np.float32)


@pytest.mark.parametrize(
    ("method", "arguments", "cause"),
    [
        ("insert", ([1], 2), "index is out of range"),
        ("insert", ([1], 1), "a list that Python made cannot grow"),
        ("store", (np.zeros(1, np.int32), 2**31), "too large for the array"),
        ("copy", (TEN, 0, 11, 0, 11), "slice is out of range"),
        ("copy", (TEN, -2, 10, 0, 2), "slice is out of range"),
        ("copy", (TEN, 3, 2, 0, 0), "slice is out of range"),
        ("copy", (TEN, 0, 2, 5, 8), "lengths differ"),
        ("copy", (TEN, 1, 5, 0, 4), "overlap"),
        ("dot", (TEN, TEN[1:]), "lengths differ"),
        ("recurse", (DEEPEST,), "recursion is too deep"),
        ("read_unset", (), '"unset" has not been set'),
        ("x_of", (None,), "expected Point"),
        ("is_same", (NAN, NAN), "two NaNs"),
    ],
)
def test_a_limit_is_a_fault(subject, method, arguments, cause):
    with pytest.raises(Fault, match=cause):
        getattr(subject, method)(*arguments)


def test_recursion_within_the_limit_works(subject):
    assert subject.recurse(DEEPEST // 2 - 1) == DEEPEST // 2 - 1


@pytest.mark.parametrize("length", [0, 1, 15, 16, 17, 100])
def test_a_dot_product_counts_every_element(subject, length):
    a = np.arange(1, length + 1, dtype=np.float32)  # whole numbers add exactly in any order
    assert subject.dot(a, a[::-1].copy()) == np.dot(a, a[::-1])
