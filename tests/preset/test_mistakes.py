"""A wrong preset gets the file, the line, the key, the cause and a suggestion."""

import os
import pickle

import pytest

import synthaudio as sa

NODES = "[instruments.it.nodes]\n"
TONE = NODES + 'out = { type = "sine" }\n'
TRACK = '[[tracks]]\ninstrument = "it"\nnotes = "A4 Q"\n'
AT = "instruments.it.nodes"


@pytest.mark.parametrize(
    ("text", "start", "hint"),
    [
        ("\ntemp = 100", '2: temp: unknown key "temp"', 'did you mean "tempo"?'),
        ("Tempo = 100", "1: Tempo: unknown key", 'did you mean "tempo"?'),
        ("tempo = 0", "1: tempo: 0 is out of range", "use 4 to 2000"),
        ("tempo = nan", "1: tempo: nan is out of range", "use 4 to 2000"),
        ("master.gain = 1e999", "1: master.gain: inf is out of range", "-1e+30 to 1e+30"),
        ("tempo = true", "1: tempo: expected a number", "not true"),
        ("tempo = 2020-01-01", "1: tempo: expected a number", "not 2020-01-01"),
        ('seed = "7"', "1: seed: expected a number", "without quotes"),
        ("seed = 1.5", "1: seed: expected a whole number", "not 1.5"),
        ("format = 2\nnovelty = 1", "1: format:", "upgrade"),
        ("bars = 1\nduration = 2", "1: bars:", "not both"),
        ('tempo = "120,5"', "1: tempo: cannot read", "decimals with a point"),
        ('tempo = "spead"\n[params]\nspeed = 90', "1: tempo: unknown param", '"speed"?'),
        ('tempo = "x * 99"\n[params]\nx = 99', '1: tempo: "x * 99" gives 9801', "4 to 2000"),
        ('[tracks]\ninstrument = "it"', "1: tracks: expected a list", "[[double brackets]]"),
        ('use = ["footsep"]', "1: use[1]: unknown preset", 'did you mean "footstep"?'),
        ('use = ["./its.toml"]', "1: use[1]: there is no file", 'did you mean "it.toml"?'),
        ('use = ["it"]', "1: use[1]: no bundled preset", 'write "it.toml"'),
        ('use = ["./"]', "1: use[1]:", "is a folder"),
        ('use = ["a\\u0000.toml"]', "1: use[1]:", "there is no file"),
        ("use = ['\\\\host\\a.toml']", "1: use[1]:", "on another computer"),
        ('timeline = [{ play = "kick" }]', "1: timeline[1].play:", 'add "kick" to `use`'),
        ('timeline = [\n{ mark = "a" },\n{ paly = "a" }]', "3: timeline[2].paly:", '"play"?'),
        ('timeline = [{ set = "x", value = 2 }]\nparams.x = { default = 0, max = 1 }',
         "1: timeline[1].value: 2 is out of range", "at most 1"),
        ("[params]\nx = { default = 2, min = 0, max = 1 }", "2: params.x.default:", "0 to 1"),
        ("[params]\nx = { defualt = 2 }", "2: params.x.defualt:", 'did you mean "default"?'),
        ("[params]\nmy-knob = 1", "2: params.my-knob:", "letters, digits and _"),
        ('use = ["footstep"]\n[params]\nfootstep.wieght = 1', "3: params.footstep.wieght:",
         'did you mean "footstep.weight"?'),
        ('use = ["footstep"]\n[params]\nfootstep.weight = 99', "3: params.footstep.weight",
         "99 is out of range"),
        (NODES + 'tone = { type = "sine" }', f'1: {AT}: "out" is missing', 'out = "tone"'),
        (NODES + 'out = { type = "sawtooth" }', f"2: {AT}.out.type:", 'did you mean "saw"?'),
        (NODES + 'out = { tpye = "saw" }', f"2: {AT}.out.tpye:", 'did you mean "type"?'),
        (NODES + 'out = { type = "saw", frequency = 1 }', f"2: {AT}.out.frequency:", '"freq"?'),
        (NODES + 'out = { type = "saw", freq = "A4" }', f"2: {AT}.out.freq:", "hz(3)"),
        (NODES + 'out = { type = "saw", freq = "440 Hz" }', f"2: {AT}.out.freq:", "out units"),
        (NODES + 'out = { type = "lowpass", freq = 9 }', f"2: {AT}.out:", '"input" is missing'),
        (NODES + 'Tone = 1\nout = "tone"', f"3: {AT}.out: unknown name", '"Tone"?'),
        (NODES + 'out = "a"\na = "out"', f"2: {AT}.out:", "through a delay's input"),
        (NODES + 'out = "freq"\nfreq = "freq * 2"', f"3: {AT}.freq:", "choose another"),
        (NODES + "out = [1, 2, 3]", f"2: {AT}.out:", "[left, right]"),
        (NODES + 'lfo = { type = "sine" }\nout = { type = "adsr", attack = "lfo" }',
         f"3: {AT}.out.attack:", '"lfo" keeps moving'),
        (NODES + 'out = { type = "sine", freq = { type = "noise", seconds = "velocity" } }',
         f"2: {AT}.out.freq.seconds:", "use numbers and params"),
        ('master.gain = { type = "perlin", octaves = "n" }', "1: master.gain.octaves:", '"n"'),
        ('[instruments.""]\nnodes.out = 1', "1: instruments", "1 to 80 characters"),
        (TONE + TRACK + TRACK.replace('"it"', '"its"'), "7: tracks[2].instrument:", '"it"?'),
        (TONE + TRACK + "tempo = 90", "6: tracks[1].tempo:", "above the first [table]"),
        (TONE + "duration = 2", f"3: {AT}.duration:", "above the first [table]"),
        (TONE + "voices = 2", f"3: {AT}.voices:", "above its nodes"),
        (TONE + "legato = true", f"3: {AT}.legato:", "above its nodes"),
        ("[params]\nx = 1\ntempo = 90", "3: params.tempo:", "above the first [table]"),
        ('[params]\nx = 1\nuse = ["kick"]', "3: params.use:", "above the first [table]"),
    ],
)  # fmt: skip
def test_one_mistake_gets_one_full_message(complaints, text, start, hint):
    (message,) = complaints(text)
    assert message.startswith(f"it.toml:{start}")
    assert hint in message


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("tempo = 120,5", "decimals with a point"),
        ("master = { gain = 0,75 }", "decimals with a point"),
        ("bars = .5 # it’s short", "0 before the point"),
        ("bars = 1.", "digit after the point"),
        ("seed = 07", "leading 0"),
        ("description = “Rain”", "straight quotes"),
        ("tempo =\xa0120", "special space"),
        ("master.gain = −1", "plain -"),
        ("duration = 2 s", "leave out units"),
        ("meter = 3/4", "in quotes"),
        ("scene = shop", "in quotes"),
        ("timeline = [{ at = 3:1 }]", "in quotes"),
        ("export.loop = True", "lower case"),
        ('extends = "C:\\sounds\\a.toml"', "paths with /"),
        ("[instruments.flöte]", "accents or another script in quotes"),
        ("tempo: 120", "key = value"),
        ("// slow", "comment with #"),
        ("```toml", "``` lines"),
        ('description = "Rain', "close the quote"),
        ("master = { gain = 1 effects = [] }", "comma missing"),
        ("format = 1", "there twice"),
    ],
)
def test_what_is_not_toml_has_its_cause_named(complaints, line, hint):
    (message,) = complaints(f"format = 1\n{line}\n")
    assert message.startswith("it.toml:2: not valid TOML")
    assert hint in message


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1), ("utf-16-le", 1)])
def test_other_encodings_are_named(complaints, encoding, line):
    text = '\ndescription = "Flöte"' if line == 2 else "seed = 1"
    expected = f"it.toml:{line}: this is not UTF-8 text; save it as UTF-8"
    assert complaints(text.encode(encoding)) == [expected]


