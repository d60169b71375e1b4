"""The game's side of the line to the audio: it never waits, and knows what is being heard."""

import time
from collections import deque
from threading import Event as Flag
from threading import Lock, Thread

from synthaudio.api.live.errors import DeviceError
from synthaudio.engine.cues import Event, Obeyed
from synthaudio.engine.session import MAX_EVENTS, Position, fault
from synthaudio.live.channel import Channel
from synthaudio.live.hosts import ChildHost, ThreadHost
from synthaudio.live.messages import Message, Opened, Report, Setup
from synthaudio.live.outbox import Outbox, Settings

STALL = 0.6  # seconds without a block, after which the device counts as frozen
OPENING = 15  # seconds
MAX_TAKE = 500_000  # commands
_CLOSING = 0.6  # seconds, besides the latency
_BATCH = 32


class Link:
    """A command leaves on its caller's own thread, as ours may have to wait long for the GIL."""

    def __init__(self, host: ChildHost | ThreadHost, settings: Settings) -> None:
        self._host, self._settings, self._channel = host, settings, Channel(host.socket)
        self._outbox, self._lock, self._begun = Outbox(), Lock(), Flag()
        self._thread = Thread(target=self._listen, name="synthaudio link", daemon=True)
        self._coming: deque[Report] = deque()
        self._events: deque[Event] = deque(maxlen=MAX_EVENTS)
        self._heard = Report(0, Position(0, 1, 1, 0, 120, None), (), (), 0, False, 0, 0)
        self._peak, self._complained = 0.0, -1.0
        self._ended = self._closed = self._abandoned = False
        self.error: DeviceError | None = None
        self.latency = 0.0
        self.obeyed: list[Obeyed] = []
        self.recorded = 0.0  # the seconds that `obeyed` covers

    def open(self, setup: Setup) -> None:
        """Returns once sound is being made."""
        self._channel.send(setup)
        self._thread.start()
        if not self._begun.wait(OPENING + setup.output.latency):
            self.error = DeviceError("the output device does not answer; try another")
        if self.error:
            raise self.error

    def close(self) -> None:
        with self._lock:
            if self._closed:
                return
            self._closed = True
            self._channel.finish()
        if self._thread.is_alive():
            self._thread.join(self.latency + _CLOSING)
            self._abandoned = True
            self._thread.join()
        self._host.stop()
        self._channel.close()

    def send(self, message: Message) -> bool:
        """Says whether it will arrive."""
        with self._lock:
            self._settings.note(message)
            if self._ended or self._closed:
                return False
            if self._channel.clear and not self._outbox:
                self._channel.send(message)
                return True
            kept = self._outbox.put(message)
            if not kept and time.perf_counter() > self._complained + 1:
                self._complained = time.perf_counter()
                self._fault("commands are coming too fast; some are dropped")
            return kept

    @property
    def heard(self) -> Report:
        with self._lock:
            self._catch_up()
            return self._heard

    def events(self) -> list[Event]:
        with self._lock:
            self._catch_up()
            return [self._events.popleft() for _ in range(len(self._events))]

    def peak(self) -> float:
        with self._lock:
            self._catch_up()
            peak, self._peak = self._peak, 0.0
            return peak

    def _catch_up(self) -> None:
        now = time.perf_counter()
        while self._coming and self._coming[0].heard_at <= now:
            self._heard = report = self._coming.popleft()
            self._peak = max(self._peak, report.peak)
            self._events += report.events
            for event in report.events:
                if event.kind == "scene":
                    self._settings.heard_scene(event.name)

    def _listen(self) -> None:
        silence, looked = 0.0, time.perf_counter()
        while not (self._ended or self._abandoned):
            self._channel.wait(0.05, bool(self._outbox) and not self._closed)
            try:
                messages = self._channel.receive()
            except EOFError:
                if self._closed:
                    break
                messages = [DeviceError(self._host.last_words())]
            # Time in which this thread could not run, as under Ctrl-Z, is not the device's fault.
            before, looked = looked, time.perf_counter()
            silence = 0 if messages else silence + min(looked - before, STALL / 3)
            with self._lock:
                for message in messages:
                    self._take(message)
                self._catch_up()
                if silence > STALL + self.latency / 2 and self._begun.is_set():
                    self._fail(DeviceError("the output device has stopped taking sound"))
                if not self._closed:
                    self._channel.send(*self._outbox.take(_BATCH if self._channel.clear else 0))
        self._begun.set()

    def _take(self, message: Opened | Report | DeviceError) -> None:
        if isinstance(message, Opened):
            self.latency = message.latency
        elif isinstance(message, DeviceError):
            self._ended = True
            self._fail(message)
        else:
            self._coming.append(message)
            self._record(message)
            self.error = None
            if not self._begun.is_set():
                start = message.position._replace(seconds=0.0, phase=0.0)
                self._heard = self._heard._replace(position=start)
                self._begun.set()

    def _record(self, report: Report) -> None:
        if len(self.obeyed) < MAX_TAKE:
            self.obeyed += report.obeyed
            self.recorded = report.position.seconds
            if len(self.obeyed) >= MAX_TAKE:
                self._fault(f"the take ends here, as it holds {MAX_TAKE:,} commands")

    def _fail(self, error: DeviceError) -> None:
        if not self._closed and str(error) != str(self.error):
            self.error = error
            self._fault(str(error))

    def _fault(self, message: str) -> None:
        self._events.append(fault(message, self._heard.position))
