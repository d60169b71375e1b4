"""A stream keeps a sound card calling the runtime. Its thread opens, watches and closes it."""

import atexit
import ctypes
import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread, current_thread
from typing import Any

from synthaudio.api.events import Event, Position
from synthaudio.api.live import devices
from synthaudio.api.live.errors import DeviceError
from synthaudio.api.sender import Loans
from synthaudio.plan.machine import Callback
from synthaudio.runtime.live.output import LOOKAHEAD, Output

STALL = 0.6  # seconds without a block, after which the device counts as frozen
OPENING = 15  # seconds
_LOOK = 0.05  # seconds between looks at the device
_DRAIN = 0.05  # seconds of silence after the end, besides the latency: closing drops the buffer
_CLOSING = 0.6  # seconds, besides those

_open: "set[Stream]" = set()


class Stream:
    """A stream takes no locks, so a signal handler or `__del__` may call it at any moment."""

    def __init__(
        self,
        output: Output,
        engines: list[Any],
        loans: Loans,
        callback_for: Callable[[Any], Callback] = Callback,
    ) -> None:
        self._loans, self._callback_for = loans, callback_for
        self.output, self._engines = output, engines  # the callback's memory must outlive it
        self.error: DeviceError | None = None
        self.troubles: deque[str] = deque(maxlen=64)  # each new error, for the game's events
        self.latency, self.has_stopped = 0.0, False
        self._refused, self._complained = 0, 0.0
        self._stop, self._begun = SimpleQueue[None](), SimpleQueue[None]()
        self._thread: Thread | None = None
        self._card: Any = None  # while it is open and can be found, no rescan will close it

    def start(self, settings: devices.CardSettings) -> None:
        """Return once sound is being made, or raise `DeviceError`."""
        self._thread = Thread(target=self._run, args=(settings,), name="synthaudio", daemon=True)
        _open.add(self)
        try:
            self._thread.start()
            self._begun.get(timeout=OPENING + settings.latency)
            if self.error:
                raise self.error
        except BaseException as error:
            self.close()
            if isinstance(error, Empty):
                raise DeviceError("the output device does not answer; try another") from None
            raise
        finally:
            # This must run before sounddevice's own handler, so it is registered after it.
            atexit.unregister(_close_all)
            atexit.register(_close_all)

    def close(self) -> None:
        """Fade out and stop. It may be called again while it waits, as by a signal handler."""
        self._stop.put(None)
        if not self._thread:
            self._retire()
        if self._thread is current_thread():  # the garbage collector may run on any thread
            return
        # Not `join`, which takes a lock, and after Ctrl-C can take the thread for finished.
        deadline = time.monotonic() + self.latency + _DRAIN + _CLOSING
        while not self.has_stopped and time.monotonic() < deadline:
            time.sleep(0.002)
        if not self.has_stopped:
            self._abandon()

    @property
    def is_running(self) -> bool:
        return self._thread is not None and not (self.has_stopped or self.error)

    def stand_in(self) -> None:
        """Give the engine all that was sent, in place of a card that is not asking for sound."""
        self.output.borrow(1)
        try:
            self.output.hand_over()
        finally:
            self.output.borrow(-1)

    def _retire(self) -> None:
        self.output.retire()
        self.output.hand_over()
        self.has_stopped = True
        self.output.hand_over()  # what another thread has sent meanwhile

    def _abandon(self) -> None:
        """Give up on a card that cannot be closed. It may yet call back, even as Python exits."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
        devices.abandon()
        self._retire()

    def _run(self, settings: devices.CardSettings) -> None:
        try:
            callback = self._callback_for(self.output)
            self._card = card = devices.open_stream(settings, callback.address, callback.context)
            try:
                self.latency = card.latency + LOOKAHEAD
                self.output.set_latency(card.latency)
                card.start()
                self._watch(card, callback)
            finally:
                card.close()
        except DeviceError as error:
            self._fail(error)
        except Exception as error:  # the game hears of it, and plays on
            self._fail(DeviceError(f"the audio engine failed: {error!r}"))
        finally:
            self._retire()
            _open.discard(self)
            self._begun.put(None)

    def _watch(self, card: Any, callback: Callback) -> None:
        made, silence, looked = 0, 0.0, time.perf_counter()
        while self._stop.empty():
            with suppress(Empty):
                self._stop.put(self._stop.get(timeout=_LOOK if made else 0.001))
            callback.raise_if_crashed()
            self._loans.collect()
            if not card.active:
                raise DeviceError("the output device has gone; reconnect it and reopen")
            # Time in which this thread could not run, as under Ctrl-Z, is not the device's fault.
            before, looked = looked, time.perf_counter()
            silence += min(looked - before, STALL / 3)
            if self.output.made != made:
                if not made:
                    self._begun.put(None)
                made, silence, self.error = self.output.made, 0.0, None
            elif made and silence > STALL + self.latency / 2:
                self._fail(DeviceError("the output device has stopped taking sound"))
        self.output.set_paused(True)
        time.sleep(self.latency + _DRAIN)

    def fault_events(self, clock: Callable[[], Position]) -> list[Event]:
        """Return the troubles since the last call as events, each at the time on the `clock`."""
        if self.output.refused != self._refused and time.monotonic() > self._complained + 1:
            self._refused, self._complained = self.output.refused, time.monotonic()
            self.troubles.append("commands are coming too fast; some are dropped")
        events = []
        with suppress(IndexError):  # not a test for emptiness, as another thread may be reading
            while trouble := self.troubles.popleft():
                seconds, bar, beat, phase, *_ = clock()
                events.append(Event("fault", trouble, seconds, bar, beat + phase))
        return events

    def _fail(self, error: DeviceError) -> None:
        if self._stop.empty() and str(error) != str(self.error):
            self.error = error
            self.troubles.append(str(error))


def _close_all() -> None:
    for stream in list(_open):
        stream.close()


def _disown_all() -> None:
    """Abandon every stream in a forked child, which must not touch its parent's sound card."""
    devices.forget_threads()
    while _open:
        stream = _open.pop()
        stream._abandon()
        stream.error = DeviceError("this player belongs to the process that opened it")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
