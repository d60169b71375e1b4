"""A new version of a piece takes over at the place that the old one has reached."""

import gc
import weakref

import numpy as np
import pytest
from live_tools import DELAY, CardlessAudition, fill, wait_for
from support import RATE, difference_db, lone

import synthaudio as sa
from synthaudio.api.live.seeking import catch_up
from synthaudio.plan.output import output_for
from synthaudio.runtime.live.output import LOOKAHEAD, Swap
from synthaudio.runtime.live.output_stage import CROSSFADE


class Deck:
    """An output with no card, and the engines that it has played."""

    def __init__(self, preset, seconds=0):
        self.engines = [self._engine(preset)]
        self.output = output_for(self.engines[0], RATE)
        self.render(round(seconds * RATE))

    @staticmethod
    def _engine(preset):
        return CardlessAudition(preset)._engines[0]

    def render(self, frames):
        return fill(self.output, frames)

    def place(self):
        self.render(64)  # the old version plays on meanwhile
        return self.output.heard(True).position.time

    def swap(self, preset, keeps_place=True):
        self.engines.append(self._engine(preset))
        if keeps_place:
            catch_up(self.engines[-1], RATE, self.place)
        self.output.send(Swap(self.engines[-1]))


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
    deck = Deck(preset, seconds)
    deck.swap(preset)
    unbroken = Deck(preset, deck.output.frame / RATE)
    assert difference_db(deck.render(RATE), unbroken.render(RATE)) < -90
    new, old = deck.engines[-1], unbroken.engines[0]
    assert new.position() == old.position()
    assert len(new.performance.nested.keys) == len(old.performance.nested.keys)


def test_a_new_tempo_keeps_the_bar_and_beat(game):
    deck = Deck(game, 5.6)
    deck.swap(sa.load(game).replace(tempo=100))
    while deck.output.next_event():
        pass
    before = deck.output.heard(True).position
    deck.render(1)
    after = deck.output.heard(True).position
    assert (after.tempo, after.time.bar) == (100, before.time.bar)
    assert after.time.beat == pytest.approx(before.time.beat, abs=1e-4)
    deck.render(RATE)
    assert wait_for(deck.output.next_event).event.time > before.time, "no past beat is told again"


def test_a_held_note_is_crossfaded_in_a_straight_line():
    deck = Deck(held(0.5), 3)
    deck.swap(held(0.25))
    times = np.arange(4800) / RATE - LOOKAHEAD
    expected = np.interp(times, [0, CROSSFADE], [0.5, 0.25])
    assert difference_db(deck.render(4800)[:, 0], expected) < -100


def test_a_sound_that_starts_afresh_keeps_its_attack():
    deck = Deck(lone("0 * time", gate=9), 0.1)
    deck.swap(held(0.25), keeps_place=False)
    assert deck.render(256)[DELAY, 0] == 0.25


SONG = """
tracks = [{{ instrument = "it", notes = "C4 Q D4 Q E4 Q F4 Q G4 Q A4 Q B4 Q", hold = 0.5 }}]
instruments.it.nodes = {{ t = {{ type = "sine" }}, out = "t * {}" }}
"""


def save(audition, song, level):
    song.write_text(SONG.format(level))
    wait_for(audition.reload_if_saved)


def test_an_hour_in_a_save_keeps_the_place_and_renders_only_a_run_up(tmp_path, monkeypatch):
    song, hour = tmp_path / "song.toml", 3600 * RATE
    song.write_text(SONG.format(0.25))
    audition = CardlessAudition(song)
    for until in range(RATE, hour + 1, RATE):
        audition._engines[0].skip(until, hour)
    audition.render(RATE)
    before = audition.render(7 * RATE // 2)  # once through the tune

    rendered, kind = [], type(audition._engines[0])

    def counted(engine, frames):
        rendered.append(frames)
        return engine.__getattr__("render_block")(frames)

    monkeypatch.setattr(kind, "render_block", counted, raising=False)
    save(audition, song, 0.5)
    after = audition.render(7 * RATE // 2)
    assert 0 < sum(rendered) < RATE
    assert difference_db(after[RATE // 10 :], 2 * before[RATE // 10 :]) < -90
    assert audition.clock[:3] == (3608, 1805, 1)


def test_old_versions_give_their_memory_back_without_the_garbage_collector(tmp_path):
    song, pools = tmp_path / "song.toml", []
    song.write_text(SONG.format(0.1))
    audition = CardlessAudition(song)
    gc.disable()
    try:
        for step in range(12):
            pools.append(weakref.ref(audition._engines[-1].instance.pool))
            audition.render(RATE // 2)
            save(audition, song, 0.2 + step / 100)
        assert [pool() is None for pool in pools] == [True] * 10 + [False] * 2
    finally:
        gc.enable()
    assert audition.all_events()[-1][0::2] == ("beat", 5.5, 4), "though none was read for so long"


def test_versions_that_the_card_has_yet_to_take_are_kept(tmp_path):
    song, pools = tmp_path / "song.toml", []
    song.write_text(SONG.format(0.1))
    audition = CardlessAudition(song)
    audition.render(RATE)
    for step in range(5):
        pools.append(weakref.ref(audition._engines[-1].instance.pool))
        save(audition, song, 0.2 + step / 100)
    assert all(pool() for pool in pools)
    assert abs(audition.render(RATE)[RATE // 10 :]).max() == pytest.approx(0.24, abs=1e-3)