def test_an_empty_file_is_not_silence(complaints):
    assert "empty" in complaints("# nothing yet\n")[0]


def test_wrong_keys_values_and_names_come_together_and_each_only_once(complaints):
    messages = complaints(
        """tempo = 1
        timeline = [{ play = "lede" }, { at = -1, scene = "nowhere" }, 3]
        [params]
        depth = "deep"
        [instruments.lead]
        voices = "depth * 2"
        gaet = 1
        [instruments.lead.nodes]
        tone = { type = "saww" }
        soft = { type = "lowpass", inptu = "tone", freq = "cutof" }
        out = "soft * depth * levle"
        [[tracks]]
        instrument = "lead"
        notes = "A4 Z"
        [[tracks]]
        instrument = "led"
        notes = "$riff"
        """
    )
    assert [tuple(message.split(": ")[:2]) for message in messages] == [
        (f"it.toml:{line}", key)
        for line, key in [
            (1, "tempo"),
            (2, "timeline[2].at"),
            (2, "timeline[3]"),
            (2, "timeline[1].play"),
            (2, "timeline[2].scene"),
            (4, "params.depth"),
            (7, "instruments.lead.gaet"),
            (9, "instruments.lead.nodes.tone.type"),
            (10, "instruments.lead.nodes.soft.inptu"),
            (10, "instruments.lead.nodes.soft.freq"),
            (11, "instruments.lead.nodes.out"),
            (14, "tracks[1].notes"),
            (16, "tracks[2].instrument"),
            (17, "tracks[2].notes"),
        ]
    ]


