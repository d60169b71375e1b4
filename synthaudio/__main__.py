"""`python -m synthaudio`, for when the command is not on the path."""

from importlib import import_module

import_module("synthaudio.cli.main").main()
