"""Messages over one of a pair of sockets, without ever waiting."""

import pickle
import selectors
import socket
import struct
from contextlib import suppress
from typing import Any

_LENGTH = struct.Struct("<I")
_GULP = 2**16  # bytes read at once


class Channel:
    """Both ends are ours and no one else can connect, so pickle is safe here."""

    def __init__(self, end: socket.socket) -> None:
        end.setblocking(False)
        if end.family == socket.AF_INET:  # Windows makes its pairs of TCP
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket, self._unsent, self._unread = end, bytearray(), bytearray()
        self._selector = selectors.DefaultSelector()
        self._selector.register(end, selectors.EVENT_READ)

    @property
    def clear(self) -> bool:
        """Whether all that was sent has left this process."""
        return not self._unsent

    @property
    def midway(self) -> bool:
        """Whether only a part of some message has come."""
        return bool(self._unread)

    def send(self, *messages: object) -> None:
        """Send these, and what could not be sent before."""
        if messages:
            data = pickle.dumps(messages, pickle.HIGHEST_PROTOCOL)
            self._unsent += _LENGTH.pack(len(data)) + data
        if self._unsent:
            with suppress(BlockingIOError, ConnectionError):  # `receive` tells of the latter
                del self._unsent[: self._socket.send(self._unsent)]

    def receive(self) -> list[Any]:
        """The messages that have come. Raises `EOFError` once the other end has finished."""
        try:
            data = self._socket.recv(_GULP)
        except BlockingIOError:
            return []
        except ConnectionError:
            data = b""
        if not data:
            raise EOFError
        unread, messages = self._unread, []
        unread += data
        while len(unread) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(unread)[0]
            if len(unread) < end:
                break
            messages += pickle.loads(unread[_LENGTH.size : end])
            del unread[:end]
        return messages

    def wait(self, seconds: float, to_send: bool = False) -> None:
        """Until there is something to read, or room for what is still to be sent."""
        writing = selectors.EVENT_WRITE if to_send or self._unsent else 0
        self._selector.modify(self._socket, selectors.EVENT_READ | writing)
        self._selector.select(seconds)

    def finish(self) -> None:
        """Say that nothing more will be sent."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self._selector.close()
        self._socket.close()
