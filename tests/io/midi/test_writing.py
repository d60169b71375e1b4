import random
import shutil
import subprocess
import sys
import warnings
from itertools import accumulate
from pathlib import Path

import mido
import numpy as np
import pretty_midi
import pytest
import soundfile
from in_process import run_command
from midi_support import CLICK, SINE, messages, piece, played
from support import EXAMPLES, RATE

import synthaudio as sa

SOUNDFONT = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")


@pytest.fixture
def save(tmp_path):
    def save(preset, **options):
        sa.save_midi(preset, tmp_path / "out.mid", **options)
        return tmp_path / "out.mid"

    return save


def notes(path):
    song = pretty_midi.PrettyMIDI(str(path))
    return sorted((n.start, n.end, n.pitch, n.velocity) for i in song.instruments for n in i.notes)


def controls(path, number, **wanted):
    return [(m.time, m.value) for m in messages(path, "control_change", control=number, **wanted)]


def audio_onsets(audio, rate):
    return np.flatnonzero(np.diff((audio[:, 0] != 0).astype(int), prepend=0) == 1) / rate


def assert_no_key_sticks_or_overlaps(path):
    down = set()
    for message in mido.MidiFile(path):
        if message.type in ("note_on", "note_off"):
            key = message.channel, message.note
            assert (key in down) == (message.type == "note_off")
            down ^= {key}
    assert not down


