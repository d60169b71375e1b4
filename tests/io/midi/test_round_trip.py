from collections import defaultdict

import numpy as np
import pretty_midi
import pytest
from midi_support import messages, piece, played, smf
from support import RATE, difference_db

import synthaudio as sa
from synthaudio.io.midi.performance import MidiScore
from synthaudio.preset.options import Export


def onsets(preset, above):
    """By part, program and key: the starts of the notes whose gain is above that."""
    starts = defaultdict(list)
    for part in MidiScore(sa.load(preset), Export()).parts:
        for note in part.notes:
            if part.gain(note.start) > above:
                key = part.name, part.drum is None and part.program, part.drum or round(note.pitch)
                starts[key].append(note.start / RATE)
    return starts


@pytest.mark.filterwarnings("ignore:.*writes them all as key 45")
@pytest.mark.parametrize("name", ["necromancer", "stalker", "arena"])
def test_a_bundled_piece_keeps_every_note(tmp_path, name):
    path = tmp_path / "piece.mid"
    sa.save_midi(name, path)

    heard, returned = onsets(name, above=0), onsets(path, above=-1)
    assert heard
    for key, starts in heard.items():
        assert abs(np.subtract.outer(starts, returned[key])).min(axis=1).max() < 1e-3
    parts = pretty_midi.PrettyMIDI(str(path)).instruments
    assert len(played(path)) == sum(len(part.notes) for part in parts)


def test_a_file_keeps_its_programs_bends_volume_and_pan(tmp_path):
    first, second = tmp_path / "first.mid", tmp_path / "second.mid"
    tune = """
        00 c0 2a  00 b0 65 00  00 64 00  00 06 0c  00 07 50  00 0a 10  00 90 3c 64
        30 e0 00 00  30 b0 07 7f  30 e0 00 50  30 b0 0a 7f  30 0b 40  30 80 3c 00
    """
    first.write_bytes(smf("00 ff 51 03 0927c0", tune, "00 99 2d 50  60 2d 00  00 4b 7f  60 4b 00"))
    sa.save_midi(first, second)

    def values(kind, field, **wanted):
        found = messages(second, kind, channel=0, **wanted)
        return [(round(m.time, 6), getattr(m, field)) for m in found]

    assert values("program_change", "program") == [(0, 42)]
    assert values("control_change", "value", control=6) == [(0, 12)]
    assert values("pitchwheel", "pitch") == [(0, 0), (0.3, -8192), (0.9, 2048)]
    assert values("control_change", "value", control=7) == [(0, 80), (0.6, 127), (1.5, 64)]
    assert values("control_change", "value", control=10) == [(0, 16), (1.2, 127)]
    assert [m.note for m in messages(second, "note_on", channel=9)] == [45, 75]


def test_a_tune_comes_back_as_a_track_and_sounds_the_same(tmp_path):
    keys = {"tempo": 100, "meter": "3/4", "bars": 4}
    original = piece("A4 Q C5+E5 E - E B4 12 D5 6 - H.", **keys)
    sa.save_midi(original, tmp_path / "tune.mid", bars=2)

    returned = piece({"file": tmp_path / "tune.mid"}, **keys)
    assert difference_db(sa.render(returned), sa.render(original)) < -100
