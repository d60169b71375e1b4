"""Presets that pass a limit or hold a cycle, each at as high a cost as could be found."""

import numpy as np
import soundfile
from midi_support import smf

TONE = '[instruments.it.nodes]\nout = { type = "sine" }\n'
REVERB = '{ type = "reverb", seconds = 30, damping = 0.5 },'


def each(count, pattern):
    """The pattern that many times, with # as the number and % as the next."""
    return "".join(pattern.replace("#", str(n)).replace("%", str(n + 1)) for n in range(count))


def graph(nodes, name="it", keys=""):
    return f'[instruments.{name}]\n{keys}\n[instruments.{name}.nodes]\nout = "n0"\n{nodes}\n'


def files(count, pattern):
    return {f"p{n}.toml": pattern.replace("%", f"p{n + 1}.toml") for n in range(count)}


def fan(count, source):
    return "[use]\n" + each(count, f'a# = "{source}"\n')


def on_layers(count):
    return each(count, '[[tracks]]\ninstrument = "it"\nlayer = "l#"\nnotes = "A4 Q"\n')


def notes(count, delay="10"):
    """That many events: strokes of keys that are far from sorted."""
    strokes = (f"{delay} {n * 37 % 128:02x} 40 {delay} {n * 37 % 128:02x} 00 " for n in range(128))
    return bytes.fromhex("00 90 3c 00") + bytes.fromhex("".join(strokes)) * (count // 256)


def song(*tracks, kind=1):
    return {"p0.toml": 'extends = "a.mid"', "a.mid": smf(*tracks, kind=kind)}


def songs(count, *tracks):
    """Different files, each the source of a track."""
    track = '[[tracks]]\ninstrument = "it"\nfile = "#.mid"\npart = 1\n'
    different = {f"{n}.mid": smf(*tracks, division=96 + n) for n in range(count)}
    return {"p0.toml": TONE + each(count, track)} | different


NOTE, TEMPO, METER = map(bytes.fromhex, ("00 90 3c 40", "01 ff 51 03 070000", "60 ff 58 02 0102"))
GAP = bytes.fromhex("ff ff ff 7f 90 3c 40")
SINES = each(1000, 'n# = { type = "sine" }\n').partition("n999")[0]
RAMP = '{ type = "ramp", points = [' + "{at=1,to=1}," * 256 + "] }"
SUM = '"' + "1+" * 4000 + '1"'
DELAY = 'n0 = { type = "delay", input = 1, time = 30, max_time = 30 }'
ALL_AT_ONCE = "timeline = [" + each(64, '{ at = 0, play = "a" },') + ']\nuse = { a = "%" }\n'

# Each is the text of p0.toml or a set of files with it, with what its refusal says.
HOSTILE = {
    "huge file": ("#" * 2_000_001, "2,000,000 bytes"),
    "deep lists": ("a = " + "[" * 100_000 + "]" * 100_000, "nest 24 deep"),
    "lists a little too deep": ("a = " + "[" * 30 + "]" * 30, "nest 24 deep"),
    "deep keys": (each(1000, "k#" + ".a" * 900 + " = 1\n"), "nest 24 deep"),
    "deep table": ("[a" + ".a" * 900 + "]\n" + each(100_000, "k# = 1\n"), "nest 24 deep"),
    "long number": ("seed = " + "9" * 5000, "thousands of digits"),
    "long name": (f"[layers.{'a' * 81}]", "1 to 80 characters"),
    "many wrong keys": (each(100_000, "k# = 1\n"), "after 50 mistakes"),
    "many wrong names": (
        graph(each(999, f'{"n" * 70}# = "{"n" * 69}m#"\n')),
        "after 50 mistakes",
    ),
    "one wrong name many times": (
        graph(SINES.replace("n1 =", "#") + f'a = "{"typo+" * 1900}1"'),
        '"typo"',
    ),
    "one wrong file many times": (
        files(8, fan(2, "@").replace("@", "%")) | {"p8.toml": each(25, "temp# = 1\n")},
        '"temp0"',
    ),
    "many params": (
        {"p0.toml": fan(128, "p1.toml"), "p1.toml": each(1000, "params.p# = 1\n")},
        "15,000 nodes, points, params",
    ),
    "many commands": ("timeline = [" + '{mark="m"},' * 159_000 + "]", "40,000 timeline entries"),
    "many values": ("timeline = [" + "1," * 990_000 + "]", "160,000 keys or list entries"),
    "long expression": (graph(f'n0 = "{"1+" * 5000}1"'), "10000 characters"),
    "deep expression": (graph(f'n0 = "{"(" * 4000}1{")" * 4000}"'), "64 deep"),
    "many long expressions": (graph(each(200, f"n# = {SUM}\n")), "200,000 symbols"),
    "long expressions in a graph": (graph(each(2, f"n# = {SUM}\n")), "10,000 numbers"),
    "long expressions in a timeline": (
        "timeline = [" + each(200, f'{{ at = {SUM}, mark = "m" }},') + "]",
        "200,000 symbols",
    ),
    "many notes": (f'phrases.a = "{"C4 Q " * 390_000}"', "200,000 symbols"),
    "many nodes": (graph(SINES + "a = 1\nb = 1"), "the limit is 1000"),
    "many inner nodes": (
        graph(each(600, 'n# = { type = "sine", freq = { type = "sine" } }\n')),
        "1,000 nodes",
    ),
    "many long ramps": (graph(each(300, f"n# = {RAMP}\n")), "15,000 nodes, points"),
    "many instruments of many nodes": (each(60, graph(SINES, "i#")), "the limit is"),
    "many costly nodes": (
        graph(each(998, 'n# = { type = "ladder", input = "n%", freq = "n%" }\n') + "n998 = 1"),
        "40,000 operations",
    ),
    "many voices": (graph("n0 = 1", keys="voices = 1025"), "1 to 1024"),
    "many sends": (
        each(128, "[layers.l#]\nsends = { SENDS }\n").replace("SENDS", each(99, "l# = 1, ")),
        "2,000 instruments, layers, sends and effects",
    ),
    "many named layers": (TONE + on_layers(1000), "128 layers"),
    "node cycle": (graph(each(990, 'n# = "n%"\n') + 'n990 = "n0"'), "is a cycle"),
    "layer cycle": ("layers.a.sends.b = 1\nlayers.b.sends.a = 1", "is a cycle"),
    "phrase cycle": ('phrases = { a = "$b", b = "$a" }', "is a cycle"),
    "phrase chain": (each(1000, 'phrases.p# = "$p%"\n') + 'phrases.p1000 = "A4 Q"', "12 deep"),
    "phrase explosion": (
        each(9, 'phrases.p# = "$p%*9"\n') + 'phrases.p9 = "A4 Q"',
        "1,000,000 notes",
    ),
    "uses itself": (fan(128, "p0.toml"), "p0.toml -> p0.toml is a cycle"),
    "extends and uses in a ring": (
        {"p0.toml": 'extends = "p1.toml"', "p1.toml": 'use = ["p0.toml"]'},
        "p0.toml -> p1.toml -> p0.toml is a cycle",
    ),
    "extends chain": (files(20, 'extends = "%"'), "12 deep"),
    "use chain": (files(20, 'use = ["%"]'), "12 deep"),
    "wide and deep fan": (
        files(8, fan(128, "@").replace("@", "%")) | {"p8.toml": TONE},
        "512 preset files",
    ),
    "fan of large presets": (
        {"p0.toml": fan(128, "p1.toml"), "p1.toml": graph(SINES)},
        "the limit is",
    ),
    "chain over a large preset": (
        files(11, 'extends = "%"')
        | {"p11.toml": "timeline = [" + each(12_000, '{ at = #, mark = "m" },') + "]"},
        "the limit is",
    ),
    "longest timeline, then a cycle": (
        "timeline = ["
        + each(39_000, '{ at = #, play = "it", pan = 1 },\n')
        + "]\n"
        + graph('n0 = "n0"'),
        "is a cycle",
    ),
    "long render": ('timeline = [{ at = 1e6, play = "it" }]\n' + TONE, "24 hours"),
    "dense notes": (
        "tempo = 2000\nduration = 60\n"
        + TONE
        + each(1000, '[[tracks]]\ninstrument = "it"\nnotes = "A4+B4+C4 1024"\n'),
        "20,000",
    ),
    "delays in many voices": (graph(DELAY, keys="voices = 1024"), "MB"),
    "many reverbs": (TONE + each(50, f"[layers.l#]\neffects = [{REVERB * 32}]\n"), "MB"),
    "a delay for each layer": (graph(DELAY, keys="voices = 32") + on_layers(128), "MB"),
    "reverbs for each layer": (
        graph("n0 = 1", keys=f"effects = [{REVERB * 2}]") + on_layers(128),
        "MB",
    ),
    "plays within plays": (files(8, ALL_AT_ONCE) | {"p8.toml": TONE}, "MB"),
    "many noise tables": (
        graph(each(999, 'n# = { type = "noise", color = "pink", seconds = 59.# }\n')).replace(
            '"n0"', '"' + each(999, "n#+") + '0"'
        ),
        "samples",
    ),
    "one recording many times": (
        graph(each(999, 'n# = { type = "sample", file = "long.ogg" }\n')),
        "samples",
    ),
    "lengths with no common measure": (
        f'phrases.a = "{each(9000, "A4 900.#1 ")}"\nphrases.b = "$a*999"',
        "1,000,000 notes",
    ),
    "many lengths of many digits": (
        f'phrases.a = "{each(60_000, "A4 3.#14159265358979 ")}"',
        "10,000 different note lengths",
    ),
    "many MIDI events": (song(notes(1_300_000)), "500,000 MIDI events"),
    "many MIDI events, far apart": (song(notes(690_000, "81 80 80 00")), "500,000 MIDI events"),
    "many MIDI events in all": (songs(4, notes(300_000)), "500,000 MIDI events"),
    "many MIDI tempos": (song(TEMPO * 590_000), "50,000 tempos"),
    "many MIDI meters": (song(METER * 690_000), "50,000 tempos"),
    "MIDI meters past a timeline's limit": (song(METER * 49_000), "40,000 timeline entries"),
    "many MIDI files": (songs(200, NOTE), "128 different MIDI files"),
    "many MIDI parts": (song(*[NOTE] * 49_000, kind=2), "8,192 parts"),
    "longest MIDI file, then many tracks": (song(notes(490_000), *[NOTE] * 1100), "1,024 tracks"),
    "longest MIDI file, then a gap": (song(notes(499_000) + GAP), "24 hours"),
    "longest tempo map, then a gap": (song(TEMPO * 39_000 + GAP), "24 hours"),
    "one MIDI file many times": (
        song(notes(499_000)) | {"p0.toml": fan(128, "a.mid")},
        "taken from MIDI files",
    ),
}


def write_hostile(folder, name):
    texts = HOSTILE[name][0]
    for file, text in (texts if isinstance(texts, dict) else {"p0.toml": texts}).items():
        (folder / file).write_bytes(text.encode() if isinstance(text, str) else text)
    if "long.ogg" in texts:  # Opus is the slowest to decode
        with soundfile.SoundFile(folder / "long.ogg", "w", 48_000, 1, "OPUS") as sound:
            for _ in range(2**7):
                sound.write(np.sin(np.arange(2**16) * 0.1) / 2)
    return folder / "p0.toml"
