"""This module says which rates and sample sizes each file format can hold."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from synthaudio.dsp.graph.maths import Samples
from synthaudio.preset.options import EXTENSIONS, GAME_ENGINES, Export
from synthaudio.schema.errors import Mistake, PresetError

# Writes a block shaped (frame, channel): in whole steps if the file holds integers, else within ±1.
Write = Callable[[Samples], None]

_LOSSY_RATES: dict[str, Sequence[int]] = {
    "ogg": range(8000, 192_001),
    "opus": (8000, 12_000, 16_000, 24_000, 48_000),
    "mp3": (8000, 11_025, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000),
}


class Encoding(NamedTuple):
    """This holds the settings that a file writer needs before the first sample."""

    extension: str
    rate: int
    channels: int
    frames: int
    bits: int
    quality: float
    loop: bool
    seed: int
    engine: str | None = None

    @property
    def lossy(self) -> bool:
        return self.extension in _LOSSY_RATES

    @property
    def integers(self) -> bool:
        return not self.lossy and self.bits != 32


def extension_for(path: Path, options: Export) -> str:
    """Return the format that a file's name asks for, or raise if the options do not suit it."""
    extension = path.suffix[1:].lower()
    rates = _LOSSY_RATES.get(extension)
    if extension not in EXTENSIONS:
        cause = f"the name must end in one of .{', .'.join(EXTENSIONS)}"
        cause += "; for MIDI, use `synthaudio midi`" if extension in ("mid", "midi") else ""
    elif options.engine and extension not in GAME_ENGINES[options.engine]:
        cause = f"{options.engine.title()} imports only .{', .'.join(GAME_ENGINES[options.engine])}"
    elif options.engine == "unreal" and extension == "wav" and options.bits == 32:
        cause = "Unreal imports 16 or 24 bits"
    elif extension == "flac" and options.bits == 32:
        cause = "FLAC holds 16 or 24 bits; for 32, write a WAV"
    elif extension == "flac" and options.rate > 0xFFFF and options.rate % 10:
        cause = "above 65535 Hz, a FLAC file's rate must be a multiple of 10"
    elif rates and options.rate not in rates:
        known = f"at most {rates[-1]}" if isinstance(rates, range) else ", ".join(map(str, rates))
        cause = f"this format cannot hold a rate of {options.rate} Hz; use {known}"
    else:
        return extension
    raise PresetError(Mistake(cause, file=str(path)))
