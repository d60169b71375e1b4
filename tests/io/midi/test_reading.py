import pickle
import random
import struct
import warnings

import numpy as np
import pretty_midi
import pytest
from in_process import run_command
from midi_support import SINE, chunk, messages, named, piece, played, smf
from support import RATE, difference_db, pull

import synthaudio as sa
from synthaudio.preset.loading.general_midi import FAMILIES, KIT

C4 = "00 90 3c 64  60 80 3c 00 "  # half a second of middle C, at velocity 100
TUNE = smf(C4 + "00 90 3e 64  60 80 3e 00")
BAND = smf(
    "00 ff 51 03 0f4240",  # 60 a minute
    named(b"Tune") + bytes.fromhex("00 b0 07 32" + C4),
    named(b"Kit") + bytes.fromhex("00 99 24 7f  30 26 40  30 24 00  00 26 00"),
)


@pytest.fixture
def file(tmp_path):
    def file(content, name="song.mid"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return file


def on_sines(path):
    return sa.Preset(extends=path, instruments={"pianos": SINE})


def at(audio, seconds):
    return audio[int(seconds * RATE) :][: RATE // 4]


def frequency(audio):
    return abs(np.fft.rfft(audio.sum(axis=1) * np.hanning(len(audio)), 10 * RATE)).argmax() / 10


@pytest.mark.parametrize(
    ("events", "spans"),
    [
        pytest.param(C4, [(0, 0.5)], id="plain"),
        pytest.param("00 90 3c 64  00 ff 01 01 41  60 3c 00", [(0, 0.5)], id="running status"),
        pytest.param("00 f0 02 7e f7  00 ff 59 02 63 09" + C4, [(0, 0.5)], id="sysex, odd key"),
        pytest.param("60 ff 70 01 00" + C4, [(0.5, 1)], id="unknown meta event takes time"),
        pytest.param("00 90 3c 64  30 3c 64  30 3c 00  60 3c 00", [(0, 0.5), (0.25, 1)], id="lap"),
        pytest.param("00 90 3c 64  60 3c 64  00 3c 00  60 3c 00", [(0, 0.5), (0.5, 1)], id="late"),
        pytest.param("00 90 3c 64  00 3c 00  60 3c 64  60 3c 00", [(0, 0), (0.5, 1)], id="on, off"),
        pytest.param("00 90 3c 00  00 3c 64  60 3c 64  60 3c 00", [(0, 0), (0.5, 1)], id="off, on"),
        pytest.param("00 90 3c 64  60 3c 64  60 3c 00", [(0, 0.5), (0.5, 1)], id="off missing"),
        pytest.param("00 80 3c 00" + C4, [(0, 0.5)], id="off to spare"),
        pytest.param("00 90 3c 64  60 b0 01 00", [(0, 0.5)], id="never let go"),
        pytest.param("00 90 3c 64  30 b0 7b 00  60 01 00", [(0, 0.25)], id="all notes off"),
        pytest.param("00 b0 40 7f" + C4 + "60 b0 40 00  60 01 00", [(0, 1)], id="pedal"),
        pytest.param(C4 + "00 b0 40 7f  60 40 00", [(0, 0.5)], id="pedal too late"),
        pytest.param("00 b0 40 7f" + C4 + "60 b0 79 00  60 01 00", [(0, 1)], id="pedal reset"),
        pytest.param(
            "00 b0 40 7f" + C4 + "60 90 3c 64  30 3c 00  30 b0 01 00",
            [(0, 1), (1, 1.5)],
            id="struck again under a pedal that stays down",
        ),
        pytest.param("00 90 3c 64  30 ff 51 03 0f4240  30 80 3c 00", [(0, 0.75)], id="tempo"),
    ],
)
def test_when_notes_begin_and_end(file, events, spans):
    notes = played(file(smf(events, kind=0)))
    # No note is shorter than a tick, which is 5.2 ms here.
    np.testing.assert_allclose([note[:2] for note in notes], spans, atol=0.0053)
    assert {note[2:] for note in notes} == {(60, 100)}


@pytest.mark.parametrize(("kind", "starts"), [(1, [0, 0]), (2, [0, 1])])
def test_tracks_play_together_in_type_1_and_in_turn_in_type_2(file, kind, starts):
    notes = played(file(smf("00 ff 51 03 0f4240" + C4, C4, kind=kind)))
    assert [note[0] for note in notes] == starts
    assert notes[1][1] - notes[1][0] == (1 if kind == 1 else 0.5)


def test_timecode_counts_seconds_whatever_the_tempo(file):
    content = smf("00 ff 51 03 0f4240" + C4, division=0xE728)  # 25 frames of 40 ticks
    assert played(file(content))[0][:2] == (0, 0.096)


@pytest.mark.parametrize(
    "content",
    [
        b"RIFF\0\0\0\0RMIDdata" + struct.pack("<L", len(TUNE)) + TUNE,
        TUNE[:14] + chunk(b"XFIH", b"abc") + TUNE[14:],
        TUNE + b"\0",
        TUNE[:-1],
    ],
    ids=["RIFF", "unknown chunk", "a byte over", "a byte short"],
)
def test_harmless_oddities_are_read(file, content):
    assert played(file(content, "ODD.MID")) == [(0, 0.5, 60, 100), (0.5, 1, 62, 100)]


@pytest.mark.parametrize("seed", range(5))
def test_tempo_and_meter_maps_agree_with_pretty_midi(file, seed):
    chance = random.Random(seed)
    changes = "".join(
        f"{chance.randrange(128):02x} ff "
        + chance.choice(
            [
                f"51 03 {chance.randrange(200_000, 2_000_000):06x}",
                f"58 04 {chance.randint(1, 12):02x} {chance.randint(1, 4):02x} 18 08",
            ]
        )
        for _ in range(80)
    )
    path = file(smf(changes, C4 * 60))
    wanted = [(n.start, n.end) for n in pretty_midi.PrettyMIDI(str(path)).instruments[0].notes]
    np.testing.assert_allclose([n[:2] for n in played(path)], wanted, rtol=0, atol=1 / RATE)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("ベース", "utf-8"),
        ("ベース", "shift_jis"),
        ("Бас", "cp1251"),
        ("Spår", "latin-1"),
        ("Bach’s Flöte", "cp1252"),
        ("Бас", "utf-16"),
    ],
)
def test_names_in_many_encodings(file, name, encoding):
    content = smf(named(name.encode(encoding)) + bytes.fromhex(C4))
    assert sa.load(file(content)).tracks[0].name == name


