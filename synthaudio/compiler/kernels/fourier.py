"""Convolution uses this compiled FFT, which is several times faster than numpy's and cheap to call.

2N real samples are read as a polynomial modulo x^N - i: the first half real, the second imaginary.
Each stage splits every modulus x^M - c into x^(M/2) ± sqrt(c), until only values at N points are
left. Products of those are convolutions, so their order never matters and no bins pair up. Every
stage reads two halves and writes them interleaved (Pease's geometry), so one short loop serves all.

A spectrum is shaped (real or imaginary, channel, N). Functions take the address of a `Workspace`.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from synthaudio.compiler import llvm
from synthaudio.compiler.kernels.instructions import Assembler
from synthaudio.dsp.graph.maths import Samples
from synthaudio.dsp.graph.trace import F32

LARGEST = 16384
Pair = Sequence[str]  # the registers of a real and an imaginary part


class Workspace(NamedTuple):
    """A workspace holds the counts and addresses that the compiled functions read, in order."""

    size: int  # N
    slots: int
    blocks: int  # of samples, shaped (channel, 2, N): the even block, and then the odd one
    ring: int  # `slots` spectra of input
    response: int  # `slots` spectra, the last partition first
    work: int  # two spectra
    roots: int


@cache
def transform_code(target: llvm.Target) -> bytes:
    """Return the object code of these three functions.

    `forward(workspace, block, slot, channels)` puts a block, taken with the one before it, in the
    ring. `accumulate(workspace, oldest slot, fresh, first, end)` multiplies the partitions from
    `first` to `end` by their input, and adds that to the first work spectrum, which partition
    `fresh` begins anew. `inverse(workspace)` turns that total into samples, N times too large. They
    are in the second work spectrum if log2(N) is odd, and otherwise in the first.
    """
    return llvm.assemble(transform_text(target.lanes), target)


def transform_text(width: int) -> str:
    return "\n".join(_FourierEmitter(width).text)


@cache
def roots(width: int) -> Samples:
    """Return each stage's twiddle factors, cosines then sines, repeated to fill a vector."""
    angles, rows = np.array([np.pi / 4]), []
    while len(angles) < LARGEST:
        filled = np.resize(angles, max(width, len(angles))).astype(np.float32)
        rows += [np.cos(filled), np.sin(filled)]
        angles = np.stack([angles, angles + np.pi], axis=1).ravel() / 2
    return np.concatenate(rows)


