"""Chord symbols: their tones, their voicing on a track, and how the generators follow them."""

import random
import warnings
from itertools import groupby, pairwise, permutations, product

import pytest
from midi_support import messages
from sequencing import INSTRUMENTS, Performance, piece, steps_of

import synthaudio as sa
from synthaudio.music.chord_symbols import named_chord
from synthaudio.music.pitch import named_pitch

ROOTS = ["C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"]
# The tones of each chord on C, and the ways in which it is written.
SPELLINGS = {
    "C G": "C5 C(no3) Comit3",
    "C E G": "C CM Cmaj CMaj c",
    "C Eb G": "Cm Cmi Cmin CMin CMI C- C−",
    "C Eb Gb": "Cdim C° Co Cº Cm(b5)",
    "C E G#": "Caug C+ C(#5)",
    "C D G": "Csus2",
    "C F G": "Csus4 Csus C(sus4)",
    "C E G A": "C6 Cmaj6 CM6",
    "C Eb G A": "Cm6 C-6",
    "C E G A D": "C6/9 C69 C6(9) C6add9",
    "C Eb G A D": "Cm6/9 Cm69",
    "C E G Bb": "C7 Cdom7",
    "C E G B": "Cmaj7 CM7 CΔ CΔ7 C△7 C∆7 C^7 Cma7 CMa7 CMA7 CMAJ7",
    "C Eb G Bb": "Cm7 Cmin7 C-7 Cmi7",
    "C Eb G B": "CmM7 Cm(maj7) Cmmaj7 Cm/M7 C-Δ Cmin(Maj7)",
    "C Eb Gb Bb": "Cm7b5 Cm7(b5) Cm7♭5 Cm7-5 Cø Cø7 CØ",
    "C Eb Gb A": "Cdim7 C°7 Co7",
    "C E G# Bb": "C7#5 C7♯5 C+7 C7+ Caug7 C7aug C7+5",
    "C E G# B": "Cmaj7#5 C+M7",
    "C F G Bb": "C7sus4 C7sus Csus7 C7(sus4)",
    "C E G D": "Cadd9 Cadd2 C(add9) C(9) CMadd9",
    "C Eb G D": "Cmadd9 Cm(add9) Cm(9)",
    "C E G Bb D": "C9 C7(9) Cdom9",
    "C Eb G Bb D": "Cm9",
    "C E G B D": "Cmaj9 CΔ9",
    "C G Bb D F": "C11 C9sus4",
    "C Eb G Bb D F": "Cm11",
    "C Eb G Bb F": "Cm7(11) Cm7add11",
    "C E G Bb D A": "C13",
    "C Eb G Bb D F A": "Cm13",
    "C F G Bb D A": "C13sus4",
    "C E G Bb Db": "C7b9 C7(b9) C7-9",
    "C E G Bb Db A": "C13b9",
    "C E G Bb Db D#": "C7b9#9",
    "C E G Bb Db F#": "C7b9#11 C7(b9,#11) C7(b9)(#11) C7(♭9♯11)",
    "C E G B F#": "Cmaj7#11 CΔ(#11) Cmaj7(add#11)",
    "C E G Bb Ab": "C7b13",
    "C E Gb G# Bb Db D#": "C7alt Calt",
}


def class_of(name):
    return int(named_pitch(f"{name}4")) % 12


def voicings(track, home=0, **keys):
    instruments = {"tone": {**INSTRUMENTS["tone"], "note": home}}
    track = {"chords": track} if isinstance(track, str) else track
    notes = Performance(piece(track, instruments=instruments, **keys)).notes
    return [sorted(note.pitch for note in chord) for _, chord in groupby(notes, lambda n: n.on)]


def named(text):
    return [[named_pitch(name) for name in chord.split()] for chord in text.split("|")]


@pytest.mark.parametrize(("tones", "symbols"), SPELLINGS.items())
def test_a_symbol_has_its_tones_on_every_root_and_over_a_bass(tones, symbols):
    for symbol, (shift, root) in product(symbols.split(), enumerate(ROOTS)):
        expected = {(class_of(name) + shift) % 12 for name in tones.split()}
        for slash, bass in (("", root), ("/F♯", "F#")):
            chord = named_chord(root + symbol[1:] + slash)
            assert chord, symbol
            assert (set(chord.tones), chord.tones[0]) == (expected, class_of(root)), symbol
            assert chord.bass == class_of(bass)


