"""The page loses no work, shows names as text, outlives a huge preset and needs no mouse."""

import re

import pytest
from page_tools import choose, pitch, replace, values
from studio_tools import Server, until

pytestmark = pytest.mark.slow


def test_unsaved_work_survives_a_reload_and_a_lost_server(blank, server, tmp_path):
    (tmp_path / "beep.toml").write_text(text := (server.folder / "beep.toml").read_text())
    with Server(tmp_path, "beep.toml") as first:
        studio = blank.open(first.address)
        studio.slider("ratio").fill("2")
        replace(studio, "+ 0", "+ 20")
        studio.page.reload()
        studio.page.locator("#length:not(:empty)").wait_for()
        assert studio.errors == []
        first.process.kill()
        first.process.communicate(timeout=20)  # its workers hold the pipes until they have gone too
    studio.page.get_by_text("The server has gone").wait_for()
    assert pitch(studio.hear(studio.button("Play").click)) == 900
    replace(studio, "+ 20", "+ 120")
    with studio.page.expect_download() as download:
        studio.button("Download the text").click()
    assert download.value.path().read_text() == text.replace("+ 0", "+ 120")

    studio.page.goto("about:blank")
    assert [error for error in studio.errors if "net::ERR_" not in error] == []
    studio.errors.clear()
    with Server(tmp_path, "beep.toml") as second:
        assert pitch(studio.open(second.address).hear(studio.button("Play").click)) == 1000
        studio.button("Revert").click()
        assert (studio.text.input_value(), values(studio)[0]) == (text, "1")
        studio.settle()
        studio.page.goto("about:blank")
    assert (tmp_path / "beep.toml").read_text() == text


def test_names_and_descriptions_stay_text(blank, server):
    markup = "<img src=x><b>bold"
    text = (server.folder / "song.toml").read_text().replace("calm.", '"calm".')
    for word in "Two steady", "Low", "calm", "high":
        text = text.replace(f'"{word}', f'"{markup}{word}').replace("high = ", f'"{markup}high" = ')
    text = text.replace("max = 480", f'max = 480, description = "{markup}"')
    (server.folder / f"{markup}.toml").write_text(f'category = "{markup}"\n{text}')
    page = blank.open(server.address).page
    for place in "name", "description", "presets", "scenes", "strips", "parts", "knobs", "colours":
        assert markup in page.locator(f"#{place}").inner_text(), place
    replace(blank, "bars = 4", f'"{markup}" = 4')
    assert markup in page.locator("#problems li").inner_text()
    assert page.locator("img[src=x], b:text('bold')").count() == 0


def test_a_huge_preset_leaves_the_page_alive_and_can_be_cancelled(studio, server):
    page, text = studio.page, studio.text.input_value()
    studio.text.fill(SLOW)
    studio.button("Cancel").wait_for()
    studio.button("Play").click()
    until(lambda: page.evaluate("heard.length > 99"))
    assert pitch(studio.take()) == 440
    studio.button("Cancel").click()
    page.locator("#work").wait_for(state="hidden")
    assert page.locator("#graph button").count() == 5
    assert pitch(studio.hear(lambda: studio.text.fill(text.replace("+ 0", "+ 60")))) == 500

    (server.folder / "wordy.toml").write_text(text + "# and so on\n" * 150_000)
    assert pitch(studio.hear(lambda: choose(studio, "wordy"))) == 440
    assert not studio.text.is_editable()


SLOW = "[instruments.slow.nodes]\nout = 'n200'\nn0 = { type = 'saw', freq = 'freq' }\n" + "".join(
    f"n{n + 1} = {{ type = 'lowpass', input = 'n{n}', freq = '900 + n{n}' }}\n" for n in range(200)
)


def test_every_control_has_a_name_and_is_reached_by_the_keyboard(studio):
    page = studio.page
    choose(studio, "song")
    studio.button("Pause").click()
    studio.settle()
    nameless = r"(?m)^\s*- (?:button|slider|textbox|searchbox|spinbutton|combobox|meter|img)(?! \")"
    assert re.findall(nameless, page.locator("body").aria_snapshot()) == []
    controls = page.locator("button, input, select, textarea, #pad, #roll, #presets")
    count = controls.evaluate_all("""(all) => {
        window.unreached = new Set(all.filter((e) => e.checkVisibility() && !e.closest("#keys")));
        addEventListener("focusin", ({ target }) => unreached.delete(target));
        return unreached.size;
    }""")
    assert count > 30
    for _ in range(count + 4):
        page.keyboard.press("Tab")
    assert page.evaluate("[...unreached].map((e) => e.outerHTML)") == []
    page.set_viewport_size({"width": 1024, "height": 640})
    assert page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]") == [1024, 640]
