"""A preset's outline: its length, its energy by band, and the notes of its MIDI file."""

import hashlib
import tempfile
import warnings
from pathlib import Path

import mido
import numpy as np
from promises.performances import perform, preset_called

import synthaudio as sa

FLOOR_DB = -60  # under the loudest cell; what is quieter is not compared
_EDGES = np.array([0, 250, 1000, 4000, 12000])


def _notes(preset, folder):
    with warnings.catch_warnings(action="ignore"):
        sa.save_midi(preset, folder / "notes.mid")
    notes = []
    for track in mido.MidiFile(folder / "notes.mid").tracks:
        for tick, message in zip(np.cumsum([m.time for m in track]), track, strict=True):
            if message.type in ("note_on", "note_off"):
                notes.append((int(tick), message.type, message.note, message.velocity))
    return f"{len(notes) // 2} {hashlib.sha256(repr(sorted(notes)).encode()).hexdigest()[:16]}"


def outline(name):
    """Energy by slice of time, channel and band; samples of the wave itself; and the notes."""
    frozen = "/" in name
    with tempfile.TemporaryDirectory() as folder:
        audio, notes = perform(name).audio, _notes(preset_called(name), Path(folder))
    # Where silence is trimmed can differ by rounding, so the slices do not depend on it closely.
    frames = int(2 ** np.ceil(np.log2(len(audio))))
    padded, slices = np.pad(audio, ((0, frames - len(audio)), (0, 0))), 64 if frozen else 16
    power = abs(np.fft.rfft(padded.reshape(slices, -1, audio.shape[1]), axis=1)) ** 2
    energy = 10 * np.log10(
        np.add.reduceat(power, _EDGES * frames // slices // 48_000, axis=1) + 1e-30
    )
    return {
        "seconds": round(len(audio) / 48_000, 3),
        "energy_db": np.maximum(energy, energy.max() + FLOOR_DB).round(2).ravel().tolist(),
        "wave": padded[:: frames // slices // 2 + 1, 0].round(4).tolist(),
        "notes": notes,
    }
