"""Requests for scenes, and the music that a scene brings. Every time is checked to the frame."""

import math
from fractions import Fraction

import pytest
from adaptive_tools import Logged, nearest
from sequencing import INSTRUMENTS, Performance, piece
from support import RATE, pull

import synthaudio as sa
from synthaudio.runtime.cues import FaderMove

TEMPO = Fraction("133.7")
BEAT = RATE * 60 / TEMPO / 2  # frames, as the meter is 7/8
BAR = 7 * BEAT
BRIDGED = {"to": "boss", "at": "2 bars", "via": "fill", "length": "2.5 beats", "fade": "3 beats"}


def music(*tracks, boss=(), **keys):
    scenes = {"calm": {}, "fill": {}, "shop": {}, "boss": {"layers": {"main": 1}, **dict(boss)}}
    usual = {"scene": "calm", "scenes": scenes, "transitions": [BRIDGED]}
    return piece(*tracks or ["x E"], tempo=float(TEMPO), meter="7/8", **usual | keys)


def begun(*tracks, frames=1000, **keys):
    game = Logged(music(*tracks, **keys)).skip(frames)
    game.events()
    return game


def later(game):
    return game.skip(nearest(12 * BAR)).heard()


@pytest.mark.parametrize("block", [7, 1000, 50_001])
def test_a_transition_waits_crosses_its_bridge_and_fades(block):
    game = Logged(music(), silent=False)
    pull(game, 1001, block)
    game.scene("boss")
    pull(game, nearest(3 * BAR), block * 11)
    entered = nearest(2 * BAR + 2.5 * BEAT)
    assert game.heard() == [("calm", 0), ("fill", nearest(2 * BAR)), ("boss", entered)]
    assert game.cues(FaderMove)[-1].ramp.until == entered + nearest(3 * BEAT)


def test_the_first_transition_that_matches_is_followed_unless_a_time_is_named():
    transitions = [{"from": "shop", "at": "4 bars"}, {"to": ["shop", "boss"], "at": "beat"}, {}]
    for scene, at, frame in [
        ("boss", {}, BEAT),
        ("fill", {}, BAR),
        ("boss", {"at": "now"}, 1000),
        ("boss", {"at": "3 bars"}, 3 * BAR),
    ]:
        game = begun(transitions=transitions)
        game.scene(scene, **at)
        assert later(game) == [(scene, nearest(frame))]


@pytest.mark.parametrize(
    ("first", "second", "heard"),
    [
        (("boss", None), ("calm", None), []),
        (("boss", None), ("shop", "4 bars"), [("shop", 4 * BAR)]),
        (("boss", "bar"), ("shop", "4 bars"), [("shop", 4 * BAR)]),
        (("boss", "3:1"), ("shop", "3:1"), [("shop", 2 * BAR)]),
        (("boss", "3:1"), ("calm", "now"), []),
        (("boss", "3:1"), ("shop", "4:1"), [("boss", 2 * BAR), ("shop", 3 * BAR)]),
    ],
)
@pytest.mark.parametrize("gap", [0, 500])
def test_a_later_request_replaces_one_that_waits(first, second, heard, gap):
    game = begun()
    for scene, at in (first, second):
        game.scene(scene, **{"at": at} if at else {})
        game.skip(gap)
    assert later(game) == [(scene, nearest(frame)) for scene, frame in heard]


def test_a_request_on_the_same_frame_replaces_a_bridge_that_begins_at_once():
    game = begun(transitions=[BRIDGED | {"at": "now"}])
    game.scene("boss")
    game.scene("shop", at="bar")
    assert later(game) == [("fill", 1000), ("shop", nearest(BAR))]


