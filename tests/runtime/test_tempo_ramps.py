"""Tempo ramps against their integral, in the audio's frames and in an exported MIDI file."""

import math

import mido
import pytest
from adaptive_tools import Logged
from sequencing import Performance, piece
from support import RATE

import synthaudio as sa


def seconds_at(quarters, first, last, length):
    """The integral of 60 / tempo, where the tempo is a straight line over `length` quarters."""
    within = min(quarters, length)
    reached = first + (last - first) * within / length
    return (
        60 * length / (last - first) * math.log(reached / first) + 60 * (quarters - within) / last
    )


def ramped(first, last, meter="4/4", notes="x 12", **keys):
    timeline = [{"at": "1:1", "tempo": last, "fade": "3 bars"}]
    return piece(notes, tempo=first, meter=meter, timeline=timeline, bars=5, **keys)


@pytest.mark.parametrize(
    ("first", "last", "meter", "length"),
    [(133.7, 61.3, "4/4", 12), (40, 900, "7/8", 10.5), (120, 120.5, "5/16", 3.75)],
)
def test_every_onset_and_end_is_on_the_frame_that_the_integral_gives(first, last, meter, length):
    notes = Performance(ramped(first, last, meter)).notes
    frames = [round(RATE * seconds_at(n / 3, first, last, length)) for n in range(len(notes) + 1)]
    assert [note.on for note in notes] == frames[:-1] and len(notes) > 15
    assert [note.off for note in notes[:-1]] == frames[1:-1]


def test_a_ramp_in_seconds_takes_that_long_and_another_goes_on_from_where_it_is():
    game = Logged(piece("x Q", tempo=60))
    game.tempo(180, fade=3)
    assert game.skip(3 * RATE - 1).clock.tempo < 180 == game.skip(2).clock.tempo
    game = Logged(piece("x Q", tempo=60))
    game.tempo(180, fade="8 beats")
    game.tempo(30, fade="2 beats", at="2:1")
    seconds = seconds_at(4, 60, 180, 8) + seconds_at(3, 120, 30, 2)
    assert game.skip(9 * RATE).notes()[7].frame == round(seconds * RATE)


def exported(preset, folder):
    """Each message of the MIDI file, with its time in seconds as mido reckons it."""
    sa.save_midi(preset, folder / "it.mid")
    now = 0
    return [(now := now + message.time, message) for message in mido.MidiFile(folder / "it.mid")]


def onsets_in(messages):
    return [time for time, m in messages if m.type == "note_on" and m.velocity]


@pytest.mark.parametrize(("first", "last"), [(133.7, 61.3), (30, 500)])
def test_a_midi_file_ramps_as_the_audio_does(first, last, tmp_path):
    wanted = [seconds_at(n / 3, first, last, 12) for n in range(60)]
    assert onsets_in(exported(ramped(first, last), tmp_path)) == pytest.approx(wanted, abs=1e-3)


def test_a_bar_that_is_cut_short_has_a_meter_of_its_own(tmp_path):
    scenes = {"boss": {"downbeat": True, "tempo": 90, "transpose": 2}}
    preset = piece("C4 E", scenes=scenes, timeline=[{"at": "2:2.5", "scene": "boss"}], bars=3)
    messages = exported(preset, tmp_path)
    meters = [(t, m.numerator, m.denominator) for t, m in messages if m.type == "time_signature"]
    assert meters == [(0, 4, 4), (2, 3, 8), (pytest.approx(2.75), 4, 4)]
    wanted = [n / 4 for n in range(11)] + [2.75 + n / 3 for n in range(8)]
    assert onsets_in(messages) == pytest.approx(wanted, abs=1e-3)
    assert [m.note for _, m in messages if m.type == "note_on" and m.velocity][10:12] == [60, 62]


def test_a_midi_file_runs_on_through_seeks(tmp_path):
    timeline = [{"at": "2:1", "tempo": 77, "fade": "1 bar"}, {"at": "3:2", "seek": "1:3"}]
    preset = piece("C4 Q D4 E E4 E", tempo=151, timeline=timeline, duration=14)
    wanted = [note.on / RATE for note in Performance(preset).notes]
    assert onsets_in(exported(preset, tmp_path)) == pytest.approx(wanted, abs=1e-3)
