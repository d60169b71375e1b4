"""A kernel runs each voice in a SIMD lane. This module keeps the lanes' memory."""

import numpy as np

from synthaudio.compiler.kernels.rows import COUNTERS, INTERVAL, NEXT_INTERVAL, RESUME_SHIFT
from synthaudio.compiler.subset.library import Doubles, Floats, Ints, Words, address
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.mixer.blocks import Workspace
from synthaudio.runtime.mixer.patch import Kernel

# The words of a kernel's header. The addresses of its tables follow.
_GROUPS, _INPUTS, _CELLS, _LINES, _SCRATCH, _TABLES = 0, 1, 2, 3, 4, 5


class Lanes:
    """This is the memory of a pool's lanes, which are numbered from 0 across all their groups."""

    kernel: Kernel
    _header: Words
    _inputs: Doubles
    _cells: Ints
    _lines: Floats  # a node masks what the lane's last voice left in them
    _scratch: Floats
    _shift: int  # from a lane to its group

    def __init__(self, kernel: Kernel, count: int, workspace: Workspace) -> None:
        self.kernel, self._shift = kernel, 0
        while 1 << self._shift < kernel.width:
            self._shift += 1
        count += -count % kernel.width
        self._inputs = np.empty(count * kernel.input_rows, np.float64)
        self._cells = np.empty(count * kernel.cell_rows, np.int32)
        self._lines = np.empty(count * kernel.line_rows, np.float32)
        self._header = header = np.zeros(_TABLES + len(kernel.tables), np.int64)
        header[_INPUTS], header[_CELLS] = address(self._inputs), address(self._cells)
        header[_LINES] = address(self._lines)
        self._scratch = workspace.scratch_for(kernel)
        header[_SCRATCH] = address(self._scratch)
        for index, table in enumerate(kernel.tables):
            header[_TABLES + index] = address(table)

    def run(self, now: int, out: Floats, stride: int, streams: Floats) -> int:
        """Add frames from `now` on to `out`, and return the status bits.

        Further channels of `out` and `streams` lie `stride` samples apart.
        """
        header, frames = address(self._header), len(out)
        return self.kernel.run(header, now, frames, address(out), stride, address(streams), stride)

    @property
    def cells(self) -> Ints:
        """Return the state of all the groups that are in use."""
        return self._cells[: self.count * self.kernel.cell_rows]

    @property
    def count(self) -> int:
        return self._header.item(_GROUPS) << self._shift

    def _index(self, lane: int, row: int, rows: int) -> int:
        return ((lane >> self._shift) * rows + row << self._shift) + (lane & self.kernel.width - 1)

    def start(self, lane: int) -> None:
        """Bring a lane to life with blank state. The caller then writes all of its inputs."""
        while lane >= (first := self.count):
            last, kernel = first + self.kernel.width, self.kernel
            self._inputs[first * kernel.input_rows : last * kernel.input_rows] = 0
            self._cells[first * kernel.cell_rows : last * kernel.cell_rows] = 0
            self._header[_GROUPS] = self._header.item(_GROUPS) + 1
        self._clear_cells(lane)
        self._cells[self._index(lane, self.kernel.alive_row, self.kernel.cell_rows)] = 1

    def stop(self, lane: int) -> None:
        self._clear_cells(lane)
        for row in range(self.kernel.input_rows):
            self.put(lane, row, 0.0)

    def copy(self, lane: int, other: "Lanes", source: int, has_sounded: bool) -> None:
        """Make a lane go on from where one of another pool of the same kernel is."""
        kernel = self.kernel
        self.start(lane)
        for row in range(kernel.input_rows):
            self.put(lane, row, other.input(source, row))
        for row in range(COUNTERS, kernel.cell_rows):
            self._cells[self._index(lane, row, kernel.cell_rows)] = other.cell(source, row)
        for row in range(kernel.line_rows if has_sounded else 0):
            sample = other._lines.item(self._index(source, row, kernel.line_rows))
            self._lines[self._index(lane, row, kernel.line_rows)] = sample

    def _clear_cells(self, lane: int) -> None:
        for row in range(self.kernel.cell_rows):
            self._cells[self._index(lane, row, self.kernel.cell_rows)] = 0
        for row in range(COUNTERS):
            self._cells[self._counter(lane, row)] = 0

    def restart_interval(self, lane: int) -> None:
        """Make a lane's group work out its slow values afresh, as it must when an input changes."""
        planned = self._cells.item(self._counter(lane, NEXT_INTERVAL))
        self._cells[self._counter(lane, INTERVAL)] = 0
        self._cells[self._counter(lane, NEXT_INTERVAL)] = (
            planned >> RESUME_SHIFT or planned
        ) << RESUME_SHIFT

    def _counter(self, lane: int, row: int) -> int:
        return self._index(lane & -self.kernel.width, row, self.kernel.cell_rows)

    def cell(self, lane: int, row: int) -> int:
        return self._cells.item(self._index(lane, row, self.kernel.cell_rows))

    def is_alive(self, lane: int) -> bool:
        return self.cell(lane, self.kernel.alive_row) != 0

    def seconds(self, lane: int) -> float:
        """Return the length of a lane's voice, as far as the kernel knows it."""
        index = self._index(lane, self.kernel.end_row, self.kernel.cell_rows)
        return self._cells.view(np.float32).item(index)

    def input(self, lane: int, row: int) -> float:
        return self._inputs.item(self._index(lane, row, self.kernel.input_rows))

    def put(self, lane: int, row: int, value: float) -> None:
        self._inputs[self._index(lane, row, self.kernel.input_rows)] = value

    def change(self, lane: int, row: int, value: float) -> None:
        """Set an input of a voice that is under way."""
        self.put(lane, row, value)
        self.restart_interval(lane)

    def ramp(self, lane: int, row: int) -> Ramp:
        to, slope, until = (
            self.input(lane, row),
            self.input(lane, row + 1),
            self.input(lane, row + 2),
        )
        return Ramp(to, slope, int(until))

    def put_ramp(self, lane: int, row: int, ramp: Ramp) -> None:
        self.put(lane, row, ramp.to)
        self.put(lane, row + 1, ramp.slope)
        self.put(lane, row + 2, ramp.until)