def test_a_sign_after_the_letter_belongs_to_the_root():
    assert named_chord("Cb5") == named_chord("B5")
    assert named_chord("C#11") == named_chord("Db11")


@pytest.mark.parametrize(
    "word",
    ["H7", "C4", "C-4", "C8", "C77", "Cm5", "C/", "C/H", "C7(b9", "C7b9)", "Cadd", "C(no3,no5)"],
)
def test_what_is_not_a_chord_is_refused_by_key(word):
    with pytest.raises(sa.PresetError, match=r"^chords: .* is not a chord; write"):
        piece("x W", chords=f"{word} W")
    with pytest.raises(sa.PresetError, match=r"^tracks\[1\].chords: "):
        piece({"chords": f"{word} W"})


def test_mangled_symbols_are_read_or_refused():
    chance, symbols, read = random.Random(3), " ".join(SPELLINGS.values()).split(), 0
    for _ in range(5000):
        first, second = chance.sample(symbols, 2)
        word = first[: chance.randint(1, 9)] + second[chance.randint(1, 4) :]
        if chord := named_chord(word):
            read += 1
            assert len(set(chord.tones)) == len(chord.tones) > 1
    assert 1000 < read < 4900


def test_a_cadence_is_voiced_as_in_a_textbook():
    expected = named("E4 G4 C5 | F4 A4 C5 | F4 G4 B4 D5 | E4 G4 C5")
    assert voicings("C W F W G7 W C W") == expected


def test_each_chord_moves_the_voices_as_little_as_any_voicing_could():
    chance = random.Random(4)
    for kinds in (["", "m", "dim", "aug", "sus4"], ["7", "m7", "maj7", "m7b5", "6"]) * 3:
        symbols = [chance.choice(ROOTS) + chance.choice(kinds) for _ in range(40)]
        home = chance.randint(-20, 10)
        played = voicings(" Q ".join([*symbols, ""]), home)
        for symbol, (before, after) in zip(symbols[1:], pairwise(played), strict=True):
            reach = range(home - 9, home + 10)
            places = [[p for p in reach if p % 12 == tone] for tone in named_chord(symbol).tones]
            assert after in [sorted(voicing) for voicing in product(*places)]
            least = min(movement(before, voicing) for voicing in product(*places))
            assert movement(before, after) == least


def movement(before, after):
    orders = permutations(after)
    return min(sum(abs(a - b) for a, b in zip(before, order, strict=True)) for order in orders)


def test_a_large_chord_is_spread_out():
    (chord,) = voicings("Cm9 W")
    assert min(high - low for low, high in zip(chord, chord[2:], strict=False)) > 3


def test_a_slash_bass_is_lowest():
    for bass, (chord,) in ((bass, voicings(f"Am7/{bass} W")) for bass in ROOTS if bass != "A"):
        assert chord[0] % 12 == class_of(bass)
        assert 3 <= chord[1] - chord[0] < 15
        assert chord[1:] == voicings("Am7 W")[0]


def test_the_voicing_follows_a_note_that_a_param_sets():
    assert voicings("Am W", "pitch", params={"pitch": -24}) == named("E2 A2 C3")


def test_every_pass_is_voiced_alike():
    played = voicings({"chords": "C Q F Q Bb Q Eb Q Ab Q Db Q", "repeat": 2})
    assert played[:6] == played[6:]


def test_chords_take_all_that_notes_do():
    chords = "(Am@0.5 E)*2 N.C. Q | - Q B7(b9, #11)/D#@0.25 Q (C5 Q | C5 Q) $a+2"
    heard = Performance(piece({"chords": chords}, phrases={"a": "Gm Q"}))
    assert heard.beats == [0] * 3 + [0.5] * 3 + [3] * 7 + [4] * 2 + [5] * 3
    assert [note.velocity for note in heard.notes] == [0.5] * 6 + [0.25] * 7 + [1] * 5
    assert {pitch % 12 for pitch in heard.pitches[-3:]} == {*map(class_of, "ACE")}


def test_a_transposed_symbol_is_voiced_as_the_chord_that_it_becomes():
    phrases = {"a": "Am W C/E W"}
    assert voicings("$a $a+5 $a-13", phrases=phrases) == voicings(
        "Am W C/E W Dm W F/A W Abm W B/D# W"
    )


def test_a_chord_that_chance_leaves_out_keeps_its_length():
    heard = Performance(piece({"chords": "(C5 Q)?*200"}))
    assert heard.end == 200 * 24_000 and abs(len(heard.notes) / 2 - 100) < 29  # four deviations


