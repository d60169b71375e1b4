"""What a player has been told: messages that wait to be sent, and settings that last."""

from collections import OrderedDict
from itertools import count

from synthaudio.engine.session import allowance
from synthaudio.live.messages import Message, Order, Pause, Volume
from synthaudio.preset import commands

ROOM = 1024


def _subject(message: Message) -> object:
    """What a message is about. Of two on one subject, only the later counts in the end."""
    if not isinstance(message, Order):
        return type(message)
    command = message.command
    name = command.given.get("set") or command.given.get("fader")
    return type(command), name, commands.voice_of(command)


class Outbox:
    """Once it is full, plays and marks are refused, and the rest replace what they supersede."""

    def __init__(self) -> None:
        self._waiting: OrderedDict[object, Message] = OrderedDict()
        self._serial = count()

    def __len__(self) -> int:
        return len(self._waiting)

    def put(self, message: Message) -> bool:
        """Says whether there was room."""
        key: object = next(self._serial)
        if len(self) >= ROOM:
            key = _subject(message), message.at if isinstance(message, Order) else None
            superseded = self._waiting.pop(key, None)
            full = isinstance(message, Order) and len(self) >= ROOM * allowance(message.command)
            if full and not superseded:
                return False
        self._waiting[key] = message
        return True

    def take(self, most: int) -> list[Message]:
        return [self._waiting.popitem(last=False)[1] for _ in range(min(most, len(self)))]


class Settings:
    """The last word on each param and fader, and on scene, tempo, listener, volume and pause."""

    def __init__(self) -> None:
        self._latest: dict[object, Message] = {}

    def note(self, message: Message) -> None:
        if isinstance(message, Order):
            command, at = message
            passing = isinstance(command, commands.Mark) or commands.voice_of(command)
            if passing or not isinstance(at, str):
                return
        elif not isinstance(message, Volume | Pause):
            return
        self._latest.pop(_subject(message), None)
        self._latest[_subject(message)] = message

    def heard_scene(self, name: str) -> None:
        """A timeline can change the scene too."""
        order = Order(commands.Enter(name))
        asked = self._latest.get(_subject(order))
        if not isinstance(asked, Order) or asked.command.given["scene"] != name:
            self.note(order)

    def restored(self) -> list[Message]:
        """Messages that put it all back at once."""
        return [_at_once(message) for message in self._latest.values()]


def _at_once(message: Message) -> Message:
    if isinstance(message, Order):
        command = message.command
        return Order(command.replace(fade=0) if "fade" in command.fields else command)
    return message._replace(fade=0) if isinstance(message, Volume) else message
