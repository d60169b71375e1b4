"""This package holds the maths of sound: signals, nodes and effects."""
