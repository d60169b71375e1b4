"""Slow values are computed at control rate, and interpolated linearly in between.

Envelopes, fades and the filter coefficients that follow them depend on time alone. The loop
computes them at the end of an interval of up to `LONGEST_INTERVAL` samples. If a branch flips
within it, or a value bends away from its last slope, the interval is halved, down to a single exact
sample. So jumps stay sample-accurate, and the interpolation stays within about `TOLERANCE / 8` of
the curve. It never leaves the curve's range.
"""

from collections import defaultdict
from functools import reduce
from operator import or_

import numpy as np

from synthaudio.compiler.kernels.instructions import operations
from synthaudio.compiler.kernels.layout import ALIVE
from synthaudio.compiler.kernels.traced_program import TracedProgram
from synthaudio.dsp.graph.copies import Copies, outwards
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.trace import BOOL, F32, I32, UpdateRate, Value

LONGEST_INTERVAL = 256
TOLERANCE = 6e-5
NEGLIGIBLE = 1e-12
DENORMAL_GUARD = 1e-20


def _is_interpolated(value: Value) -> bool:
    """Tell whether a value is interpolated. A float64 is not, as it needs all its digits."""
    return value.update_rate is UpdateRate.SLOW and value.dtype in (F32, BOOL)


class ControlRate:
    """An instance traces the interpolation and its error test onto the program's own tape.

    `interval`, `previous` and `position` stand for the loop's counters, as floats.
    """

    def __init__(self, traced: TracedProgram) -> None:
        self._traced, tape = traced, traced.tape
        self.interval, self.previous, self.position = (
            tape.record(name, F32, update_rate=UpdateRate.AUDIO)
            for name in ("interval", "previous", "position")
        )
        self.roots = [*traced.outputs, *traced.stores.values(), *traced.writes.values()]
        fast = operations(
            self.roots, lambda v: v.update_rate <= UpdateRate.NOTE or _is_interpolated(v)
        )
        used = {arg.id: arg for arg in [*self.roots, *(arg for v in fast for arg in v.args)]}
        self.slow = [value for value in used.values() if _is_interpolated(value)]

        self.stand_ins: dict[int, Value] = {}  # what the sample loop reads for each slow value
        self.updates: dict[str, Value] = {}  # cells to write when an interval is accepted
        for name, dtype in traced.types.items():
            if dtype == F32:
                level: Lanes = traced.cell(name, F32, traced.owners.get(name))
                self.updates[name] = _where(abs(level) < DENORMAL_GUARD, 0, level)

        alive = traced.cell(ALIVE, I32, None) != 0
        bent, curving = list[Lanes](), list[Lanes]()
        for number, (copies, checksum) in enumerate(self._branches().items()):
            bent.append(checksum != traced.cell(f"#branches{number}", I32, copies))
            self.updates[f"#branches{number}"] = checksum
        # An interval of more than twice the last shows less of its bend, so it is held tighter.
        interval: Lanes = self.interval
        leap = np.maximum(1.5 * interval / np.maximum(interval + self.previous, 1), 1)
        for number, value in enumerate(self.slow):
            if value.dtype == BOOL:
                self._hold(f"#{number}", value)
            else:
                bend, allowed = self._interpolate(f"#{number}", value)
                bent.append(bend * leap > allowed)
                curving.append(bend > allowed * 0.24)  # doubling an interval quadruples its bend
        self.too_long = self._any(bent) & alive
        self.long_enough = self._any(curving) & alive

    def _any(self, tests: list[Lanes]) -> Lanes:
        """Tell for each voice whether any of these holds, in any copy."""
        tape, groups = self._traced.tape, defaultdict[Copies | None, list[Lanes]](list)
        for test in tests:
            groups[test.copies].append(test)
        found: Lanes = tape.constant(False, BOOL)
        for innermost, group in groups.items():
            test = reduce(or_, group)
            for copies in outwards(innermost):
                test = tape.across(copies, "bitwise_or", test)
            found = found | test
        return found

    def _branches(self) -> dict[Copies | None, Lanes]:
        """Return a checksum of the way that every slow branch goes, for each set of copies."""
        tape = self._traced.tape
        behind = operations(self.slow, lambda value: value.update_rate < UpdateRate.SLOW)
        signs = [sign for value in behind for sign in tape.corners.get(value.id, ())]
        signs += [value for value in self.slow if value.dtype == BOOL]
        totals: dict[Copies | None, Lanes] = {}
        for number, sign in enumerate({sign.id: sign for sign in signs}.values(), 1):
            weight = tape.constant(pow(0x2545F491, number, 2**31), I32)
            total: Lanes = totals.get(sign.copies, tape.constant(0, I32))
            if sign.dtype == BOOL:
                totals[sign.copies] = _where(sign, total + weight, total)
            else:
                bits = sign.astype(F32).view(I32)
                totals[sign.copies] = total + (bits ^ bits >> 15) * weight
        return totals

    def _cell(self, name: str, value: Value) -> Lanes:
        """Return a cell that helps to interpolate `value`."""
        return self._traced.cell(name, I32 if value.dtype == BOOL else F32, value.copies)

    def _hold(self, name: str, value: Value) -> None:
        self.updates[f"{name}.start"] = self._cell(f"{name}.end", value)
        self.updates[f"{name}.end"] = value.astype(I32)
        self.stand_ins[value.id] = self._cell(f"{name}.start", value) != 0

    def _interpolate(self, name: str, value: Lanes) -> tuple[Lanes, Lanes]:
        """Plan a line to `value`; return how far it bends from the last, and how far it may."""
        start, slope = self._cell(f"{name}.end", value), self._cell(f"{name}.slope", value)
        interval: Lanes = self.interval
        rise = value - start
        bend = rise - slope * interval
        allowed = abs(value) * TOLERANCE + NEGLIGIBLE
        # A chord lies on one side of its curve. Centre it, or a swept pitch would drift in phase.
        sag = bend * ((interval * interval - 1) / (6 * interval * (interval + self.previous)))
        # Moved by under a sample's worth of either slope, it stays between values that are exact.
        step = _finite(rise * (1 / interval))
        room = _where(step * slope > 0, 0.5 * np.minimum(abs(step), abs(slope)), 0)
        sag = np.clip(sag, -room, room)
        self.updates[f"{name}.start"] = _where(abs(bend) <= allowed, start - sag, start)
        self.updates[f"{name}.slope"] = step
        self.updates[f"{name}.end"] = value
        self.stand_ins[value.id] = self._cell(f"{name}.start", value) + slope * self.position
        return abs(bend), allowed


def _where(condition: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    return np.where(condition, yes, no)


def _finite(x: Lanes) -> Lanes:
    return np.where(abs(x) < np.inf, x, 0)
