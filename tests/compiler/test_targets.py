"""Other CPUs: those that this one can stand in for are run, and the rest are cross-compiled."""

import struct

import pytest
from llvmlite import binding
from soundlab import played
from specimens import EFFECTS, NODES, as_effect, modulated, specimen
from support import difference_db, peak_db

import synthaudio as sa
from synthaudio.compiler import cache, llvm
from synthaudio.compiler.kernels.fourier import transform_code
from synthaudio.compiler.subset.translation import translate
from synthaudio.plan.machine import CALLBACK, EXPORTED
from synthaudio.plan.voicings import kernel_for

NEEDS = {"x86-64": "sse2", "x86-64-v3": "avx2", "x86-64-v4": "avx512dq"}
TARGETS = [
    llvm.Target("x86_64-unknown-linux-gnu", "x86-64"),
    llvm.Target("x86_64-unknown-linux-gnu", "x86-64-v4"),
    llvm.Target("x86_64-pc-windows-msvc-elf", "x86-64"),  # llvmlite's JIT uses ELF on Windows
    llvm.Target("x86_64-pc-windows-msvc-elf", "x86-64-v4"),
    llvm.Target("x86_64-apple-darwin", "x86-64-v3"),
    llvm.Target("aarch64-unknown-linux-gnu", "generic"),
    llvm.Target("arm64-apple-darwin", "apple-m1"),
]


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    """Every node, effect and function, in more voices than one group of lanes holds."""
    folder = tmp_path_factory.mktemp("targets")
    nodes = {tag: modulated(tag, specimen(tag, folder), sa.expr("wobble")) for tag in NODES}
    nodes["crush"] = specimen("crush") | {"bits": 20}  # rounding could tip a coarse step either way
    nodes["maths"] = "floor(time * 99) * 0.1 + 2 ** sine + log2(2 + saw) + sqrt(sin(sine) + 2)"
    effects = [as_effect(specimen(tag)) for tag in EFFECTS if tag != "crush"]
    timeline = [{"at": n / 999, "note": n, "position": [n - 9, 0, -2]} for n in range(20)]
    out = f"({' + '.join(nodes)}) * 0.01"
    return played(
        timeline, out, nodes | {"wobble": "0.2 * exp(-9 * time)"}, effects=effects, stop=0.05
    )


def afresh(preset):
    """Render without the kernels that an earlier render left to be shared."""
    kernel_for.cache_clear()
    transform_code.cache_clear()
    try:
        return sa.render(preset)
    finally:
        transform_code.cache_clear()  # it may be for another number of lanes than the next test's


@pytest.mark.parametrize("cpu", NEEDS)
@pytest.mark.slow
def test_an_older_cpu_makes_the_same_sound(everything, cpu, monkeypatch):
    if not binding.get_host_cpu_features().get(NEEDS[cpu]):
        pytest.skip(f"this CPU cannot run {cpu}")
    native = afresh(everything)
    monkeypatch.setenv("SYNTHAUDIO_CPU", cpu)
    assert llvm.host().cpu == cpu
    # Without fused multiply-adds, rounding differs as it does from the numpy path.
    assert difference_db(afresh(everything), native) - peak_db(native) < -80


def test_sixteen_lanes_make_the_same_sound_as_eight(everything, monkeypatch):
    sounds = []
    for lanes in 8, 16:
        monkeypatch.setattr(llvm.Target, "lanes", lanes)
        sounds.append(afresh(everything))
    assert difference_db(*sounds) - peak_db(sounds[0]) < -80


def unresolved(code):
    """The undefined symbols of a 64-bit ELF or Mach-O object."""

    def read(layout, at):
        return struct.unpack_from(f"<{layout}", code, at)

    if code.startswith(b"\x7fELF"):
        (first,), (count,) = read("Q", 40), read("H", 60)
        sections = [read("4xI16xQQI", first + 64 * n) for n in range(count)]
        _, table, size, link = next(section for section in sections if section[0] == 2)
        symbols = [read("I2xH", at) for at in range(table + 24, table + size, 24)]
        names = sections[link][1]
    else:
        assert read("I", 0) == (0xFEEDFACF,)
        at = 32
        while read("I", at) != (2,):
            at += read("I", at + 4)[0]
        table, count, names = read("III", at + 8)
        symbols = [read("IxB", table + 16 * n) for n in range(count)]
    return {code[names + name :].split(b"\0")[0].decode() for name, home in symbols if not home}


@pytest.mark.parametrize("target", TARGETS, ids="{0.triple}-{0.cpu}".format)
@pytest.mark.slow
def test_code_for_another_machine_needs_no_library(everything, target, monkeypatch):
    texts, assemble = set(), llvm.assemble
    monkeypatch.setattr(llvm.Target, "lanes", target.lanes)
    monkeypatch.setattr(llvm, "assemble", lambda text, on: texts.add(text) or assemble(text, on))
    with monkeypatch.context() as cold:
        cold.setattr(cache, "read", lambda key: None)
        cold.setattr(cache, "write", lambda key, content: None)
        afresh(everything)
    assert len(texts) >= 3  # the voices, the effects, and the reverb's transforms
    for text in texts:
        assert unresolved(assemble(text, target)) == set()
    needy = "define float @f(float %x) {\n%y = call float @llvm.sin(float %x)\nret float %y\n}"
    assert unresolved(assemble(needy, target)) & {"sinf", "_sinf"}


@pytest.fixture(scope="module")
def runtime_text():
    return translate(EXPORTED).text + CALLBACK


# Plain x86-64 lacks SSE4, and so has no instruction for floor. Each of these takes seconds.
@pytest.mark.parametrize(
    "target", [TARGETS[n] for n in (2, 4, 5, 6)], ids="{0.triple}-{0.cpu}".format
)
@pytest.mark.slow
def test_the_runtime_for_another_machine_needs_no_library(runtime_text, target):
    assert unresolved(llvm.optimise_and_assemble(runtime_text, target)) == set()
