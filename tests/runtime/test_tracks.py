import numpy as np
import pytest
from sequencing import QUARTER, Performance, drone, piece
from support import RATE, cuts_a_voice, difference_db, pull

import synthaudio as sa


def test_detune_and_velocity_apply_to_every_note():
    heard = Performance(piece({"notes": "0 Q 3@0.5 Q", "detune": -12.25, "velocity": 0.5}))
    assert [(note.pitch, note.velocity) for note in heard.notes] == [(-12.25, 0.5), (-9.25, 0.25)]


def test_the_pitch_is_heard():
    audio = sa.render(piece({"notes": "A4 H", "detune": 3}))[:RATE, 0]
    expected = 0.25 * np.sin(2 * np.pi * 440 * 2 ** (3 / 12) * np.arange(RATE) / RATE)
    assert difference_db(audio, expected) < -70  # a thousandth of a cycle adrift after a second


@pytest.mark.parametrize(("hold", "spans"), [(0.25, [(0, 0.5), (2, 2.25)]), (2, [(0, 4), (2, 4)])])
def test_hold_is_a_share_of_each_length(hold, spans):
    assert Performance(piece({"notes": "0 H 0 Q", "hold": hold})).spans == spans


def test_a_oneshot_keeps_its_own_gate():
    (note,) = Performance(piece({"instrument": "tick", "notes": "x W", "hold": 0.5})).notes
    assert note.off == 0.01 * RATE


def test_swing_delays_every_second_step():
    assert Performance(piece({"steps": "xxxx", "swing": 0.5})).beats == [0, 0.375, 0.5, 0.875]
    eighths = Performance(piece({"notes": "0 E 0 E 0 Q", "swing": 0.25}))
    assert eighths.spans == [(0, 0.625), (0.625, 1), (1, 2)]


def test_swing_keeps_to_the_beat_across_passes_of_odd_length():
    heard = Performance(piece({"steps": "xxx", "step": 8, "swing": 0.5, "repeat": 2}))
    assert heard.beats == [0, 0.75, 1, 1.75, 2, 2.75]


@pytest.mark.parametrize("repeat", [0, 1, 3])
def test_repeat_counts_passes(repeat):
    assert Performance(piece({"notes": "0 Q", "repeat": repeat}), bars=2).beats == [*range(repeat)]


@pytest.mark.parametrize(("pan", "gains"), [(-1, (2**0.5, 0)), (0, (1, 1)), (1, (0, 2**0.5))])
def test_pan_has_constant_power_and_gain_one_at_the_centre(pan, gains):
    audio = sa.render(piece({"instrument": "flat", "notes": "x S", "pan": pan}))
    assert audio.shape[1] == (2 if pan else 1)
    np.testing.assert_allclose(np.broadcast_to(audio[100], 2), gains, atol=1e-6)


