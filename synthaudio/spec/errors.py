"""What is wrong with a preset, and where."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

KeyPath = tuple[str | int, ...]


class Mistake(NamedTuple):
    cause: str
    path: KeyPath = ()
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in self.path)
        return ": ".join(part for part in (place, key.removeprefix("."), self.cause) if part)


class PresetError(ValueError):
    """A preset, or something asked of one, is wrong. The message lists each mistake."""

    def __init__(self, *mistakes: Mistake | str) -> None:
        super().__init__(*mistakes)
        self.mistakes = [Mistake(m) if isinstance(m, str) else m for m in mistakes]

    def __str__(self) -> str:
        return "\n".join(map(str, self.mistakes))

    def under(self, *path: str | int) -> "PresetError":
        """The same mistakes, seen from further out. Those of another file keep their own key."""
        return PresetError(
            *(m if m.file else m._replace(path=(*path, *m.path)) for m in self.mistakes)
        )


class Mistakes(list[Mistake]):
    """Gathers mistakes, so that one reading reports them all."""

    def add(self, cause: str, *path: str | int) -> None:
        self.append(Mistake(cause, path))

    @contextmanager
    def at(self, *path: str | int) -> Iterator[None]:
        try:
            yield
        except PresetError as error:
            self.extend(error.under(*path).mistakes)

    def report(self) -> None:
        if self:
            raise PresetError(*dict.fromkeys(self))


@contextmanager
def at_key(*path: str | int) -> Iterator[None]:
    try:
        yield
    except PresetError as error:
        raise error.under(*path) from None


def shown(value: object) -> str:
    """A value as its writer would recognise it, short enough for a message."""
    if isinstance(value, dict | list | tuple):
        return "a table" if isinstance(value, dict) else "a list"
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    text = str(value).lower() if isinstance(value, bool) else str(value)
    text = text if len(text) <= 60 else f"{text[:57]}..."
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return f'"{text}"' if isinstance(value, str) else text


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `what`, and offer the nearest that is."""
    from difflib import get_close_matches

    choices = sorted(known)
    if close := get_close_matches(str(name)[:100].lower(), choices, n=1):
        hint = f'did you mean "{close[0]}"?'
    elif choices:
        hint = f"choose from {', '.join(choices[:24])}{', ...' if len(choices) > 24 else ''}"
    else:
        hint = "there are none"
    return f"unknown {what} {shown(name)}; {hint}"
