"""The music package handles pitch, time and patterns in exact fractions, and makes no audio."""