def test_a_sounding_note_follows_its_tracks_pan():
    engine = sa.Engine(piece(drone("main", pan="side"), params={"side": -1}))
    engine.set("side", 1, fade=0.1, at=0.1)
    audio = pull(engine, RATE // 4)
    expected = [(2**0.5, 0), (1, 1), (0, 2**0.5)]
    np.testing.assert_allclose(audio[[4800, 7200, 9600]], expected, atol=1e-5)


def test_a_tracks_numbers_are_read_for_each_note():
    preset = piece(
        {"notes": "(0 Q)*4", "detune": "k * 4", "velocity": "1 - k", "hold": "1 - k"},
        params={"k": 0},
        timeline=[{"at": 0.5, "set": "k", "value": 0.5, "fade": 1}],
    )
    heard = Performance(preset)
    assert heard.pitches == pytest.approx([0, 0, 1, 2])
    assert [note.velocity for note in heard.notes] == pytest.approx([1, 1, 0.75, 0.5])
    assert heard.spans == [(0, 1), (1, 2), (2, 2.75), (3, 3.5)]


def test_a_track_takes_a_local_instrument_before_a_used_one():
    used = {"kit": sa.Preset(instruments={name: {"nodes": {"out": 2}} for name in ("flat", "own")})}
    for name, level in (("flat", 1), ("kit.flat", 2), ("own", 2)):
        assert sa.render(piece({"instrument": name, "notes": "x S"}, use=used))[9, 0] == level
    with pytest.raises(sa.PresetError, match=r'"kit\.own" or "twin\.own"'):
        piece({"instrument": "own", "notes": "x S"}, use={**used, "twin": used["kit"]})


class TestChance:
    TRACK = {"instrument": "hiss", "notes": "(x S | - S | x@0.5 S)*8"}  # noqa: RUF012

    def test_the_seed_fixes_it(self):
        first, again, other = (sa.render(piece(self.TRACK), seed=seed) for seed in (1, 1, 2))
        assert np.array_equal(first, again)
        assert difference_db(first, other) > -20

    def test_other_tracks_and_plays_do_not_reroll_a_track(self):
        silent = {"velocity": 0}
        busy = piece(
            {**self.TRACK, **silent, "name": "new"},
            {**self.TRACK, **silent, "layer": "other"},
            {"generate": sa.Euclid(), **silent},
            self.TRACK,
            timeline=[{"play": "hiss", **silent}],
        )
        assert difference_db(sa.render(busy), sa.render(piece(self.TRACK))) < -140

    def test_twin_tracks_draw_apart(self):
        notes = Performance(piece(*[{"generate": sa.Bassline()}] * 2)).notes
        assert [n.pitch for n in notes if n.track == 0] != [n.pitch for n in notes if n.track == 1]

    def test_a_named_track_keeps_its_line_on_another_instrument_and_layer(self):
        track = {"name": "lead", "generate": sa.Melody()}
        moved = {**track, "instrument": "flat", "layer": "front"}
        assert Performance(piece(track)).notes == Performance(piece(moved)).notes

    def test_each_note_has_its_own_noise(self):
        audio = sa.render(piece({"instrument": "hiss", "notes": "x E - E x E"}))
        assert difference_db(audio[:4000], audio[QUARTER:][:4000]) > -20


def test_an_endless_piece_keeps_nothing_of_its_past():
    tracks = "(0 S | 1 12 2+3 7)?", {"generate": sa.Bassline(evolve=True)}
    again = {"restart": ["main"], "timeline": [{"at": "9:1", "scene": "a"}, {"play": "tick"}]}
    engine = sa.Engine(piece(*tracks, scenes={"a": again}, scene="a"), rate=8000)
    sequencer, sizes = engine._engine.performance.sequencer, []
    for _ in range(500):
        assert engine.render(16_000).any()
        assert len(sequencer.transport.queue._heap) < 10
        assert len(sequencer.transport.gates.open.keys) < 300
        sizes.append(engine._engine.instance.pool.touched)
    # Some lists take a while to reach their full size, but 40 bytes a note would pass this.
    assert sizes[-1] - sizes[10] < 200_000


def test_a_flood_of_notes_is_refused():
    with pytest.raises(sa.PresetError, match="within a second"):
        Performance(piece({"notes": "0+1+2+3 1024"}, tempo=2000, duration=100))


@cuts_a_voice
def test_python_objects_say_all_that_a_file_can(tmp_path):
    (tmp_path / "song.toml").write_text("""
        tempo = 480
        meter = "3/4"
        chords = "Am H. F H."
        scene = "calm"
        params = { heat = 0.5 }
        phrases = { riff = "A3 Q (C4 Q | E4 Q)" }
        timeline = [{ at = "3:1", scene = "wild", fade = 0.1 }]
        instruments.it.nodes = { out = { type = "saw" } }
        tracks = [
          { instrument = "it", notes = "$riff*2", layer = "low", swing = 0.2 },
          { instrument = "it", generate = { type = "melody", form = "A" }, layer = "high" },
          { instrument = "it", generate = { type = "arpeggio", order = "down" } },
          { instrument = "it", generate = { type = "bassline", bars = 1 } },
          { instrument = "it", generate = { type = "euclid", pulses = 5 } },
        ]
        layers = { low = { gain = "heat", sends = { high = 0.3 } } }
        scenes.calm = { layers = { low = 1 } }
        scenes.wild = { layers = { high = 1 }, restart = ["high"], timeline = [{ tempo = 600 }] }
        master = { gain = 0.1 }
    """)
    built = sa.Preset(
        tempo=480,
        meter="3/4",
        chords="Am H. F H.",
        scene="calm",
        params={"heat": sa.Param(0.5)},
        phrases={"riff": "A3 Q (C4 Q | E4 Q)"},
        timeline=[{"at": "3:1", "scene": "wild", "fade": 0.1}],
        instruments={"it": sa.Instrument({"out": sa.Saw()})},
        tracks=[
            sa.Track("it", notes="$riff*2", layer="low", swing=0.2),
            sa.Track("it", generate=sa.Melody(form="A"), layer="high"),
            sa.Track("it", generate=sa.Arpeggio(order="down")),
            sa.Track("it", generate=sa.Bassline(bars=1)),
            sa.Track("it", generate=sa.Euclid(pulses=5)),
        ],
        layers={"low": sa.Layer(gain=sa.expr("heat"), sends={"high": 0.3})},
        scenes={
            "calm": sa.Scene({"low": 1}),
            "wild": sa.Scene({"high": 1}, restart=["high"], timeline=[{"tempo": 600}]),
        },
        master=sa.Master(gain=0.1),
    )
    assert np.array_equal(sa.render(built), sa.render(tmp_path / "song.toml"))