class _FourierEmitter(Assembler):
    """The emitter writes the LLVM text of the transform functions for one vector width."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.floats = self.vector(F32)
        self._forward()
        self._accumulate()
        self._inverse()

    def _define(self, name: str, *words: str) -> None:
        """Begin a function, with each field of the workspace in a register of its name."""
        arguments = ", ".join(["ptr %workspace", *(f"i64 %{word}" for word in words)])
        self.write(f"define i32 @{name}({arguments}) nounwind {{\nstart:")
        for index, field in enumerate(Workspace._fields):
            kind = "i64" if field in ("size", "slots") else "ptr"
            place = self(f"getelementptr i64, ptr %workspace, i64 {index}")
            self.write(f"%{field} = load {kind}, ptr {place}")
        self.write(
            "%half = lshr i64 %size, 1\n%apart = shl i64 %size, 1\n%whole = shl i64 %size, 2"
        )

    def _at(self, base: str, index: str | int) -> str:
        return self(f"getelementptr float, ptr {base}, i64 {index}")

    def _load(self, bases: Pair, index: str) -> Pair:
        return [self(f"load {self.floats}, ptr {self._at(base, index)}, align 4") for base in bases]

    def _store(self, bases: Pair, index: str, values: Pair) -> None:
        for base, value in zip(bases, values, strict=True):
            self.write(f"store {self.floats} {value}, ptr {self._at(base, index)}, align 4")

    def _do(self, op: str, a: str, b: str) -> str:
        return self(f"{op} contract {self.floats} {a}, {b}")

    def _each(self, op: str, a: Pair, b: Pair) -> Pair:
        return [self._do(op, x, y) for x, y in zip(a, b, strict=True)]

    def _times(self, a: Pair, b: Pair, conjugate: bool = False) -> Pair:
        (real, unreal), (falling, rising) = self._each("fmul", a, b), self._each("fmul", a, b[::-1])
        signs = ("fadd", "fsub") if conjugate else ("fsub", "fadd")
        return [self._do(signs[0], real, unreal), self._do(signs[1], rising, falling)]

    def _picked(self, a: Pair, b: Pair, picks: Sequence[int]) -> Pair:
        return [self.shuffle("float", self.width, x, y, picks) for x, y in zip(a, b, strict=True)]

    def _forward(self) -> None:
        self._define("forward", "block", "slot", "channels")
        before = self("add i64 %block, 1")
        for name, block in (("reals", before), ("imaginaries", "%block")):
            start = self(f"mul i64 {self(f'and i64 {block}, 1')}, %size")
            self.write(f"%{name} = getelementptr float, ptr %blocks, i64 {start}")
        kept = self._at("%ring", self("mul i64 %slot, %whole"))
        # Stages write to the two in turn, and the last must write to the ring.
        odd = self(f"trunc i64 {self('call i64 @llvm.cttz(i64 %size, i1 1)')} to i1")
        self.write(f"""%spectra = select i1 {odd}, ptr {kept}, ptr %work
            %spares = select i1 {odd}, ptr %work, ptr {kept}""")
        self._stages(forward=True)

    def _inverse(self) -> None:
        self._define("inverse")
        self.write("""%spectra = getelementptr float, ptr %work, i64 0
            %spares = getelementptr float, ptr %work, i64 %whole""")
        self._stages(forward=False)

    def _stages(self, forward: bool) -> None:
        width = self.width
        first_im = "%imaginary" if forward else "%spectrum_im"
        self.write("""br label %entry
            entry:
            %channel = phi i64 [0, %start], [%next_channel, %channelled]
            %side = mul i64 %channel, %size""")
        if forward:
            self.write("""%skip = shl i64 %side, 1
                %real = getelementptr float, ptr %reals, i64 %skip
                %imaginary = getelementptr float, ptr %imaginaries, i64 %skip""")
        self.write(f"""%spectrum = getelementptr float, ptr %spectra, i64 %side
            %spare = getelementptr float, ptr %spares, i64 %side
            %spectrum_im = getelementptr float, ptr %spectrum, i64 %apart
            br label %stage
            stage:
            %moduli = phi i64 [{1 if forward else "%half"}, %entry], [%next_moduli, %staged]
            %from = phi ptr [{"%real" if forward else "%spectrum"}, %entry], [%to, %staged]
            %from_im = phi ptr [{first_im}, %entry], [%to_im, %staged]
            %to = phi ptr [{"%spectrum" if forward else "%spare"}, %entry], [%other, %staged]
            %other = phi ptr [{"%spare" if forward else "%spectrum"}, %entry], [%to, %staged]
            %to_im = getelementptr float, ptr %to, i64 %apart
            %row = call i64 @llvm.umax(i64 %moduli, i64 {width})
            %mask = sub i64 %row, 1
            %number = call i64 @llvm.cttz(i64 %moduli, i1 1)
            %padded = call i64 @llvm.umin(i64 %number, i64 {width.bit_length() - 1})""")
        before = self(
            f"add i64 {self(f'mul i64 %padded, {width}')}, {self(f'sub i64 %row, {width}')}"
        )
        cosines = self._at("%roots", self(f"shl i64 {before}, 1"))
        twiddles, source, target = (
            (cosines, self._at(cosines, "%row")),
            ("%from", "%from_im"),
            ("%to", "%to_im"),
        )
        self.write(f"""br label %pair
            pair:
            %low = phi i64 [0, %stage], [%next_low, %pair]
            %high = add i64 %low, %half
            %first = shl i64 %low, 1
            %second = add i64 %first, {width}""")
        root = self._load(twiddles, self("and i64 %low, %mask"))
        if forward:
            low, high = self._load(source, "%low"), self._times(self._load(source, "%high"), root)
            plus, minus = self._each("fadd", low, high), self._each("fsub", low, high)
            zipped = [lane + side for lane in range(width) for side in (0, width)]
            self._store(target, "%first", self._picked(plus, minus, zipped[:width]))
            self._store(target, "%second", self._picked(plus, minus, zipped[width:]))
        else:
            first, second = self._load(source, "%first"), self._load(source, "%second")
            plus, minus = (
                self._picked(first, second, range(side, 2 * width, 2)) for side in (0, 1)
            )
            self._store(target, "%low", self._each("fadd", plus, minus))
            self._store(
                target, "%high", self._times(self._each("fsub", plus, minus), root, conjugate=True)
            )
        self.write(f"""%next_low = add i64 %low, {width}
            %more_pairs = icmp slt i64 %next_low, %half
            br i1 %more_pairs, label %pair, label %staged
            staged:
            %next_moduli = {"shl" if forward else "lshr"} i64 %moduli, 1
            %more_stages = icmp ne i64 %next_moduli, {"%size" if forward else 0}
            br i1 %more_stages, label %stage, label %channelled
            channelled:
            %next_channel = add i64 %channel, 1
            %more_sides = icmp ne i64 %next_channel, {"%channels" if forward else 2}
            br i1 %more_sides, label %entry, label %done
            done:
            ret i32 0
            }}""")

    def _accumulate(self) -> None:
        self._define("accumulate", "oldest", "fresh", "first", "end")
        self.write("""br label %partition
            partition:
            %n = phi i64 [%first, %start], [%next_n, %summed]
            %afresh = icmp eq i64 %n, %fresh""")
        slot = self(f"urem i64 {self('add i64 %oldest, %n')}, %slots")
        starts = (
            self._at("%ring", self(f"mul i64 {slot}, %whole")),
            self._at("%response", self("mul i64 %n, %whole")),
        )
        heard, response, total = (
            (start, self._at(start, "%apart")) for start in (*starts, "%work")
        )
        self.write("br label %bin\nbin:\n%k = phi i64 [0, %partition], [%next_k, %bin]")
        product = self._times(self._load(heard, "%k"), self._load(response, "%k"))
        so_far = [
            self(f"select i1 %afresh, {self.floats} zeroinitializer, {self.floats} {part}")
            for part in self._load(total, "%k")
        ]
        self._store(total, "%k", self._each("fadd", so_far, product))
        self.write(f"""%next_k = add i64 %k, {self.width}
            %more_bins = icmp slt i64 %next_k, %apart
            br i1 %more_bins, label %bin, label %summed
            summed:
            %next_n = add i64 %n, 1
            %more = icmp slt i64 %next_n, %end
            br i1 %more, label %partition, label %done
            done:
            ret i32 0
            }}""")
