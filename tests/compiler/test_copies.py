"""A node with a `count` is the sum of its copies, at any width of kernel and in any nesting."""

import random

import numpy as np
import pytest
from soundlab import assert_close, error_db, heard, played
from support import RATE, difference_db, lone, peak_db, pull

import synthaudio as sa
from synthaudio.compiler.kernels.loop import LoopEmitter
from synthaudio.compiler.kernels.traced_program import TracedProgram
from synthaudio.plan.programs import VoiceProgram

PARTIAL = sa.Module(
    {
        "level": sa.Ramp([{"at": "0.002 * (1 + n % 3)", "to": 1}, {"at": "gate + 0.004", "to": 0}]),
        "tone": sa.Saw("freq * (1 + 0.37 * n) * (1 + time)"),
        "dull": sa.Lowpass("tone + 0.3 * echo", freq="500 + 40 * n + 900 * level"),
        "echo": sa.Delay("dull", time="0.001 + 0.0003 * n", max_time=0.02),
        "out": "dull * level / (1 + n)",
    },
    inputs={"n": 0},
)


def chord(out, notes):
    timeline = [{"at": 0.0011 * n, "note": 2 * n - 20} for n in range(notes)]
    return played(timeline, out, gate=0.012)


@pytest.mark.parametrize(("notes", "count"), [(1, 1), (1, 3), (1, 19), (3, 5), (7, 3), (18, 2)])
@pytest.mark.sweep(6)
def test_copies_are_the_same_as_writing_each_out(notes, count):
    written = sa.render(chord(sum(PARTIAL(n=n) for n in range(count)), notes))
    counted = sa.render(chord(PARTIAL(n="index", count=count), notes))
    assert len(counted) == pytest.approx(len(written), abs=1)
    assert difference_db(counted, written) < peak_db(written) - 80


@pytest.mark.parametrize("seed", range(4))
def test_copies_within_copies(seed):
    dice = random.Random(seed)
    outer, inner, notes = dice.randint(2, 5), dice.randint(2, 6), dice.choice([1, 1, 3, 9])
    bank = sa.Module(
        {"mine": "index", "out": sa.Sine("100 * (1 + mine) + 7 * index", count=inner) * "index + 1"}
    )
    preset = played([{"at": 0}] * notes, bank(count=outer) * 0.01, stop=0.03)
    audio = sa.render(preset)[:1000, 0]
    time = np.arange(1000) / RATE
    expected = sum(
        (1 + a) * np.sin(2 * np.pi * (100 * (1 + a) + 7 * b) * time)
        for a in range(outer)
        for b in range(inner)
    )
    assert_close(audio, expected * 0.01 * notes, 2e-5)
    assert error_db(preset, frames=40) < -80


def test_the_sum_may_feed_each_copy_again():
    """This is a feedback delay network, with a Householder matrix."""
    lengths = [7, 11, 13, 17, 19]
    line = sa.Module(
        {"out": sa.Delay("input + 0.9 * (out - 2 / 5 * all)", time=f"{lengths}[index] / {RATE}")},
        inputs={"input": 0, "all": 0},
    )
    audio = heard(line(sa.Pulse(0), all="out", count=5), 0.01)
    fed, expected = np.zeros((5, 500)), []
    for frame in range(480):
        taps = fed[range(5), frame - np.array(lengths)]
        fed[:, frame] = (frame == 0) + 0.9 * (taps - 2 / 5 * taps.sum())
        expected.append(taps.sum())
    assert_close(audio, expected, 1e-4)


def test_compiled_copies_agree_with_numpy():
    assert error_db(chord(PARTIAL(n="index", count=3), 2)) < -80


def test_each_copy_has_chance_of_its_own_and_the_first_has_that_of_a_lone_node():
    def level(count):
        return heard({"type": "noise", "count": count}, 0.5).std()

    assert level(16) / level(1) == pytest.approx(4, rel=0.03)
    assert np.array_equal(heard(sa.Noise(count=1)), heard(sa.Noise()))
    assert heard(sa.Noise(count=16, seed=3), 0.5).std() == pytest.approx(level(16), rel=0.03)