def test_lines_are_found_past_text_that_looks_like_keys(complaints):
    (message,) = complaints(
        '''description = """
        [[layers.a.effects]] \\""" wet = 'no'
        """ # [layers.b]
        [[layers.a.effects]]
        type = 'echo'
        [[layers . "a".effects]]
        type = "echo"
        wet = { type = "ramp", points = [
          { at = 0, to = 1 }, # }, {
          { at = 1,
            to = true },
        ] }'''
    )
    assert message.startswith("it.toml:11: layers.a.effects[2].wet.points[2].to:")


@pytest.mark.parametrize("text", ['use = ["other.toml"]', 'extends = "other.toml"'])
def test_a_mistake_in_another_file_is_placed_there(write, complaints, text):
    write("\n\ntempo = 0", "other.toml")
    assert complaints(text)[0].startswith("other.toml:3: tempo:")


def test_a_file_that_is_used_twice_is_reported_once(write, complaints):
    write("tempo = 0", "other.toml")
    assert len(complaints('use = { a = "other.toml", b = "other.toml" }')) == 1


def test_an_inherited_key_is_placed_where_it_was_written(write, complaints):
    write('use = ["kick"]\ntimeline = [{ play = "kick" }]', "other.toml")
    (message,) = complaints('extends = "other.toml"\nuse = []')
    assert message.startswith("other.toml:2: timeline[1].play:")


def test_a_name_that_is_read_is_not_a_stray_key(write):
    text = 'tempo = "tempo"\n[params]\ntempo = 90\n' + NODES + 'tail = 0.5\nout = "tail"'
    assert sa.load(write(text)).knobs["tempo"].default == 90


def test_a_message_cannot_command_the_terminal(complaints):
    (message,) = complaints('"a\\u001b[2J\\nb" = 1')
    assert message.isprintable()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize(
    "text", ['extends = "./pipe"', NODES + 'out = { type = "sample", file = "pipe" }']
)
def test_a_pipe_is_never_opened(complaints, text):
    os.mkfifo("pipe")
    assert "is a device or a pipe" in complaints(text)[0]


def test_an_error_crosses_between_processes(write):
    with pytest.raises(sa.PresetError) as error:
        sa.load(write("tempo = 0"))
    assert pickle.loads(pickle.dumps(error.value)).mistakes == error.value.mistakes
