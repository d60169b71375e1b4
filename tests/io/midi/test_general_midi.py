"""What General MIDI 1 and 2 ask of a player, on files that are written out here as bytes."""

import pytest
from midi_support import SINE, piece, played, smf
from support import RATE, difference_db, pull

import synthaudio as sa

C4, E4 = "00 90 3c 64  60 80 3c 00 ", "00 90 40 64  60 80 40 00 "  # half a second each
A4 = "00 90 45 7f  60 80 45 00 "
GM_ON, XG_ON = "00 f0 05 7e7f0901f7 ", "00 f0 08 43104c00007e00f7 "
GS_RESET = "00 f0 0a 4110421240007f0041f7 "
RINGING = {"tail": 3, "nodes": {"out": 0.01}}  # each voice adds 0.01 until long after its key


@pytest.fixture
def file(tmp_path):
    def file(*tracks):
        (tmp_path / "song.mid").write_bytes(smf(*tracks))
        return tmp_path / "song.mid"

    return file


def on(instrument, path, *families):
    instruments = dict.fromkeys(families or ["pianos"], instrument)
    return sa.Preset(extends=path, instruments=instruments, params={"headroom_db": 0})


def voices(preset, *seconds):
    audio = pull(sa.Engine(preset), 3 * RATE, 1001)
    return [round(100 * audio[round(second * RATE), 0], 2) for second in seconds]


@pytest.mark.parametrize(
    ("events", "spans"),
    [
        pytest.param(
            "00 90 3c 64  30 b0 42 7f  30 80 3c 00" + E4 + "60 b0 42 00",
            [(0, 1.5), (0.5, 1)],
            id="sostenuto holds only the keys that were down",
        ),
        pytest.param(
            "00 b0 42 7f  00 90 3c 64  30 b0 42 70  30 80 3c 00  60 b0 42 00",
            [(0, 0.5)],
            id="a sostenuto that is already down catches nothing",
        ),
        pytest.param(
            "00 90 3c 64  00 b0 42 7f  30 80 3c 00  30 b0 40 7f  30 42 00  30 40 00  60 01 00",
            [(0, 1)],
            id="sustain takes over from sostenuto",
        ),
        pytest.param(
            "00 90 3c 64  00 b0 42 7f  30 80 3c 00  30 b0 79 00  60 01 00",
            [(0, 0.5)],
            id="reset lifts sostenuto",
        ),
        pytest.param("00 b0 40 7f" + C4 + "30 b0 78 00  60 40 00", [(0, 0.75)], id="sound off"),
        *(
            pytest.param(f"00 90 3c 64  30 b0 {mode} 00  60 01 00", [(0, 0.25)], id=f"mode {mode}")
            for mode in ("7c", "7d", "7e", "7f")
        ),
        pytest.param(
            "00 b0 40 7f  00 90 3c 64  30 b0 7b 00  30 40 00  60 01 00",
            [(0, 0.5)],
            id="all notes off waits for the pedal",
        ),
        pytest.param(
            "00 b0 7e 01  00 90 3c 64  30 40 64  30 3c 00  00 40 00",
            [(0, 0.25), (0.25, 0.5)],
            id="mono",
        ),
        pytest.param(
            "00 b0 7e 01  00 7f 00  00 90 3c 64  30 40 64  30 3c 00  00 40 00",
            [(0, 0.5), (0.25, 0.5)],
            id="poly again",
        ),
        pytest.param("00 b0 40 7f" + C4 + "30" + GM_ON[2:] + "60 b0 01 00", [(0, 0.75)], id="on"),
    ],
)
def test_pedals_and_modes(file, events, spans):
    assert [note[:2] for note in played(file(events))] == spans


def test_the_soft_pedal_softens_the_notes_that_are_struck_under_it(file):
    notes = played(file(C4 + "00 b0 43 7f" + C4 + "00 b0 43 00" + C4))
    assert [velocity for *_, velocity in notes] == [100, 75, 100]


def test_all_sound_off_stops_ringing_voices_of_its_own_channel_in_5_ms(file):
    song = file(C4 + "60 b0 78 00" + E4, "00 91 30 64  60 30 00")
    assert voices(on(RINGING, song), 0.99, 1.01) == [2, 2]
    song = file(C4 + "60 b0 78 00  60 01 00", "00 91 30 64  60 30 00")
    assert voices(on(RINGING, song), 0.99, 1.0032, 1.006) == pytest.approx([2, 1.5, 1], abs=0.01)


@pytest.mark.parametrize(
    ("first", "second", "left"),
    [
        *((a, b, 1) for a, b in [(46, 42), (46, 44), (42, 46), (72, 71), (74, 73), (79, 78)]),
        *((a, b, 1) for a, b in [(81, 80), (87, 86), (30, 29)]),
        *((a, b, 2) for a, b in [(46, 46), (46, 38), (51, 42), (81, 42)]),
    ],
)
@pytest.mark.sweep(3)
def test_a_drum_chokes_the_others_of_its_exclusive_group(file, first, second, left):
    song = file(f"00 99 {first:02x} 64  10 {first:02x} 00", f"60 99 {second:02x} 64")
    kit = {track.instrument for track in sa.load(song, orchestra=False).tracks}
    assert voices(on(RINGING, song, *kit), 0.4, 0.6) == [1, left]


def test_pitched_notes_and_other_channels_choke_nothing(file):
    assert voices(on(RINGING, file("00 90 2e 64  60 2a 64")), 0.6) == [2]
    song = file("00 99 2e 64", "00 b0 00 78  00 c0 00  60 90 2a 64")
    assert voices(on(RINGING, song, "open_hats", "closed_hats"), 0.6) == [2]