def test_notes_take_symbols_that_cannot_be_pitches():
    symbols = "Am Q C/E Q G7sus4 Q F#m7(b5) Q Cmaj Q Gdom7 Q C+ Q E13 Q"
    assert voicings({"notes": symbols}) == voicings(symbols)


def test_what_can_be_pitches_still_is():
    played = voicings({"notes": "G7 Q C6 Q A5 Q C-1 Q C7+5 Q A4 E($a)"}, phrases={"a": "B4 Q"})
    assert played == named("G7 | C6 | A5 | C-1 | D5 C7 | A4 | B4")


@pytest.mark.parametrize(
    ("track", "advice"),
    [
        ({"notes": "Am W (G7 W)*2"}, r'tracks\[1\].notes: .*"G7" is a pitch.*write "Gdom7"'),
        ({"chords": "C W $a"}, r'tracks\[1\].chords: .*"C6" is a pitch.*write "Cmaj6"'),
        ({"notes": "G7 W $a"}, None),
        ({"notes": "Am W C5 W G7+B7 W 34 W"}, None),
        ({"chords": "Am W G7 W"}, None),
    ],
)
def test_a_pitch_that_looks_like_a_chord_among_chords_is_warned_of(track, advice):
    with pytest.warns(match=advice) if advice else warnings.catch_warnings(action="error"):
        piece(track, phrases={"a": "C6 W"})


@pytest.mark.parametrize(
    ("track", "complaint"),
    [
        ({"chords": "$b"}, r"tracks\[1\].chords: unknown phrase"),
        ({"chords": "((C Q)*9999)*9999"}, "notes a pass"),
        ({"chords": "C W", "notes": "C4 W"}, "exactly one of notes, chords"),
        ({"chords": "Am F"}, "not a length"),
        ({"notes": "Am W F W"}, '"F" is not a pitch.*Cmaj'),
    ],
)
def test_mistakes(track, complaint):
    with pytest.raises(sa.PresetError, match=complaint):
        piece(track)


def test_midi_export_has_the_same_voicing(tmp_path):
    sa.save_midi(piece({"chords": "C W F/A W"}), tmp_path / "it.mid")
    struck = [(m.time, m.note) for m in messages(tmp_path / "it.mid", "note_on") if m.velocity]
    assert sorted(struck) == [(0, 64), (0, 67), (0, 72), (2, 57), (2, 65), (2, 69), (2, 72)]


def by_bar(generate, chords, seed=0):
    """The pitch classes, or None for a rest, that a generator plays in each bar."""
    bars, position = {}, 0
    for pitch, length in steps_of({"generate": generate}, seed, chords=chords):
        bars.setdefault(position // 4, []).append(None if pitch is None else pitch % 12)
        position += length
    return list(bars.values())


@pytest.mark.parametrize("seed", range(8))
def test_a_bassline_plays_the_slash_bass(seed):
    bars = by_bar({"type": "bassline", "form": "A"}, "C W C/E W F/G W G7sus4/D W", seed)
    assert [bar[0] for bar in bars] == [*map(class_of, "CEGD")]
    assert bars[-1][-1] == class_of("D")


def test_an_arpeggio_plays_the_chord_over_a_slash_bass():
    bars = by_bar({"type": "arpeggio"}, "F/G W B7(b9, #11) W")
    assert set(bars[0]) == {*map(class_of, "FAC")}
    assert set(bars[1]) == {*map(class_of, ["B", "D#", "F#", "A", "C", "F"])}


def test_the_scale_bends_to_a_slash_bass():
    melody = {"type": "melody", "scale": "minor", "lengths": [8]}
    heard = {p for seed in range(8) for bar in by_bar(melody, "Am/G# W", seed) for p in bar}
    assert class_of("G#") in heard and class_of("G") not in heard


def test_where_there_is_no_chord_only_the_melody_goes_on():
    chords = "N.C. W D W NC W D W"
    for generate in ({"type": "arpeggio"}, {"type": "bassline", "form": "A"}):
        bars = by_bar(generate, chords)
        assert [set(bar) == {None} for bar in bars] == [True, False, True, False]
        assert bars[1][0] == bars[3][0] == class_of("D")
    for bar in by_bar({"type": "melody"}, chords):
        assert bar[0] in map(class_of, ["D", "F#", "A"])
