"""This module converts values between types, and packs and unpacks unions."""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any

from synthaudio.compiler.subset import facts
from synthaudio.compiler.subset.support import LIST_LENGTH
from synthaudio.compiler.subset.typesystem import (
    ATOMIC,
    BOOL,
    FLOAT,
    FOREIGN,
    INT,
    NONE,
    REGION,
    WIDE,
    Array,
    Enum,
    List,
    Object,
    OutsideSubset,
    Tuple,
    Type,
    Union,
    members_of,
    refuse_special,
    resolve,
    union_of,
)
from synthaudio.compiler.subset.writer import NOTHING, Value, Writer, float_word, integer


def constant(out: Writer, known: Any) -> Value:
    """Return a number, enum or tuple that is known as the code is compiled."""
    if known is None:
        return NOTHING
    if isinstance(known, bool | IntEnum):
        return Value(resolve(type(known)), (str(int(known)),))
    if isinstance(known, float):
        return Value(FLOAT, (float_word(known),))
    if isinstance(known, int) and -(2**63) <= known < 2**63:
        return integer(known)
    if isinstance(known, int) and -(2**127) <= known < 2**127:
        return Value(WIDE, (str((known + 2**63) % 2**64 - 2**63), str(known >> 64)))
    if isinstance(known, tuple):
        plain = tuple_of([constant(out, item) for item in known])
        return plain if type(known) is tuple else convert(out, plain, resolve(type(known)))
    raise OutsideSubset(f"the value {known!r} is not in the subset")


def tuple_of(items: Sequence[Value], cls: Any = None) -> Value:
    words = [word for item in items for word in item.words]
    return Value(Tuple(tuple(item.type for item in items), cls), words)


def items_of(value: Value) -> list[Value]:
    if not isinstance(kind := value.type, Tuple):
        raise OutsideSubset(f"{kind} is not a tuple")
    return [Value(item, value.words[kind.span(n)]) for n, item in enumerate(kind.items)]


def fields_of(out: Writer, value: Value) -> list[Value]:
    """Return a tuple's items for the program to read. A survey knows those of a NamedTuple."""
    items, kind = items_of(value), value.type
    if isinstance(kind, Tuple) and kind.names:
        return [facts.recall(out, kind, *pair) for pair in zip(kind.names, items, strict=True)]
    return items


def is_whole(kind: Type) -> bool:
    return kind in (BOOL, INT, ATOMIC) or isinstance(kind, Enum)


def _widens(source: Type, target: Type) -> bool:
    """Tell whether a value converts without being asked, as an int does to a float."""
    if isinstance(source, Tuple) and isinstance(target, Tuple):
        if source.cls not in (None, target.cls) and target.cls:
            return False
        pairs = zip(source.items, target.items, strict=False)
        return len(source.items) == len(target.items) and all(_may_fit(*pair) for pair in pairs)
    return is_whole(source) and target in (INT, ATOMIC, WIDE, FLOAT)


def _may_fit(source: Type, target: Type) -> bool:
    return any(_slot_for(member, target) for member in members_of(source))


def convert(out: Writer, value: Value, target: Type) -> Value:
    """Return the value as another type. A union faults if it holds what that type cannot."""
    source = value.type
    if source == target:
        return value
    if isinstance(source, Union):
        members = [member for member in source.members if _slot_for(member, target)]
        if members and isinstance(target, Union) and set(members) <= set(target.members):
            return _renumbered(out, value, members, target)
        if members:
            return dispatch(out, value, members, lambda one: convert(out, one, target))
    elif isinstance(target, Union):
        if member := _slot_for(source, target):
            words = [str(target.members.index(member)), *convert(out, value, member).words]
            out.note(facts.presence_of(member), "1")
            return _padded(out, target, words)
    elif _widens(source, target):
        if isinstance(target, Tuple):
            pairs = zip(items_of(value), target.items, strict=True)
            items = [convert(out, item, kind) for item, kind in pairs]
            for name, item in zip(target.names, items, strict=False):
                facts.note(out, target, name, item)
            return tuple_of(items, target.cls)
        if target == FLOAT:
            return out.from_double(out(f"sitofp i64 {value.word} to double"))
        return out.from_i128(out.i128(value)) if target == WIDE else Value(target, value.words)
    raise OutsideSubset(f"expected {target}, not {source}")


def _renumbered(out: Writer, value: Value, members: Sequence[Type], target: Union) -> Value:
    """Move a value from one union to another. Only the number of its member changes."""
    assert isinstance(value.type, Union)
    _expect(out, value, members)
    numbers = {value.type.members.index(m): target.members.index(m) for m in members}
    offset = Counter(new - old for old, new in numbers.items()).most_common(1)[0][0]
    tag, *words = value.words
    number = [out(f"add i64 {tag}, {offset}")]
    for old, new in numbers.items():
        if new - old != offset:
            number = out.select(out.compare("eq", tag, str(old)), [str(new)], number)
    return _padded(out, target, [*number, *words[: max(member.size for member in members)]])


