// These functions measure a sound at 48 kHz: its loudness, its outline and its spectrogram.

export const [COLUMNS, ROWS, LOWEST_HZ, HIGHEST_HZ] = [480, 160, 30, 24_000];
const [RATE, STEP, RANGE_DB] = [48_000, 4800, 90];
// The two biquads of ITU-R BS.1770's K-weighting: b0, b1, b2, a1, a2.
const K_WEIGHTING = [
  [1.53512485958697, -2.69169618940638, 1.19839281085285, -1.69065929318241, 0.73248077421585],
  [1, -2, 1, -1.99004745483398, 0.99007225036621],
];

/** @type {(values: number[]) => number} */
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Return the integrated loudness in LUFS. Silence pads a sound under 400 ms. @param {Float32Array[]} channels */
export function loudness(channels) {
  const energies = Array(Math.max(Math.floor(channels[0].length / STEP), 4)).fill(0);
  for (const channel of channels) {
    const samples = new Float64Array(energies.length * STEP);
    samples.set(channel.subarray(0, samples.length));
    for (const [b0, b1, b2, a1, a2] of K_WEIGHTING) {
      for (let n = 0, first = 0, second = 0; n < samples.length; n++) {
        const x = samples[n];
        const y = (samples[n] = b0 * x + first);
        first = b1 * x - a1 * y + second;
        second = b2 * x - a2 * y;
      }
    }
    for (let n = 0; n < samples.length; n++) energies[Math.floor(n / STEP)] += samples[n] ** 2 / STEP;
  }
  const windows = energies.slice(3).map((_, n) => mean(energies.slice(n, n + 4)));
  const heard = windows.filter((power) => power > 10 ** ((0.691 - 70) / 10));
  const gate = mean(heard) / 10;
  return heard.length ? 10 * Math.log10(mean(heard.filter((power) => power > gate))) - 0.691 : -Infinity;
}

/** Return the lowest and the highest sample of each column. @param {Float32Array[]} channels */
export function outline(channels) {
  const [lows, highs] = [new Float32Array(COLUMNS).fill(Infinity), new Float32Array(COLUMNS).fill(-Infinity)];
  for (const samples of channels) {
    for (let column = 0; column < COLUMNS; column++) {
      const last = Math.min(((column + 1) * samples.length) / COLUMNS, samples.length - 1);
      for (let n = Math.floor((column * samples.length) / COLUMNS); n <= last; n++) {
        lows[column] = Math.min(lows[column], samples[n]);
        highs[column] = Math.max(highs[column], samples[n]);
      }
    }
  }
  return { lows, highs };
}

/** Transform in place, for a length that is a power of two. @type {(real: Float64Array, imaginary: Float64Array) => void} */
function fourier(real, imaginary) {
  const size = real.length;
  for (let n = 0; n < size; n++) {
    let mirrored = 0;
    for (let bit = 1; bit < size; bit *= 2) mirrored = 2 * mirrored + +!!(n & bit);
    if (n < mirrored) for (const part of [real, imaginary]) [part[n], part[mirrored]] = [part[mirrored], part[n]];
  }
  for (let half = 1; half < size; half *= 2) {
    for (let k = 0; k < half; k++) {
      const cos = Math.cos((Math.PI * k) / half);
      const sin = -Math.sin((Math.PI * k) / half);
      for (let a = k, b = k + half; a < size; a += 2 * half, b += 2 * half) {
        const x = real[b] * cos - imaginary[b] * sin;
        const y = real[b] * sin + imaginary[b] * cos;
        real[b] = real[a] - x;
        imaginary[b] = imaginary[a] - y;
        real[a] += x;
        imaginary[a] += y;
      }
    }
  }
}

/** Return the levels by column. The rows are even in pitch, and 255 is the level of a sine at `peak`. @type {(channels: Float32Array[], peak: number) => Uint8ClampedArray} */
export function spectrogram(channels, peak) {
  const [left, right = left] = channels;
  // Short sounds need detail in time, and long ones in pitch.
  const size = left.length < RATE ? 1024 : left.length < 4 * RATE ? 2048 : 4096;
  const window = Float64Array.from({ length: size }, (_, n) => (Math.sin((Math.PI * n) / size) ** 2 * 4) / size / peak);
  const edges = Array.from({ length: ROWS + 1 }, (_, row) => (LOWEST_HZ * (HIGHEST_HZ / LOWEST_HZ) ** (row / ROWS) * size) / RATE);
  const [real, imaginary, levels] = [new Float64Array(size), new Float64Array(size), new Uint8ClampedArray(COLUMNS * ROWS)];
  // The channels share one transform, as its real and imaginary parts.
  const power = (/** @type {number} */ bin, mirror = (size - bin) % size) =>
    (real[bin] ** 2 + imaginary[bin] ** 2 + real[mirror] ** 2 + imaginary[mirror] ** 2) / 4;
  for (let column = 0; column < COLUMNS; column++) {
    const start = Math.round(((column + 0.5) * left.length) / COLUMNS - size / 2);
    for (let n = 0; n < size; n++) {
      const isInside = start + n >= 0 && start + n < left.length;
      real[n] = isInside ? left[start + n] * window[n] : 0;
      imaginary[n] = isInside ? right[start + n] * window[n] : 0;
    }
    fourier(real, imaginary);
    for (let row = 0; row < ROWS; row++) {
      const below = Math.floor(edges[row]);
      let strongest = power(below) + (power(below + 1) - power(below)) * (edges[row] - below);
      for (let bin = below + 1; bin < edges[row + 1]; bin++) strongest = Math.max(strongest, power(bin));
      levels[column * ROWS + row] = 255 * (1 + (10 * Math.log10(strongest)) / RANGE_DB);
    }
  }
  return levels;
}
