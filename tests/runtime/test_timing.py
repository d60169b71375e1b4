import math
from fractions import Fraction
from itertools import accumulate, cycle, islice

import numpy as np
import pytest
from sequencing import BAR, QUARTER, Performance, drone, onsets, piece, random_blocks
from support import RATE, pull

import synthaudio as sa
from synthaudio.api.offline import Rendering, gathered
from synthaudio.preset.options import Export

AWKWARD = "x Q. x 12 x 7 x H~S x 5"
LENGTHS = [Fraction(length) for length in ("3/2", "1/3", "4/7", "9/4", "4/5")]
TICKS = {"instrument": "tick", "notes": "x Q"}


def worst_error(frames, tempo, rate):
    """The furthest that these onsets of AWKWARD are from their exact times, in frames."""
    starts = islice(accumulate(cycle(LENGTHS), initial=0), len(frames))
    return max(abs(int(f) - s * 60 * rate / tempo) for f, s in zip(frames, starts, strict=True))


def test_every_onset_heard_in_ten_minutes_is_on_its_nearest_frame():
    preset = piece({"instrument": "tick", "notes": AWKWARD}, tempo=133.7, duration=600)
    heard = onsets(sa.render(preset, rate=11_025))
    assert len(heard) == 1226  # 1,337 quarter notes: 245 passes, and one note of the next
    assert worst_error(heard, Fraction("133.7"), 11_025) <= 0.5


@pytest.mark.parametrize("rate", [44_100, 48_000])
def test_nothing_drifts_in_an_hour(rate):
    notes = Performance(piece(AWKWARD, tempo=97.31, duration=3600), rate=rate).notes
    assert notes[-1].on > 3598 * rate
    assert worst_error([note.on for note in notes], Fraction("97.31"), rate) <= 0.5
    assert [note.off for note in notes[:-1]] == [note.on for note in notes[1:]]


def test_a_thousand_changes_of_tempo_do_not_drift():
    tempos = [Fraction(6000 + 37 * bar % 9001, 100) for bar in range(1000)]
    timeline = [{"at": f"{bar + 1}:1", "tempo": float(t)} for bar, t in enumerate(tempos)]
    notes = Performance(piece("0 W", timeline=timeline, bars=1000)).notes
    exact = accumulate((240 * RATE / tempo for tempo in tempos[:-1]), initial=0)
    assert max(abs(note.on - frame) for note, frame in zip(notes, exact, strict=True)) <= 0.5


@pytest.mark.parametrize("block", [257, 4096, 32768])
def test_bars_come_to_an_exact_length_at_any_block_size(block):
    rendering = Rendering(piece(TICKS, tempo=110, bars=8), Export(), block=block)
    assert len(gathered(rendering)) == 837_818