def test_a_track_that_takes_one_drum_is_choked_too(file):
    track = {"file": file("00 99 2e 64  60 2a 64"), "drum": 46, "repeat": 1}
    assert voices(piece(track, instrument=RINGING), 0.4, 0.6) == [1, 0]


def gs_part(part, kit):
    return f"00 f0 0a 41104212 40{part}15 {kit} 00f7 "


@pytest.mark.parametrize(
    ("setup", "channel", "family"),
    [
        (gs_part("1a", "02"), 10, "snares"),
        (gs_part("11", "01") + "00 c0 08", 0, "snares"),
        (gs_part("1a", "02"), 11, "pianos"),
        (gs_part("10", "00"), 9, "pianos"),
        (gs_part("1a", "02") + GS_RESET, 10, "pianos"),
        ("00 f0 08 43104c080307 01 f7", 3, "snares"),
        ("00 b2 00 78  00 c2 00", 2, "snares"),
        ("00 b2 00 78", 2, "pianos"),
        ("00 b9 00 79  00 c9 10", 9, "organs"),
        ("00 b9 00 00  00 c9 10", 9, "snares"),
        (XG_ON + "00 b2 00 7f  00 c2 00", 2, "snares"),
        (GS_RESET + "00 b2 00 7f  00 c2 00", 2, "pianos"),
        ("00 c2 10" + GM_ON, 2, "organs"),
        ("00 c2 10  01" + GM_ON[2:], 2, "pianos"),
    ],
)
def test_which_channels_play_drums(file, setup, channel, family):
    song = sa.load(file(setup, f"10 9{channel:x} 26 64  60 26 00"), orchestra=False)
    assert [track.instrument for track in song.tracks] == [family]


def test_a_channel_may_change_its_role_and_presets_that_name_its_notes_still_load(file):
    song = file(C4 + "00 b0 00 78  00 c0 18  00 90 24 64  10 26 64")
    plain = sa.load(song, orchestra=False)
    assert [track.instrument for track in plain.tracks] == ["pianos", "kicks", "snares"]
    assert "guitars" in plain.use
    assert [note[2] for note in played(piece({"file": song}))] == [60, 36, 38]
    assert [note[2] for note in played(piece({"file": song, "drum": 38}))] == [69]
    with pytest.warns(UserWarning, match="say which drum.*36, 38"):
        piece({"file": file("00 b0 00 78  00 c0 00  00 90 24 64  10 26 64")})


def rpn(number, coarse, fine=0):
    return f"00 b0 65 00  00 64 {number:02x}  00 06 {coarse:02x}  00 26 {fine:02x} "


@pytest.mark.parametrize(
    ("setup", "semitones"),
    [
        (rpn(1, 96), 0.5),
        (rpn(1, 63, 64), -1 / 128),
        (rpn(2, 52), -12),
        (rpn(2, 66) + rpn(0, 12) + "00 e0 00 60", 8),
        (rpn(2, 66) + "00 b0 79 00", 2),
        (rpn(2, 66) + "01" + GM_ON[2:], 0),
        (rpn(5, 1), 0),
        ("00 f0 07 7f7f0403 0020 f7", -0.5),
        ("00 f0 07 7f7f0404 0043 f7" + rpn(1, 96), 3.5),
    ],
)
def test_tuning(file, setup, semitones):
    preset = on({"nodes": {"out": "note / 100"}}, file(setup + A4))
    assert 100 * sa.render(preset)[RATE // 4, 0] == pytest.approx(semitones, abs=1e-4)


def test_tuning_leaves_drums_alone(file):
    song = file("00 f0 07 7f7f0404 0043 f7  00 99 24 64  60 24 00")
    assert sa.render(on({"nodes": {"out": "0.5 + note / 100"}}, song, "kicks"))[4800, 0] == 0.5


@pytest.mark.parametrize(
    "message", ["07 7f7f0401 0040 f7", "0a 41104212400004 40 7cf7", "08 43104c000004 40 f7"]
)
def test_master_volume_turns_down_every_channel(file, message):
    song = file(f"60 f0 {message}", "00 90 3c 64", "00 91 3c 64  8140 3c 00")
    assert voices(on(RINGING, song), 0.4, 0.6) == [2, round(2 * (64 / 127) ** 2, 2)]


def test_short_and_unknown_system_exclusive_messages_do_nothing(file):
    odd = "00 f0 00  00 f0 01 7f  00 f0 04 7f7f0401  00 f0 06 411042124011  00 f0 03 7d0102 "
    plain = sa.render(on(SINE, file(A4)))
    assert difference_db(sa.render(on(SINE, file(odd + A4))), plain) < -120


def test_a_fill_on_one_drum_key_warns_that_its_pitches_are_lost(tmp_path):
    fill = {"instrument": "tom", "notes": "E3 S C3 S A2 S E2 S"}
    with pytest.warns(UserWarning, match=r'"tom" plays several pitches.*`midi.drum`.*key 45'):
        sa.save_midi(sa.Preset(use=["tom"], tracks=[fill]), tmp_path / "a.mid")
    sa.save_midi(
        sa.Preset(use=["tom"], tracks=[{**fill, "midi": {"program": 118}}]), tmp_path / "a.mid"
    )
    assert [note[2] for note in played(tmp_path / "a.mid")] == [52, 48, 45, 40]
