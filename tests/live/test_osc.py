"""OSC, on loopback ports that these tests' own servers open."""

import math
import random
import shutil
import signal
import socket
import struct
import subprocess
from contextlib import closing

import numpy as np
import psutil
import pytest
from live_tools import PATIENCE, Running
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder
from support import ROOT, difference_db, lone, pull

import synthaudio as sa
from synthaudio.io.osc import routes
from synthaudio.io.osc.server import Server


def packet(address, *values):
    builder = OscMessageBuilder(address)
    for value in values:
        builder.add_arg(value)
    return builder.build().dgram


def bundle(*packets):
    return b"#bundle\0" + b"\xff" * 8 + b"".join(struct.pack(">i", len(p)) + p for p in packets)


class Engine(sa.Engine):
    """With the three commands that only a player has."""

    def volume(self, value=None, fade=0):
        pass

    pause = resume = volume


@pytest.fixture
def connect():
    """Gives a function that sends one packet to an engine, and returns the complaints."""
    with closing(Server("127.0.0.1", 0)) as server, socket.socket(type=socket.SOCK_DGRAM) as client:

        def to(engine):
            serving = server.serve(engine, PATIENCE)

            def send(data):
                client.sendto(data, ("127.0.0.1", server.port))
                return next(serving)

            return send

        yield to


def test_each_route_does_what_its_method_does(connect, game):
    remote, direct = Engine(game), Engine(game)
    send = connect(remote)
    for message in [
        ("/play", "hum", "gate", math.inf, "position", 1, 0, -2.5, "max_distance", 9, "voice", 7),
        ("/play", "blip", "note", "C5", "velocity", 0.5, "pan", -1, "layer", "low", "seed", 2),
        ("/play", "hum", "param", "pitch", 700, "at", "beat"),
        ("/move", 7, -3, 0, 1, "fade", 0.25, "at", 0.125),
        ("/set", "pitch", 400, "voice", 7, "at", "1:2"),
        ("/release", 7, "at", 0.75),
        ("/listener", 0, 0, 1, "forward", 1, 0, 0),
    ]:
        assert not send(packet(*message))
    inner = bundle(packet("/fader", "high", 2, "fade", 1), packet("/tempo", 200, "at", "1:3"))
    assert not send(bundle(packet("/scene", "wild"), inner, packet("/mark", "m")))

    voice = direct.play("hum", gate=math.inf, position=(1, 0, -2.5), max_distance=9)
    direct.play("blip", note="C5", velocity=0.5, pan=-1, layer="low", seed=2)
    direct.play("hum", params={"pitch": 700}, at="beat")
    voice.move((-3, 0, 1), fade=0.25, at=0.125)
    voice.set("pitch", 400, at="1:2")
    voice.release(at=0.75)
    direct.listener((0, 0, 1), (1, 0, 0))
    direct.scene("wild")
    direct.fader("high", 2, fade=1)
    direct.tempo(200, at="1:3")
    direct.mark("m")
    assert difference_db(pull(remote, 48_000, 4096), pull(direct, 48_000, 4096)) < -140
    assert remote.events() == direct.events()


def test_mistakes_are_named_and_no_file_is_read(connect, game):
    send = connect(Engine(game))
    for data, complaint in [
        (packet("/play", str(game)), "unknown sound"),
        (packet("/play", "kick"), "unknown sound"),
        (packet("/save_take", "x.toml"), "unknown route"),
        (packet("/scen", "wild"), 'did you mean "/scene"'),
        (packet("/scene"), "/scene: name needs 1 value"),
        (packet("/scene", "wild", 1), "expected an option's name"),
        (packet("/scene", "wild", "fad", 1), 'did you mean "fade"'),
        (packet("/release", "nobody"), "there is no voice"),
        (packet("/mark", "x" * 300), "256 characters"),
        (packet("/mark", b"blob"), "only numbers and strings"),
        (b"", "not OSC"),
        (b"/\xff\xfe\0", "not OSC"),
        (bundle() + struct.pack(">i", -4), "cut short"),
    ]:
        (said,) = send(data)
        assert complaint in said
    nested = packet("/tempo", 100)
    for _ in range(400):
        nested = bundle(nested)
    assert not send(nested)


