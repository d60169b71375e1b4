"""This package turns a preset's params until it sounds like a recording."""
