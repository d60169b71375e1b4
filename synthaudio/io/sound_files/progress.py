"""Long work reports its progress through a callback."""

from collections.abc import Callable, Iterable, Iterator

from synthaudio.dsp.graph.maths import Samples

Progress = Callable[[str, float], None]  # what is being done, and the share of it that is done


def no_progress(stage: str, share: float) -> None:
    """Ignore a report of progress."""


def with_progress(
    blocks: Iterable[Samples], frames: int, stage: str, progress: Progress
) -> Iterator[tuple[int, Samples]]:
    """Yield each block with its first frame, and report progress towards `frames`."""
    start = 0
    for block in blocks:
        progress(stage, min(start / max(frames, 1), 1))
        yield start, block
        start += block.shape[-1]
