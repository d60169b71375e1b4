"""What a preset sounds like and which notes it has, in a few numbers that survive rounding."""

import hashlib
import json
import tempfile
from pathlib import Path

import mido
import numpy as np
import soundfile

import synthaudio as sa
from synthaudio.preset.finding import bundled_names

HERE = Path(__file__).parent
STORE = HERE / "sounds.json"
FROZEN = sorted(HERE.glob("format*/*.toml"))
NAMES = [*(f"{path.parent.name}/{path.name}" for path in FROZEN), *bundled_names()]
FLOOR_DB = -60  # under the loudest cell; what is quieter is not compared
_EDGES = np.array([0, 250, 1000, 4000, 12000])


def stored():
    return json.loads(STORE.read_text("utf-8")) if STORE.exists() else {}


def _sound(preset, folder):
    if not preset.export.given:
        return sa.render(preset)
    sa.save(preset, folder / "sound.wav")
    return soundfile.read(min(folder.glob("*.wav")), always_2d=True)[0]


def _notes(preset, folder):
    sa.save_midi(preset, folder / "notes.mid")
    notes = []
    for track in mido.MidiFile(folder / "notes.mid").tracks:
        for tick, message in zip(np.cumsum([m.time for m in track]), track, strict=True):
            if message.type in ("note_on", "note_off"):
                notes.append((int(tick), message.type, message.note, message.velocity))
    return f"{len(notes) // 2} {hashlib.sha256(repr(sorted(notes)).encode()).hexdigest()[:16]}"


def fingerprint(name):
    """Energy by slice of time, channel and band; samples of the wave itself; and the notes."""
    frozen = "/" in name
    preset = sa.load(HERE / name if frozen else name)
    with tempfile.TemporaryDirectory() as folder:
        audio, notes = _sound(preset, Path(folder)).astype(float), _notes(preset, Path(folder))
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
