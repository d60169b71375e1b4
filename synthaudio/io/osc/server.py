"""The OSC server takes commands over UDP, and sends events to those who subscribe."""

import json
import socket
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pythonosc.osc_message_builder import OscMessageBuilder

from synthaudio.api.engine import Engine
from synthaudio.api.events import Event
from synthaudio.api.live.errors import DeviceError
from synthaudio.api.live.player import Player
from synthaudio.io.osc.remote import Remote
from synthaudio.io.osc.routes import Value, messages, read
from synthaudio.schema.errors import PresetError

MAX_SUBSCRIBERS = 8
_LARGEST_PACKET = 2**16
_LONGEST_REPLY = 65_000  # characters, as UDP carries little more


class Server:
    """A server owns one UDP socket, and remembers its last few subscribers."""

    def __init__(self, host: str, port: int) -> None:
        self._socket = socket.socket(
            socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM
        )
        self._subscribers: deque[Any] = deque(maxlen=MAX_SUBSCRIBERS)
        try:
            self._socket.bind((host, port))
        except (OSError, OverflowError, TypeError) as error:
            self._socket.close()
            cause = getattr(error, "strerror", error)
            raise OSError(f"cannot listen on {host}, port {port}: {cause}") from None
        self.port: int = self._socket.getsockname()[1]

    def close(self) -> None:
        self._socket.close()

    def serve(self, controls: Engine | Player, patience: float) -> Iterator[list[str]]:
        """Obey packets until told to quit, and yield the mistakes in each.

        After `patience` seconds without a packet it yields an empty list.
        """
        remote = Remote(controls)
        self._socket.settimeout(patience)
        while not remote.has_quit:
            try:
                packet, sender = self._socket.recvfrom(_LARGEST_PACKET)
            except (TimeoutError, ConnectionError):  # Windows: a subscriber has gone
                yield []
                continue
            mistakes = list(self._obey(remote, packet, sender))
            if sender in self._subscribers:
                for mistake in mistakes:
                    self._tell(sender, "/error", mistake)
            yield mistakes

    def _obey(self, remote: Remote, packet: bytes, sender: Any) -> Iterator[str]:
        try:
            for message in messages(packet):
                try:
                    self._route(remote, *read(message), sender)
                except (PresetError, DeviceError) as error:
                    yield str(error)
        except PresetError as error:
            yield str(error)

    def _route(
        self, remote: Remote, address: str, named: dict[str, Any] | None, sender: Any
    ) -> None:
        if named is None:
            return
        match address:
            case "/ping":
                self._tell(sender, "/pong")
            case "/clock":
                *numbers, scene = remote.controls.clock
                self._tell(sender, "/clock", *numbers, scene or "")
            case "/state":
                self._tell(sender, "/state", _packed(remote.controls.state()))
            case "/subscribe" | "/unsubscribe":
                self._subscribe(address, sender)
            case _:
                remote.obey(address, named)

    def _subscribe(self, address: str, sender: Any) -> None:
        if sender in self._subscribers:
            self._subscribers.remove(sender)
        if address == "/subscribe":
            self._subscribers.append(sender)

    def announce(self, event: Event) -> None:
        for subscriber in self._subscribers:
            self._tell(subscriber, "/event", *event)

    def _tell(self, subscriber: Any, address: str, *values: Value) -> None:
        builder = OscMessageBuilder(address)
        for value in values:
            builder.add_arg(value)
        with suppress(OSError):
            self._socket.sendto(builder.build().dgram, subscriber)


def _packed(state: dict[str, Any]) -> str:
    text = json.dumps(state, separators=(",", ":"))
    if len(text) > _LONGEST_REPLY:
        raise PresetError(f"/state: this is {len(text):,} bytes, too long for one packet")
    return text
