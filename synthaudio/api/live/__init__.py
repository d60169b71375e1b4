"""This package plays the runtime on a sound card."""
