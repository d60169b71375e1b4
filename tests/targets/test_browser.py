"""A web export plays in Chromium."""

import os
import shutil
from contextlib import closing

import numpy as np
import pytest
from browser import page_of
from live_recordings import match
from live_tools import Card
from support import EXAMPLES, RATE
from target_tools import GAME, exported

import synthaudio as sa
from synthaudio.targets.exporting import export

pytestmark = pytest.mark.slow
BOTH = 48_000, 44_100
OPEN = "const { Player } = await import('./game.js');"


@pytest.fixture
def page():
    with page_of(exported(GAME, "web", BOTH)) as page:
        yield page


def test_the_page_plays_the_engines_sound_while_its_thread_is_stuck(tmp_path):
    with (
        closing(Card(tmp_path)) as card,
        page_of(exported(GAME, "web", BOTH), {**os.environ, **card.environment}) as page,
    ):
        page.get_by_role("button", name="Play").click()
        page.wait_for_function("window.player?.clock.seconds > 0.2")
        assert not page.evaluate("crossOriginIsolated")
        stuck = """() => {
            const start = player.context.currentTime;
            for (const end = performance.now() + 3000; performance.now() < end; );
            return start;
        }"""
        start = page.evaluate(stuck)
        page.wait_for_function(f"player.clock.seconds > {start} + 2.5", timeout=1000)
        page.evaluate("player.close()")
    # How often a busy machine leaves a gap is for benchmarks/exports.py to count.
    heard = match(card.recording(), sa.Engine(GAME).render(60 * RATE))
    assert heard.seconds > 2
    assert heard.difference_db < -80


def test_the_pages_controls_reach_the_player(page):
    page.get_by_role("button", name="wild").click()
    page.wait_for_selector("button[aria-pressed=true]:text('wild')")
    page.get_by_label("pitch").fill("700")
    page.wait_for_function("player.state().params.pitch === 700")
    page.get_by_role("button", name="drip", exact=True).click()
    page.get_by_role("button", name="Pause").click()
    page.wait_for_timeout(500)
    paused = page.evaluate("player.clock.seconds")
    page.wait_for_timeout(200)
    assert page.evaluate("player.clock.seconds") == paused > 0
    assert page.locator("#status").inner_text().startswith("bar ")


def test_it_waits_for_a_gesture_and_then_obeys_what_it_was_told(tmp_path):
    folder = shutil.copytree(exported(GAME, "web", BOTH), tmp_path / "site")
    # The driver's own scripts count as gestures, so the page itself must take the notes.
    (folder / "index.html").write_text(f"""<script type="module">{OPEN}
        window.player = await Player.open();
        player.scene("wild");
        setTimeout(() => console.log(player.context.state, player.clock.seconds), 500);
    </script>""")
    with page_of(folder, flags=["--autoplay-policy=document-user-activation-required"]) as page:
        said = page.wait_for_event("console", lambda message: message.type == "log")
        assert said.text == "suspended 0"
        page.mouse.click(9, 9)
        page.wait_for_function("player.clock.scene === 'wild' && player.peak() > 0.001")


def test_a_context_of_the_games_own_at_44100_hz_survives_suspension(page):
    page.evaluate(f"""async () => {{ {OPEN}
        window.context = new AudioContext({{ sampleRate: 44100 }});
        window.player = await Player.open({{ context }});
        await context.suspend();
        player.mark("back", {{ at: "beat" }});
        await context.resume();
        window.heard = [];
    }}""")
    page.wait_for_function("heard.push(...player.events()) && heard.at(-1)?.bar > 1")
    heard = page.evaluate("heard")
    beats = [event["seconds"] for event in heard if event["kind"] == "beat"]
    np.testing.assert_allclose(beats, np.arange(len(beats)) / 4)
    assert [event["name"] for event in heard if event["kind"] == "mark"].count("back") == 1
    assert page.evaluate("player.close().then(() => [player.rate, context.state])") == [
        44_100,
        "running",
    ]


def test_a_rate_that_was_not_exported_says_what_to_do(page):
    opening = "Player.open({ context: new AudioContext({ sampleRate: 96000 }) })"
    said = page.evaluate(f"async () => {{ {OPEN} return {opening}.catch(String); }}")
    assert "export it with --rate 96000" in said


def test_the_example_game_is_chased_into_battle(tmp_path):
    folder = shutil.copytree(EXAMPLES / "wisps", tmp_path / "wisps")
    export(folder / "wisps.toml", folder / "sound", "web", rates=[RATE])
    with page_of(folder) as page:
        page.wait_for_function("document.querySelector('canvas').onpointerdown !== null")
        page.locator("canvas").click(position={"x": 200, "y": 150})
        page.wait_for_selector("#status:has-text('battle')")


def test_closed_players_give_their_memory_back(page):
    """Chromium has room for about 120 WebAssembly memories."""
    opened = page.evaluate(f"""async () => {{ {OPEN}
        const [context, players] = [new AudioContext({{ sampleRate: 48000 }}), []];
        while (players.length < 160) {{
            const batch = [...Array(20)].map(() => Player.open({{ context }}));
            players.push(...await Promise.all(batch));
            await Promise.all(players.slice(-20).map((player) => player.close()));
        }}
        return players.length;
    }}""")
    assert opened == 160
