"""A new version of a piece takes over at the place that the old one has reached."""

import numpy as np
import pytest
from support import RATE, difference_db, lone

import synthaudio as sa
from synthaudio.api.engine import live_plan
from synthaudio.engine.session import Session
from synthaudio.live.deck import CROSSFADE, LOOKAHEAD, Deck, safety_limiter
from synthaudio.live.seeking import catch_up


def session(preset, seconds=0):
    engine = sa.Engine(preset)
    playing = Session(live_plan(engine, RATE), engine._seed, engine._params, None)
    playing.render(round(seconds * RATE))
    return playing


def caught_up(preset, old):
    new = session(preset)
    for _ in catch_up(new, old):
        old.render(64)
    return new


def held(level):
    tracks = [{"instrument": "it", "notes": "A4 0.01"}]
    return lone(level).replace(tracks=tracks)


@pytest.mark.parametrize("seconds", [0.3, 9.4])
def test_the_same_piece_goes_on_sample_for_sample(game, seconds):
    timeline = [
        {"at": 1, "scene": "wild"},
        {"at": 2, "tempo": 333},
        {"at": 3, "set": "pitch", "value": 800, "fade": 20},
        {"at": 4, "fader": "main", "value": 0.2, "fade": 20},
        {"at": 0.1, "play": "inner", "gate": 1},
        {"at": 5, "play": "inner", "gate": 30, "position": [1, 0, 0], "voice": "v"},
        {"at": 6, "move": "v", "position": [-3, 0, 0]},
    ]
    inner = sa.load(game).replace(tempo=300)
    preset = sa.load(game).replace(use={"inner": inner}, timeline=timeline, tempo=300)
    # What is held through the whole run-up starts again, at another phase; so leave that out.
    short = [track.replace(hold=0.3) for track in preset.tracks]
    preset = preset.replace(tracks=short, use={"inner": inner.replace(tracks=short)})
    old = session(preset, seconds)
    new = caught_up(preset, old)
    assert new.position == old.position
    assert difference_db(new.render(RATE), old.render(RATE)) < -90
    assert len(new.conductor.plays.wholes) == len(old.conductor.plays.wholes)


def test_a_new_tempo_keeps_the_bar_and_beat(game):
    old = session(game, 5.6)
    new = caught_up(sa.load(game).replace(tempo=100), old)
    assert new.position[1:4] == pytest.approx(old.position[1:4], abs=1e-4)
    assert new.position.tempo == 100 and not new.events()


def test_a_held_note_is_crossfaded_in_a_straight_line():
    deck = Deck(session(held(0.5)), safety_limiter(RATE))
    deck.render(3 * RATE)
    deck.swap(caught_up(held(0.25), deck.session))
    times = np.arange(4800) / RATE - LOOKAHEAD
    expected = np.interp(times, [0, CROSSFADE], [0.5, 0.25])
    assert difference_db(deck.render(4800)[0], expected) < -100


def test_a_sound_that_starts_afresh_keeps_its_attack():
    deck = Deck(session(lone(0.5)), safety_limiter(RATE))
    deck.swap(session(held(0.25)))
    assert deck.render(256)[0, round(LOOKAHEAD * RATE)] == 0.25