def test_a_name_that_is_not_text_does_no_harm(file):
    content = smf(named(b"\x1b[2J\x81\xff\x00") + bytes.fromhex(C4))
    assert sa.load(file(content)).tracks[0].name.isprintable()


def test_bend_follows_its_range_and_reaches_sounding_notes(file):
    controller = "60 e0 00 60  60 b0 65 00  00 64 00  00 06 0c  00 63 00  00 06 01"
    audio = sa.render(on_sines(file(smf("00 90 45 7f  83 00 45 00", controller))))
    heard = [frequency(at(audio, seconds)) for seconds in (0.1, 0.6, 1.1)]
    assert heard == pytest.approx([440, 440 * 2 ** (1 / 12), 440 * 2 ** (6 / 12)], abs=0.1)


def test_volume_expression_and_pan(file):
    events = "00 90 45 7f  60 b0 07 32  60 0b 40  60 0a 7f  60 80 45 00"
    audio = sa.render(on_sines(file(smf(events))))
    levels = [at(audio, seconds).std(axis=0) for seconds in (0.1, 0.6, 1.1, 1.6)]
    soft = 0.25 * (64 / 127) ** 2
    wanted = [[1, 1], [0.25, 0.25], [soft, soft], [0, soft * 2**0.5]]
    np.testing.assert_allclose(levels / levels[0], wanted, atol=1e-4)


