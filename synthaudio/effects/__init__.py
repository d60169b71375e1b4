"""What works on whole buses."""

from synthaudio.effects import dynamics, echo, reverb

__all__ = ["dynamics", "echo", "reverb"]
