"""This package is what programs call: `Engine`, `Player`, `render` and the commands."""
