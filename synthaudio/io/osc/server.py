"""OSC over UDP: commands in, and events out to those who ask."""

import socket
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pythonosc.osc_message_builder import OscMessageBuilder

from synthaudio.api.controls import Controls
from synthaudio.api.events import Event
from synthaudio.io.osc.routes import Remote, Value, messages, read
from synthaudio.schema.errors import PresetError

MAX_SUBSCRIBERS = 8
_LARGEST_PACKET = 2**16


class Server:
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

    def serve(self, controls: Controls, patience: float) -> Iterator[list[str]]:
        """Pauses after each packet, or `patience` seconds without one, and says what was wrong."""
        remote = Remote(controls)
        self._socket.settimeout(patience)
        while True:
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
                except PresetError as error:
                    yield str(error)
        except PresetError as error:
            yield str(error)

    def _route(self, remote: Remote, address: str, named: dict[str, Any], sender: Any) -> None:
        if address not in ("/subscribe", "/unsubscribe"):
            remote.obey(address, named)
            return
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
