"""This module draws a target beside its match, each as a waveform above a spectrogram."""

from contextlib import closing
from pathlib import Path

import numpy as np

from synthaudio.dsp.graph.maths import Samples
from synthaudio.io.figures import save_figure
from synthaudio.io.matching.match import Match
from synthaudio.io.matching.target import RATE
from synthaudio.io.rendering.overview import Overview, overview
from synthaudio.io.rendering.plot import COLUMNS, ROWS, draw_panels
from synthaudio.io.sound_files.spool import Spool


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
        mesh = draw_panels(view, title, top, wave, spectrum)
        spectrum.set(ylim=(None, match.target.highest_hz))
        wave.label_outer()
        spectrum.label_outer()
    figure.colorbar(mesh, label="dB")
    save_figure(figure, path)


def _overview(sound: Samples, gain: float, path: Path) -> Overview:
    with closing(Spool(path.parent, 1, 1, len(sound), loop=False)) as spool:
        spool.append(sound[None, None])
        return overview(spool, 0, gain, RATE, COLUMNS, ROWS)
