"""`play --from` begins on the exact frame, and `--note` transposes."""

import random
from fractions import Fraction

import numpy as np
import pytest
from live_recordings import match
from live_tools import DELAY, CardlessAudition, wait_for
from sequencing import piece
from support import RATE, command, cuts_a_voice, difference_db

import synthaudio as sa
from synthaudio.music.time import BarBeat

RISE = 'instruments.it = {{ gate = 0.1, stop = {}, nodes.out = "time / {}" }}'


def at(bar, beat=1):
    return BarBeat(bar, Fraction(beat))


def heard(audition, frames):
    return audition.render(DELAY + frames)[DELAY:]


@pytest.mark.parametrize(
    ("start", "seconds"), [(at(17), 16), (at(31, 2.5), 30.375), (1.234, 1.234)]
)
def test_it_sounds_as_the_whole_piece_does_from_there(game, start, seconds):
    timeline = [{"at": 1, "scene": "wild"}, {"at": 2, "set": "pitch", "value": 800, "fade": 40}]
    preset, first = sa.load(game).replace(timeline=timeline), round(seconds * RATE)
    whole = sa.Engine(preset).render(first + RATE)
    assert difference_db(heard(CardlessAudition(preset, start=start), RATE), whole[first:]) < -90


def test_it_lands_on_the_frame_through_changes_of_tempo_and_meter():
    chance = random.Random(7)
    for _ in range(12):
        timeline, seconds, last = [], 0, chance.randint(2, 40)
        for bar in range(1, last + 1):
            tempo, beats = chance.choice([7, 61, 133, 1999]), chance.randint(2, 9)
            timeline += [{"at": f"{bar}:1", "meter": f"{beats}/8"}]
            timeline += [{"at": f"{bar}:1", "tempo": tempo}]
            seconds += Fraction(30, tempo) * (beats if bar < last else Fraction(3, 4))
        timeline += [{"at": f"{last}:2", "tempo": 500}]  # just too late to count
        audition = CardlessAudition(piece("x Q", timeline=timeline), start=at(last, 1.75))
        assert audition._engines[0].frame == round(seconds * RATE)


def test_the_first_event_is_the_beat_that_it_begins_on():
    timeline = [{"at": "2:1", "mark": "before"}, {"at": "17:1", "mark": "here"}]
    audition = CardlessAudition(piece("x Q", timeline=timeline), start=at(17))
    audition.render(256)
    assert [event[:4] for event in audition.all_events()] == [
        ("mark", "here", 32, 17),
        ("beat", "", 32, 17),
    ]


def test_a_fault_on_the_way_is_told():
    audition = CardlessAudition(piece("+".join("0" * 32) + " 1024", tempo=2000), start=at(400))
    assert [event.kind for event in audition.events()] == ["fault"]


@pytest.mark.parametrize("start", [2.5, at(2, 2)])
def test_a_sound_begins_within_its_tail_and_again_after_a_save(tmp_path, start):
    (path := tmp_path / "rise.toml").write_text(RISE.format(4, 10))
    audition = CardlessAudition(path, start=start)
    assert heard(audition, RATE)[0, 0] == pytest.approx(0.25)

    path.write_text(RISE.format(1, 20))
    with pytest.raises(sa.PresetError, match=r"rise\.toml: --from: the sound has ended by then"):
        wait_for(audition.reload_if_saved)
    path.write_text(RISE.format(4, 20))
    wait_for(audition.reload_if_saved)
    assert heard(audition, RATE // 2 + 1)[-1, 0] == pytest.approx(3 / 20)


def test_music_keeps_its_place_after_a_save(game):
    audition = CardlessAudition(game, start=at(17))
    audition.render(5 * RATE // 2)
    game.write_text(game.read_text("utf-8").replace("0.05 *", "0.04 *"), "utf-8")
    wait_for(audition.reload_if_saved)
    audition.render(256)
    assert audition.clock[1:3] == (19, 3)


@pytest.mark.parametrize("name", ["bass", "arena"])
@pytest.mark.slow
def test_a_note_transposes_as_it_does_a_render(name):
    quiet = sa.load(name).replace(master={"gain": 0.1})
    rendered = sa.render(quiet, note="C3", channels=2, duration=1 if quiet.tracks else None)
    played = heard(CardlessAudition(quiet, note="C3"), RATE // 5)
    assert difference_db(played, rendered[: RATE // 5]) < -80
    assert difference_db(played, heard(CardlessAudition(quiet), RATE // 5)) > -40


@cuts_a_voice
def test_the_card_plays_from_there_at_that_note(card, tmp_path):
    (path := tmp_path / "sweep.toml").write_text(
        "instruments.it.gate = 1.6\n"
        'instruments.it.nodes = { t = { type = "sine", freq = "freq * (1 + time)" }, out = "t/4" }'
    )
    done = command("play", path, "--from", "1:3", "--note", "C3", "--latency", 0.15)
    assert done.returncode == 0
    recording, render = card.recording(), sa.render(path, note="C3", channels=2)[RATE:]
    assert match(recording, render).difference_db < -80
    assert np.count_nonzero(abs(recording[:, 0]) > 1e-5) <= len(render)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--from", "0:1"], "bars and beats count from 1"),
        (["--from", "soon"], "a bar and beat such as 17:1"),
        (["--from", "-3"], "argument --from: "),
        (["--from", "99:1"], "kick.toml: --from: the sound has ended by then"),
        (["--from", "999999:1"], "more than 24 hours"),
        (["--note", "C"], 'note: "C" needs an octave'),
    ],
)
def test_mistakes(card, flags, complaint):
    done = command("play", "kick", *flags)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and complaint in done.stderr
