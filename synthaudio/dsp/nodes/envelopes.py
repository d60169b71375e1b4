"""Envelopes are closed-form functions of the note's time, so no error accumulates."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, between, mix
from synthaudio.dsp.graph.node import LONGEST, Node, once
from synthaudio.dsp.graph.signal import Call, Name, Number
from synthaudio.dsp.graph.state import State
from synthaudio.schema.errors import Mistakes, PresetError
from synthaudio.schema.kinds import Choice, ListOf, Nested
from synthaudio.schema.record import Record, field

SECONDS = (0, LONGEST)
SETTLED = 10  # time constants after which an approach counts as over: -87 dB
_SIXTY_DB = math.log(1000)
_DECLICK = 0.003  # seconds: the time constant
_SLACK = 0.01  # of a sample, so that rounding never moves a step to the next frame

_Segment = Callable[[Lanes], Lanes]


def _single(x: Lanes) -> Lanes:
    return x.astype(np.float32)


class Envelope:
    """An envelope is built from segments. From where it begins, each overrides those before."""

    def __init__(self, state: State, start: Lanes) -> None:
        self._state = state
        self._slack = _SLACK / state.rate
        self._pieces: list[tuple[Lanes, _Segment]] = []
        self._start = _single(start)
        self._resting: Lanes = self._start  # where the last piece arrived, if it has
        self._span = self._start, self._start  # if not, where it set out from and is heading
        self.time = self._zero = state.constant(0, np.float64)  # of the last point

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
        self.time = np.where(unless, self.time, self._state.gate)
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
    start: Number = once("The value at first", 0)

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

    def tick(self, state: State, points: list[Any], start: Lanes) -> Lanes:
        envelope, released, foresees = Envelope(state, start), False, False
        for index, point in enumerate(points):
            releases = not released and state.follows_gate("points", index, "at")
            released |= releases
            foresees |= releases and not _is_after_gate(self.points[index].at)
            if point.to is None:
                envelope.approach(point.at, point.toward, point.tau, interrupts=releases)
                continue
            if releases:
                envelope.release(unless=point.at < state.gate)
            envelope.arrive(point.at, point.to, point.curve)
        settling = SETTLED * points[-1].tau if points and points[-1].to is None else 0
        state.lasts_until(envelope.time + settling)
        return _declicked(state, envelope.at(state.time)) if foresees else envelope.at(state.time)


def _is_after_gate(at: Number) -> bool:
    """Tell whether a time is written as `gate`, or as `gate` plus something."""
    parts = at.args if isinstance(at, Call) and at.function == "+" else (at,)
    early = any(isinstance(part, float) and part < 0 for part in parts)
    return not early and any(isinstance(part, Name) and part.name == "gate" for part in parts)


def _declicked(state: State, value: Lanes) -> Lanes:
    """Fade over the jump that occurs when the gate moves under a curve that began before it."""
    gate = _single(state.gate)
    moved = (gate != state.known_gate) & (state.time > 0)
    gap = np.where(moved, state.last - value, state.gap * math.exp(-1 / (_DECLICK * state.rate)))
    state.known_gate, state.gap, state.last = gate, gap, value + gap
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

    def tick(
        self, state: State, attack: Lanes, decay: Lanes, sustain: Lanes, release: Lanes
    ) -> Lanes:
        zero = state.constant(0)
        envelope = Envelope(state, zero)
        envelope.arrive(attack, state.constant(1), "linear")
        envelope.arrive(attack + decay, sustain, self.curve)
        envelope.release()
        envelope.arrive(state.gate + release, zero, self.curve)
        state.lasts_until(envelope.time)
        return envelope.at(state.time)
