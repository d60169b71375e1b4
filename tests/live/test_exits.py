"""No fork, and no way of ending the program, crashes the callback or hangs."""

import psutil
import pytest
from live_recordings import match
from live_tools import Running
from support import RATE

import synthaudio as sa

OPENING = """
import atexit, gc, os, signal, sys, threading, time, warnings, synthaudio as sa
warnings.simplefilter("ignore", DeprecationWarning)  # newer Pythons warn of forks with threads
player = sa.Player(sys.argv[1], latency=0.2)
"""
CHILDREN = {
    "exits": "sys.exit(7)",
    "exits at once": "os._exit(7)",
    "uses the player": """
    for step in range(200):
        player.play("blip").release(), player.scene("wild"), player.volume(0), player.pause()
    player.events(), player.clock, player.peak(), player.close()
    is_told = "belongs to the process that opened it" in str(player.error)
    globals().pop("player")
    gc.collect()
    sys.exit(7 * is_told)""",
    "lists the devices": "sys.exit(7 * (sa.Player.devices() == ['default']))",
}


@pytest.mark.parametrize("child", CHILDREN)
def test_a_forked_child_ends_well_and_leaves_its_parents_sound_alone(card, game, child):
    script = f"""{OPENING}
def child():
    {CHILDREN[child]}

for _ in range(3):
    if not os.fork():
        child()
    assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
time.sleep(1.5)
assert player.error is None and player.clock.seconds > 1
"""
    with Running("-c", script, game) as running:
        assert (running.status(), running.said) == (0, [])
    found = match(card.recording(), sa.Engine(game).render(60 * RATE))
    assert found.difference_db < -80 and found.seconds > 1


def test_a_killed_game_falls_silent_although_its_worker_lives_on(card, game):
    script = f"""{OPENING}
if not os.fork():
    os.read(0, 1)
    time.sleep(1)
    os._exit(0)
time.sleep(0.5)
print("playing")
time.sleep(99)
"""
    with Running("-c", script, game) as running:
        running.line_with("playing")
        (worker,) = psutil.Process(running.process.pid).children()
        running.process.kill()
        running.process.wait()
        print(file=running.process.stdin, flush=True)
        assert worker.is_running()
    heard = card.recording()
    assert heard.any() and not heard[-RATE // 2 :].any()


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("pass", 0),
        ("sys.exit(3)", 3),
        ("os._exit(4)", 4),
        ("raise ValueError", 1),
        ("signal.raise_signal(signal.SIGTERM)", -15),
        ("others = [sa.Player('kick') for _ in range(3)]", 0),
        ("atexit.register(player.play, 'blip'); atexit.register(player.close)", 0),
        ("atexit.register(player.reopen)", 0),
        ("class Door: __del__ = lambda self, p=player: p.close()\ndoor = Door()", 0),
        ("threading.Thread(target=list, args=[iter(player.events, 0)], daemon=True).start()", 0),
        ("threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start(); player.close()", -2),
    ],
)
def test_a_game_may_end_in_any_way_while_it_plays(card, game, ending, status):
    with Running("-X", "faulthandler", "-c", OPENING + ending, game) as running:
        assert running.status() == status, running.said
        assert not running.said or running.said[-1] in ("ValueError\n", "KeyboardInterrupt\n")
