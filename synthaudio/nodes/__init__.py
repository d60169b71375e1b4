"""The built-in nodes, one family a file. Importing them makes their `type` known to presets."""

from synthaudio.nodes import delay, envelopes, filters, noise, oscillators, sample, shapers

__all__ = ["delay", "envelopes", "filters", "noise", "oscillators", "sample", "shapers"]
