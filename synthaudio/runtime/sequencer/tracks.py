"""A track player plays one step at a time, pass after pass."""

import zlib

from synthaudio.compiler.subset.library import Region, Wide
from synthaudio.runtime.core.controls import PAN, Own
from synthaudio.runtime.core.formula import Formula, Op
from synthaudio.runtime.core.ramp import NEVER, SHORTEST_FADE, Ramp
from synthaudio.runtime.core.rng import hashed, nth_key
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.core.time import QUARTER, Ticks, exact, share_of
from synthaudio.runtime.cues import NONE, Cut, Glide, Note
from synthaudio.runtime.patterns.sources import Source, source_for
from synthaudio.runtime.patterns.steps import CUT, ControlChange, Pass, Step, Tone
from synthaudio.runtime.sequencer.event_queue import Finished, NextStep, Rank
from synthaudio.runtime.sequencer.score import Track
from synthaudio.runtime.sequencer.swing import Swing
from synthaudio.runtime.sequencer.transport import Transport

_TRACK = zlib.crc32(b"track")


class TrackPlayer:
    """The player starts now. It has finished after one pass, or after all if they are counted."""

    _number: int
    _track: Track
    _transport: Transport
    _source: Source
    _key: int
    _origin: Wide
    _is_off_grid: bool
    _written: Wide  # where the next step is written
    _start: Wide  # where swing puts it
    _next: Step | None  # None between passes
    _passes: int
    _repeat: int
    _notes: int
    _swing: Swing | None
    _swing_share: float
    _own_pan: Ramp  # the track's `pan`
    _pan: Ramp  # with what its steps have added
    _controls: Table[float]  # the level and bend, once a step has set them

    def __init__(self, number: int, transport: Transport, region: Region) -> None:
        self._number, self._transport = number, transport
        self._track = track = transport.score.tracks[number]
        self._source, self._controls = source_for(track.pattern, region), Table[float]()
        seed = transport.seed.with_name(_TRACK)
        for name in track.identity:
            seed = seed.with_name(name)
        self._key, self._own_pan = seed.key, Ramp(transport.params.read(track.pan))
        self._begin()

    def rewind(self) -> None:
        self._transport.queue.cancel(self._number)
        self._transport.gates.release_track(self._number, self._transport.frame)
        self._begin()

    def expected_quarters(self) -> float:
        """Return how long the track will take to finish, if the params stay as they are."""
        passes = 1 if self._repeat == NEVER else self._repeat
        return self._source.length(self._pass(0)) / QUARTER * passes

    def _begin(self) -> None:
        transport, track = self._transport, self._track
        self._origin = self._written = transport.position
        self._is_off_grid = transport.clock.in_bar(self._origin) % track.grid != 0
        self._swing, self._swing_share = None, 0.0
        self._read_swing()
        self._start = self._swung(self._written, self._written)
        self._next, self._passes, self._notes, self._pan = None, 0, 0, self._own_pan
        self._controls.clear()
        self._repeat = NEVER if track.repeat is None else transport.params.whole(track.repeat)
        self._schedule()

    def _read_swing(self) -> None:
        share = self._transport.params.read(self._track.swing)
        if share != self._swing_share:
            origin = self._origin if self._is_off_grid else None
            swing = Swing(self._transport.clock, origin, self._track.grid, exact(share))
            self._swing, self._swing_share = swing if share else None, share

    def _schedule(self) -> None:
        """A new pass is not drawn before its time, as params and the meter may yet change."""
        queue, number, moment = self._transport.queue, self._number, Ticks(self._start)
        if self._next is None:
            if self._passes == (1 if self._repeat == NEVER else self._repeat):
                queue.add(moment, Rank.STOP, Finished(number), number)
            if self._passes == self._repeat:
                return
        queue.add(moment, Rank.NOTE, NextStep(number), number, number)

    def _pass(self, key: int) -> Pass:
        params, meter = self._transport.params, self._transport.clock.meter
        home = params.read(self._track.sound.note)
        return Pass(key, self._written - self._origin, meter, home, params)

    def _begin_pass(self) -> Step:
        track = self._track
        seed = hashed(self._key if track.seed is None else track.seed)
        self._source.begin(self._pass(seed.with_number(self._passes if track.evolves else 0).key))
        self._passes += 1
        return self._source.next_step() or Step(None, 0)

    def play_step(self) -> None:
        step = self._next or self._begin_pass()
        self._next = self._source.next_step()
        self._read_swing()
        start, written, content = self._start, self._written, step.content
        self._written += step.length
        self._start = self._next_start(step.length)
        self._transport.tally(len(content) if isinstance(content, list) else 1)
        if isinstance(content, ControlChange):
            self._change(content)
        elif isinstance(content, Tone):
            self._sound(content, self._gate_end(step, start, written), step.strand)
        elif content is not None:
            end = self._gate_end(step, start, written)
            for strand, tone in enumerate(content):
                self._sound(tone, end, strand)
        self._schedule()

    def _swung(self, written: Wide, after: Wide) -> Wide:
        return self._swing.moved(written, after) if self._swing else written

    def _next_start(self, length: Wide) -> Wide:
        """Return when the step after one of this length sounds. A run of tuplets stays even."""
        written, start = self._written, self._start
        if not self._swing:
            return written
        if not length:
            return start
        following = self._next.length if self._next else length
        if written > start and self._is_tuplet(length) and self._is_tuplet(following):
            return written
        return self._swung(written, start)

    def _is_tuplet(self, length: Wide) -> bool:
        """Tell whether notes of this length cut across the grid, as triplets do."""
        return length % self._track.grid_odd_part != 0

    def _gate_end(self, step: Step, start: Wide, written: Wide) -> Wide:
        end, hold = self._start, self._transport.params.read(self._track.hold)
        if step.gate is not None and step.gate != step.length:
            end = self._swung(written + step.gate, start)
        return end if hold == 1 else start + share_of(end - start, exact(hold))

    def _sound(self, tone: Tone, end: Wide, strand: int) -> None:
        transport, track, sound = self._transport, self._track, self._track.sound
        params, frame = transport.params, transport.frame
        if sound.oneshot:
            off = transport.after(params.read(sound.gate))
        else:
            off = max(transport.clock.frame(end), frame)
        for index, control in enumerate(self._controls.keys):
            transport.cues.append(Own(control, Ramp(self._controls.values[index])))
        pitch = params.read(sound.note) if tone.pitch is None else tone.pitch
        note = Note(
            frame,
            off,
            transport.new_id(),
            track.route,
            nth_key(self._key, self._notes),
            transport.seed.with_name(sound.local_name).key,
            pitch + (params.read(track.detune) + transport.opening.transpose),
            tone.velocity * (params.read(track.velocity) * transport.opening.velocity),
            self._pan,
            self._number,
            strand,
        )
        transport.gates.start(note, None if sound.oneshot else end)
        self._notes += 1

    def _change(self, change: ControlChange) -> None:
        transport, (control, value) = self._transport, change
        if control == CUT:
            transport.cues.append(Cut(transport.frame, self._number, self._track.route))
            return
        if control == PAN:
            value += self._own_pan.to
            self._pan = Ramp(value)
        else:
            self._controls.put(control, value)
        self._glide(control, value, transport.after(SHORTEST_FADE))

    def follow(self, control: int, until: int) -> None:
        """A param is on its way to a new value, and the track's pan may have to go along."""
        pan, params = self._track.pan, self._transport.params
        if not isinstance(pan, Formula):
            return
        # With several params on the move, it heads for where the last of them leaves it.
        arrives, is_affected = 0, False
        for instruction in pan.instructions:
            if instruction.op == Op.PARAM:
                arrives = max(arrives, params.ramps[instruction.a].until)
                is_affected |= instruction.a == control
        if is_affected:
            value = params.read_at(pan, arrives)
            self._pan = self._own_pan = self._own_pan.toward(value, params.frame, arrives)
            self._glide(PAN, value, max(until, arrives))

    def _glide(self, control: int, value: float, until: int) -> None:
        frame, route = self._transport.frame, self._track.route
        self._transport.cues.append(Glide(frame, until, control, value, route, NONE, self._number))
