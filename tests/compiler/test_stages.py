"""Passes that make several samples at once, against those that make one."""

import numpy as np
import pytest
from specimens import random_graph
from support import RATE, lone, pull

import synthaudio as sa
from synthaudio.compiler.kernels.loop import LoopEmitter
from synthaudio.compiler.kernels.traced_program import TracedProgram
from synthaudio.plan.programs import VoiceProgram


def operations_by_kind(out):
    program = VoiceProgram(lone(out).instruments["it"], {}, "", RATE)
    passes = LoopEmitter(TracedProgram(program), program.inputs, 1, 16).passes.passes
    return [
        {v.op for p in passes if p.is_parallel is kind for v in p.work} for kind in (False, True)
    ]


def test_tables_are_read_in_parallel_and_memories_are_not():
    serial, parallel = operations_by_kind(sa.Lowpass(sa.Saw() + sa.Delay(sa.Noise(), time=0.001)))
    assert {"gather", "right_shift"} <= parallel - serial
    assert {"cell", "line"} <= serial - parallel


@pytest.mark.parametrize("seed", range(4))
def test_runs_that_end_inside_a_vector_lose_nothing(seed):
    def heard(block):
        engine = sa.Engine(lone(None, random_graph(200 + seed), voices=1, stop=0.05))
        engine.play("it", seed=1)
        return pull(engine, 2100, block)

    whole = heard(2100)
    assert whole.any()
    assert all(np.array_equal(heard(block), whole) for block in (1, 7, 300))
