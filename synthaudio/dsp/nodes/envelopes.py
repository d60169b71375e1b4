"""Envelopes are closed-form functions of the time since they began, so no error accumulates."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from synthaudio.dsp.graph.expansion import BUILT_IN
from synthaudio.dsp.graph.maths import Lanes, between, mix
from synthaudio.dsp.graph.node import LONGEST, Node, once, trigger
from synthaudio.dsp.graph.signal import Call, Name, Number
from synthaudio.dsp.graph.state import State, wait_for
from synthaudio.dsp.graph.triggers import Stopwatch
from synthaudio.schema.errors import Mistakes, PresetError
from synthaudio.schema.kinds import Choice, ListOf, Nested
from synthaudio.schema.record import Record, field

SECONDS = (0, LONGEST)
SETTLED = 10  # time constants after which an approach counts as over: -87 dB
_SIXTY_DB = math.log(1000)
_DECLICK = 0.003  # seconds: the time constant
_SLACK = 0.01  # of a sample, so that rounding never moves a step to the next frame
_RESTARTS = "Starts it again, from where it is; it waits for the first"

_Segment = Callable[[Lanes], Lanes]


def _single(x: Lanes) -> Lanes:
    return x.astype(np.float32)


class Envelope:
    """An envelope is built from segments. From where it begins, each overrides those before.

    One with a `trigger` counts its time from that, and begins again at `start`, or if that is None,
    wherever it has got to.
    """

    def __init__(self, state: State, start: Lanes, trigger: Lanes) -> None:
        self._state = state
        self._slack = _SLACK / state.rate
        self._pieces: list[tuple[Lanes, _Segment]] = []
        self._watch, self._jumps = None, start is not None
        self._start = state.constant(0) if start is None else _single(start)
        self._times: Any = np.float64
        if trigger is not None:
            self._watch, self._times = Stopwatch(state, trigger), np.float32
            state.began = np.where(trigger, _single(state.time), state.began)
            state.left_at = np.where(trigger, state.output, state.left_at)
            self._start = self._start if self._jumps else state.left_at
        self._resting: Lanes = self._start  # where the last piece arrived, if it has
        self._span = self._start, self._start  # if not, where it set out from and is heading
        self.time = self._zero = state.constant(0, self._times)  # of the last point

    def own(self, time: Lanes, is_of_note: bool = False) -> Lanes:
        """Return a time on the envelope's own clock. One that follows `gate` is on the note's."""
        time = time.astype(self._times)
        return time - self._state.began if self._watch and is_of_note else time

    def output(self, settling: Lanes = 0) -> Lanes:
        """Return the present value, and keep the voice until `settling` after the last point."""
        state, watch = self._state, self._watch
        if not watch:
            state.lasts_until(self.time + settling)
            return self.at(state.time)
        wait_for(state, np.where(watch.is_running, state.began + self.time + settling, 0))
        value = np.where(watch.is_running, self.at(watch.seconds), self._start)
        if self._jumps:
            state.restarted = np.where(watch.restarts, 1, state.restarted)
            left = np.maximum(1 - watch.seconds * (1 / _DECLICK), 0) * state.restarted
            value = mix(value, state.left_at, left)
        state.output = value
        return value

    def at(self, time: Lanes) -> Lanes:
        value = self._start
        for begins, piece in self._pieces:
            value = np.where(
                begins is self._zero or self._reached(time, begins), piece(time), value
            )
        return value

    def _reached(self, time: Lanes, moment: Lanes) -> Lanes:
        return _single(time - moment) >= -self._slack

    def _value_at(self, time: Lanes) -> Lanes:
        """Return the value at a time that lies within the last segment."""
        return self._pieces[-1][1](time) if self._resting is None else self._resting

    def release(self, unless: Lanes = False) -> None:
        """Stop the curve wherever it is as the gate closes, cancelling the points to come."""
        self.time = np.where(unless, self.time, self.own(self._state.gate, True))
        self._resting = self.at(self.time)

    def arrive(self, at: Lanes, to: Lanes, curve: str) -> None:
        begins, at, to = self.time, np.maximum(at, self.time), _single(to)
        resting = self._resting
        under_way = self._pieces[-1][1] if resting is None else lambda _: resting
        span = self._span if resting is None else (resting, resting)

        def piece(time: Lanes) -> Lanes:
            moving, share = under_way(time), _single(time - begins) / _single(at - begins)
            if curve == "linear":
                moving = between(mix(moving, to, share), moving, to)
            elif curve == "exp":
                moving = between(_exponential(moving, to, share, span), moving, to)
            return np.where(self._reached(time, at), to, moving)

        self._pieces.append((begins, piece))
        self._resting, self.time = to, at

    def approach(self, at: Lanes, target: Lanes, tau: Lanes, interrupts: bool) -> None:
        at = at if interrupts else np.maximum(at, self.time)
        origin, target = self.at(at) if interrupts else self._value_at(at), _single(target)
        gap, speed = origin - target, _single(-1 / np.maximum(tau, 1e-9))

        def piece(time: Lanes) -> Lanes:
            left = gap * np.exp(np.maximum(_single(time - at), 0) * speed)
            return between(target + left, origin, target)

        self._pieces.append((at, piece))
        self._resting, self.time = None, at
        self._span = target + gap, target


def _exponential(origin: Lanes, to: Lanes, share: Lanes, span: tuple[Lanes, Lanes]) -> Lanes:
    """Return a point on an exponential curve. To, from or across zero, it is a 60 dB sweep.

    `origin` may itself be moving within `span`. That decides the shape, which must not flip midway.
    """
    geometric = (span[0] * to > 0) & (span[1] * to > 0)
    sweep = np.where(abs(to) > abs(span[0]), _SIXTY_DB, -_SIXTY_DB).astype(np.float32)
    growth = np.where(geometric, np.log(to / origin), sweep)
    scale = np.where(geometric, origin, (to - origin) / (np.exp(sweep) - 1))
    return (origin - scale) + scale * np.exp(growth * share)


class Point(Record):
    """In a ramp, `{ at, to, curve }` arrives at `at`, and `{ at, toward, tau }` leaves at `at`."""

    at: Number = once('When. "gate" and "gate + 0.2" follow the release', unit="s", span=(0, 1e30))
    to: Number | None = once("The value to arrive at", None)
    curve: str = field(
        Choice(("linear", "exp", "step"), "curve"), "The shape of the way to `to`", "linear"
    )
    toward: Number | None = once("The value to approach, until the next point", None)
    tau: Number | None = once("The time in which 63% of the gap closes", None, "s", SECONDS)

    def check(self) -> None:
        if set(self.given) - {"at"} not in ({"to"}, {"to", "curve"}, {"toward", "tau"}):
            raise PresetError("a point is { at, to }, { at, to, curve } or { at, toward, tau }")


class Ramp(Node, tag="ramp"):
    """A ramp is an envelope through points.

    It ends at the last point, or 10 `tau` after a final `toward`. The first point that depends on
    `gate` cancels the points still pending and goes on from the value that the ramp has reached.
    """

    points: Sequence[Point] = field(ListOf(Nested(Point), 0, 256), "In order of time")
    start: Number = once("The value at first. If given, a trigger goes back to it in 3 ms", 0)
    trigger: Number | None = trigger(_RESTARTS, begins_a_sound=True)

    def check(self) -> None:
        mistakes, latest = Mistakes(), 0.0
        for index, point in enumerate(self.points):
            if isinstance(point.at, float):
                if point.at < latest:
                    mistakes.add(
                        f"{point.at:g} comes after {latest:g}; put points in order of time",
                        "points",
                        index,
                        "at",
                    )
                latest = max(latest, point.at)
        mistakes.raise_if_any()

    def tick(self, state: State, points: list[Any], start: Lanes, trigger: Lanes = None) -> Lanes:
        envelope = Envelope(
            state, start if "start" in self.given or trigger is None else None, trigger
        )
        released = foresees = False
        for index, point in enumerate(points):
            follows_gate = state.follows_gate("points", index, "at")
            at, releases = envelope.own(point.at, follows_gate), follows_gate and not released
            released |= releases
            foresees |= releases and not _is_after_gate(self.points[index].at)
            if point.to is None:
                envelope.approach(at, point.toward, point.tau, interrupts=releases)
                continue
            if releases:
                envelope.release(unless=point.at < state.gate)
            envelope.arrive(at, point.to, point.curve)
        settling = envelope.own(SETTLED * points[-1].tau) if points and points[-1].to is None else 0
        value = envelope.output(settling)
        return _declicked(state, value) if foresees else value


def _is_after_gate(at: Number) -> bool:
    """Tell whether a time is written as `gate`, or as `gate` plus something."""
    parts = at.args if isinstance(at, Call) and at.function == "+" else (at,)
    early = any(isinstance(part, float) and part < 0 for part in parts)
    return not early and any(
        isinstance(part, Name) and part.name.removeprefix(BUILT_IN) == "gate" for part in parts
    )


def _declicked(state: State, value: Lanes) -> Lanes:
    """Fade over the jump that occurs when the gate moves under a curve that began before it."""
    gate = _single(state.gate)
    moved = (gate != state.known_gate) & (state.time > 0)
    state.known_gate = gate
    return smoothed_over(state, value, moved, value)


def smoothed_over(state: State, value: Lanes, jumps: Lanes, to: Lanes) -> Lanes:
    """Return `value`, but where it `jumps` to `to`, add a fading offset that undoes the jump."""
    gap = np.where(jumps, state.last - to, state.gap * math.exp(-1 / (_DECLICK * state.rate)))
    state.gap, state.last = gap, value + gap
    return state.last


class ADSR(Node, tag="adsr"):
    """An ADSR is the classic envelope, from 0 up to 1. It releases from whatever level it has."""

    attack: Number = once("The time to rise to 1", 0.005, "s", SECONDS)
    decay: Number = once("The time to fall from there to `sustain`", 0.1, "s", SECONDS)
    sustain: Number = once("The level while the note is held", 1, span=(0, 1))
    release: Number = once("The time to fall to 0 once the gate closes", 0.1, "s", SECONDS)
    curve: str = field(
        Choice(("linear", "exp"), "curve"), "The shape of the decay and the release", "linear"
    )
    trigger: Number | None = trigger(_RESTARTS, needs_gate=True)

    def tick(
        self,
        state: State,
        attack: Lanes,
        decay: Lanes,
        sustain: Lanes,
        release: Lanes,
        trigger: Lanes = None,
    ) -> Lanes:
        envelope = Envelope(state, None, trigger)
        envelope.arrive(envelope.own(attack), state.constant(1), "linear")
        envelope.arrive(envelope.own(attack + decay), sustain, self.curve)
        envelope.release()
        envelope.arrive(envelope.own(state.gate + release, True), state.constant(0), self.curve)
        return envelope.output()
