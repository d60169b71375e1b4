"""How long a render is."""

import math

import numpy as np
import pytest
from sequencing import BAR, QUARTER, Performance, drone, onsets, piece
from support import RATE, lone, pull

import synthaudio as sa

LAST_FADE = 48  # frames, after a gate closes


def test_by_default_the_longest_track_plays_once_and_the_others_go_round():
    heard = Performance(piece("0 H.", "1 Q"))
    assert (heard.pitches, heard.end) == ([0, 1, 1, 1], 3 * QUARTER)


def test_counted_passes_are_all_played():
    assert Performance(piece({"notes": "0 Q", "repeat": 5}, "1 H")).end == 5 * QUARTER


def test_the_whole_timeline_is_played_with_its_last_fade():
    timeline = [{"at": "2:1", "fader": "main", "value": 0, "fade": 1}]
    heard = Performance(piece("0 Q", timeline=timeline))
    assert (heard.beats, heard.end) == ([0, 1, 2, 3, 4, 5], 3 * RATE)


@pytest.mark.parametrize("length", [{"bars": 1.5}, {"duration": 3}])
def test_a_length_cuts_off_tracks_and_timeline_alike(length):
    preset = piece("0 Q", timeline=[{"at": 3, "play": "tone", "note": 5}], **length)
    assert Performance(preset).pitches == [0] * 6


def test_an_option_replaces_either_length_of_the_presets():
    assert Performance(piece("0 Q", bars=8), duration=1).end == RATE
    assert Performance(piece("0 Q", duration=9), bars=1).end == BAR


def test_a_length_may_be_an_expression():
    assert Performance(piece("0 Q", bars="n * 2", params={"n": 1}), set={"n": 2}).end == 4 * BAR


def test_what_has_begun_rings_out():
    audio = sa.render(piece({"instrument": "flat", "notes": "x H"}, duration=0.1))
    assert len(audio) == RATE + LAST_FADE


def test_silence_at_the_end_is_kept_only_for_a_given_length():
    preset = piece({"instrument": "flat", "notes": "x Q - H."})
    assert len(sa.render(preset)) == QUARTER + LAST_FADE
    assert len(sa.render(preset, bars=1)) == BAR


def test_a_held_note_is_released_at_the_end():
    timeline = [{"play": "flat", "gate": math.inf}, {"at": 1, "mark": "end"}]
    assert len(sa.render(piece(timeline=timeline))) == RATE + LAST_FADE


def test_a_lone_instrument_plays_one_note_and_waits_on_an_engine():
    preset = lone(1, gate=0.25)
    assert len(sa.render(preset)) == RATE // 4 + LAST_FADE
    assert len(sa.render(preset, duration=1)) == RATE + LAST_FADE
    assert not sa.Engine(preset).render(1000).any()


def test_an_engine_goes_on_for_ever():
    engine = sa.Engine(piece({"instrument": "tick", "notes": "x Q"}, bars=1))
    assert len(onsets(pull(engine, 3 * BAR, 8192))) == 12


def test_a_faded_layer_does_not_hold_the_file_open():
    timeline = [{"at": 0.5, "fader": "main", "value": 0, "fade": 0.5}]
    audio = sa.render(piece(drone("main"), timeline=timeline, duration=1))
    assert len(audio) == RATE
    assert np.all(audio[: RATE // 2] == 1)


def test_a_restarted_track_is_heard_through():
    scenes = {"finale": {"restart": ["main"]}}
    preset = piece("0 W 1 W", scenes=scenes, timeline=[{"at": "2:3", "scene": "finale"}])
    assert Performance(preset).spans == [(0, 4), (4, 6), (6, 10), (10, 14)]


class TestScenesThatLoop:
    def scenes(self, **keys):
        return {
            name: {"timeline": [{"play": "tick"}, {"at": "2:1", "scene": to, "fade": 0.1}], **keys}
            for name, to in (("a", "b"), ("b", "a"))
        }

    def test_a_file_goes_round_once(self):
        heard = Performance(piece(scenes=self.scenes(), scene="a"))
        assert (heard.named("scene"), heard.beats) == ([("a", 0), ("b", 2)], [0, 4])
        assert heard.end == 2 * BAR

    def test_a_track_of_just_that_length_adds_nothing(self):
        heard = Performance(piece("5 0.5", scenes=self.scenes(), scene="a"))
        assert (heard.pitches, heard.end) == ([0, 5, 0], 2 * BAR)

    def test_they_go_on_while_a_longer_track_plays(self):
        heard = Performance(piece("0 0.2", scenes=self.scenes(), scene="a"))
        assert ([name for name, _ in heard.named("scene")], heard.end) == ([*"ababa"], 5 * BAR)

    def test_a_track_that_they_keep_restarting_is_not_waited_for(self):
        scenes = {"a": {"restart": ["main"], "timeline": [{"at": "2:1", "scene": "a"}]}}
        assert Performance(piece("(0 W)*4", scenes=scenes, scene="a")).end == BAR

    def test_a_given_length_goes_round_and_round(self):
        heard = Performance(piece(scenes=self.scenes(), scene="a"), bars=100)
        assert heard.beats == [*range(0, 400, 4)]

    def test_a_loop_that_takes_no_time_is_refused(self):
        preset = piece("0 W", scenes={"a": {"timeline": [{"scene": "a"}]}}, scene="a")
        with pytest.raises(sa.PresetError, match="enter each other at once"):
            sa.render(preset)


def test_a_day_is_too_long():
    with pytest.raises(sa.PresetError, match="24 hours"):
        sa.render(piece({"notes": "0 W", "repeat": 10**6}))
