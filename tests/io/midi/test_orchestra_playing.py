"""Which MIDI files get the orchestra, and how it follows the mod wheel and the sends."""

import pytest
from in_process import run_command
from midi_support import messages, piece, smf
from support import RATE, difference_db, peak_db, pull

import synthaudio as sa
from synthaudio.preset.loading.sends import MOST_MOVES

FLUTE = "00 c0 49  00 90 45 7f  60 80 45 00 "  # half a second
# Its voices show what they are sent: the wheel, or else a steady level.
WHEEL = 'params = { modulation = 0 }\ninstruments.it.nodes.out = "0.1 + 0.2 * modulation"'
STEADY = {"nodes": {"out": 0.1}}
BARE = {name: {"effects": []} for name in ("reverb", "chorus")}


@pytest.fixture
def file(tmp_path):
    def file(*tracks, name="song.mid"):
        text = name.endswith(".toml")
        (tmp_path / name).write_bytes("\n".join(tracks).encode() if text else smf(*tracks))
        return tmp_path / name

    return file


def sounds(preset):
    return [track.instrument for track in preset.tracks]


def levels(preset, *seconds):
    audio = sa.render(preset, params={"headroom_db": 0})
    return pytest.approx([audio[round(second * RATE), 0] for second in seconds], abs=1e-5)


def opted(song, **keys):
    return sa.Preset(extends=song, orchestra=True, **keys)


def test_a_file_on_its_own_plays_the_program_that_it_names(file):
    song = file(FLUTE + "00 99 26 64")
    assert sounds(sa.load(song)) == ["gm_flute", "gm_acoustic_snare"]
    audio = sa.render(song, channels=2)
    assert difference_db(pull(sa.Engine(song), len(audio)), audio) < -90
    assert difference_db(sa.render(sa.load(song, orchestra=False)), audio) > -30


def test_a_preset_that_names_a_file_keeps_the_plain_sounds_until_it_opts_in(file):
    song = file("00 b0 5b 7f  00 01 7f" + FLUTE)
    plain = sa.load(song, orchestra=False)
    assert (sounds(plain), list(plain.all_layers)) == (["pipes"], ["pipes", "main"])
    old = file('extends = "song.mid"', name="old.toml")
    for preset in (sa.load(old), sa.Preset(extends=song), sa.Preset(extends=sa.load(song))):
        assert sounds(preset) == ["pipes"]
    without_controllers = sa.load(file(FLUTE, name="dry.mid"), orchestra=False)
    assert difference_db(sa.render(old), sa.render(without_controllers)) < -120

    new = file('extends = "old.toml"', "orchestra = true", name="new.toml")
    assert difference_db(sa.render(new), sa.render(song)) < -120
    assert sounds(sa.Preset(extends=new)) == sounds(sa.load(old, orchestra=True)) == ["gm_flute"]
    assert sounds(sa.Preset(extends=new, orchestra=False)) == ["pipes"]


def test_a_used_file_follows_the_preset_that_uses_it(file):
    song, old = file(FLUTE), file('extends = "song.mid"', name="old.toml")
    for entry in (song, sa.load(song), {"preset": song}):
        assert sounds(sa.Preset(use={"it": entry}).use["it"]) == ["pipes"]
        both = sa.Preset(use={"it": entry, "old": old}, orchestra=True)
        assert [*map(sounds, both.use.values())] == [["gm_flute"], ["pipes"]]


def test_the_flag_gives_the_plain_sounds(file, tmp_path):
    song, old = file(FLUTE), file('extends = "song.mid"', name="old.toml")
    assert run_command("render", song, tmp_path / "a.wav", "--no-orchestra").returncode == 0
    sa.save(old, tmp_path / "b.wav")
    assert (tmp_path / "a.wav").read_bytes() == (tmp_path / "b.wav").read_bytes()


def test_a_preset_may_replace_a_family_or_a_program_and_turn_its_knobs(file):
    song = file(FLUTE + "00 c0 48  00 90 45 7f  00 99 24 64  00 26 64")
    kit = ["gm_bass_drum_1", "gm_acoustic_snare"]
    assert sounds(opted(song, use={"pipes": "pluck"})) == ["pipes", "pipes", *kit]
    assert sounds(opted(song, instruments={"kicks": STEADY}))[2:] == ["kicks", kit[1]]
    changed = opted(song, use={"gm_flute": "flute"}, params={"gm_acoustic_snare.wires": 0.1})
    assert [changed.use[name].name for name in sounds(changed)[:2]] == ["flute", "gm_piccolo"]
    assert changed.knobs["gm_acoustic_snare.wires"].default == 0.1


@pytest.mark.parametrize("key", ["use", "layers", "params", "timeline", "instruments", "tracks"])
def test_a_mistake_beside_the_key_is_still_named(file, key):
    file("00 b0 5b 7f" + FLUTE + "00 b0 5b 00")
    with pytest.raises(sa.PresetError, match=rf"bad.toml:3: {key}"):
        sa.load(file('extends = "song.mid"', "orchestra = true", f"{key} = 3", name="bad.toml"))


