"""Sound cards are found and opened here, through PortAudio. Only this module knows sounddevice."""

import atexit
import ctypes
import gc
import subprocess
import sys
from ast import literal_eval
from contextlib import suppress
from threading import RLock
from typing import Any, NamedTuple

from synthaudio.api.live.errors import DeviceError
from synthaudio.schema.errors import at_key, shown
from synthaudio.schema.kinds import LiteralNumber

LATENCY = 0.015  # seconds to ask for, unless told otherwise

_BLOCKS = (2048, 1024, 512, 256, 128, 64)
_WASAPI = "Windows WASAPI"
_LIST = f"from {__name__} import _listed; print(ascii([tuple(device) for device in _listed()]))"
_LISTING = 15  # seconds for another process to do that

_scanning = RLock()  # no command takes it


class Device(NamedTuple):
    number: int
    name: str
    system: str
    default: bool


class CardSettings(NamedTuple):
    """These are what a player asks of a sound card."""

    device: int | str | None
    rate: int
    latency: float


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        raise DeviceError(
            "playing needs the PortAudio library; install it"
            " (Debian and Ubuntu: sudo apt install libportaudio2)"
        ) from None
    return sounddevice


def _rescan() -> bool:
    """Look for devices again if that is safe, and say whether the list is now fresh.

    PortAudio looks only as it starts, and starting again closes every stream, the game's own too.
    """
    if not (audio := sys.modules.get("sounddevice")):
        return True
    if _may_have_streams(audio):
        return False
    audio._terminate()
    audio._initialize()
    return True


def _may_have_streams(audio: Any) -> bool:
    """Tell whether any stream may be open. No library counts them, so all objects are searched."""
    objects, base = gc.get_objects(), audio._StreamBase
    if not any(each is base for each in objects):  # `gc.freeze` has hidden it, and maybe a stream
        return True
    streams = [vars(each) for each in objects if issubclass(type(each), base)]
    # One that failed to open has a pointer too, but no sample rate.
    return any(stream.get("_ptr") and "_samplerate" in stream for stream in streams)


def outputs() -> list[Device]:
    """Return the devices that could play stereo at the last scan, or raise `DeviceError`."""
    return _at_least_one(_listed())


def _listed() -> list[Device]:
    audio = _portaudio()
    systems = audio.query_hostapis()
    # Windows's usual system, MME, wants 40 to 90 ms of latency.
    quick = [system["default_output_device"] for system in systems if system["name"] == _WASAPI]
    default = next((number for number in quick if number >= 0), audio.default.device[1])
    return [
        Device(number, device["name"], systems[device["hostapi"]]["name"], number == default)
        for number, device in enumerate(audio.query_devices())
        if device["max_output_channels"] >= 2
    ]


def _at_least_one(found: list[Device]) -> list[Device]:
    if not found:
        raise DeviceError(
            "there is no stereo output device; connect one or start the sound server,"
            " or write a file with `synthaudio render`"
        )
    return found


def present_outputs() -> list[Device]:
    """Return the devices that are there now. While a stream is open, another process looks."""
    with _scanning:
        if _rescan() or getattr(sys, "frozen", False):
            return outputs()
    try:
        program = [sys.executable, "-c", _LIST]
        said = subprocess.run(program, capture_output=True, check=True, timeout=_LISTING).stdout
    except (OSError, subprocess.SubprocessError):
        return outputs()
    return _at_least_one([*map(Device._make, literal_eval(said.splitlines()[-1].decode()))])


def by_preference(devices: list[Device]) -> list[Device]:
    """Sort the default first, and then those of WASAPI, as Windows lists a card for each system."""
    return sorted(devices, key=lambda device: (not device.default, device.system != _WASAPI))


def _find(wanted: int | str | None) -> Device:
    devices = by_preference(outputs())
    matches = [d for d in devices if wanted in (None, d.number, d.name)] or [
        d for d in devices if isinstance(wanted, str) and wanted.lower() in d.name.lower()
    ]
    if not matches:
        choices = ", ".join(f"{device.number} ({device.name})" for device in sorted(devices))
        raise DeviceError(f"there is no output device {shown(wanted)}; choose from {choices}")
    return matches[0]


def open_stream(settings: CardSettings, callback: int, context: int) -> Any:
    """Return a stereo stream, still to be started, that calls the machine code at `callback`."""
    with _scanning:
        _rescan()
        return _open(_find(settings.device), settings, callback, context)


def _open(device: Device, settings: CardSettings, callback: int, context: int) -> Any:
    audio = _portaudio()
    if sys.platform == "win32":
        ctypes.windll.ole32.CoInitialize(None)  # WASAPI needs COM on the thread that opens it
    # Several blocks fit in the latency, so that one slow block is not a gap.
    block = next(
        (size for size in _BLOCKS if 5 * size <= settings.latency * settings.rate), _BLOCKS[-1]
    )
    try:
        # sounddevice's public classes take only Python callbacks.
        stream = audio._StreamBase(
            "output",
            settings.rate,
            block,
            device.number,
            channels=2,
            dtype="float32",
            latency=settings.latency,
            # Without this, WASAPI refuses any rate but the device's own.
            extra_settings=audio.WasapiSettings(auto_convert=True)
            if device.system == _WASAPI
            else None,
            callback=audio._ffi.cast("PaStreamCallback*", callback),
            userdata=audio._ffi.cast("void*", context),
            wrap_callback=None,
        )
    except audio.PortAudioError as error:
        raise DeviceError(
            f'cannot play on "{device.name}" at {settings.rate} Hz ({error.args[0]}); '
            "try another device"
        ) from None
    if device.system == "ALSA":
        _raise_priority(audio, stream)
    return stream


def _raise_priority(audio: Any, stream: Any) -> None:
    """Ask for a real-time thread, if the system allows it. Windows and macOS give one unasked."""
    with suppress(OSError, AttributeError):
        pointer = ctypes.c_void_p(int(audio._ffi.cast("uintptr_t", stream._ptr)))
        ctypes.CDLL(audio._libname).PaAlsa_EnableRealtimeScheduling(pointer, 1)


def forget_threads() -> None:
    """Replace the lock in a forked child, where a thread that held it will never let go."""
    global _scanning
    _scanning = RLock()


def abandon() -> None:
    """Leave PortAudio alone as the process exits, since it would wait for ever on a stream."""
    if audio := sys.modules.get("sounddevice"):
        atexit.unregister(audio._exit_handler)


def card_settings(device: int | str | None, rate: int, latency: float) -> CardSettings:
    with at_key("latency"):
        return CardSettings(device, rate, LiteralNumber(0.001, 1, unit="s").read(latency))


def names() -> list[str]:
    """Return the names that a device can be chosen by, the default first."""
    return list(dict.fromkeys(device.name for device in by_preference(present_outputs())))
