"""The bundled sounds and songs."""