def test_the_first_track_has_tempo_and_meter_and_onsets_match_the_audio(save):
    preset = piece("A4 E C5 Q. E5 12 - 12 G5 12", instrument=CLICK, tempo=94, meter="7/8", bars=16)
    path = save(preset)

    song = mido.MidiFile(path)
    at_start = {m.type: m for m in song.tracks[0] if m.time == 0}
    assert song.type == 1
    assert at_start["set_tempo"].tempo == round(60e6 / 94)
    assert (at_start["time_signature"].numerator, at_start["time_signature"].denominator) == (7, 8)
    heard = audio_onsets(sa.render(preset), RATE)
    np.testing.assert_allclose([note[0] for note in notes(path)], heard, rtol=0, atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_onsets_match_the_audio_through_changes_of_tempo_off_the_grid(save, seed):
    chance = random.Random(seed)
    changes = [{"at": chance.uniform(0, 30), "tempo": chance.uniform(8, 300)} for _ in range(60)]
    track = {"notes": "(A4 7 | B4 E | C5 Q)", "swing": 0.13}
    timeline = [*changes, {"at": "3:1", "meter": "5/8"}]
    preset = piece(track, instrument=CLICK, duration=30, timeline=timeline, seed=seed)

    written = [note[0] for note in notes(save(preset))]
    np.testing.assert_allclose(written, audio_onsets(sa.render(preset), RATE), rtol=0, atol=1e-3)


def test_an_hour_stays_on_the_grid_and_in_time(save):
    tempo = 60e6 / 437_956.49  # left as it rounds, it would be 4 ms out by the end
    path = save(piece("A4 W", tempo=tempo, duration=3600))

    track = mido.MidiFile(path).tracks[1]
    ticks = zip(accumulate(m.time for m in track), track, strict=True)
    assert {tick % (4 * 960) for tick, m in ticks if m.type == "note_on"} == {0}
    starts = np.array([note[0] for note in notes(path)])
    np.testing.assert_allclose(starts, np.arange(len(starts)) * 240 / tempo, rtol=0, atol=1e-3)
    assert starts[-1] > 3598


def test_a_held_note_follows_a_change_of_tempo(save):
    path = save(piece("A4@0.5 W", timeline=[{"at": "1:3", "tempo": 60}]))
    assert notes(path) == [(0, pytest.approx(3), 69, 64)]


def test_a_note_shorter_than_a_tick_gets_one(save):
    path = save(piece({"notes": "A4 Q", "hold": 0}))
    assert [m.time for m in mido.MidiFile(path).tracks[1] if m.type == "note_off"] == [1]


def test_a_key_is_let_go_before_it_is_struck_again(save):
    path = save(piece("A4 Q A4 Q", {"notes": "C4 W", "hold": 0}, {"notes": "B4 Q", "hold": 3}))
    assert_no_key_sticks_or_overlaps(path)
    ends = [end for _, end, pitch, _ in notes(path) if pitch == 71]
    assert ends == pytest.approx([0.5, 1, 1.5, 3])


def test_one_key_twice_at_once_is_one_note(save):
    with pytest.warns(UserWarning, match="twice at once"):
        path = save(piece("A4+A4 Q"))
    assert len(notes(path)) == 1


@pytest.mark.filterwarnings("ignore:.*counts semitones from A4")
def test_notes_out_of_range_move_in_by_octaves(save):
    with pytest.warns(UserWarning, match='"it" has notes outside'):
        path = save(piece("-72 4 60 4"))
    assert [note[2] for note in notes(path)] == [9, 117]


@pytest.mark.parametrize("seed", range(10))
def test_no_piece_leaves_a_key_stuck(save, seed):
    chance = random.Random(seed)
    tracks = [
        {
            "name": f"t{number}",
            "notes": " ".join(
                f"{chance.choice([0, 0, 0.3, 1, 90])} {chance.choice([4, 7, 16, 1000])}"
                for _ in range(6)
            )
            + " 0 4",
            "hold": chance.choice([0, 1, 4]),
            "midi": chance.choice([{"drum": 36}, {"program": 1}, {"program": 2}, {}]),
        }
        for number in range(24)
    ]
    with warnings.catch_warnings(action="ignore"):
        assert_no_key_sticks_or_overlaps(save(piece(*tracks, bars=2, tempo=20)))


def band(pitched):
    drums = [{"notes": "x Q", "name": f"d{n}", "midi": {"drum": 36 + n}} for n in range(3)]
    tunes = [{"notes": [n, 4], "name": f"p{n}", "midi": {"program": n + 1}} for n in range(pitched)]
    return drums + tunes


def test_all_drums_and_only_drums_are_on_channel_10(save):
    with warnings.catch_warnings(action="error"):
        path = save(piece(*band(15)))
    assert {m.note for m in messages(path, "note_on", channel=9)} == {36, 37, 38}
    assert len({m.channel for m in messages(path, "note_on")}) == 16
    parts = pretty_midi.PrettyMIDI(str(path)).instruments
    assert [(p.name, p.program) for p in parts[3:]] == [(f"p{n}", n) for n in range(15)]


def test_a_sixteenth_pitched_part_shares_with_its_own_program(save):
    extra = {"notes": "C2 Q", "name": "extra", "midi": {"program": 12}}
    with pytest.warns(UserWarning, match='"extra" shares channel 13 with "p11"'):
        path = save(piece(*band(15), extra))
    assert len(notes(path)) == 19


def test_a_drum_is_long_enough_to_see_and_ends_with_the_piece(save):
    drums = [
        {"notes": "x W", "midi": {"drum": key}, "hold": hold} for key, hold in ((36, 0), (49, 2))
    ]
    assert [note[1] for note in notes(save(piece(*drums)))] == [0.0625, 2]


def test_drums_in_different_layers_keep_their_balance(save):
    tracks = [{**track, "layer": track["name"]} for track in band(0)]
    scenes = {"calm": {"layers": {"d0": 1, "d1": 0.5, "d2": 0}}}
    path = save(piece(*tracks, scenes=scenes, scene="calm"))
    assert [note[2:] for note in notes(path)] == [(36, 127), (37, 64)]


def test_names_in_any_script_are_utf8(save):
    names = ["ベース", "Бас", "Spår"]
    path = save(piece(*({"notes": "A4 Q", "name": name} for name in names)))
    assert [track.name for track in mido.MidiFile(path, charset="utf-8").tracks[1:]] == names


def test_scenes_are_markers_and_fades_are_volume(save):
    scenes = {"in": {"layers": {"a": 1}}, "out": {}}
    timeline = [{"at": 1, "scene": "out", "fade": 2}, {"at": 3.5, "mark": "end"}]
    track = {"notes": "A4 W~W", "layer": "a"}
    # At this tempo a tick is half a millisecond, so no time is rounded.
    path = save(piece(track, tempo=125, scenes=scenes, scene="in", timeline=timeline))

    marks = [(m.text, round(m.time, 6)) for m in messages(path, "marker")]
    assert marks == [("in", 0), ("out", 1), ("end", 3.5)]
    times, values = np.array(controls(path, 7)).T
    assert len(times) > 50 and values[-1] == 0
    # General MIDI's volume is a square law; the values are whole.
    np.testing.assert_allclose(values, 100 * np.sqrt(np.clip((3 - times) / 2, 0, 1)), atol=0.5)


def test_a_gain_and_a_pan_follow_their_param(save):
    track = {"notes": "A4 W", "layer": "a", "pan": "x - 1"}
    timeline = [{"at": 1, "set": "x", "value": 1}]
    preset = piece(track, params={"x": 0.0}, layers={"a": {"gain": "x"}}, timeline=timeline)
    path = save(preset, params={"x": 0.25})
    assert controls(path, 7) == [(0, 50), (1, 100)]
    assert controls(path, 10) == [(0, 16), (1, 64)]


def test_gains_beyond_the_top_of_volume_keep_their_ratio(save):
    tracks = [{"notes": "A4 Q", "layer": name} for name in "ab"]
    path = save(piece(*tracks, layers={"a": {"gain": 9}}))
    assert [value for _, value in controls(path, 7)] == [127, 42]


def test_a_fraction_of_a_semitone_is_a_bend_with_its_range(save):
    path = save(piece({"notes": "A4 Q", "detune": -12.25}))
    assert notes(path)[0][2] == 57
    assert [m.pitch for m in messages(path, "pitchwheel")] == [-1024]
    sent = [(m.control, m.value) for m in messages(path, "control_change")]
    assert sent[-6:-2] == [(101, 0), (100, 0), (6, 2), (38, 0)]


def test_a_chord_of_different_detunes_warns(save):
    with pytest.warns(UserWarning, match="different detunes"):
        save(piece("0+4.3 Q"))


def test_a_used_preset_plays_whole_at_its_own_tempo(save):
    sting = piece({"notes": "A4 Q B4 Q", "name": "up"}, tempo=60)
    plays = [
        {"at": 1, "play": "sting", "pan": -1},
        {"at": 5, "play": "sting", "note": "A5", "gate": float("inf"), "voice": "v"},
        {"at": 7.5, "release": "v"},
    ]
    path = save(sa.Preset(use={"sting": sting}, timeline=plays))

    wanted = [(1, 2, 69), (2, 3, 71), (5, 6, 81), (6, 7, 83), (7, 7.5, 81)]
    np.testing.assert_allclose([note[:3] for note in notes(path)], wanted, atol=1e-9)
    assert [track.name for track in mido.MidiFile(path).tracks[1:]] == ["sting.up"]
    assert [value for _, value in controls(path, 10)] == [0, 64]


def test_a_lone_instrument_is_one_note_and_a_held_one_is_let_go(save):
    lone = sa.Preset(instruments={"it": {**SINE, "note": "C4"}})
    assert notes(save(lone)) == [(0, 0.5, 60, 127)]
    held = lone.replace(timeline=[{"play": "it", "gate": float("inf")}], duration=2)
    assert notes(save(held)) == [(0, 2, 60, 127)]


def test_the_command_writes_what_the_engine_plays(tmp_path):
    out, plot = tmp_path / "crypt.mid", tmp_path / "crypt.png"
    flags = ["--seed", 3, "--bars", 4, "--scene", "shop", "--set", "danger=1", "--plot", plot]
    result = run_command("midi", EXAMPLES / "crypt.toml", out, *flags)

    assert (result.returncode, result.stderr) == (0, "")
    wanted = sorted(note[0] for note in played(EXAMPLES / "crypt.toml", seed=3, bars=4))
    np.testing.assert_allclose([note[0] for note in notes(out)], wanted, rtol=0, atol=1e-3)
    assert controls(out, 7, channel=9) == [(0, 0)]  # the shop has no drums
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_names_in_a_piano_roll_stay_text(save, tmp_path):
    preset = piece({"notes": "A4 Q", "name": r"_$\nope{$"}, timeline=[{"mark": "$^$ <b>"}])
    save(preset, plot=tmp_path / "roll.svg")
    drawing = (tmp_path / "roll.svg").read_text()
    assert r"_$\nope{$" in drawing and "<b>" not in drawing


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.wav", {}, "ends in .mid"),
        ("a.mid", {"scene": "nope"}, 'unknown scene "nope"'),
        ("a.mid", {"bars": 1, "duration": 1}, "not both"),
        ("a.mid", {"plot": "a.txt"}, "a plot's name must end"),
        ("a.mid", {"duration": 80_000}, "beats at most"),
    ],
)
def test_a_mistake_leaves_no_file(tmp_path, name, options, cause):
    with pytest.raises(sa.PresetError, match=cause):
        sa.save_midi(piece("A4 0.01", tempo=2000), tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_missing_matplotlib_is_explained(save, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(sa.PresetError, match="need matplotlib"):
        save(piece("A4 Q"), plot=tmp_path / "roll.png")


@pytest.mark.skipif(
    not (shutil.which("fluidsynth") and SOUNDFONT.exists()),
    reason="needs fluidsynth and timgm6mb-soundfont",
)
def test_fluidsynth_plays_the_bend_the_pan_and_the_fader(save, tmp_path):
    track = {"notes": "A4 W 0.4 W A4 W", "layer": "a", "pan": -1, "midi": {"program": 80}}
    path = save(piece(track, timeline=[{"at": "3:1", "fader": "a", "value": 0.25}]))
    wav = tmp_path / "out.wav"
    flags = ["-ni", "-R0", "-C0", "-r", str(RATE), "-F", wav]
    subprocess.run(["fluidsynth", *flags, SOUNDFONT, path], check=True, capture_output=True)

    audio, _ = soundfile.read(wav)
    plain, bent, faded = (audio[int(at * RATE) :][:RATE] for at in (0.5, 2.5, 4.5))
    low, high = (abs(np.fft.rfft(x[:, 0], 10 * RATE)).argmax() for x in (plain, bent))
    assert 1200 * np.log2(high / low) == pytest.approx(40, abs=3)  # it tunes to whole cents
    assert faded[:, 0].std() / plain[:, 0].std() == pytest.approx(0.25, abs=0.02)
    assert plain[:, 1].std() < 0.01 * plain[:, 0].std()