def test_a_node_written_in_a_copy_is_copied_unless_something_else_reads_it():
    shared = sa.Noise()
    assert not heard(sa.Smooth(shared, seconds=0, count=2) - 2 * shared).any()
    alone = heard(sa.Smooth(sa.Noise(), seconds=0, count=4), 0.5)
    assert alone.std() == pytest.approx(2 / 3**0.5, rel=0.03)


def test_a_sum_of_random_copies_can_be_read_once():
    nodes = {"total": sa.Random(min="index", max="index", count=4)}
    assert heard(sa.Ramp([], start="total"), 0.001, nodes)[0] == 6


def test_a_voice_lasts_for_its_longest_copy():
    ramps = sa.Ramp([{"at": "0.1 * [1, 3, 2][index]", "to": 0}], start=1, count=3)
    assert len(sa.render(lone(ramps + 0.1, gate=0.01))) / RATE == pytest.approx(0.301, abs=0.001)


def test_a_count_may_follow_a_param():
    preset = lone(sa.Ramp([], start="index + 1", count="size") * 0.01, params={"size": 3})
    assert [sa.render(preset, params={"size": n})[0, 0] for n in (3, 4)] == pytest.approx(
        [0.06, 0.1]
    )


def test_a_whole_quotient_of_the_index_is_exact():
    assert heard(sa.Smooth("floor(index / 41)", seconds=0, count=83), 0.001)[9] == 43


def test_the_code_does_not_grow_with_the_count():
    def size(count):
        program = VoiceProgram(
            sa.Instrument({"out": PARTIAL(n="index", count=count)}), {}, "", RATE
        )
        return len(LoopEmitter(TracedProgram(program), program.inputs, 4).text)

    assert size(2048) == size(8)


def test_block_size_changes_nothing():
    drops = sa.Pulse("40 + 9 * index", jitter=0.7)
    preset = lone(sa.Resonator(drops, freq="300 * (1 + index + time)", decay=0.1, count=6) * 0.1)
    dice, takes = random.Random(1), []
    for block in (4096, lambda: dice.randint(1, 300)):
        engine = sa.Engine(preset)
        engine.play("it")
        takes.append(pull(engine, RATE // 2, block))
    assert peak_db(takes[0]) > -20
    assert difference_db(*takes) < -110


def test_a_count_on_an_effect_sums_its_copies():
    def through(*effects):
        return sa.render(lone([sa.Saw(), sa.Saw(300)], stop=0.05, effects=effects))[:2000]

    each = [through(sa.Bandpass(freq=freq, q=4)) for freq in (500, 1500)]
    assert_close(through(sa.Bandpass(freq="[500, 1500][index]", q=4, count=2)), sum(each), 1e-5)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (
            {"type": "sine", "count": 10**6},
            r"nodes.out.count: 1000000 is out of range; use 1 to 4096",
        ),
        ({"type": "sine", "count": "10 ** 9"}, r"nodes.out.count: .* out of range"),
        ({"type": "sine", "count": "note"}, r'nodes.out.count: .* cannot follow "note"'),
        (
            sa.Module({"out": sa.Sine(count=100)})(count=100),
            r"nodes.out -> modules.module.nodes.out.count: .* 10,000 copies; the limit is 4,096",
        ),
        (sum(sa.Sine(count=4096) for _ in range(9)), r"nodes.out.count: a graph may have 50,000"),
        ({"type": "sine", "freq": "index"}, r"only a node with a `count` has an `index`"),
    ],
)
def test_a_wrong_count_is_refused_by_name(out, message):
    with pytest.raises(sa.PresetError, match=message):
        lone(out)


def test_a_count_that_needs_too_much_memory_is_refused_by_name():
    with pytest.raises(sa.PresetError, match=r"nodes.out.count: .* more than 1024 MB"):
        sa.render(lone(sa.Delay(sa.Sine(), time=1, count=1000)))


def test_a_copy_that_blows_up_is_named():
    broken = sa.Module({"root": "sqrt(1 - index)", "out": sa.Sine() * "root"})
    with pytest.raises(sa.PresetError, match=r"first at nodes.out -> modules.module.nodes.root"):
        sa.render(lone(broken(count=3)))
