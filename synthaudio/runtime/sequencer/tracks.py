"""A track player plays one step at a time, pass after pass."""

import zlib

from synthaudio.compiler.subset.library import Region, Wide
from synthaudio.runtime.core.controls import PAN, Own
from synthaudio.runtime.core.formula import Formula, Op
from synthaudio.runtime.core.ramp import NEVER, SHORTEST_FADE, Ramp
from synthaudio.runtime.core.rng import hashed, nth_key, nth_turn
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.core.time import Moment, Ticks, exact, share_of
from synthaudio.runtime.cues import NONE, Cut, Glide, Note
from synthaudio.runtime.patterns.sources import Source, source_for
from synthaudio.runtime.patterns.steps import CUT, ControlChange, Pass, Step, Tone
from synthaudio.runtime.sequencer.event_queue import Finished, NextStep, Rank, TrackEntry
from synthaudio.runtime.sequencer.saved_params import SavedParams
from synthaudio.runtime.sequencer.score import Track
from synthaudio.runtime.sequencer.swing import Swing
from synthaudio.runtime.sequencer.transport import Transport
from synthaudio.runtime.snapshot import Cursor

_TRACK = zlib.crc32(b"track")
_MOST_TO_CATCH_UP = 1_000_000  # steps, which is the most that one pass may have


