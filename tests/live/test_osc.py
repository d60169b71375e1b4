"""OSC, on loopback ports that these tests' own servers open."""

import json
import math
import random
import re
import shutil
import signal
import socket
import struct
import subprocess
from contextlib import closing

import numpy as np
import psutil
import pytest
from adaptive_tools import ADAPTIVE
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
    remote, direct = sa.Engine(game), sa.Engine(game)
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
    send = connect(sa.Engine(game))
    for data, complaint in [
        (packet("/play", str(game)), "unknown sound"),
        (packet("/play", "kick"), "unknown sound"),
        (packet("/save_take", "x.toml"), "unknown route"),
        (packet("/scen", "wild"), 'did you mean "/scene"'),
        (packet("/scene"), "/scene: name needs 1 value"),
        (packet("/scene", "wild", 1, 2), "expected an option's name"),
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
    monkeypatch.setattr("synthaudio.io.osc.remote.MAX_VOICES", 3)
    engine = sa.Engine(lone(0.125))
    send = connect(engine)
    for name in ("a", "a", "b", "c", "d", "e"):
        send(packet("/play", "it", "gate", math.inf, "voice", name))
    assert pull(engine, 1024)[-1, 0] == 3 * 0.125


@pytest.mark.slow
def test_random_commands_and_mangled_packets_give_complaints_and_never_crashes(connect, game):
    dice, engine = random.Random(1), sa.Engine(game, rate=8000)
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
    likely |= {"follow": ["tempo", "key"], "to": ["1:2", 3], "value": [0.5, 1], "doppler": [0, 1]}
    likely |= {"priority": [0, 3], "fade": [0, 0.5, "2 bars"], "at": ["bar", "2 beats", 0, 0.5]}
    likely |= {"velocity": [0, 0.5], "pan": [-1, 0.5], "gate": [0.1, math.inf], "tempo": [4, 200]}
    choices = [item for item in routes.ROUTES.items() if item[0] != "/quit"]
    choices += [("/play", routes.ROUTES["/play"])] * 6
    obeyed = 0
    for _ in range(4000):
        address, route = dice.choice(choices)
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


def test_the_routes_of_adaptive_music_do_what_their_methods_do(connect):
    remote, direct = sa.Engine(ADAPTIVE), sa.Engine(ADAPTIVE)
    send = connect(remote)
    for message in [
        ("/seek", "2:2"),
        ("/scene", "boss"),
        ("/tempo", 200, "fade", "1 bar"),
        ("/play", "band", "gate", math.inf, "follow", "tempo", "follow", "key", "voice", "v"),
        ("/scene", "loud", "voice", "v", "at", "2 beats"),
        ("/fader", "low", 0.5, "voice", "v", "fade", "1 beat"),
    ]:
        assert not send(packet(*message))
    direct.seek("2:2")
    direct.scene("boss")
    direct.tempo(200, fade="1 bar")
    voice = direct.play("band", gate=math.inf, follow=["tempo", "key"])
    voice.scene("loud", at="2 beats")
    voice.fader("low", 0.5, fade="1 beat")
    assert difference_db(pull(remote, 200_000, 4096), pull(direct, 200_000, 4096)) < -140
    assert remote.state() == direct.state() and remote.clock.scene == "boss"


def test_a_button_acts_as_it_is_pressed_and_not_as_it_is_let_go(connect, game):
    send = connect(engine := sa.Engine(game))
    for value, scene in [(0.0, "calm"), (False, "calm"), (1.0, "wild")]:
        assert not send(packet("/scene", "wild", "fade", 1, value))
        assert engine.state()["scene"] == scene
    assert not send(packet("/fader", "low", 0))  # this 0 is the fader's own value
    assert engine.state()["faders"]["low"] == 0


def test_questions_are_answered_and_a_state_goes_back(game):
    with closing(Server("127.0.0.1", 0)) as server, socket.socket(type=socket.SOCK_DGRAM) as client:
        serving = server.serve(engine := sa.Engine(game), PATIENCE)
        client.settimeout(PATIENCE)
        client.connect(("127.0.0.1", server.port))

        def send(*message):
            client.send(packet(*message))
            return next(serving)

        def ask(address):
            assert not send(address)
            reply = OscMessage(client.recv(2**16))
            return [reply.address, *reply.params]

        engine.render(66_000)
        assert ask("/ping") == ["/pong"]
        assert ask("/clock") == pytest.approx(["/clock", 1.375, 2, 2, 0.5, 240, "calm"], abs=1e-3)
        _, saved = ask("/state")
        engine.scene("wild")
        engine.render(9000)
        assert "expected a state as JSON" in send("/restore", saved[:-1])[0]
        assert not send("/restore", saved)
        assert engine.state() == json.loads(saved)
        assert not send("/quit", 0) and not send("/quit", 1)
        assert next(serving, "over") == "over"


def test_a_port_that_is_taken_is_explained():
    with closing(Server("127.0.0.1", 0)) as first, pytest.raises(OSError, match="cannot listen"):
        Server("127.0.0.1", first.port)


def test_every_route_and_option_is_in_the_manual():
    rows = (ROOT / "docs" / "osc.md").read_text(encoding="utf-8").splitlines()
    for address, route in routes.ROUTES.items():
        (row,) = [row for row in rows if re.match(rf"\| `{address}\b", row)]
        assert all(f"`{option}" in row for option in route.options)


@pytest.mark.skipif(not shutil.which("oscsend"), reason="needs oscsend, from liblo-tools")
def test_a_real_client_seeks_ramps_and_quits():
    engine = sa.Engine(ADAPTIVE)
    with closing(Server("127.0.0.1", 0)) as server:
        for message in ["/seek s 3:2", "/tempo fsi 90 fade 0", "/scene sssT boss at now", "/quit"]:
            subprocess.run(["oscsend", "127.0.0.1", str(server.port), *message.split()], check=True)
        assert list(server.serve(engine, PATIENCE)) == [[]] * 4
    state = engine.state()
    assert (state["scene"], state["usual_tempo"], engine.clock.bar) == ("boss", 90, 4)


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
