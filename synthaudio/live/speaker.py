"""The audio side of a player: it feeds the device, obeys messages and reports what it made."""

import gc
import socket
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from threading import Lock
from typing import Any

from synthaudio.api.live.devices import opened
from synthaudio.api.live.errors import DeviceError
from synthaudio.dsp.graph.maths import Samples
from synthaudio.engine.session import Session
from synthaudio.live.channel import Channel
from synthaudio.live.deck import LOOKAHEAD, Deck
from synthaudio.live.messages import Opened, Order, Pause, Performance, Report, Setup, Volume
from synthaudio.live.seeking import catch_up

FRAMES_PER_COMMAND = 8  # so that a flood leaves time for the sound: 6,000 a second at 48 kHz
_MAX_INBOX = 256
_MAX_REPORTS = 4096  # while the game is stopped, as in a debugger
_SLICE = 0.002  # seconds for which a reload may keep the callback waiting
_DRAIN = 0.05  # seconds of silence after the end, besides the latency: closing drops the buffer


def speak(end: socket.socket, alone: bool) -> None:
    """Play until the other end finishes. `alone` says that the process is ours."""
    with closing(Channel(end)) as channel, suppress(EOFError):
        first: list[Any] = []
        while not first:
            channel.wait(1)
            first = channel.receive()
        try:
            speaker = _Speaker(first[0], channel)
            if alone:
                gc.collect()
                gc.freeze()
            speaker.run()
        except DeviceError as error:
            channel.send(error)
        except Exception as error:  # the game hears of a bug of ours, and plays on
            channel.send(DeviceError(f"the audio engine failed: {error!r}"))


class _Speaker:
    def __init__(self, setup: Setup, channel: Channel) -> None:
        self._output, self._channel = setup.output, channel
        Deck(Session(*setup.performance), setup.limiter).render(256)  # the first block is slow
        self._deck = Deck(Session(*setup.performance), setup.limiter)
        self._inbox: deque[Order | Volume | Pause] = deque()
        self._reports: deque[Report] = deque(maxlen=_MAX_REPORTS)
        self._turn = Lock()  # at the deck; without it, each numpy call would hand over the GIL
        self._reload: Iterator[bool] | None = None
        self._crash: Exception | None = None
        self._latency, self._load, self._underruns = 0.0, 0.0, 0
        for message in setup.opening:
            assert not isinstance(message, Performance)
            self._deck.obey(message)

    def run(self) -> None:
        with opened(self._output, self._deck.session.rate, self._callback) as stream:
            self._latency = stream.latency
            self._channel.send(Opened(self._latency + LOOKAHEAD))
            stream.start()
            with suppress(EOFError):
                while True:
                    self._exchange(tick=stream.blocksize / stream.samplerate / 2)
                    if self._crash:
                        raise self._crash
                    if not stream.active:
                        raise DeviceError("the output device has gone; reconnect it and reopen")
            self._inbox.append(Pause(True))
            time.sleep(self._latency + _DRAIN)
            self._report()

    def _exchange(self, tick: float) -> None:
        """It polls: if a command woke this process, the game could lose its core to it."""
        if self._reload:
            self._work_on(self._reload)
        elif self._channel.midway and len(self._inbox) < _MAX_INBOX:
            self._channel.wait(tick)
        else:
            time.sleep(tick)
        for message in self._channel.receive() if len(self._inbox) < _MAX_INBOX else ():
            if isinstance(message, Performance):
                self._reload = self._take_over(Session(*message))
            else:
                self._inbox.append(message)
        if len(self._reports) > 1:
            self._report()

    def _report(self) -> None:
        count = len(self._reports) if self._channel.clear else 0
        self._channel.send(*(self._reports.popleft() for _ in range(count)))

    def _take_over(self, new: Session) -> Iterator[bool]:
        old = self._deck.session
        if new.conductor.cursors and not old.mix.over:
            yield from (True for _ in catch_up(new, old))
        self._deck.swap(new)

    def _work_on(self, reload: Iterator[bool]) -> None:
        with self._turn:
            until = time.perf_counter() + _SLICE
            while self._reload and time.perf_counter() < until:
                self._reload = reload if next(reload, False) else None
        time.sleep(_SLICE / 10)  # a lock is not fair: let a waiting callback have it

    def _callback(self, out: Samples, frames: int, times: Any, status: Any) -> None:
        began = time.perf_counter()
        ahead = times.outputBufferDacTime - times.currentTime
        if not times.currentTime or not 0 < ahead < self._latency + 1:  # some drivers do not know
            ahead = self._latency
        self._underruns += status.output_underflow
        try:
            with self._turn:
                self._fill(out, began + ahead + LOOKAHEAD)
        except Exception as error:  # PortAudio would only print it
            self._crash = error
            out.fill(0)

    def _fill(self, out: Samples, heard_at: float) -> None:
        began, deck, frames = time.perf_counter(), self._deck, len(out)
        for _ in range(min(len(self._inbox), frames // FRAMES_PER_COMMAND)):
            deck.obey(self._inbox.popleft())
        block, session = deck.render(frames), deck.session
        out[:, 0], out[:, 1] = block
        seconds = frames / session.rate
        self._load += time.perf_counter() - began - self._load * seconds  # over about a second
        obeyed, session.obeyed = session.obeyed, []
        report = Report(
            heard_at + seconds / 2,
            session.position,
            session.events(),
            obeyed,
            float(abs(block).max()),
            session.mix.over,
            self._load,
            self._underruns,
        )
        self._reports.append(report)