def test_a_held_voice_that_loses_its_name_is_released(connect, monkeypatch):
    monkeypatch.setattr(routes, "MAX_VOICES", 3)
    engine = Engine(lone(0.125))
    send = connect(engine)
    for name in ("a", "a", "b", "c", "d", "e"):
        send(packet("/play", "it", "gate", math.inf, "voice", name))
    assert pull(engine, 1024)[-1, 0] == 3 * 0.125


def test_random_commands_and_mangled_packets_give_complaints_and_never_crashes(connect, game):
    dice, engine = random.Random(1), Engine(game, rate=8000)
    send = connect(engine)
    numbers = [0, 1, -1, 0.5, 3, 200, 1e-30, 1e9, -1e9, 3e38, 2**62, math.inf, math.nan]
    words = [
        "hum",
        "blip",
        "pitch",
        "wild",
        "low",
        "bar",
        "1:2",
        "999999:999",
        "C4",
        "1/0",
        "",
        "é",
    ]
    likely = {"name": words[:4], "layer": ["low"], "voice": [1, 2], "param": ["pitch", 300]}
    obeyed = 0
    for _ in range(4000):
        address, route = dice.choice(
            [*routes.ROUTES.items(), *[("/play", routes.ROUTES["/play"])] * 3]
        )
        values = []
        for key in (*route.arguments, *dice.sample(route.options, min(2, len(route.options)))):
            values += [key] if key not in route.arguments else []
            for _ in range({"position": 3, "forward": 3, "param": 2}.get(key, 1)):
                values.append(dice.choice(dice.choice([likely.get(key, numbers)] * 6 + [words])))
        data = bytearray(dice.choice([bytes, bundle])(packet(address, *values)))
        if dice.random() < 0.3:
            at = dice.randrange(len(data))
            data[at : at + dice.choice([0, 1, 4, 99])] = dice.randbytes(dice.choice([0, 1, 4]))
        obeyed += not send(data)
        assert np.isfinite(engine.render(16)).all()
    assert 1000 < obeyed < 3000
    assert not [event for event in engine.events() if event.kind == "fault"]


def test_a_port_that_is_taken_is_explained():
    with closing(Server("127.0.0.1", 0)) as first, pytest.raises(OSError, match="cannot listen"):
        Server("127.0.0.1", first.port)


def test_every_route_and_option_is_in_the_manual():
    rows = (ROOT / "docs" / "osc.md").read_text(encoding="utf-8").splitlines()
    for address, route in routes.ROUTES.items():
        (row,) = [row for row in rows if row.startswith(f"| `{address}") and "Options" not in row]
        assert all(f"`{option}" in row for option in route.options)


@pytest.mark.skipif(not shutil.which("oscsend"), reason="needs oscsend, from liblo-tools")
def test_a_real_client_changes_a_scene(card, game):
    with (
        Running("-m", "synthaudio", "serve", game, "--port", 0) as serve,
        socket.socket(type=socket.SOCK_DGRAM) as client,
    ):
        port = int(serve.line_with("listening").split("port ")[1].split(";")[0])
        bound = psutil.Process(serve.process.pid).net_connections("udp")
        assert [tuple(connection.laddr) for connection in bound] == [("127.0.0.1", port)]
        client.settimeout(PATIENCE)
        client.connect(("127.0.0.1", port))
        for data in [packet("/subscribe"), b"junk", packet("/pause"), packet("/resume")]:
            client.send(data)
        client.send(packet("/volume", 0.5, "fade", 1))
        subprocess.run(["oscsend", "127.0.0.1", str(port), "/scene", "sss", "wild", "at", "bar"])

        told = []
        while ["/event", "scene", "wild"] not in [message[:3] for message in told]:
            message = OscMessage(client.recv(1024))
            told.append([message.address, *message.params])
        assert told[-1][-1] == 1
        assert [m for m in told if m[0] == "/error"] == [["/error", "a packet is not OSC"]]
        serve.line_with("scene wild")
        serve.process.send_signal(signal.SIGINT)
        assert serve.status() == 130 and "Traceback" not in str(serve.said)
