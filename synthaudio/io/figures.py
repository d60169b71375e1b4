"""Every `--plot` is checked and saved here. matplotlib is imported only by what draws."""

import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from synthaudio.schema.errors import Mistake, PresetError
from synthaudio.schema.files import replacing

_FORMATS = (".png", ".svg", ".pdf")


def check_plot(path: Path) -> None:
    """Raise `PresetError` unless a plot of this name can be drawn."""
    if path.suffix.lower() not in _FORMATS:
        cause = f"a plot's name must end in one of {', '.join(_FORMATS)}"
    elif not find_spec("matplotlib"):
        cause = 'plots need matplotlib: pip install "synthaudio[plot]"'
    else:
        return
    raise PresetError(Mistake(cause, file=str(path)))


def save_figure(figure: Any, path: Path, dpi: int = 100) -> None:
    """Write a figure. A title may be in a script that the font lacks, which needs no warning."""
    with replacing(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=dpi)
