"""Reading sound files that a preset names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from synthaudio.graph.maths import Samples
from synthaudio.spec.allowances import SAMPLES
from synthaudio.spec.errors import PresetError

MAX_SAMPLES = 2**26  # 11 minutes of stereo at 48 kHz
RATES = range(1000, 768_001)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import soundfile

    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            if sound.frames * sound.channels > MAX_SAMPLES:
                raise PresetError(f"{path.name} is too long; the limit is {MAX_SAMPLES:,} samples")
            if sound.samplerate not in RATES:
                raise PresetError(
                    f"{path.name} claims a rate of {sound.samplerate:,} Hz;"
                    f" use {RATES[0]:,} to {RATES[-1]:,}"
                )
            yield sound
    except (OSError, soundfile.SoundFileError) as error:
        cause = getattr(error, "error_string", None) or getattr(error, "strerror", error)
        raise PresetError(f"cannot read {path} as sound: {cause}") from None


def count_recording(path: Path) -> tuple[float, int]:
    """Hold it to the limits by its header alone. Returns its seconds and channels."""
    with _opened(path) as sound:
        SAMPLES.spend(sound.frames * sound.channels)
        return sound.frames / sound.samplerate, sound.channels


def read_recording(path: Path) -> tuple[Samples, int]:
    """The samples, shaped (channel, frame), and their rate."""
    with _opened(path) as sound:
        samples, rate = sound.read(dtype="float32", always_2d=True), sound.samplerate
    if not samples.size or not np.isfinite(samples).all():
        raise PresetError(f"{path} is empty, or holds NaN or infinite samples")
    return samples.T, rate
