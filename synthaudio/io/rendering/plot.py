"""This module draws `--plot`'s picture: a waveform above a log-frequency spectrogram."""

from pathlib import Path
from typing import Any

import numpy as np

from synthaudio.io.figures import save_figure
from synthaudio.io.rendering.overview import RANGE_DB, Overview

COLUMNS, ROWS = 900, 320


def draw(view: Overview, title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 6), layout="constrained")
    wave, spectrum = figure.subplots(2, sharex=True, height_ratios=(1, 2))
    mesh = draw_panels(view, title, max(float(view.levels.max()), -RANGE_DB), wave, spectrum)
    figure.colorbar(mesh, label="dBFS")
    save_figure(figure, path)


def draw_panels(view: Overview, title: str, top_db: float, wave: Any, spectrum: Any) -> Any:
    """Draw a sound on two axes, and return the spectrogram's mesh, which a colour bar needs."""
    times = np.linspace(0, view.seconds, view.levels.shape[1] + 1)
    for lows, highs, colour in zip(view.lows, view.highs, ("C0", "C1"), strict=False):
        wave.fill_between((times[:-1] + times[1:]) / 2, lows, highs, color=colour, alpha=0.7)
    wave.set_title(title.encode(errors="replace").decode(), parse_math=False)
    wave.set(ylabel="amplitude")
    colours = {"vmin": top_db - RANGE_DB, "vmax": top_db, "cmap": "magma", "rasterized": True}
    mesh = spectrum.pcolormesh(times, view.edges, view.levels, **colours)
    spectrum.set(yscale="log", xlabel="seconds", ylabel="Hz")
    spectrum.yaxis.set_major_formatter("{x:g}")
    return mesh
