"""What is wrong with a preset, and where."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

KeyPath = tuple[str | int, ...]
MAX_MISTAKES = 50
_MOST_CHOICES = 32


def key_name(path: KeyPath) -> str:
    """Spell a key as messages do, with list entries counted from 1."""
    return "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in path).removeprefix(".")


class Mistake(NamedTuple):
    cause: str
    path: KeyPath = ()
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        parts = (place, key_name(self.path), self.cause)
        return ": ".join(_printable(part, 1000) for part in parts if part)


class PresetError(ValueError):
    """A preset, or something asked of one, is wrong. The message lists each mistake."""

    def __init__(self, *mistakes: Mistake | str, salvaged: Any = None) -> None:
        super().__init__(*mistakes)
        self.mistakes = [Mistake(m) if isinstance(m, str) else m for m in mistakes]
        # As much of the value as could be read, in which to look for more mistakes.
        self.salvaged = salvaged

    def __str__(self) -> str:
        return "\n".join(map(str, self.mistakes))

    def under(self, *path: str | int) -> Self:
        """The same mistakes, seen from further out. Those of another file keep their own key."""
        return type(self)(
            *(m if m.file else m._replace(path=(*path, *m.path)) for m in self.mistakes)
        )


class LimitError(PresetError):
    """There is too much of something, so the search for more mistakes ends here."""


class Mistakes(list[Mistake]):
    """Gathers mistakes, so that one reading reports them all."""

    def add(self, cause: str, *path: str | int) -> None:
        self.add_error(PresetError(cause), *path)

    def add_error(self, error: PresetError, *path: str | int) -> None:
        self.extend(error.under(*path).mistakes)
        if isinstance(error, LimitError):
            raise LimitError(*self) from None
        if len(self) > MAX_MISTAKES:
            more = f"stopped looking after {MAX_MISTAKES} mistakes"
            raise LimitError(*self[:MAX_MISTAKES], more) from None

    @contextmanager
    def at(self, *path: str | int) -> Iterator[None]:
        try:
            yield
        except PresetError as error:
            self.add_error(error, *path)

    def raise_if_any(self, salvaged: Any = None) -> None:
        if self:
            raise PresetError(*self, salvaged=salvaged)


@contextmanager
def at_key(*path: str | int) -> Iterator[None]:
    try:
        yield
    except PresetError as error:
        raise error.under(*path) from None


def _printable(text: str, longest: int) -> str:
    """One line that cannot command a terminal."""
    text = text if len(text) <= longest else f"{text[: longest - 3]}..."
    return "".join(letter if letter.isprintable() else " " for letter in text)


def shown(value: object) -> str:
    """A value as its writer would recognise it, short enough for a message."""
    if isinstance(value, dict | list | tuple):
        return "a table" if isinstance(value, dict) else "a list"
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    text = _printable(str(value).lower() if isinstance(value, bool) else str(value), 60)
    return f'"{text}"' if isinstance(value, str) else text


def cycle(names: Sequence[str]) -> str:
    """Say that these lead back to where they began."""
    brief = names if len(names) <= 12 else [*names[:8], "...", *names[-2:]]
    return f"{' -> '.join(brief)} is a cycle"


def nearest(name: str, known: Iterable[str]) -> str | None:
    """What was probably meant."""
    from difflib import get_close_matches

    name = str(name)[:100].lower()
    letters, spellings = set(name), {choice.lower(): choice for choice in sorted(known)[:2000]}
    # Comparing in full costs the square of the length, so first sift by something cheap.
    count = min(_MOST_CHOICES, 2**14 // (len(name) ** 2 + 1) + 1)
    likely = heapq.nsmallest(
        count, spellings, lambda c: len(letters ^ set(c)) + abs(len(c) - len(name))
    )
    begun = [choice for choice in likely if len(choice) > 2 and name.startswith(choice)]
    close = get_close_matches(name, likely, 1, 0.75) or begun or get_close_matches(name, likely, 1)
    return spellings[close[0]] if close else None


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `what`, and offer the nearest that is."""
    choices = sorted(known)
    if close := nearest(name, choices):
        hint = f'did you mean "{close}"?'
    elif choices:
        more = ["..."] * (len(choices) > _MOST_CHOICES)
        hint = f"choose from {', '.join([*choices[:_MOST_CHOICES], *more])}"
    else:
        hint = "there are none"
    return f"unknown {what} {shown(name)}; {hint}"
