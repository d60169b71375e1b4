"""The studio is a page on which to hear and turn presets, and the local server behind it."""
