"""How long work says how far it is."""

from collections.abc import Callable, Iterable, Iterator

from synthaudio.graph.maths import Samples

Progress = Callable[[str, float], None]  # what is being done, and the share of it that is done


def unwatched(stage: str, share: float) -> None:
    """The progress of work that nobody follows."""


def followed(
    blocks: Iterable[Samples], frames: int, stage: str, progress: Progress
) -> Iterator[tuple[int, Samples]]:
    """Each block with its first frame, of about `frames` in all."""
    start = 0
    for block in blocks:
        progress(stage, min(start / max(frames, 1), 1))
        yield start, block
        start += block.shape[-1]