def _padded(out: Writer, kind: Union, words: list[str]) -> Value:
    return Value(kind, words + [out.padding] * (kind.size - len(words)))


def _expect(out: Writer, value: Value, members: Sequence[Type]) -> None:
    """Fault unless a union holds one of these members."""
    assert isinstance(value.type, Union)
    if len(members) < len(value.type.members):
        out.require(holds(out, value, members), f"expected {union_of(*members)}")


def _slot_for(source: Type, target: Type) -> Type | None:
    """Return the member of `target`, or `target` itself, that can hold a `source`."""
    options = sorted(members_of(target), key=lambda option: option == FLOAT)  # it may round
    return source if source in options else next((o for o in options if _widens(source, o)), None)


def member_of(value: Value, member: Type) -> Value:
    """Read a union as one of its members, without checking that it holds that one."""
    return Value(member, value.words[1 : 1 + member.size]) if value.type != member else value


def holds(out: Writer, value: Value, members: Sequence[Type]) -> str:
    """Return the condition that a value is one of these types."""
    if not isinstance(value.type, Union):
        return "true" if value.type in members else "false"
    numbers = [n for n, member in enumerate(value.type.members) if member in members]
    if len(numbers) == 1:
        condition = out.compare("eq", value.words[0], str(numbers[0]))
    elif len(value.type.members) > 63:
        raise OutsideSubset("a union has at most 63 members")
    else:
        mask = sum(1 << n for n in numbers)
        condition = out(f"trunc i64 {out(f'lshr i64 {mask}, {value.words[0]}')} to i1")
    return out.one_of(condition, members, [m for m in value.type.members if m not in members])


def without_none(out: Writer, value: Value) -> Value:
    """Return an optional value as its other type. It faults on None, which mypy has ruled out."""
    if isinstance(value.type, Union) and NONE in value.type.members:
        return convert(out, value, union_of(*(m for m in value.type.members if m != NONE)))
    return value


def as_sequence(out: Writer, value: Value) -> Value:
    """Return a union as its list member, if it has one. It faults if it holds anything else."""
    lists = [member for member in members_of(value.type) if isinstance(member, List)]
    return convert(out, value, lists[0]) if lists else without_none(out, value)


def dispatch(
    out: Writer, value: Value, members: Sequence[Type], action: Callable[[Value], Value]
) -> Value:
    """Apply `action` to whichever of these members a union holds, and fault on any other."""
    _expect(out, value, members)
    options = [
        (lambda m=m: holds(out, value, [m]), lambda m=m: action(member_of(value, m)))
        for m in members
    ]
    return first_of(out, options)


def first_of(
    out: Writer, options: Sequence[tuple[Callable[[], str], Callable[[], Value]]]
) -> Value:
    """Work out the first option whose condition holds, or else the last."""
    if len(options) == 1:
        return options[0][1]()
    branches, done = [], out.new_label()
    for number, (condition, result) in enumerate(options, 1):
        otherwise = out.new_label()
        if number < len(options):
            out.jump_unless(condition(), otherwise)
        branches.append((result(), resume := out.new_label()))
        out.end(f"br label %{resume}", otherwise)
    # Only now is the common type known, so each branch resumes to convert its result.
    kind = common_type([value.type for value, _ in branches])
    variable = out.variable(kind.size)
    for value, resume in branches:
        out.end("unreachable", resume)
        out.store(variable, convert(out, value, kind).words)
        out.jump(done)
    out.end("unreachable", done)
    return Value(kind, out.load(variable))


def common_type(kinds: Sequence[Type]) -> Type:
    """Return the narrowest type that can hold a value of any of these."""
    members = set(members_of(union_of(*kinds)))
    for narrow, broad in (BOOL, INT), (INT, WIDE), (INT, FLOAT):
        # A number joins a broader one, but not one that is merely a member of some larger union.
        members -= {narrow} if broad in kinds or union_of(broad, NONE) in kinds else set()
    return union_of(*members)


def list_length(out: Writer, items: Value) -> str:
    (length,) = out.load(out.pointers(items.word, LIST_LENGTH, 1))
    return out.recall(facts.length_of(items.type), length)


def truth(out: Writer, value: Value) -> str:
    """Return the condition that Python would count the value as true."""
    kind = value.type
    if isinstance(kind, Union):
        each = dispatch(out, value, kind.members, lambda one: out.boolean(truth(out, one)))
        return truth(out, each)
    refuse_special(kind, "__bool__", "__len__")
    if kind == FLOAT:
        return out(f"fcmp une double {out.double(value)}, 0.0")
    if kind == WIDE:
        return out.compare("ne", out.i128(value), "0", "i128")
    if isinstance(kind, List):
        return out.compare("ne", list_length(out, value), "0")
    if isinstance(kind, Array):
        raise OutsideSubset("an array is neither true nor false; test its len()")
    if isinstance(kind, Tuple | Object) or kind in (NONE, REGION, FOREIGN):
        return "true" if kind != NONE and getattr(kind, "items", True) else "false"
    return out.compare("ne", value.word, "0")
