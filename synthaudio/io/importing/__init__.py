"""This package turns the settings of jsfxr and ZzFX into presets. It never evaluates them."""

from synthaudio.io.importing.jsfxr import jsfxr_preset
from synthaudio.io.importing.parsing import parse
from synthaudio.io.importing.settings import Jsfxr
from synthaudio.io.importing.zzfx import zzfx_preset


def preset_text(source: str) -> str:
    """Return the TOML of a preset that sounds like the pasted settings. Raises `PresetError`."""
    settings = parse(source)
    return jsfxr_preset(settings) if isinstance(settings, Jsfxr) else zzfx_preset(settings)
