"""These tools run code in the subset both ways: as Python, and compiled."""

import importlib.util
import itertools
import sys
import textwrap

from synthaudio.compiler.machine_code import compile_classes
from synthaudio.compiler.subset.instances import Instance

IMPORTS = """\
import math
from collections import deque
from dataclasses import dataclass
from enum import IntEnum
from typing import Generic, NamedTuple, TypeVar
import numpy as np
from synthaudio.compiler.subset.library import *
T = TypeVar("T")
"""
_numbers = itertools.count()


def module_of(source, folder):
    """Import some source from a file, since that is where the compiler reads it."""
    path = folder / f"program_{next(_numbers)}.py"
    path.write_text(IMPORTS + textwrap.dedent(source), "utf-8")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def compiled(cls, *arguments, pool=2**20):
    return Instance(compile_classes([cls]), pool).new(cls, *arguments)