def test_a_sounding_note_follows_a_change_of_tempo():
    timeline = [{"at": "1:2", "tempo": 60}, {"at": "1:3", "tempo": 240}]
    preset = piece({"instrument": "flat", "notes": "x H. - Q x Q"}, timeline=timeline)
    assert Performance(preset).spans == [(0, 3.5), (4, 4.5)]
    audio = sa.render(preset)[:, 0]
    assert (audio[: 7 * QUARTER // 2] == 1).all()
    assert not audio[7 * QUARTER // 2 + 49 : 4 * QUARTER].any()


def test_legato_notes_stay_joined_through_changes_of_tempo():
    instruments = {"tone": {"legato": True, "nodes": {"out": "time"}}}
    engine, blocks = sa.Engine(piece("0 64 1 48", instruments=instruments, tempo=333)), []
    for step in range(400):
        engine.tempo(2000 if step % 2 else 700 + step)
        blocks.append(engine.render(53))
    audio = np.concatenate(blocks)[:, 0]
    np.testing.assert_allclose(audio, np.arange(len(audio)) / RATE, atol=1e-6)


def test_a_play_keeps_its_seconds_through_a_change_of_tempo():
    timeline = [{"play": "tone", "gate": 2}, {"at": 1, "tempo": 60}, {"at": 3, "play": "tone"}]
    assert Performance(piece(timeline=timeline)).spans == [(0, 4), (6, 7)]


def test_a_beat_is_the_meters_denominator():
    timeline = [{"at": at, "play": "tick"} for at in ("1:2", "1:7.5", "2:1")]
    assert Performance(piece(timeline=timeline, meter="7/8")).beats == [0.5, 3.25, 3.5]


def test_the_meter_changes_at_a_bar_line_and_leaves_notes_alone():
    marks = [{"at": f"{bar}:1", "mark": str(bar)} for bar in (2, 3, 4)]
    timeline = [{"at": "1:3", "meter": "5/8"}, *marks]
    heard = Performance(piece("0 W~H 0 W", timeline=timeline, bars=4))
    assert heard.named("mark") == [("2", 2), ("3", 3.25), ("4", 4.5)]
    assert (heard.spans, heard.end) == ([(0, 6), (6, 10), (10, 16)], 11.5 * QUARTER)


def test_a_timeline_may_be_written_in_any_order_and_beats_may_overflow():
    times = ["1:9", 1.25, "2:1", "1:1.5", "1:1.25", 0]
    heard = Performance(piece(timeline=[{"at": at, "play": "tick"} for at in times]))
    assert heard.beats == [0, 0.25, 0.5, 2.5, 4, 8]


def test_commands_on_one_frame_keep_their_written_order():
    timeline = [{"at": at, "mark": str(n)} for n, at in enumerate(["2:1", 2, "1:5", 2, "2:1"])]
    assert [name for name, _ in Performance(piece(timeline=timeline)).named("mark")] == [*"01234"]


@pytest.mark.parametrize("block", [61, 4096])
@pytest.mark.parametrize(
    ("at", "quarters"), [("beat", 2), ("bar", 3.5), ("3:2", 7.5), (1, Fraction(137, 60))]
)
def test_commands_land_on_the_exact_frame(at, quarters, block):
    engine = sa.Engine(piece(tempo=137, meter="7/8"))
    before = pull(engine, 33_333, block)
    engine.play("tick", at=at)
    heard = onsets(np.concatenate([before, pull(engine, 130_000, block)]))
    assert list(heard) == [math.floor(Fraction(quarters) * 60 * RATE / 137 + Fraction(1, 2))]


def test_now_is_the_next_frame_and_so_is_the_past():
    engine = sa.Engine(piece())
    for at in ("now", 0, "1:1"):
        pull(engine, 1001)
        engine.play("tick", at=at)
        assert engine.render(1)[0, 0] == 1


def test_a_bar_line_on_the_next_frame_is_the_next_bar():
    engine = sa.Engine(piece())
    engine.render(BAR)
    engine.play("tick", at="bar")
    assert engine.render(1)[0, 0] == 1


def test_a_waiting_command_follows_the_tempo():
    engine = sa.Engine(piece(TICKS))
    engine.render(1)
    engine.play("flat", at="bar", gate=0.1)
    engine.tempo(240, at="beat")
    audio = np.concatenate([[[1, 1]], pull(engine, 3 * QUARTER - 1, random_blocks(0))])
    assert list(onsets(audio) / QUARTER) == [0, 1, 1.5, 2, 2.5]
    assert np.argmax(audio[:, 0]) == 2.5 * QUARTER


def test_beats_stay_on_the_grid_whenever_the_tempo_changes():
    engine = sa.Engine(piece(drone("main"), timeline=[{"at": "3:1", "meter": "3/8"}]), rate=8000)
    for step in range(3000):
        engine.tempo(2000 if step % 2 else 901.7)
        engine.render(3)
    beats = [(event.bar, event.beat) for event in engine.events()]
    expected = [(bar, beat + 1) for bar in range(1, 99) for beat in range(4 if bar < 3 else 3)]
    assert len(beats) > 40
    assert beats == expected[: len(beats)]


def test_a_time_in_seconds_that_falls_on_a_beat_counts_as_that_beat():
    (mark,) = Performance(piece(tempo=110, timeline=[{"at": 240 / 110 * 8, "mark": "m"}])).events
    assert (mark.bar, mark.beat) == (9, 1)
