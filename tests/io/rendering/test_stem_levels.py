"""Asking for stems never changes the mix. Stems that are too loud are turned down together."""

import re

import pytest
from export_tools import read, tone
from support import cuts_a_voice, peak_db

import synthaudio as sa

# Its layers peak at 4 and at 1, and the master brings their sum back into range.
HOT = tone(1, freq=1000).replace(
    tracks=[{"instrument": "it", "layer": layer, "notes": "A5 Q"} for layer in ("loud", "soft")],
    layers={"loud": {"gain": 4}},
    master={"gain": 0.1},
)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.wav", {}),
        ("a.ogg", {}),
        ("a.flac", {"peak": -3}),
        ("a.wav", {"loudness": -14, "bits": 32}),
        ("a.wav", {"loudness": -14, "variations": 2}),
        ("a.wav", {"loudness": -14, "loop": True}),
    ],
)
def test_the_mix_has_the_same_bytes_with_stems(tmp_path, name, options):
    alone = {path: path.read_bytes() for path in sa.save(HOT, tmp_path / name, **options)}
    assert len(sa.save(HOT, tmp_path / name, stems=True, **options)) == 3 * len(alone)
    assert {path: path.read_bytes() for path in alone} == alone


@pytest.mark.parametrize(
    ("options", "highest"),
    [({}, -0.1), ({"loudness": -14}, -1), ({"loudness": -14, "peak": -2}, -2)],
)
def test_stems_are_turned_down_together_by_what_the_warning_says(tmp_path, options, highest):
    with pytest.warns(UserWarning, match="all stems were turned down") as told:
        files = sa.save(HOT, tmp_path / "a.wav", stems=True, bits=24, **options)
    mix, loud, soft = (peak_db(read(path)) for path in files)
    (cut,) = re.findall(r"down by (\S+) dB", "".join(str(warning.message) for warning in told))
    assert loud == pytest.approx(highest, abs=0.1)  # a true peak lies a little above the samples
    assert loud - soft == pytest.approx(12.04, abs=0.01)
    assert soft + float(cut) - mix == pytest.approx(6.02, abs=0.01)  # the mix is 0.1 * (4 + 1)


def test_float_stems_keep_their_level(tmp_path):
    with pytest.warns(UserWarning, match="a stem .* which a float file keeps"):
        mix, loud, _ = map(read, sa.save(HOT, tmp_path / "a.wav", stems=True, bits=32))
    assert abs(loud).max() / abs(mix).max() == pytest.approx(8)


@cuts_a_voice
def test_the_manifest_gives_each_file_its_own_level(tmp_path):
    text = '[instruments.a]\ngate = 1\nnodes = { s = { type = "sine" }, out = "4 * s" }\n'
    (tmp_path / "a.toml").write_text(text + "[master]\ngain = 0.1")
    with pytest.warns(UserWarning, match="all stems"):
        manifest = sa.build(tmp_path / "a.toml", tmp_path, stems=True, jobs=1)
    for file, level in zip(manifest["sounds"]["a"]["files"], (-7.96, -0.1), strict=True):
        assert peak_db(read(tmp_path / file["path"])) == pytest.approx(level, abs=0.01)
        assert (file["peak"], file["true_peak"]) == pytest.approx((level, level), abs=0.1)
