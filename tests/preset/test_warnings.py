"""What loads, but is unlikely to be meant, gets a warning that says where, and what to write."""

import warnings

import pytest
from in_process import run_command
from support import ROOT

import synthaudio as sa

TONE = '[instruments.a.nodes]\ntone = { type = "saw" }\nlevel = { type = "adsr" }\n'
SOUND = TONE + 'out = "tone * level"\n'


def track(notes, top=""):
    return f'{top}tracks = [{{ instrument = "a", notes = {notes} }}]\n{SOUND}'


def with_node(text):
    return f"{SOUND}{text}\n"


@pytest.fixture
def said(tmp_path):
    def said(text, action=sa.load):
        (path := tmp_path / "it.toml").write_text(text)
        with warnings.catch_warnings(record=True, action="always") as caught:
            action(path)
        return [str(warning.message).removeprefix(f"{path}:") for warning in caught]

    return said


@pytest.mark.parametrize(
    ("text", "start", "advice"),
    [
        (track('"(A4 W | B4 W)*2"'), "1: tracks[1].notes: ", "((A4 W) | (B4 W))"),
        (track('"(A4 H. | B4 Q C5 H)?"', 'meter = "3/4"\n'), "2: tracks[1].notes: ", "choice"),
        (track("[60, 4, 62, 4]"), "1: tracks[1].notes: 60 counts", 'write "C4" or -9'),
        (track('"$p"', 'phrases.p = "A4+72 Q"\n'), "1: phrases.p: 72 counts", '"C5"'),
        ('timeline = [{ play = "a", note = 48 }]\n' + SOUND, "1: timeline[1].note: ", '"C3"'),
        (
            with_node('k = "freq * 5"\nf = { type = "bandpass", input = "tone", q = "k" }'),
            "6: instruments.a.nodes.f.q: ",
            "gives 2200, which is held at 1000",
        ),
        (
            'params.r = 3\nmaster.effects = [{ type = "peak", q = "r * 500" }]\n' + SOUND,
            "2: master.effects[1].q: ",
            "0.01 to 1000",
        ),
        (
            with_node('t = "time * 2"\ne = { type = "adsr", decay = "t" }'),
            "6: instruments.a.nodes.e.decay: ",
            "when `time` is 0",
        ),
    ],
)
def test_a_surprise_is_warned_of(said, text, start, advice):
    (message,) = said(text)
    assert message.startswith(start)
    assert advice in message


@pytest.mark.parametrize(
    "text",
    [
        track('"((A4 W) | (B4 W))*2 (A4 Q | B4 Q)*4 (A4 W | B4 W)"'),
        track('"A9 Q 39 Q"'),
        'timeline = [{ play = "a", note = "A9" }]\n' + SOUND,
        with_node('f = { type = "bandpass", input = "tone", q = "freq * 2", freq = "time" }'),
        'extends = "door_creak"',
    ],
)
def test_what_is_plainly_meant_is_left_alone(said, text):
    assert said(text, lambda path: sa.render(path, duration=0.01)) == []


@pytest.mark.parametrize(
    ("settings", "out", "key"),
    [
        ("", "tone * exp(-time)", "tail"),
        ("stop = 0.2", "tone * level", "stop"),
        ("", "tone * exp(-time * 20)", None),
        ("tail = 3", "tone * exp(-time)", None),
        ("stop = 0.7", "tone * level", None),
    ],
)
def test_a_voice_that_is_cut_while_loud_is_warned_of(said, settings, out, key):
    messages = said(f'[instruments.a]\n{settings}\n{TONE}out = "{out}"', sa.render)
    assert [f"raise `{key}`" in message for message in messages] == [True] * bool(key)


def test_a_midi_number_as_the_note_to_render_is_warned_of():
    with pytest.warns(UserWarning, match='note: 60 counts semitones.*"C4"'):
        sa.render("kick", note=60)


@pytest.mark.slow
def test_the_examples_give_no_warning():
    done = run_command("check", ROOT / "docs" / "examples")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"RIFF\x24\0\0\0WAVEfmt ", "is a sound file.*sample"),
        (b"OggS\0\2\0\0", "is a sound file"),
        (b"MThd\0\0\0\6", r"is a MIDI file.*\.mid"),
        (b"\x89PNG\r\n\x1a\n\0\0", "is a binary file"),
        ("tempo = 90 # Бас".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_file_that_is_not_text_is_called_what_it_is(tmp_path, content, cause):
    (tmp_path / "it.toml").write_bytes(content)
    with pytest.raises(sa.PresetError, match=cause):
        sa.load(tmp_path / "it.toml")
