"""This module draws `--plot`'s picture: a waveform above a log-frequency spectrogram."""

import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from synthaudio.io.export.overview import RANGE_DB, Overview
from synthaudio.schema.errors import Mistake, PresetError
from synthaudio.schema.files import replacing

COLUMNS, ROWS = 900, 320
_FORMATS = (".png", ".svg", ".pdf")


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        cause = f"a plot's name must end in one of {', '.join(_FORMATS)}"
    elif not find_spec("matplotlib"):
        cause = 'plots need matplotlib: pip install "synthaudio[plot]"'
    else:
        return
    raise PresetError(Mistake(cause, file=str(path)))


def draw(view: Overview, title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 6), layout="constrained")
    wave, spectrum = figure.subplots(2, sharex=True, height_ratios=(1, 2))
    times = np.linspace(0, view.seconds, view.levels.shape[1] + 1)
    for lows, highs, colour in zip(view.lows, view.highs, ("C0", "C1"), strict=False):
        wave.fill_between((times[:-1] + times[1:]) / 2, lows, highs, color=colour, alpha=0.7)
    wave.set_title(title.encode(errors="replace").decode(), parse_math=False)
    wave.set(ylabel="amplitude")
    top = max(float(view.levels.max()), -RANGE_DB)
    mesh = spectrum.pcolormesh(
        times, view.edges, view.levels, vmin=top - RANGE_DB, vmax=top, cmap="magma", rasterized=True
    )
    spectrum.set(yscale="log", xlabel="seconds", ylabel="Hz")
    spectrum.yaxis.set_major_formatter("{x:g}")
    figure.colorbar(mesh, label="dBFS")
    with replacing(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(file, format=path.suffix[1:].lower())