class TrackPlayer:
    """A track player turns a track's steps into cues, from now or from the track's `at`.

    For the piece's ending, it has finished after `repeat` passes, or after one if it is endless.
    """

    _number: int
    _track: Track
    _transport: Transport
    _sources: list[Source]
    _chords: int
    _source: Source
    _key: int
    _origin: Wide
    _written: Wide  # where the next step is written
    _start: Wide  # where swing puts it
    _next: Step | None  # None between passes
    _passes: int
    _cursor: Cursor  # at the pass that was begun last
    _drawn_with: SavedParams  # the params at that point, if it is generated
    _entry: Moment | None  # until it has entered
    _is_catching_up: bool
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
        self._sources = [source_for(pattern, region) for pattern in track.patterns]
        self._chords, self._source, self._controls = 0, self._sources[0], Table[float]()
        seed = transport.seed.with_name(_TRACK)
        for name in track.identity:
            seed = seed.with_name(name)
        self._key, self._own_pan = seed.key, Ramp(transport.params.read(track.pan))
        self._is_catching_up = False
        self._drawn_with = SavedParams(transport.params)
        self._await_entry(transport.position)

    def rewind(self) -> None:
        self._stop()
        self._await_entry(self._transport.position)

    def enter(self) -> None:
        self._begin(self._cursor_at(self._transport.position))
        self._schedule()

    def expected_frames(self) -> float:
        """Return when the track will finish, if the params and the tempo stay as they are."""
        passes, clock = 1 if self._repeat == NEVER else self._repeat, self._transport.clock
        length = clock.seconds(self._source.length(self._pass(0))) * clock.rate
        entry = self._transport.frame if self._entry is None else clock.frame_of(self._entry)
        return entry + length * passes

    def choose_chords(self, chords: int) -> bool:
        """Play the pattern that has a scene's chords, and say whether that is a change."""
        chosen, before = min(chords, len(self._sources) - 1), self._chords
        self._chords, self._source = chosen, self._sources[chosen]
        return chosen != before

    def rejoin(self) -> None:
        """Begin a new pass as if at the last bar line, so that it stays on the grid."""
        position = self._transport.position
        line = position - self._transport.clock.in_bar(position)
        if self._entry is None and (self._next or self._passes != self._repeat):
            passes = self._passes - (self._next is not None)
            self.go_to(self._cursor_at(line)._replace(passes=passes, notes=self._notes))

    def cursor(self) -> Cursor:
        """Return the track's place, for a snapshot."""
        if self._entry is None:
            return self._cursor._replace(next_step=self._written, next_start=self._start)
        return self._cursor._replace(entry=self._transport.due_of(self._entry))

    def _cursor_at(self, origin: Wide) -> Cursor:
        clock = self._transport.clock
        is_off_grid = clock.in_bar(origin) % self._track.grid != 0
        values = self._drawn_with.values
        return Cursor(origin, origin, 0, 0, is_off_grid, clock.meter, values, None)

    def _read_params(self) -> None:
        self._drawn_with.save(len(self._transport.score.ranges) * self._track.is_generated)

    def go_to(self, cursor: Cursor) -> None:
        """Go through the steps from a cursor to the present. Notes still held begin now."""
        transport = self._transport
        self._stop()
        self._read_params()
        self._drawn_with.amend(cursor.params)
        self._begin(cursor)
        if (entry := cursor.entry) is not None:
            self._enter_at(transport.moment_of(entry))
            return
        self._is_catching_up = True
        for _ in range(_MOST_TO_CATCH_UP):
            if self._written == cursor.next_step:  # the swing or the bars may have changed since
                self._start = cursor.next_start
            if self._has_caught_up(cursor):
                break
            self._take_step()
        self._is_catching_up = False
        if self._passes > (1 if self._repeat == NEVER else self._repeat):
            transport.queue.add(transport.frame, Rank.STOP, Finished(self._number), self._number)
        self._schedule()

    def _has_caught_up(self, cursor: Cursor) -> bool:
        clock, now = self._transport.clock, self._transport.frame
        if self._next is None and self._passes >= self._repeat:
            return True
        return (
            clock.frame(self._written if self._written < cursor.next_step else self._start) >= now
        )

    def _stop(self) -> None:
        self._transport.queue.cancel(self._number)
        self._transport.gates.release_track(self._number, self._transport.frame)

    def _await_entry(self, position: Wide) -> None:
        transport, at = self._transport, self._track.at
        self._begin(self._cursor_at(position))
        if at is None:
            self._schedule()
        else:
            beat = transport.clock.bar_beat(position)
            self._enter_at(transport.moment_after(at, transport.frame, beat))

    def _enter_at(self, moment: Moment) -> None:
        self._entry, number = moment, self._number
        self._transport.queue.add(moment, Rank.NOTE, TrackEntry(number), number, number)

    def _begin(self, cursor: Cursor) -> None:
        transport, track = self._transport, self._track
        self._cursor = cursor._replace(params=self._drawn_with.values, entry=None)
        self._entry = None
        self._origin, self._written = cursor.origin, cursor.start
        self._passes, self._notes = cursor.passes, cursor.notes
        self._swing, self._swing_share = None, 0.0
        self._read_swing()
        self._start = self._swung(self._written, self._written)
        self._next, self._pan = None, self._own_pan
        self._controls.clear()
        self._repeat = NEVER if track.repeat is None else transport.params.whole(track.repeat)

    def _read_swing(self) -> None:
        share = self._transport.params.read(self._track.swing)
        if share != self._swing_share:
            origin = self._origin if self._cursor.is_off_grid else None
            swing = Swing(self._transport.clock, origin, self._track.grid, exact(share))
            self._swing, self._swing_share = swing if share else None, share

    def _schedule(self) -> None:
        """Queue the next step. A pass is not drawn before its time, as params may yet change."""
        queue, number, moment = self._transport.queue, self._number, Ticks(self._start)
        if self._next is None:
            if self._passes == (1 if self._repeat == NEVER else self._repeat):
                queue.add(moment, Rank.STOP, Finished(number), number)
            if self._passes >= self._repeat:
                return
        queue.add(moment, Rank.NOTE, NextStep(number), number, number)

    def _pass(self, key: int) -> Pass:
        params, meter = self._transport.params, self._cursor.meter
        home = params.read(self._track.sound.note)
        return Pass(key, self._written - self._origin, meter, home, params)

    def _begin_pass(self) -> Step:
        """Draw a pass and return its first step. A cursor's pass is drawn again just as it was."""
        track, meter = self._track, self._transport.clock.meter
        if self._is_catching_up and self._passes == self._cursor.passes:
            self._drawn_with.apply()
        else:
            self._read_params()
            self._cursor = self._cursor._replace(
                start=self._written, passes=self._passes, notes=self._notes, meter=meter
            )
        seed = hashed(self._key if track.seed is None else track.seed)
        self._source.begin(self._pass(seed.with_number(self._passes if track.evolves else 0).key))
        self._drawn_with.unapply()
        self._passes += 1
        return self._source.next_step() or Step(None, 0)

    def play_step(self) -> None:
        self._take_step()
        self._schedule()

    def _take_step(self) -> None:
        step = self._next or self._begin_pass()
        self._next = self._source.next_step()
        self._read_swing()
        start, written, content = self._start, self._written, step.content
        self._written += step.length
        self._start = self._next_start(step.length)
        if not self._is_catching_up:
            self._transport.tally(len(content) if isinstance(content, list) else 1)
        if isinstance(content, ControlChange):
            self._change(content)
        elif isinstance(content, Tone):
            self._sound(content, self._gate_end(step, start, written), step.strand)
        elif content is not None:
            end = self._gate_end(step, start, written)
            for strand, tone in enumerate(content):
                self._sound(tone, end, strand)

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
        self._notes += 1
        if self._is_catching_up and (sound.oneshot or transport.clock.frame(end) <= frame):
            return
        if sound.oneshot:
            off = transport.after(params.read(sound.gate))
        else:
            off = max(transport.clock.frame(end), frame)
        for index, control in enumerate(self._controls.keys):
            transport.cues.append(Own(control, Ramp(self._controls.values[index])))
        pitch = params.read(sound.note) if tone.pitch is None else tone.pitch
        if track.tuning.moves(tone.pitch is not None):
            pitch += transport.scene_key + transport.outer_key
        note = Note(
            frame,
            off,
            transport.new_id(),
            track.route,
            nth_key(self._key, self._notes - 1),
            transport.seed.with_name(sound.local_name).key,
            pitch + (params.read(track.detune) + transport.opening.transpose),
            tone.velocity * (params.read(track.velocity) * transport.opening.velocity),
            self._pan,
            self._number,
            strand,
            nth_turn(transport.first_turn, self._notes - 1),
        )
        transport.gates.start(note, None if sound.oneshot else end)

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
        if not self._is_catching_up:
            self._glide(control, value, transport.after(SHORTEST_FADE))

    def follow(self, control: int, until: int) -> None:
        """Glide the track's pan, if it depends on a param that is on its way to a new value."""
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
