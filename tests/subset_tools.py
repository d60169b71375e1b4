"""These tools run code in the subset both ways: as Python, and compiled."""

import importlib.util
import itertools
import sys
import textwrap

from synthaudio.compiler import llvm
from synthaudio.compiler.compact.survey import compact_text
from synthaudio.compiler.linkable import Goal, object_for_linker, shrunk
from synthaudio.compiler.machine_code import MachineCode, compile_classes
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


def compact(cls, facts, *arguments, pool=2**20):
    """Compile as for a download, but for this machine. A call that would fault may crash."""
    text = compact_text([cls], facts).replace("minsize", "")  # or it would call the C library
    code = object_for_linker([shrunk(text, llvm.host())], [], llvm.host(), Goal.SMALL)
    return Instance(MachineCode(code, []), pool).new(cls, *arguments)