@pytest.mark.slow
def test_every_program_and_drum_sounds_and_all_at_once_do_not_clip(file):
    programs = [f"00 c0 {8 * n:02x}  00 90 {40 + 3 * n:02x} 7f" for n in range(16)]
    drums = [f"00 99 {key:02x} 7f" for key in range(27, 88)]
    tracks = [f"00 ff 21 01 {n:02x} {events} 60 b0 07 7f" for n, events in enumerate(programs)]
    preset = sa.load(file(smf(*tracks, " ".join(drums))), orchestra=False)

    assert preset.use.keys() == FAMILIES.keys() | KIT.keys()
    for headroom in (None, {"headroom_db": 0}):
        assert 0.1 < abs(sa.render(preset, params=headroom)).max() <= 10 ** (-1 / 20) + 1e-6


def test_a_preset_gives_a_family_another_instrument(file):
    song = file(TUNE)
    mapped = sa.load(file(b'extends = "song.mid"\n[use]\npianos = "flute"', "mapped.toml"))
    flute = file(smf("00 c0 49" + C4 + "00 90 3e 64  60 80 3e 00"), "flute.mid")

    assert difference_db(sa.render(mapped), sa.render(sa.load(flute, orchestra=False))) < -100
    assert difference_db(sa.render(mapped), sa.render(song)) > -30
    assert song in mapped.files()


@pytest.mark.slow
def test_an_engine_plays_a_file_as_render_does(file):
    audio = sa.render(file(BAND), channels=2)
    assert difference_db(pull(sa.Engine(file(BAND)), len(audio)), audio) < -100


def test_a_track_loops_a_part_in_whole_bars_at_the_presets_tempo(file):
    preset = piece({"file": file(BAND), "part": "Tune", "detune": 12}, bars=2)
    assert played(preset) == [(0, 0.5, 72, 100), (2, 2.5, 72, 100)]
    assert file(BAND) in preset.files()
    track = pickle.loads(pickle.dumps(preset.tracks[0]))
    assert played(preset.replace(tracks=[track])) == played(preset)


def test_a_drum_plays_the_instruments_own_pitch(file):
    assert played(piece({"file": file(BAND), "part": 2, "drum": 38})) == [(0.25, 0.5, 69, 64)]


def test_a_track_can_ignore_a_control(file):
    track = {"file": file(BAND), "part": 1}
    quiet, loud = (sa.render(piece({**track, "ignore": left})).max() for left in ([], ["level"]))
    assert quiet / loud == pytest.approx(0.25, rel=1e-4)


def test_each_pass_begins_with_its_controls_at_rest(file):
    audio = sa.render(piece({"file": file(smf(C4 + "30 b0 07 00"))}, bars=2))
    assert at(audio, 2.1).std() == pytest.approx(at(audio, 0.1).std(), rel=1e-3)


