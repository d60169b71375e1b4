"""Each of the studio's jobs is done in Chromium, and judged by the sound that the page makes."""

import io
import re
import zipfile

import numpy as np
import pyloudnorm
import pytest
from page_tools import choose, pitch, replace, spectrum, values
from studio_tools import until
from support import RATE

import synthaudio as sa
from synthaudio.cli.main import run
from synthaudio.preset.finding import bundled_names, find

pytestmark = pytest.mark.slow


def amplitude(audio, hertz):
    """From the energy of a band, as notes begin afresh within the stretch."""
    power = abs(np.fft.rfft(audio[:, 0])) ** 2
    near = abs(np.fft.rfftfreq(len(audio), 1 / RATE) / hertz - 1) < 0.2
    return pytest.approx(2 * np.sqrt(power[near].sum()) / len(audio), abs=0.015)


def lufs(audio):
    return pyloudnorm.Meter(RATE).integrated_loudness(np.pad(audio, ((0, RATE // 2), (0, 0))))


def difference(heard, wanted):
    """The largest difference from their first sound on, as a share of the peak."""
    peak = abs(wanted).max()
    heard, wanted = (x[np.argmax(abs(x[:, 0]) > peak / 100) :] for x in (heard, wanted))
    return abs(heard[: len(wanted)] - wanted).max() / peak


def assert_same(heard, wanted):
    """They agree to the 80 dB that an export promises."""
    assert difference(heard, wanted) < 1e-4


def held(studio, key):
    """The sound of a key that is down until it is heard, as its player may have yet to open."""
    studio.page.keyboard.down(key)
    audio = studio.listen(0.2)
    studio.page.keyboard.up(key)
    studio.wait_for_silence()
    return audio


def downloaded(studio, format, variations=1):
    studio.button("Download…").click()
    studio.page.get_by_label("Format").select_option(format)
    studio.page.get_by_label("Variations").fill(str(variations))
    with studio.page.expect_download() as download:
        studio.button("Download").click()
    return download.value.path().read_bytes()


def save_as(studio, name, how):
    studio.page.get_by_label("Name", exact=True).fill(name)
    studio.page.get_by_label(how).check()
    studio.page.keyboard.press("Enter")
    studio.page.locator("#notice", has_text=f"Saved {name}.toml").wait_for()


# Finding


def test_a_sound_is_found_heard_and_made_the_start_of_another(studio, server):
    page, original = studio.page, find("laser").read_bytes()
    options = page.get_by_role("listbox").get_by_role("option")
    assert sorted(options.all_inner_texts()) == sorted([*bundled_names(), "beep", "song"])
    assert len(studio.take()) == 0  # nothing sounds until it is asked for

    page.keyboard.press("/")
    page.keyboard.type("BLASTER steel cable")
    assert options.all_inner_texts() == ["laser"]
    assert_same(studio.hear(lambda: page.keyboard.press("ArrowDown")), sa.render("laser"))

    studio.hear(lambda: studio.slider("power").fill("0.9"))
    page.keyboard.press("Control+s")
    save_as(studio, "cannon", "Extend this one")
    written = (server.folder / "cannon.toml").read_text()
    assert written == 'extends = "laser"\n\n[params]\npower = 0.9\n'
    assert find("laser").read_bytes() == original
    studio.settle()
    assert_same(studio.hear(studio.button("Play").click), sa.render("laser", params={"power": 0.9}))

    page.get_by_label("Search").fill("")
    beep = sa.render(server.folder / "beep.toml")
    assert_same(studio.hear(lambda: choose(studio, "beep")), beep)
    assert "cannon" in options.all_inner_texts()


def test_a_timeline_plays_as_it_renders(blank, server):
    (path := server.folder / "a_pair.toml").write_text("""use = ["beep.toml"]
        timeline = [{ at = 0, play = "beep", pan = -1 }, { at = 0.2, play = "beep", note = "E5" }]
    """)
    studio = blank.open(server.address)
    for _ in range(2):
        assert_same(studio.hear(studio.button("Play").click), sa.render(path))
    assert pitch(studio.hear(lambda: studio.page.keyboard.press("a", delay=200))) == 261.6


def test_pasted_settings_become_a_preset(studio, server):
    paste = """(text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text", text);
        document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }"""
    heard = studio.hear(lambda: studio.page.evaluate(paste, "zzfx(...[,0,660,,.2,.1])"))
    assert pitch(heard) == 660
    studio.button("Save").click()
    save_as(studio, "blip", "Copy it")
    # It runs at 44.1 kHz, against whose samples a block of 128 frames can begin in five places.
    engines = [sa.Engine(server.folder / "blip.toml") for _ in range(5)]
    for blocks, engine in enumerate(engines):
        engine.render(128 * (5 + blocks)), engine.play("sound")
    assert min(difference(heard, engine.render(RATE // 3)) for engine in engines) < 1e-4

    studio.button("Import jsfxr or ZzFX…").click()
    studio.page.get_by_label("Settings to import").fill("alert(1)")
    studio.button("Import").click()
    assert "ZzFX" in studio.page.locator("#import-dialog .cause:not(:empty)").inner_text()


# Shaping


def test_a_build_that_ends_leaves_what_is_being_typed(studio):
    turn_and_type = """(slider) => {
        slider.value = 2, slider.dispatchEvent(new Event("input"));
        document.getElementById("seed").value = "78";
    }"""
    studio.slider("ratio").evaluate(turn_and_type)
    studio.settle()
    assert studio.page.get_by_label("Seed", exact=True).input_value() == "78"


def test_a_slider_and_a_dragged_number_are_heard(studio):
    page = studio.page
    assert pitch(studio.hear(lambda: studio.slider("ratio").fill("2"))) == 880

    def drag():
        box = page.locator("#colours > div", has_text="tone = ").locator(".number").bounding_box()
        page.mouse.move(x := box["x"] + 3, y := box["y"] + 6)
        page.mouse.down()
        page.mouse.move(x + 4 * 50, y)
        page.mouse.up()

    assert pitch(studio.hear(drag)) == 930
    assert '"freq * ratio + 50"' in studio.text.input_value()
    assert spectrum(studio.hear(lambda: page.keyboard.press("Alt+ArrowUp"))).argmax() == 4 * 931
    assert '"freq * ratio + 51"' in studio.text.input_value()

    # A default that is typed wins over its slider.
    assert pitch(studio.hear(lambda: replace(studio, "default = 1,", "default = 3,"))) == 1371
    assert values(studio) == ["3", "0.25"]


def test_a_mistake_is_shown_at_its_line_while_the_last_good_version_plays(studio):
    page = studio.page
    replace(studio, "tone * shape", "tone * shap")
    problem = page.locator("#problems li").inner_text()
    assert re.fullmatch(r'Line 16\s*instruments.beep.nodes.out: .*did you mean "shape"\?', problem)
    assert page.locator("#colours .mistake").inner_text().startswith("out = ")
    assert pitch(studio.hear(lambda: page.keyboard.press("Control+Enter"))) == 440
    assert pitch(studio.hear(lambda: studio.slider("ratio").fill("1.5"))) == 660

    studio.hear(lambda: replace(studio, "tone * shap", "wobble * shape"))
    assert page.locator("#problems li, #colours .mistake").count() == 0
    replace(studio, "gate = 0.3", "gate = 0.3\nnote = 60")
    assert page.locator("#problems .warning").inner_text().startswith("Line 10")


def test_any_node_is_heard_and_seen_alone(studio):
    page = studio.page
    assert (page.locator("#graph button").count(), page.locator("#graph path").count()) == (5, 4)
    assert pitch(studio.hear(studio.button("Node wobble").click)) == 150
    assert page.locator("#range").inner_text() == "−1 to 1"
    assert studio.number("length") == 0.32
    assert pitch(studio.hear(lambda: replace(studio, "freq = 150", "freq = 250"))) == 250

    # A node may be a pitch in hertz, which must not reach the speakers as it is.
    studio.hear(lambda: replace(studio, "drift =", 'hertz = "4000 + 900 * wobble"\ndrift ='))
    assert abs(studio.hear(studio.button("Node hertz").click)).max() == pytest.approx(0.25)
    assert page.locator("#range").inner_text().endswith("to 4900")
    studio.button("hertz alone ×").click()
    assert pitch(studio.hear(studio.button("Play").click)) == 440


# Exploring and seeing


def test_seeds_chance_locks_and_history(studio, server):
    page, path = studio.page, server.folder / "beep.toml"
    heard = studio.hear(lambda: page.keyboard.press("n"))
    seed = int(page.get_by_label("Seed", exact=True).input_value())
    assert seed != 0
    assert_same(heard, sa.render(path, seed=seed))

    studio.button("Lock level").click()
    heard = studio.hear(studio.button("Randomise").click)
    random, level = map(float, values(studio))
    assert level == 0.25
    assert_same(heard, sa.render(path, seed=seed, params={"ratio": random}))
    mutated = [random]
    for _ in range(8):
        page.keyboard.press("m")
        mutated.append(float(values(studio)[0]))
    assert 0 < abs(np.diff(mutated)).max() <= 0.12 * 3.5 + 0.005
    assert values(studio)[1] == "0.25"

    history = page.get_by_label("History")
    assert pitch(studio.hear(lambda: history.select_option(index=2))) == 440 * random
    assert pitch(studio.hear(lambda: page.keyboard.press("Control+z"))) == 440
    assert_same(studio.hear(studio.button("Step back").click), sa.render(path))
    assert_same(studio.hear(studio.button("Step forward").click), sa.render(path, seed=seed))


def test_two_versions_are_compared_at_equal_loudness(studio):
    quiet = studio.hear(studio.button("Play").click)
    studio.button("B").click()
    studio.hear(lambda: studio.slider("level").fill("0.75"))
    studio.hear(lambda: replace(studio, "ratio + 0", "ratio + 2560"))
    a, b = (
        studio.hear(studio.button("A").click),
        studio.hear(lambda: studio.page.keyboard.press("b")),
    )
    assert (pitch(a), pitch(b)) == (440, 3000)
    assert lufs(a) == pytest.approx(lufs(quiet), abs=0.1) == lufs(b)
    studio.button("Stop comparing").click()
    assert lufs(studio.hear(studio.button("Play").click)) > lufs(quiet) + 12


def test_the_scope_shows_the_sound(studio, server):
    replace(studio, "gate = 0.3", "gate = 1.48")
    studio.hear(lambda: replace(studio, '"tone * shape', '"tone * exp(-2 * time) * shape'))
    (path := server.folder.parent / "long.toml").write_text(studio.text.input_value())
    audio = sa.render(path)
    assert studio.number("length") == round(len(audio) / RATE, 2)
    assert studio.number("peak") == pytest.approx(20 * np.log10(abs(audio).max()), abs=0.051)
    # 0.1 LU is the tolerance of EBU Tech 3341.
    wanted = pyloudnorm.Meter(RATE).integrated_loudness(audio)
    assert studio.number("loudness") == pytest.approx(wanted, abs=0.1)

    column = """([id, share]) => {
        const canvas = document.getElementById(id);
        const { width, height } = canvas;
        const { data } = canvas.getContext("2d").getImageData(share * width, 0, 1, height);
        return [...data].flatMap((green, n) => (n % 4 === 1 ? [green * data[n + 2] / 255] : []));
    }"""
    early, late = (np.array(studio.page.evaluate(column, ["waveform", x])) for x in (0.05, 0.55))
    assert (late > 180).sum() / (early > 180).sum() == pytest.approx(np.exp(-1.5), abs=0.04)
    greens = np.array(studio.page.evaluate(column, ["spectrogram", 0.2]))
    assert 30 * 800 ** (1 - (greens.argmax() + 0.5) / len(greens)) == pytest.approx(440, rel=0.06)


# Playing


def test_the_keys_and_a_midi_keyboard_play_notes(blank, server):
    blank.context.add_init_script("""window.keyboard = {};
        navigator.requestMIDIAccess = async () => ({ inputs: new Map([["one", keyboard]]) });""")
    studio = blank.open(server.address)
    keyboard, send = studio.page.keyboard, "(data) => keyboard.onmidimessage({ data })"
    keyboard.down("a")
    keyboard.down("g")
    chord = studio.listen(0.6)  # longer than its own gate
    assert spectrum(chord)[[round(4 * 261.63), 4 * 392]].min() > 0.19
    keyboard.up("a")
    keyboard.up("g")
    keyboard.press("x")
    assert pitch(studio.hear(lambda: keyboard.press("h", delay=200))) == 880
    assert pitch(studio.hear(lambda: studio.button("E5").click(delay=200))) == 659.3

    studio.button("MIDI").click()
    for message in [0xB0, 64, 127], [0x91, 57, 32], [0x91, 57, 0]:
        studio.page.evaluate(send, message)
    pedalled = studio.listen(0.3)
    assert pitch(pedalled) == 220
    assert 0.05 < abs(pedalled).max() < 0.064
    studio.page.evaluate(send, [0xB0, 64, 0])
    studio.wait_for_silence()


def test_the_pad_moves_a_sound_round_the_listener(studio):
    page, box = studio.page, studio.page.locator("#pad").bounding_box()

    def levels_at(share):
        page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2)
        if share < 0.5:
            page.mouse.down()
        return studio.listen(0.3).std(axis=0)

    left, right, far = map(levels_at, (0.35, 0.65, 0.99))
    page.mouse.up()
    assert left[0] > 3 * left[1]
    assert right[1] > 3 * right[0]
    assert 0 < far[1] < right[1] / 2
    studio.button("Give the sound no place").click()
    page.locator("#pad").focus()
    nudged = studio.hear(lambda: page.keyboard.press("ArrowLeft", delay=200)).std(axis=0)
    assert nudged[0] > 1.5 * nudged[1]


def test_music_has_a_transport_a_roll_scenes_and_a_mixer(studio):
    page = studio.page

    def tones():
        audio = studio.listen(0.4)
        return amplitude(audio, 220), amplitude(audio, 880)

    def bar():
        return int(page.locator("#clock:not(:empty)").inner_text().split(":")[0])

    def meter(layer):
        return page.get_by_label(f"Level of {layer}").evaluate("meter => meter.value")

    choose(studio, "song")
    assert tones() == (0.2, 0)
    until(lambda: meter("low") == pytest.approx(1 + 20 * np.log10(0.2) / 60, abs=0.021))
    assert meter("high") == 0
    studio.button("full").click()
    page.locator("#scenes [aria-pressed=true]", has_text="full").wait_for()
    assert tones() == (0.2, 0.2)
    assert studio.slider("Fader of high").input_value() == "1"
    studio.slider("Fader of high").fill("0.5")
    assert tones() == (0.2, 0.1)
    studio.button("Solo high").click()
    assert tones() == (0, 0.1)
    studio.button("Solo high").click()
    studio.button("Mute high").click()
    assert tones() == (0.2, 0)

    # An edit keeps the place, the scene and the mixer.
    studio.settle()
    before = bar()
    replace(studio, "wave * 0.2", "wave * 0.3")
    studio.settle()
    assert tones() == (0.3, 0)
    assert bar() >= before > 2
    studio.button("Mute high").click()
    assert tones() == (0.3, 0.15)
    studio.slider("speed").fill("60")  # a tempo is read only at the start
    page.locator("#clock", has_text="60 bpm").wait_for()

    assert page.locator("#parts span").all_inner_texts() == ["Low", "High"]
    roll = page.locator("#roll")
    roll.click(position={"x": 0.3 * roll.bounding_box()["width"], "y": 50})
    until(lambda: bar() == 2)
    studio.button("Pause").click()
    studio.wait_for_silence()
    assert pitch(held(studio, "h")) == 440
    assert bar() == 2
    studio.button("Play").click()
    assert tones() == (0.3, 0.15)
    page.keyboard.press("Escape")
    studio.wait_for_silence()


# Keeping


def test_a_save_changes_only_the_numbers_that_were_turned(blank, server):
    path = server.folder / "beep.toml"
    path.write_bytes(before := b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    studio = blank.open(server.address)
    heard = studio.hear(lambda: studio.slider("ratio").fill("1.5"))
    studio.page.keyboard.press("Control+s")
    studio.page.locator("#notice", has_text="Saved").wait_for()
    assert path.read_bytes() == before.replace(b"default = 1,", b"default = 1.5,")
    assert_same(heard, sa.render(path))
    studio.settle()
    assert studio.page.locator(".unsaved, .banner:visible").count() == 0


def test_downloads_are_the_bytes_that_the_commands_write(studio, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    studio.slider("ratio").fill("1.5")
    studio.page.get_by_label("Seed", exact=True).fill("7")
    render = ["render", str(server.folder / "beep.toml"), "--set", "ratio=1.5", "--seed", "7"]
    for format in "wav", "ogg":
        assert run([*render, f"beep.{format}"]) == 0
        assert downloaded(studio, format) == (tmp_path / f"beep.{format}").read_bytes()
    assert run([*render, "beep.wav", "--variations", "3"]) == 0
    with zipfile.ZipFile(io.BytesIO(downloaded(studio, "wav", 3))) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert files == {path.name: path.read_bytes() for path in tmp_path.glob("beep_0?.wav")}

    choose(studio, "song")
    studio.button("full").click()
    assert run(["midi", str(server.folder / "song.toml"), "song.mid", "--scene", "full"]) == 0
    assert downloaded(studio, "mid") == (tmp_path / "song.mid").read_bytes()


def test_another_editor_is_followed_and_never_silently_overwritten(studio, server):
    page, path = studio.page, server.folder / "beep.toml"
    text = path.read_text()
    assert pitch(studio.hear(lambda: path.write_text(text.replace("+ 0", "+ 60")))) == 500
    assert studio.text.input_value() == path.read_text()
    (server.folder / "deep").mkdir()
    (server.folder / "deep" / "down.toml").write_text('extends = "../beep.toml"')
    studio.hear(lambda: choose(studio, "down"))
    assert pitch(studio.hear(lambda: path.write_text(text.replace("+ 0", "+ 160")))) == 600

    studio.hear(lambda: choose(studio, "beep"))
    studio.text.fill(mine := f"# mine\n{text}")
    path.write_text(theirs := f"# theirs\n{text}")
    page.get_by_text("and you have unsaved work").wait_for()
    assert studio.text.input_value() == mine
    studio.button("Save").click()
    studio.button("Cancel").and_(page.locator("#conflict button")).click()
    assert path.read_text() == theirs
    studio.button("Save").click()
    studio.button("Overwrite").click()
    until(lambda: path.read_text() == mine)