def test_a_game_may_ask_for_the_same_scene_in_every_frame_even_across_a_restore():
    game = begun()
    for _ in range(nearest(3 * BAR) // 800):
        game.scene("boss")
        game.restore(game.skip(800).state())
    first = dict(reversed(game.heard()))
    assert (first["fill"], first["boss"]) == (nearest(2 * BAR), nearest(2 * BAR + 2.5 * BEAT))


def test_a_downbeat_cuts_the_bar_short_and_multiples_of_bars_count_from_it():
    game = begun(boss={"downbeat": True}, timeline=[{"at": "2:2", "meter": "3/4"}])
    game.scene("boss", at="2:4")
    game.skip(nearest(2 * BAR)).scene("shop", at="4 bars")
    events = game.skip(nearest(6 * BAR)).events()
    line = BAR + 3 * BEAT
    scenes = [(round(e.seconds * RATE), e.bar, e.beat) for e in events if e.kind == "scene"]
    assert scenes == [(nearest(line), 3, 1), (nearest(line + 24 * BEAT), 7, 1)]
    beats = [(e.bar, e.beat) for e in events if e.kind == "beat"]
    assert beats[6:13] == [(2, 1), (2, 2), (2, 3), (3, 1), (3, 2), (3, 3), (4, 1)]


def test_a_scenes_tempo_and_key_last_as_long_as_it_does_and_drums_stay():
    drum = {"notes": "C4 E", "midi": {"drum": 36}}
    game = begun("C4 E", drum, boss={"tempo": 90, "transpose": 3})
    game.scene("boss", at="1:3")
    game.scene("calm", at="1:5")
    notes, slow = game.skip(nearest(2 * BAR)).notes(), RATE // 3
    onsets = [0, BEAT, 2 * BEAT, 2 * BEAT + slow, 2 * BEAT + 2 * slow, 3 * BEAT + 2 * slow]
    assert [note.frame for note in notes if note.track == 0][:6] == [*map(nearest, onsets)]
    assert [note.pitch for note in notes if note.track == 0][:6] == [-9, -9, -6, -6, -9, -9]
    assert {note.pitch for note in notes if note.track == 1} == {-9}


def test_a_scenes_chords_count_from_the_last_bar_line():
    arpeggio = {"generate": {"type": "arpeggio", "order": "up", "octaves": 1, "step": 8}}
    chart = "Dm H.. Eb H.."
    game = begun(arpeggio, chords="Am W", boss={"chords": chart})
    game.scene("boss", at="2:3")
    always = begun(arpeggio, chords=chart)
    ours, theirs = (
        [n.pitch for n in each.skip(nearest(4 * BAR)).notes()] for each in (game, always)
    )
    assert {pitch % 12 for pitch in ours[:9]} == {0, 3, 7}
    assert ours[9:28] == theirs[2:21]


def test_a_track_enters_at_its_time_and_counts_it_again_from_a_restart():
    tracks = [{"notes": "x E", "at": at, "repeat": 1} for at in ("2:3", 0.31)]
    game = begun(*tracks, boss={"restart": ["main"]})
    game.scene("boss", at="3:2")
    restart, first = 2 * BAR + BEAT, round(0.31 * RATE)
    frames = [first, BAR + 2 * BEAT, nearest(restart) + first, restart + BAR + 2 * BEAT]
    assert [note.frame for note in game.skip(nearest(5 * BAR)).notes()] == [*map(nearest, frames)]


def test_an_entry_with_sync_waits_as_a_request_would_and_the_file_waits_for_it():
    timeline = [
        {"at": 0.1, "scene": "shop", "sync": "90:1"},
        {"at": 0.2, "scene": "boss", "sync": "transition"},
    ]
    file = Performance(music(timeline=timeline, transitions=[BRIDGED | {"fade": 0}]))
    assert [name for name, _ in file.named("scene")] == ["calm", "fill", "boss"]
    assert file.end == nearest(2 * BAR + 2.5 * BEAT)


@pytest.mark.parametrize("sync", [None, "bar", "transition"])
def test_a_file_of_scenes_that_lead_to_each_other_ends(sync):
    scenes = {
        name: {"chords": chords, "timeline": [{"at": "1:7", "scene": other, "sync": sync}]}
        for name, chords, other in [("calm", "Am W", "boss"), ("boss", "F W", "calm")]
    }
    tune = {"generate": {"type": "melody", "bars": 4, "form": "AB"}}
    assert Performance(music(tune, scenes=scenes | {"fill": {}})).end < 10 * BAR


def band(**keys):
    scenes = {"soft": {}, "loud": {"transpose": 12}}
    return piece("C4 Q", tempo=97, meter="3/4", scenes=scenes, scene="soft", **keys)


def test_nested_music_takes_scenes_and_faders_in_its_own_time():
    game = Logged(music(use={"band": band(transitions=[{"at": "2 bars"}])}), silent=False)
    pull(game, 777)
    voice, quarter = game.play("band", gate=math.inf), Fraction(60 * RATE, 97)
    pull(game, 5000)
    voice.scene("loud")
    voice.fader("main", 0.5, fade="1 beat", at="bar")
    pull(game, nearest(7 * quarter), 4096)
    assert next(n.frame for n in game.notes(1) if n.pitch == 3) == 777 + nearest(6 * quarter)
    (move,) = game.cues(FaderMove, 1)
    assert move.frame == 777 + nearest(3 * quarter)
    assert (move.ramp.until - move.frame, move.ramp.to) == (nearest(quarter), 0.5)
    with pytest.raises(sa.PresetError, match='unknown scene "boss"'):
        voice.scene("boss")


def test_a_stinger_keeps_following_the_tempo_and_key():
    preset = music("C4 Q", use={"band": band()}, boss={"transpose": 5})
    game = Logged(preset, silent=False)
    game.play("band", gate=math.inf, follow=["tempo", "key"])
    game.play("band", gate=math.inf)
    game.tempo(300, fade="1 bar", at="1:3")
    game.scene("boss", at="2:2")
    pull(game, 3 * RATE, 999)
    outer, follower, free = (game.notes(performance) for performance in range(3))
    assert len(outer) > 10 and [n.pitch for n in follower] == [n.pitch for n in outer]
    # It hears of each change of tempo on a whole frame, so an onset may round the other way.
    assert all(abs(a.frame - b.frame) <= 1 for a, b in zip(outer, follower, strict=True))
    assert (free[4].frame, free[4].pitch) == (nearest(Fraction(240 * RATE, 97)), -9)


def test_an_echo_in_beats_follows_the_tempo():
    echo = {"type": "echo", "time": "0.75 beats", "feedback": 0}
    preset = sa.Preset(instruments=INSTRUMENTS, tempo=100, master={"effects": [echo]})
    game = sa.Engine(preset)
    for tempo in (100, 250):
        game.tempo(tempo)
        game.render(RATE)
        game.play("tick")
        heard = abs(game.render(RATE)[:, 0])
        wanted, dry = 0.75 * 60 / tempo * RATE, heard[:2000]
        onset = (dry > dry.max() / 2).argmax()
        assert 2000 + (heard[2000:] > heard[2000:].max() / 2).argmax() - onset == pytest.approx(
            wanted,
            abs=2,  # the echo's damping rounds the edge off
        )
