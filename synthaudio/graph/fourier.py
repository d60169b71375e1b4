"""A compiled transform for convolution, several times faster than numpy's and cheap to call.

2N real samples are read as a polynomial modulo x^N - i: the first half real, the second imaginary.
Each stage splits every modulus x^M - c into x^(M/2) ± sqrt(c), until only values at N points are
left. Products of those are convolutions, so their order never matters and no bins pair up. Every
stage reads two halves and writes them interleaved (Pease's geometry), so one short loop serves all.

A spectrum is shaped (real or imaginary, channel, N). Functions take addresses.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from synthaudio.graph import llvm
from synthaudio.graph.instructions import Assembler
from synthaudio.graph.maths import Samples
from synthaudio.graph.trace import F32

LARGEST = 16384
Pair = Sequence[str]  # the registers of a real and an imaginary part


class Fourier:
    """Can be pickled, as its object code."""

    def __init__(self) -> None:
        target = llvm.host()
        code = llvm.assemble("\n".join(_Writer(target.lanes).text), target)
        self.__setstate__({"code": code, "roots": _roots(target.lanes)})

    def __getstate__(self) -> dict[str, Any]:
        return {"code": self._code, "roots": self.roots}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._code, self.roots = state["code"], state["roots"]
        # (size, real, imaginary, spectrum, spare, roots, bytes from the left's samples to the
        # right's; 0 for the left alone). After an odd number of stages the
        # result is in `spectrum`, after an even number in `spare`.
        self.forward = llvm.link(self._code, "forward")
        # (size, 0, 0, spectrum, spare, roots, 1), `size` times too large. After an odd number of
        # stages the result is in `spare`, after an even number in `spectrum`.
        self.inverse = llvm.link(self._code, "inverse")
        # (size, total, ring, response, first slot, how many, slots in the ring)
        self.accumulate = llvm.link(self._code, "accumulate")


@cache
def _roots(width: int) -> Samples:
    """For each stage, the cosines and then the sines, repeated to fill at least one vector."""
    angles, rows = np.array([np.pi / 4]), []
    while len(angles) < LARGEST:
        filled = np.resize(angles, max(width, len(angles))).astype(np.float32)
        rows += [np.cos(filled), np.sin(filled)]
        angles = np.stack([angles, angles + np.pi], axis=1).ravel() / 2
    return np.concatenate(rows)


class _Writer(Assembler):
    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.floats = self.vector(F32)
        self._transform("forward")
        self._transform("inverse")
        self._accumulate()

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

    def _transform(self, name: str) -> None:
        width, forward = self.width, name == "forward"
        first_im = "%imaginary" if forward else "%spectrum_im"
        self.write(f"""define i32 @{name}(i64 %size, ptr %reals, ptr %imaginaries, ptr %spectra,
              ptr %spares, ptr %roots, i64 %to_right) nounwind {{
            start:
            %half = lshr i64 %size, 1
            %apart = shl i64 %size, 1
            br label %entry
            entry:
            %skip = phi i64 [0, %start], [%to_right, %channelled]
            %side = phi i64 [0, %start], [%size, %channelled]
            %real = getelementptr i8, ptr %reals, i64 %skip
            %imaginary = getelementptr i8, ptr %imaginaries, i64 %skip
            %spectrum = getelementptr float, ptr %spectra, i64 %side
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
        roots, source, target = (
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
        root = self._load(roots, self("and i64 %low, %mask"))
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
            %more_sides = icmp ne i64 %skip, %to_right
            br i1 %more_sides, label %entry, label %done
            done:
            ret i32 0
            }}""")

    def _accumulate(self) -> None:
        self.write("""define i32 @accumulate(i64 %size, ptr %total, ptr %ring, ptr %response,
              i64 %oldest, i64 %count, i64 %slots) nounwind {
            entry:
            %apart = shl i64 %size, 1
            %whole = shl i64 %size, 2
            br label %partition
            partition:
            %n = phi i64 [0, %entry], [%next_n, %summed]""")
        slot = self(f"urem i64 {self('add i64 %oldest, %n')}, %slots")
        starts = (
            self._at("%ring", self(f"mul i64 {slot}, %whole")),
            self._at("%response", self("mul i64 %n, %whole")),
        )
        heard, response, total = (
            (start, self._at(start, "%apart")) for start in (*starts, "%total")
        )
        self.write("br label %bin\nbin:\n%k = phi i64 [0, %partition], [%next_k, %bin]")
        product = self._times(self._load(heard, "%k"), self._load(response, "%k"))
        self._store(total, "%k", self._each("fadd", self._load(total, "%k"), product))
        self.write(f"""%next_k = add i64 %k, {self.width}
            %more_bins = icmp slt i64 %next_k, %apart
            br i1 %more_bins, label %bin, label %summed
            summed:
            %next_n = add i64 %n, 1
            %more = icmp slt i64 %next_n, %count
            br i1 %more, label %partition, label %done
            done:
            ret i32 0
            }}""")