def test_a_changed_file_is_read_again(file):
    assert len(played(piece({"file": file(TUNE)}))) == 2
    assert len(played(piece({"file": file(smf(C4))}))) == 1


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({}, 'part: say which part .* 1 "Tune", 2 "Kit"'),
        ({"part": 3}, "part: say which part"),
        ({"part": True}, "part: expected a name"),
        ({"part": "Tuna"}, 'unknown part "Tuna"'),
        ({"part": "Kit"}, "drum: say which drum .* 36, 38"),
        ({"part": "Tune", "drum": 36}, "not on a drum channel"),
        ({"part": 1, "ignore": ["pam"]}, 'did you mean "pan"'),
        ({"notes": "A4 Q"}, "exactly one of"),
        ({"file": None, "notes": "A4 Q", "part": 1}, "part: this is only for"),
    ],
)
def test_mistakes_in_a_track(file, keys, cause):
    with pytest.raises(sa.PresetError, match=cause):
        piece({"file": file(BAND), **keys})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a MIDI file"),
        (b"MThd", "cut short"),
        (TUNE[:14], "0 of 1 tracks"),
        (TUNE[:-6], "lacks 6 bytes"),
        (smf(C4, kind=3), "type 3"),
        (smf(C4, division=0), "0 ticks"),
        (smf("00 3c 64"), "track 1 .* not a message"),
        (smf(C4, "00 90 3c 90"), "track 2 .* not a message"),
        (smf(b"\xff" * 100_000), "past four bytes"),
        (smf("00 ff 01 ff ff ff 7f"), "middle of an event"),
        (smf("".join(f"01 c{n % 9} {n // 9:02x} 00 9{n % 9} 3c 64" for n in range(1100))), "1,024"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(file, content, cause):
    with pytest.raises(sa.PresetError, match=rf"song\.mid: .*{cause}"):
        sa.load(file(content))
    if cause != "1,024":
        with pytest.raises(sa.PresetError, match=rf"file: song\.mid: .*{cause}"):
            piece({"file": file(content)})


def test_huge_files_are_refused(file):
    with pytest.raises(sa.PresetError, match="4 MB at most"):
        sa.load(file(TUNE + bytes(2**22)))
    with pytest.raises(sa.PresetError, match="more than 24 hours"):
        sa.render(file(smf("00 90 3c 64  ff ff ff 7f 3c 00")))


def test_the_limit_on_events_counts_all_tracks_and_holds_in_python_too(file):
    pressure = bytes.fromhex("00 d0 00" + "00 00" * 499_995)  # with the ends and C4: 500,000
    assert len(played(file(smf(pressure, C4)))) == 1
    with pytest.raises(sa.PresetError, match="500,000 MIDI events"):
        piece({"file": file(smf(pressure + bytes(2), C4))})


def test_a_file_without_tracks_has_no_notes(file):
    with pytest.warns(UserWarning, match="has no notes"):
        assert not sa.load(file(smf())).tracks


@pytest.mark.parametrize("seed", range(20))
def test_a_channel_plays_the_same_alone_as_among_others(file, seed):
    chance = random.Random(seed)

    def track(channel):
        events = []
        for _ in range(40):
            status, first = chance.choice(
                [(0x90, 60), (0x90, 61), (0x80, 60), (0x80, 61), (0xE0, 0)] * 2
                + [(0xB0, number) for number in (6, 7, 10, 11, 64, 64, 100, 101, 121, 123)]
            )
            events += [chance.choice([0, 10]), status + channel, first, chance.choice([0, 9, 127])]
        return bytes([0, 0x90 + channel, 60, 1, *events])

    def steps(*tracks):
        preset = sa.load(file(smf("83 7f ff 01 00", *tracks)))  # the first keeps the length
        return [[column.tobytes() for column in each.pattern.rows()] for each in preset.tracks]

    tracks = [track(channel) for channel in range(4)]
    assert steps(*tracks) == [steps(one)[0] for one in tracks]


def test_the_files_of_one_preset_share_a_limit(file):
    for name in (b"AAAA", b"BBBB"):
        file(smf(C4) + chunk(name, bytes(3_000_000)), f"{name.decode()}.mid")
    with pytest.raises(sa.PresetError, match="bytes of different MIDI files"):
        sa.load(file(b'use = ["AAAA.mid", "BBBB.mid"]', "both.toml"))


def test_a_file_without_notes_or_with_a_wild_tempo_warns(file):
    with pytest.warns(UserWarning, match="has no notes"):
        assert not sa.render(file(smf(""))).any()
    with pytest.warns(UserWarning, match="held within 4 to 2000"):
        assert sa.load(file(smf("00 ff 51 03 000001" + C4))).tempo == 2000


@pytest.mark.slow
def test_damage_anywhere_gives_music_or_a_clear_error(file, tmp_path):
    chance, refused = random.Random(0), 0
    for _ in range(300):
        content = bytearray(BAND)
        for _ in range(chance.randint(1, 3)):
            content[chance.randrange(8, len(content))] = chance.randrange(256)
        try:
            with warnings.catch_warnings(action="ignore"):
                sa.save_midi(file(content), tmp_path / "out.mid", duration=5)
        except sa.PresetError as error:
            assert "song.mid: " in str(error)
            refused += 1
    assert 0 < refused < 300


def test_the_commands_take_a_midi_file(file, tmp_path):
    song = file(BAND)
    assert run_command("render", song, tmp_path / "out.wav").returncode == 0
    assert run_command("midi", song, tmp_path / "out.mid").returncode == 0
    assert [m.note for m in messages(tmp_path / "out.mid", "note_on")] == [60, 36, 38]

    result = run_command("midi", song, song)
    assert (result.returncode, song.read_bytes()) == (2, BAND)
    assert "write to another" in result.stderr