def test_an_old_preset_may_have_a_param_called_orchestra(file):
    old = file('extends = "click"', "[params]", "orchestra = 1", name="old.toml")
    assert sa.load(old).params["orchestra"].default == 1


@pytest.mark.slow
def test_a_file_may_name_every_program_and_key_and_send_each_channel_its_own_way(file, tmp_path):
    channels = [n for n in range(16) if n != 9]
    setup = "".join(f"00 b{n:x} 5b {8 * n + 1:02x} " for n in range(16))
    programs = "".join(
        f"00 c{channels[n % 15]:x} {n:02x}  00 9{channels[n % 15]:x} 3c 64  08 3c 00 "
        for n in range(128)
    )
    song = sa.load(file(setup, programs, "".join(f"08 99 {key:02x} 64 " for key in range(128))))
    assert len(set(sounds(song))) == 128 + 47
    for track in song.tracks:
        (instrument,) = song.use[track.instrument].instruments.values()
        if track.midi.program or 35 <= track.midi.drum <= 81:
            assert instrument.midi.given == track.midi.given
        channel = channels[(track.midi.program - 1) % 15] if track.midi.program else 9
        assert song.layers[track.layer].sends == {"reverb": (8 * channel + 1) / 127}


def test_the_wheel_reaches_sounding_and_later_notes_of_its_own_channel(file):
    moves = "00 90 45 7f  30 b0 01 7f  30 80 45 00  00 90 45 7f  30 b0 79 00  30 80 45 00"
    song, shows = file(moves, "00 91 30 7f  8140 30 00"), file(WHEEL, name="wheel.toml")
    assert levels(opted(song, use={"pianos": shows}), 0.2, 0.3, 0.6, 0.8) == [0.2, 0.4, 0.4, 0.2]
    assert levels(sa.Preset(extends=song, use={"pianos": shows}), 0.3) == [0.2]
    assert levels(opted(song, instruments={"pianos": STEADY}), 0.3) == [0.2]
    track = {"instrument": "it", "file": song, "part": 1}
    assert sa.render(sa.Preset(use=[shows], tracks=[track]))[round(0.3 * RATE), 0] < 0.11


@pytest.mark.parametrize(("controller", "effect"), [("5b", "reverb"), ("5d", "chorus")])
def test_a_send_follows_its_controller_on_its_own_channel(file, controller, effect):
    moves = (
        f"00 b0 {controller} 20  00 90 45 7f  30 b0 {controller} 7f  30 79 00  30 {controller} 00"
    )
    song = file(moves + "30 80 45 00", "00 91 30 7f  8140 30 00")
    preset = opted(song, instruments={"pianos": STEADY}, layers=BARE)
    assert levels(preset, 0.2, 0.3, 0.6, 0.8) == [0.2 + 0.1 * 32 / 127, 0.3, 0.3, 0.2]
    assert levels(preset.replace(params={"headroom_db": 0, effect: 0.5}), 0.3) == [0.25]


def test_a_familys_fader_takes_its_reverb_along(file):
    song = file("00 b0 5b 7f  00 90 45 7f  60 45 00", "00 b1 5b 7f  10 91 30 7f  50 30 00")
    half = [{"fader": "pianos", "value": 0.5}]
    preset = opted(song, instruments={"pianos": STEADY}, layers=BARE, timeline=half)
    assert levels(preset, 0.3) == [0.2]


def test_the_reverb_rings_on_and_the_chorus_widens(file):
    dry, hall, wide = (sa.render(file(f"00 b0 {cc} 7f" + FLUTE)) for cc in ("5c", "5b", "5d"))
    assert dry.shape[1] == 1
    assert len(dry) < 1.2 * RATE < 2 * RATE < len(hall)
    assert peak_db(wide[:, 0] - wide[:, 1]) > peak_db(dry) - 12


def test_a_flood_of_send_moves_is_thinned_and_ends_where_it_should(file):
    flood = "".join(f"01 5b {n % 127:02x} " for n in range(1, 45_000))
    song = sa.load(file("00 90 45 7f  00 b0 5b 00" + flood + "01 5b 7f"))
    assert MOST_MOVES / 2 <= len(song.timeline) <= MOST_MOVES
    assert song.timeline[-1].value == 1


def test_the_wheel_and_the_sends_survive_an_export(file, tmp_path):
    moves = "00 b0 5d 15  00 c0 49  00 90 45 7f  30 b0 01 40  00 5b 28  30 01 00  30 80 45 00"
    song, again = file(moves, "00 b9 5b 0a  00 99 26 64  0c 26 00"), tmp_path / "again.mid"
    sa.save_midi(song, again)

    def values(control, channel=0):
        found = messages(again, "control_change", control=control, channel=channel)
        return [(round(m.time, 4), m.value) for m in found]

    assert values(1) == [(0, 0), (0.25, 64), (0.5, 0)]
    assert (values(91), values(93)) == ([(0, 0), (0.25, 40)], [(0, 21)])
    assert (values(91, 9), values(93, 9), values(1, 9)) == ([(0, 10)], [], [])
    assert sounds(sa.load(again)) == sounds(sa.load(song))

    sa.save_midi(piece("A4 Q", layers={"main": {"sends": {"reverb": 1}}, "reverb": {}}), again)
    assert values(91) == []
