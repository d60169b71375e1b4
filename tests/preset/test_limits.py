"""Past a limit, or in a cycle, a preset is refused before the work is done."""

import re
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from hostile import HOSTILE, TONE, files, graph, write_hostile

import synthaudio as sa

# The limit on CPU only stops a hang.
GUARDED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
import synthaudio as sa
for path in sys.argv[1:]:
    try:
        print(sa.render(path, rate=48_000).shape, flush=True)
    except sa.PresetError as error:
        print(ascii(str(error)), flush=True)
"""


def guarded(*paths):
    """What came of rendering each, in a process that is limited to 4 GB."""
    run = subprocess.run([sys.executable, "-c", GUARDED, *paths], capture_output=True, text=True)
    return run.stdout.splitlines() + [run.stderr[-500:] or "killed"] * len(paths)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    paths = [write_hostile(tmp_path_factory.mktemp("hostile"), name) for name in HOSTILE]
    return dict(zip(HOSTILE, guarded(*paths), strict=False))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
@pytest.mark.slow
@pytest.mark.parametrize("name", HOSTILE)
def test_refused_within_4_gb(outcomes, name):
    assert re.search(r"p\d+\.toml|a\.mid", outcomes[name])
    assert HOSTILE[name][1] in outcomes[name]


@pytest.mark.slow
def test_a_large_graph_compiles_on_a_small_stack(write):
    path = write(graph(f'n0 = {{ type = "harmonics", amplitudes = {[0.01] * 256} }}'))
    program = (
        "import threading, synthaudio as sa; threading.stack_size(2**20);"
        f"thread = threading.Thread(target=lambda: print(sa.render({path!r}).any()));"
        "thread.start(); thread.join()"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "True\n")


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (graph('n0 = { type = "sample", file = "nan.wav" }'), "5: instruments.it.nodes.n0.file"),
        ('master.effects = [{ type = "reverb", impulse = "nan.wav" }]', "1: master.effects"),
    ],
)
def test_recordings_are_decoded_last_but_their_faults_keep_their_place(write, text, key):
    write(text, "inner.toml")
    soundfile.write("nan.wav", [0, np.nan], 48_000, "FLOAT")
    with pytest.raises(sa.PresetError, match=rf"inner\.toml:{key}.*NaN"):
        sa.load(write('use = ["inner.toml"]'))
    with pytest.raises(sa.PresetError, match="is a cycle") as refusal:
        sa.load(write('use = ["inner.toml", "ring.toml"]', "ring.toml"))
    assert "NaN" not in str(refusal.value)
    with pytest.raises(sa.PresetError, match="NaN"):
        sa.Sample(file="nan.wav")


def test_the_longest_chain_loads(write):
    for name, text in (files(11, 'extends = "%"') | {"p11.toml": TONE}).items():
        write(text, name)
    assert list(sa.load("p0.toml").instruments) == ["it"]


def test_each_load_has_its_own_allowance(write):
    path = write(TONE + "#" * 1_500_000)
    assert sa.load(path).instruments and sa.load(path).instruments
