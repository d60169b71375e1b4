"""`python -m synthaudio` runs the command, even when it is not on the path."""

from importlib import import_module

import_module("synthaudio.cli.main").main()
