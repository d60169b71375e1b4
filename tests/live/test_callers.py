"""Commands are safe from any thread, from a signal handler and from `__del__`."""

import gc
import math
import signal
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from live_tools import Running, in_own_process, wait_for
from support import lone

import synthaudio as sa

PRESET = lone("0.01 + 0 * who * step", params={"who": 0, "step": 0})


def taken(player, key):
    """Waits for all that has been sent, and returns the commands of one kind."""
    player.mark("end")
    wait_for(lambda: "end" in [event.name for event in player.events()])
    return [entry for entry in player.take().timeline if key in entry.given]


@in_own_process
def test_the_commands_of_many_threads_arrive_whole_and_in_order(card):
    # A take leaves out the release of a voice that has ended, so none may end or be stolen first.
    # And all 4,000 messages fit in the queue, so it does not matter which thread stalls.
    preset = lone("0.01 + 0 * who * step", params={"who": 0, "step": 0}, voices=8 * 125)
    sys.setswitchinterval(1e-6)
    with sa.Player(preset, record=True) as player:

        def send(who):
            for step in range(125):
                player.play("it", gate=math.inf, params={"who": who, "step": step}).release()
                player.events(), player.clock, player.peak()

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(send, range(8)))
        steps = defaultdict(list)
        for play in taken(player, "play"):
            steps[play.params["who"]].append(play.params["step"])
        assert steps == {who: list(range(125)) for who in range(8)}
        assert len(taken(player, "release")) == 8 * 125 and player.error is None


@in_own_process
def test_a_signal_handler_may_send_in_the_middle_of_a_command(card):
    with sa.Player(PRESET, record=True) as player:
        sent, inside = count(), []

        def handler(number, frame):
            inside.append("synthaudio" in frame.f_globals["__name__"])
            player.set("step", next(sent))
            player.events()
            if len(inside) < 300:
                signal.setitimer(signal.ITIMER_REAL, 0.0005)

        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.0005)
        while len(inside) < 300:
            player.listener((1, 0, 0))
            player.events()
        assert [entry.value for entry in taken(player, "set")] == list(range(300))
        assert sum(inside) > 100


@pytest.mark.parametrize("kind", [sa.Engine, sa.Player])
@in_own_process
def test_the_garbage_collector_may_release_a_voice_in_the_middle_of_a_command(card, kind):
    audio, inside = kind(PRESET), []

    class Torch:
        def __init__(self):
            self.voice, self.cycle = audio.play("it", gate=math.inf), self

        def __del__(self):
            inside.append("synthaudio" in sys._getframe(1).f_globals["__name__"])
            self.voice.release()

    def level():
        if kind is sa.Engine:
            return audio.render(256).max()
        time.sleep(0.1)
        return audio.peak()

    for step in range(400):
        gc.collect(0)
        gc.disable()
        Torch()
        gc.set_threshold(gc.get_count()[0] + 1 + step % 25)  # so it strikes at each depth in turn
        gc.enable()
        audio.listener((step, 0, 0), at=0)
        audio.events()
    gc.collect()
    assert len(inside) == 400 and sum(inside) > 100
    wait_for(lambda: not level())
    audio.play("it", gate=math.inf)
    wait_for(level)


@in_own_process
def test_the_garbage_collector_may_close_a_player_on_the_players_own_thread(card):
    player, closers = sa.Player(PRESET), []

    def close(phase, info):
        if threading.current_thread().name == "synthaudio" and not closers:
            closers.append(player.close())

    gc.callbacks.append(close)
    gc.set_threshold(1)
    wait_for(lambda: closers and threading.active_count() == 1)
    assert player.error is None


@pytest.mark.parametrize("during", ["a command", "close"])
def test_a_ctrl_c_handler_may_close_the_player_and_exit(card, game, during):
    script = f"""
import signal, sys, synthaudio as sa
player = sa.Player({str(game)!r}, latency=0.3)

def leave(number, frame):
    if "synthaudio" not in frame.f_globals["__name__"]:
        return signal.setitimer(signal.ITIMER_REAL, 0.001)
    player.close()
    print("closed", player._stream.has_stopped)
    sys.exit(0)

signal.signal(signal.SIGALRM, leave)
signal.setitimer(signal.ITIMER_REAL, 0.1)
while True:
    {"player.close()" if during == "close" else "player.listener((0, 0, 1)), player.events()"}
"""
    with Running("-c", script) as running:
        assert running.status() == 0 and running.said == ["closed True\n"]
