"""Sound cards, through PortAudio. Only here is sounddevice known."""

import atexit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Thread
from typing import Any, NamedTuple

from synthaudio.api.live.errors import DeviceError
from synthaudio.live.messages import Output
from synthaudio.schema.errors import shown

_BLOCKS = (2048, 1024, 512, 256, 128, 64)
_CLOSING = 0.3  # seconds


class Device(NamedTuple):
    number: int
    name: str
    system: str
    default: bool


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        raise DeviceError(
            "playing needs the PortAudio library; install it"
            " (Debian and Ubuntu: sudo apt install libportaudio2)"
        ) from None
    return sounddevice


def outputs() -> list[Device]:
    """Those that can play stereo. Raises `DeviceError` if there are none."""
    audio = _portaudio()
    systems, default = audio.query_hostapis(), audio.default.device[1]
    found = [
        Device(number, device["name"], systems[device["hostapi"]]["name"], number == default)
        for number, device in enumerate(audio.query_devices())
        if device["max_output_channels"] >= 2
    ]
    if not found:
        raise DeviceError(
            "there is no stereo output device; connect one or start the sound server,"
            " or write a file with `synthaudio render`"
        )
    return found


def _choose(wanted: int | str | None) -> Device:
    """Windows lists a card once for each sound system, so the first match will do."""
    devices = sorted(outputs(), key=lambda device: not device.default)
    matches = [d for d in devices if wanted in (None, d.number, d.name)] or [
        d for d in devices if isinstance(wanted, str) and wanted.lower() in d.name.lower()
    ]
    if not matches:
        choices = ", ".join(f"{device.number} ({device.name})" for device in sorted(devices))
        raise DeviceError(f"there is no output device {shown(wanted)}; choose from {choices}")
    return matches[0]


@contextmanager
def opened(output: Output, rate: int, callback: Callable[..., None]) -> Iterator[Any]:
    """A stereo stream that is still to be started."""
    audio = _portaudio()
    if output.rescan:
        audio._terminate()
        audio._initialize()
    device = _choose(output.device)
    # Several blocks fit in the latency, so that one slow block is not a gap.
    block = next((size for size in _BLOCKS if 6 * size <= output.latency * rate), _BLOCKS[-1])
    try:
        stream = audio.OutputStream(
            rate, block, device.number, 2, "float32", output.latency, callback=callback
        )
    except audio.PortAudioError as error:
        raise DeviceError(
            f'cannot play on "{device.name}" at {rate} Hz ({error.args[0]}); try another device'
        ) from None
    try:
        yield stream
    finally:
        # A frozen device never lets go, neither here nor when the interpreter exits.
        closing = Thread(target=stream.close, daemon=True)
        closing.start()
        closing.join(_CLOSING)
        if closing.is_alive():
            atexit.unregister(audio._exit_handler)
