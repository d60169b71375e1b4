"""Audio pinned sample by sample, in a few numbers.

Each stretch of each channel is multiplied by random signs and summed. Every sample counts in every
such projection, so two sounds' projections differ by about the RMS of their difference there.
"""

import hashlib

import numpy as np

MOST_STRETCHES = 32
PROJECTIONS = 2  # of each stretch and channel; one alone could cancel by chance


def project(audio, frames):
    """The first `frames` of the audio as projections, shaped (stretch, channel, projection)."""
    size = -(-frames // MOST_STRETCHES)
    padded = np.zeros((MOST_STRETCHES * size, audio.shape[1]))
    padded[: min(frames, len(audio))] = audio[:frames]
    # SHAKE gives the same bits on every system and under every numpy.
    count = padded.size * PROJECTIONS
    bits = np.unpackbits(np.frombuffer(hashlib.shake_128(b"pins").digest(count // 8), np.uint8))
    signs = bits.reshape(MOST_STRETCHES, size, -1, PROJECTIONS).astype(np.int8) * 2 - 1
    stretches = padded.reshape(MOST_STRETCHES, size, -1)
    return np.einsum("sfc,sfcp->scp", stretches, signs) / np.sqrt(size)


def pin(audio):
    """What is stored of a sound. Projections are in whole millionths of its peak."""
    peak = float(f"{abs(audio).max():.3g}")
    projections = np.rint(project(audio, len(audio)) / peak * 1e6).astype(int)
    return {"shape": list(audio.shape), "peak": peak, "projections": projections.ravel().tolist()}


def difference_db(audio, pinned):
    """The difference from a pinned sound in its worst stretch, in decibels from that one's peak."""
    frames, channels = pinned["shape"]
    assert audio.shape[1] == channels
    now = project(audio, frames).ravel() / pinned["peak"]
    differences = abs(now - np.array(pinned["projections"]) / 1e6)
    surplus = abs(audio[frames:]).max(initial=0) / pinned["peak"]
    return 20 * np.log10(max(differences.max(), surplus, 1e-9))
