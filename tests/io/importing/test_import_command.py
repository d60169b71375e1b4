"""`synthaudio import` takes a file or the text itself, and loses nothing."""

import pytest
import soundfile

from synthaudio.cli.main import run
from synthaudio.io.importing import preset_text

CALL = "zzfx(...[,0,440,,.2]); // é"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_preset_passes_check_and_renders_at_the_rate_of_the_original(capsys):
    assert run(["import", CALL, "beep"]) == 0
    assert run(["check", "beep.toml"]) == run(["render", "beep.toml", "beep.wav"]) == 0
    assert capsys.readouterr().err == ""
    info = soundfile.info("beep.wav")
    assert (info.samplerate, info.duration) == (44_100, pytest.approx(0.3, abs=0.002))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_gives_the_same_as_its_text(tmp_path, encoding):
    (tmp_path / "beep (1).js").write_bytes(f"{CALL}\r\n".encode(encoding))
    assert run(["import", "beep (1).js", "beep.toml"]) == 0
    assert (tmp_path / "beep.toml").read_text() == preset_text(CALL)


def test_text_too_long_for_a_file_name_is_still_text():
    assert run(["import", f'{{{" " * 5000}"wave_type": 2}}', "beep.toml"]) == 0


@pytest.mark.parametrize(
    ("source", "out", "message"),
    [
        (CALL, "mine.toml", "mine.toml is there already"),
        (CALL, "mine", "mine.toml is there already"),
        (CALL, "beep.wav", "ends in .toml"),
        (CALL, "nowhere/beep.toml", "there is no folder nowhere"),
        ("missing.json", "beep.toml", "missing.json: No such file"),
        ("bad.json", "beep.toml", "bad.json: wave_type: expected 0 to 3, not 9"),
        ("", "beep.toml", "expected jsfxr's JSON"),
    ],
)
def test_a_mistake_changes_no_file(tmp_path, capsys, source, out, message):
    files = {"mine.toml": "# my work", "bad.json": '{"wave_type": 9}'}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert run(["import", source, out]) == 2
    assert message in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files
