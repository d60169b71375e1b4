"""An export holds a recipe in place of each large table, and fills the table as it opens.

Each recipe repeats the numpy code that its docstring names, and a test holds the two together.
"""

import math
import zlib
from dataclasses import dataclass

import numpy as np

from synthaudio.compiler.subset.library import Doubles, Floats, Ints, Region, Wide, address
from synthaudio.dsp.graph.rng import GOLDEN, scramble_int
from synthaudio.runtime.core.maths import cos, exp, power, sin
from synthaudio.runtime.core.rng import hashed
from synthaudio.runtime.mixer.patch import Resampling, ResponseSection, Transform
from synthaudio.runtime.mixer.sinc import bessel
from synthaudio.runtime.port.fourier import Spectrum

SAW, SQUARE, TRIANGLE = 0, 1, 2
PINK, BROWN, METALLIC = 0, 1, 2
_REVERB = zlib.crc32(b"reverb")
_NOISE_RATE = 48_000


def _uniform(key: int, index: int) -> float:
    """Return what `dsp.graph.rng.uniforms` has at that index."""
    key = scramble_int(key)
    return (scramble_int((index * GOLDEN + key) ^ key >> 7) >> 8) * 2.0**-24


@dataclass(eq=False)
class Wavetables:
    """This makes the knots and the rows of `dsp/nodes/band_limited.py`."""

    out: Floats
    shape: int
    rows: Floats  # which hold ints

    def fill(self, seed: Wide, region: Region) -> None:
        rows, first = self.rows.view(np.int32), 0
        for row in range(len(rows) // 2):
            harmonics, log_size = 8192 // (8 + row % 8 << row // 8), 8
            while (size := 1 << log_size) < 8 * harmonics:
                log_size += 1
            rows[2 * row], rows[2 * row + 1] = first, log_size
            with region:
                wave = Spectrum(size)
            for harmonic in range(1, harmonics + 1):
                taper = 1.0 if row else exp(-0.5 * harmonic * harmonic / 300**2)
                angle = math.pi * harmonic / size
                droop = power(sin(angle) / angle, 4.0)
                wave.real[harmonic] = self._amplitude(harmonic) * taper / (48 * droop)
            wave.transform(1)
            for knot in range(size + 3):
                self.out[first + knot] = wave.imaginary.item((knot - 1) % size)
            first += size + 3

    def _amplitude(self, harmonic: int) -> float:
        odd = harmonic % 2
        if self.shape == SAW:
            return 2 / math.pi * (2 * odd - 1) / harmonic
        if self.shape == SQUARE:
            return 4 / math.pi * odd / harmonic
        return 8 / math.pi**2 * odd * (2 - harmonic % 4) / (harmonic * harmonic)


@dataclass(eq=False)
class NoiseLoop:
    """This makes a loop of coloured noise, as `dsp/nodes/noise.py` does."""

    out: Floats
    color: int
    key: int

    def fill(self, seed: Wide, region: Region) -> None:
        size = len(self.out) - 3
        with region:
            noise = Spectrum(size)
        self._set_sizes(noise.real)
        for bin in range(size // 2 + 1):
            if magnitude := noise.real.item(bin) * (0.5 if 2 * bin == size else 1.0):
                angle = 2 * math.pi * _uniform(self.key, 128 + bin)
                noise.real[bin] = magnitude * cos(angle)
                noise.imaginary[bin] = magnitude * sin(angle)
        noise.transform(1)
        gain = 0.5 / math.sqrt(_energy(noise.real, size) / size)
        for index in range(size + 3):
            self.out[index] = noise.real.item(index % size) * gain

    def _set_sizes(self, sizes: Doubles) -> None:
        size, is_metallic = len(sizes), self.color == METALLIC
        for partial in range(128 * is_metallic):
            a = 880 + 8800 * _uniform(self.key, partial % 64)
            b = 880 + 8800 * _uniform(self.key, partial % 64 + 64)
            bin = max(round((a + b if partial < 64 else abs(a - b)) * size / _NOISE_RATE), 1)
            sizes[bin] = math.sqrt(sizes.item(bin) * sizes.item(bin) + 1)
        for bin in range(0 if is_metallic else size // 2 + 1):
            if (hertz := bin * (1 / (size * (1 / _NOISE_RATE)))) >= 10:
                slope = max(hertz, 20.0)
                sizes[bin] = 1 / (math.sqrt(slope) if self.color == PINK else slope)


def _energy(samples: Doubles, frames: int) -> float:
    return sum((samples.item(n) * samples.item(n) for n in range(frames)), 0.0)


@dataclass(eq=False)
class Taps:
    """This makes the filters of a resampler, as `plan/voicings.py` does."""

    clock: Resampling

    def fill(self, seed: Wide, region: Region) -> None:
        taps, phases = self.clock.taps, self.clock.phases
        length, width = len(taps) // phases, max(self.clock.up / self.clock.down, 1.0)
        for phase in range(phases):
            row, total = taps[phase * length : (phase + 1) * length], 0.0
            for index in range(length):
                offset = (index - length // 2 - phase / phases) / width
                angle, share = math.pi * self.clock.cutoff * offset, offset / 32
                window = bessel(9.0, max(1 - share * share, 0.0))
                row[index] = window * (sin(angle) / angle if angle else 1.0)
                total += row.item(index)
            row[:] *= 1 / total


@dataclass(eq=False)
class Roots:
    """This makes the twiddle factors of `compiler/kernels/fourier.py`."""

    out: Floats
    width: int

    def fill(self, seed: Wide, region: Region) -> None:
        first, count = 0, 1
        while first < len(self.out):
            filled = max(self.width, count)
            for index in range(filled):
                angle, bit = math.pi / 4, count >> 1
                while bit:
                    angle, bit = (angle + math.pi * (index & bit != 0)) / 2, bit >> 1
                self.out[first + index], self.out[first + filled + index] = cos(angle), sin(angle)
            first, count = first + 2 * filled, 2 * count


@dataclass(eq=False)
class FadingNoise:
    """This makes a reverb's response, as `dsp/effects/reverb.py` does."""

    out: Floats  # the left side and then the right, each with its predelay
    seconds: float
    decay: float
    damping: float
    rate: int
    seed: Wide | None

    def fill(self, seed: Wide, region: Region) -> None:
        key = hashed(seed if self.seed is None else self.seed).with_name(_REVERB).key
        noise, before = self._damped(key, self.rate, region)
        frames, length = round(self.seconds * self.rate), len(self.out) // 2
        usual, usual_before = noise, before
        if self.damping and self.rate != _NOISE_RATE:
            usual, usual_before = self._damped(key, _NOISE_RATE, region)
        for side in range(2):
            samples = noise.imaginary if side else noise.real
            # It has unit energy at 48 kHz, and at other rates its lows keep that level.
            kept = _energy(usual.imaginary if side else usual.real, len(usual.real))
            kept /= usual_before[1] if side else usual_before[0]
            gain = 1 / math.sqrt(kept * (before[1] if side else before[0]))
            for index in range(frames):
                self.out[(side + 1) * length - frames + index] = samples.item(index) * gain

    def _damped(self, key: int, rate: int, region: Region) -> tuple[Spectrum, tuple[float, float]]:
        """Return the two sides as one complex signal, and their energies before damping."""
        frames = round(self.seconds * rate)
        with region:
            noise = Spectrum(frames)
        for index in range(frames):
            fade = power(1 - index / frames, self.decay)
            noise.real[index] = (_uniform(key, index) - 0.5) * fade
            noise.imaginary[index] = (_uniform(key, frames + index) - 0.5) * fade
        before = _energy(noise.real, frames), _energy(noise.imaginary, frames)
        if self.damping:
            self._damp(noise, rate, region)
        return noise, before

    def _damp(self, noise: Spectrum, rate: int, region: Region) -> None:
        frames, size = len(noise.real), 1
        while size <= frames + 1024:
            size *= 2
        with region:
            whole, highs = Spectrum(size), Spectrum(size)
        whole.real[:frames] = noise.real
        whole.imaginary[:frames] = noise.imaginary
        whole.transform(-1)
        for band in range(3):
            edge = 1000 if band == 0 else 2500 if band == 1 else 6000
            for bin in range(size):
                ratio = min(bin, size - bin) * rate / size / edge
                gain = (1 - 1 / (1 + ratio * ratio * ratio * ratio)) / size
                highs.real[bin] = whole.real.item(bin) * gain
                highs.imaginary[bin] = whole.imaginary.item(bin) * gain
            highs.transform(1)
            fade, falls = 1.0, exp(-4 * self.damping / frames)
            for index in range(frames):
                lost = (1 - fade) * (1.0 if band == 0 else fade if band == 1 else fade * fade)
                noise.real[index] = noise.real.item(index) - highs.real.item(index) * lost
                noise.imaginary[index] = (
                    noise.imaginary.item(index) - highs.imaginary.item(index) * lost
                )
                fade *= falls


@dataclass(eq=False)
class Spectra:
    """This transforms a section of a response, as `plan/responses.py` does."""

    section: ResponseSection
    response: Floats
    end: int
    transform: Transform

    def fill(self, seed: Wide, region: Region) -> None:
        size, spectra, length = self.section.size, self.section.spectra, len(self.response) // 2
        count = len(spectra) // (4 * size)
        with region:
            blocks, work = np.zeros(4 * size, np.float32), np.empty(8 * size, np.float32)
            arguments = np.zeros(7, np.int64)
        arguments[0], arguments[1] = size, count
        for index, array in enumerate((blocks, spectra, spectra, work, self.transform.roots)):
            arguments[2 + index] = address(array)
        for number in range(count):
            start = (self.section.delay + number) * size
            frames = min(size, self.end - start)
            for side in range(2):
                block, first = blocks[2 * side * size :], side * length + start
                block[:frames] = self.response[first : first + frames] * (1 / size)
                block[frames:size] = 0
            self.transform.forward(address(arguments), 1, count - 1 - number, 2)


@dataclass(eq=False)
class StoredFile:
    """This holds a streamed recording whole, and fills its head and its chunks."""

    head: Floats
    pairs: Ints  # each frame's left sample in the low 16 bits, and its right one in the high
    scale: float
    loop_start: int  # -1 if it does not loop; it then ends where `pairs` does
    trouble: int

    def fill(self, seed: Wide, region: Region) -> None:
        self.read(0, self.head)

    def read(self, first: int, out: Floats) -> None:
        frames, end = len(out) // 2, len(self.pairs)
        for index in range(frames):
            place = first + index
            if place >= end and self.loop_start >= 0:
                place = self.loop_start + (place - end) % (end - self.loop_start)
            pair = self.pairs.item(place) if place < end else 0
            out[index] = ((pair + 0x8000 & 0xFFFF) - 0x8000) * self.scale
            out[frames + index] = (pair >> 16) * self.scale


Recipe = Wavetables | NoiseLoop | Taps | Roots | FadingNoise | Spectra | StoredFile
