"""The runtime's clock against exact fractions."""

import math
import random
from fractions import Fraction

import pytest

from synthaudio.plan.times import ticks
from synthaudio.runtime.core.time import ONE, QUARTER, Meter, exact
from synthaudio.runtime.sequencer.clock import Clock

RATES = 8000, 44_100, 48_000, 384_000


@pytest.mark.parametrize("seed", range(10))
def test_frames_are_those_of_exact_arithmetic_through_many_tempos(seed):
    dice, rate = random.Random(seed), RATES[seed % 4]
    clock, frame, position = Clock(rate, Meter(4, 2), 0), Fraction(0), Fraction(0)
    for _ in range(60):
        tempo = dice.choice(
            [4, 64, 128, 384, 2000, round(dice.uniform(4, 2000), dice.randrange(7))]
        )
        clock.set_tempo(ticks(position), tempo)
        for _ in range(10):
            length = Fraction(dice.randrange(1, 999), dice.choice([1, 3, 7, 16, 60, 61, 64, 128]))
            position, frame = position + length, frame + length * 60 * rate / Fraction(str(tempo))
            assert clock.frame(ticks(position)) == math.floor(frame + Fraction(1, 2))
    assert frame > 3600 * rate


@pytest.mark.parametrize("beats", [1, 1001, 10**6 + 1])
def test_an_onset_exactly_between_two_frames_rounds_up(beats):
    clock = Clock(44_100, Meter(4, 2), 0)
    clock.set_tempo(0, 96)  # a beat is 27,562.5 frames
    assert clock.frame(beats * QUARTER) == (55_125 * beats + 1) // 2
    assert clock.position((55_125 * beats + 1) // 2) == beats * QUARTER


def test_a_frame_on_a_subdivision_gives_its_exact_position():
    clock = Clock(48_000, Meter(4, 2), 77)
    clock.set_tempo(0, 100)
    assert clock.position(77 + 9_600_000 + 9600) == ticks(Fraction(1001, 3))


def test_a_time_that_is_years_away_does_not_overflow():
    clock = Clock(384_000, Meter(99, 0), 0)
    clock.set_tempo(0, 4)
    assert clock.frame(999_999 * 396 * QUARTER) > 365 * 24 * 3600 * 384_000


@pytest.mark.parametrize("text", ["0.1", "133.33", "0.000123", "1999.9999999", "64", "0.9"])
def test_a_number_is_read_as_the_decimal_that_was_written(text):
    assert exact(float(text)) == math.floor(Fraction(text) * ONE)
