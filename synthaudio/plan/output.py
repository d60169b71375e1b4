"""This module makes the runtime's output, which stands between an engine and a sound card."""

import ctypes
import sys
import time
from functools import cache

from synthaudio.compiler.subset.library import Foreign
from synthaudio.plan.machine import machine
from synthaudio.plan.plan import Plan
from synthaudio.plan.style import Style
from synthaudio.preset.loading.loader import Preset
from synthaudio.runtime.engine import Engine
from synthaudio.runtime.live.output import LOOKAHEAD, Output
from synthaudio.runtime.live.stopwatch import SystemClock
from synthaudio.runtime.mixer.patch import Stage

CEILING_DB = -0.3
_SIZE = 2**24  # bytes


def output_for(engine: Engine, rate: int) -> Output:
    """Return an output for a compiled engine, which the caller must keep alive."""
    on = machine(_SIZE, is_compiled=True)
    return on.new(Output, engine, safety_limiter(Style(rate, is_live=True)), rate, _system_clock())


def safety_limiter(style: Style) -> list[Stage]:
    limiter = {"type": "limiter", "ceiling_db": CEILING_DB, "lookahead": LOOKAHEAD}
    plan = Plan(Preset(master={"effects": [limiter]}), {}, style.rate)
    plan.compile(0, style)
    return plan.patch.master


@cache
def _system_clock() -> SystemClock:
    if sys.platform == "win32":
        kernel, rate = ctypes.windll.kernel32, ctypes.c_int64()
        kernel.QueryPerformanceFrequency(ctypes.byref(rate))
        return SystemClock(Foreign.of(kernel.QueryPerformanceCounter), None, (1 / rate.value, 0))
    return SystemClock(Foreign.of(ctypes.CDLL(None).clock_gettime), time.CLOCK_MONOTONIC, (1, 1e-9))
