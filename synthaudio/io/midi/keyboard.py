"""A MIDI keyboard's messages become notes that are struck and let go."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import mido

from synthaudio.api.live.errors import DeviceError
from synthaudio.music.midi.controllers import NOTES_OFF, PEDAL, RESET, SOUND_OFF
from synthaudio.music.pitch import MIDI_A4

# It takes a pitch and a velocity, and returns what lets that note go.
Strike = Callable[[float, float], Callable[[], None]]
_PEDAL_DOWN = 64  # and any value above


class Keyboard:
    """A keyboard has the keys and the sustain pedal of each channel."""

    def __init__(self, strike: Strike) -> None:
        self._channels = [_Channel(strike) for _ in range(16)]

    def receive(self, message: Any) -> None:
        """Act on one of mido's messages. Those that are not about keys or the pedal are ignored."""
        if message.type == "note_on" and message.velocity:
            self._channels[message.channel].press(message.note, message.velocity)
        elif message.type in ("note_on", "note_off"):
            self._channels[message.channel].lift(message.note)
        elif message.type == "control_change":
            self._channels[message.channel].control(message.control, message.value)
        elif message.type == "reset":
            for channel in self._channels:
                channel.control(SOUND_OFF, 0)
                channel.control(RESET, 0)


class _Channel:
    """A channel tracks which keys are down, and which still sound under the pedal."""

    def __init__(self, strike: Strike) -> None:
        self._strike, self._is_sustained = strike, False
        self._down: set[int] = set()
        self._sounding: dict[int, Callable[[], None]] = {}

    def press(self, key: int, velocity: int) -> None:
        # As on a piano, a key that is struck again ends its last note, even under the pedal.
        if release := self._sounding.pop(key, None):
            release()
        self._down.add(key)
        self._sounding[key] = self._strike(key - MIDI_A4, velocity / 127)

    def lift(self, key: int) -> None:
        self._down.discard(key)
        if not self._is_sustained:
            self._damp()

    def control(self, control: int, value: int) -> None:
        if control in (PEDAL, RESET):
            self._is_sustained = control == PEDAL and value >= _PEDAL_DOWN
        elif control == SOUND_OFF or control >= NOTES_OFF:  # a change of mode also lifts every key
            self._down.clear()
        if not self._is_sustained or control == SOUND_OFF:
            self._damp()

    def _damp(self) -> None:
        for key in [key for key in self._sounding if key not in self._down]:
            self._sounding.pop(key)()


def find_port(wanted: str) -> str:
    """Return the input that has this name or part of a name, or for "" the first keyboard."""
    with _explaining("cannot list the MIDI inputs"):
        names: list[str] = list(dict.fromkeys(mido.get_input_names()))
    if not names:
        raise DeviceError("there is no MIDI input; plug in a keyboard")
    if not wanted:
        # Linux lists its loopback port first, whatever is plugged in.
        return min(names, key=lambda name: name.startswith("Midi Through"))
    found = [wanted] if wanted in names else [n for n in names if wanted.lower() in n.lower()]
    if len(found) != 1:
        cause = "several MIDI inputs are" if found else "no MIDI input is"
        choices = ", ".join(f'"{name}"' for name in found or names)
        raise DeviceError(f'{cause} called "{wanted}"; choose from {choices}')
    return found[0]


@contextmanager
def listening(port: str, strike: Strike) -> Iterator[None]:
    """Play what comes from a port while in the block. The notes come on the port's own thread."""
    with _explaining(f'cannot open the MIDI input "{port}"'):
        opened = mido.open_input(port, callback=Keyboard(strike).receive)
    with opened:
        yield


@contextmanager
def _explaining(failure: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each of mido's back ends has exceptions of its own
        if isinstance(error, ModuleNotFoundError) and error.name == "rtmidi":
            advice = 'MIDI input needs python-rtmidi: pip install "synthaudio[midi]"'
            raise DeviceError(advice) from None
        raise DeviceError(f"{failure}: {error}") from None
