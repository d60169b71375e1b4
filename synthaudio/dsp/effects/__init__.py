"""Effects process whole stereo buses, where nodes process single voices."""

from synthaudio.dsp.effects import dynamics, echo, reverb

__all__ = ["dynamics", "echo", "reverb"]
