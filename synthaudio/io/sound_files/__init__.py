"""This package holds rendered samples, and encodes them as WAV, FLAC, Ogg, Opus or MP3."""
