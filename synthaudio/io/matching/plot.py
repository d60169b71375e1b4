"""This module draws a target beside its match, each as a waveform above a spectrogram."""

import warnings
from contextlib import closing
from pathlib import Path

import numpy as np

from synthaudio.dsp.graph.maths import Samples
from synthaudio.io.export.overview import RANGE_DB, Overview, overview
from synthaudio.io.export.plot import COLUMNS, ROWS
from synthaudio.io.matching.match import Match
from synthaudio.io.matching.target import RATE
from synthaudio.io.sound_files.spool import Spool
from synthaudio.schema.files import replacing


def draw(match: Match, path: Path) -> None:
    """Draw both as they were compared: in mono, from their onsets, and with the same energy."""
    from matplotlib.figure import Figure

    target, ours = match.target.samples, match.sound(match.best.setting)
    gain = float(1 / abs(target).max())
    even = float(np.linalg.norm(target) / (np.linalg.norm(ours) or 1))
    views = _overview(target, gain, path), _overview(ours, gain * even, path)
    titles = match.target.path.name, f"{match.preset.name}, {match.best.distance:.2f} dB away"
    top = float(views[0].levels.max())
    figure = Figure(figsize=(14, 6), layout="constrained")
    axes = figure.subplots(2, 2, sharex=True, sharey="row", height_ratios=(1, 2))
    for view, title, (wave, spectrum) in zip(views, titles, axes.T, strict=True):
        times = np.linspace(0, view.seconds, view.levels.shape[1] + 1)
        wave.fill_between((times[:-1] + times[1:]) / 2, view.lows[0], view.highs[0], color="C0")
        wave.set_title(title.encode(errors="replace").decode(), parse_math=False)
        colours = {"vmin": top - RANGE_DB, "vmax": top, "cmap": "magma", "rasterized": True}
        mesh = spectrum.pcolormesh(times, view.edges, view.levels, **colours)
        spectrum.set(yscale="log", xlabel="seconds", ylim=(None, match.target.highest_hz))
        spectrum.yaxis.set_major_formatter("{x:g}")
    axes[0, 0].set(ylabel="amplitude")
    axes[1, 0].set(ylabel="Hz")
    figure.colorbar(mesh, label="dB")
    with replacing(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(file, format=path.suffix[1:].lower())


def _overview(sound: Samples, gain: float, path: Path) -> Overview:
    with closing(Spool(path.parent, 1, 1, len(sound), loop=False)) as spool:
        spool.append(sound[None, None])
        return overview(spool, 0, gain, RATE, COLUMNS, ROWS)
