"""An export is a preset as a player that needs no Python: for the browser, or for C and C#."""
