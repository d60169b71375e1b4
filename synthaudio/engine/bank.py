"""Voices in the lanes of one kernel. A cue splits only this bank's run, at its own frame."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from synthaudio.compiler.kernels.kernel import Kernel, KernelInstance
from synthaudio.compiler.kernels.layout import FAILED, SOUNDING
from synthaudio.dsp.effects.spatial import PLACE, RIGHT
from synthaudio.dsp.graph.maths import Samples
from synthaudio.engine.cues import LEVEL, NOTE, Cut, Gate, Glide, Note, VoiceCue
from synthaudio.engine.lane_lines import LaneLines
from synthaudio.engine.legato import HeldNotes
from synthaudio.engine.lines import SHORTEST_FADE, Line
from synthaudio.engine.oversampling import IN_STEP, Clock, Oversampler
from synthaudio.music.pitch import hertz
from synthaudio.plan.diagnosis import culprit
from synthaudio.plan.programs import END, LAST_FADE
from synthaudio.preset.source import SourceFile
from synthaudio.schema.errors import KeyPath, PresetError, key_name

_ZERO, _ONE = Line(0.0), Line(1.0)
_SPATIAL = frozenset((*PLACE, *RIGHT))


class Blame(NamedTuple):
    """This says where in a preset a kernel comes from, and if known, which step of it failed."""

    source: SourceFile = SourceFile()
    path: KeyPath = ()
    steps: tuple[KeyPath, ...] = ()  # within `path`, in the order of the graph
    culprit: int | None = None

    def error(self, with_line: bool = True) -> PresetError:
        """Finding the line means reading the text, for which a live block has no time."""
        source = self.source if with_line else self.source._replace(text="")
        step = () if self.culprit is None else self.steps[self.culprit]
        where = f", first at {key_name(step)}" if step else ""
        cause = f"its signal became NaN or ran away{where}; look for feedback above 1,"
        cause += " a division by zero, or the root or log of a negative number"
        (located,) = source.locate(PresetError(cause).under(*self.path, *step)).mistakes
        return PresetError(located._replace(path=self.path))


class Voicing(NamedTuple):
    """A kernel, and how notes share its lanes."""

    kernel: Kernel
    still: list[str]
    lines: list[str]
    rate: int
    blame: Blame
    voices: int = 0  # 0 for a single lane, which each note takes over at once
    clock: Clock = IN_STEP
    glide: int | None = None  # in frames, if it is legato


def most_lanes(voices: int) -> int:
    """With those in which stolen voices fade. It shapes the sound, so the CPU has no say in it."""
    return max(2 * voices, 16) if voices else 1


class Bank:
    def __init__(self, voicing: Voicing, frame: int, fail: Callable[[Blame], None]) -> None:
        self.voicing, self.frame, self.fail = voicing, frame, fail
        self.machine = KernelInstance(voicing.kernel)
        self.cues: deque[VoiceCue] = deque()
        self.sounding = False
        self._notes: dict[int, Note] = {}  # by lane, the oldest first
        self._lanes: dict[int, int] = {}  # by the note's id
        self._stolen: set[int] = set()
        self._held: dict[int, HeldNotes] = {}  # by lane, where legato has joined notes
        self._lines = LaneLines(self.machine, voicing.lines, voicing.rate)
        self._fade = round(SHORTEST_FADE * voicing.rate)
        self._oversampler = (
            None if voicing.clock.speed == 1 else Oversampler(self.machine, voicing.clock)
        )

    @property
    def busy(self) -> bool:
        return self.sounding or bool(self.cues)

    def take(self, cue: VoiceCue) -> None:
        if not isinstance(cue, Glide) or (self.busy and self._lines.names & cue.values):
            self.cues.append(cue)

    def add_to(self, out: Samples, streams: Samples | None = None, over_by: int = 0) -> bool:
        """Add the next frames, and say if there were any. Notes `over_by` then are skipped."""
        first, cues, sounded = self.frame, self.cues, False
        end = first + out.shape[1]
        if not cues and not self._held:
            if sounded := self.sounding:
                self._run(out, streams)
            self.frame = end
        while self.frame < end:
            if cues and cues[0].frame <= self.frame:
                started = self._apply_due()
                if over_by and started:
                    self._run(out[:, :1], None)
                    self._skip(started, over_by)
                    self.frame += 1
                    continue
            until = min(cues[0].frame, end) if cues else end
            if self._held:
                until = int(min(until, self._return_to_held()))
            if self.sounding:
                span = slice(self.frame - first, until - first)
                self._run(out[:, span], None if streams is None else streams[:, span])
                sounded = True
            self.frame = until
        return sounded

    def _run(self, out: Samples, streams: Samples | None) -> None:
        if self._oversampler:
            status = self._oversampler.run(self.frame, out) | self._oversampler.ringing
        else:
            status = self.machine.run(self.frame, out, streams)
        self.sounding = bool(status & SOUNDING)
        if status & FAILED:
            blame = self.voicing.blame._replace(culprit=culprit(self.machine))
            self.machine.drop_failed()
            self.fail(blame)

    def _apply_due(self) -> list[int]:
        """Returns the lanes in which notes have begun."""
        cues, notes, started = self.cues, [], []
        while cues and cues[0].frame <= self.frame:
            cue = cues.popleft()
            if isinstance(cue, Note):
                if self.voicing.glide is None:
                    notes.append(cue)
                elif not self._join(cue):
                    self._start([cue])
                continue
            if notes:
                started += self._start(notes)
                notes = []
            if isinstance(cue, Glide):
                self._glide(cue)
            elif isinstance(cue, Gate):
                self._retime(cue)
            else:
                self._cut_track(cue)
        return started + self._start(notes) if notes else started

    def _retime(self, cue: Gate) -> None:
        lane = self._lanes.get(cue.id)
        if lane is not None and self.machine.is_alive(lane):
            self.machine.write(lane, "off", cue.off)
            self._notes[lane] = self._notes[lane]._replace(off=cue.off)
        for lane, held in self._held.items():
            if self.machine.is_alive(lane) and any(note.id == cue.id for note in held.notes):
                held.retime(cue)
                self.machine.write(lane, "off", held.off)

    def _cut_track(self, cue: Cut) -> None:
        for lane, note in self._notes.items():
            if note.track == cue.track and lane not in self._stolen:
                self._steal(lane)

    def _steal(self, lane: int) -> None:
        self.machine.write(lane, "cut", self.frame + self._fade)
        self._stolen.add(lane)

    def _start(self, notes: list[Note]) -> list[int]:
        notes = notes[-max(self.voicing.voices, 1) :]
        lanes = self._free_lanes(len(notes))
        self.machine.start(lanes, [self._inputs(note) for note in notes])
        for lane, note in zip(lanes, notes, strict=True):
            self._notes[lane], self._lanes[note.id] = note, lane
        self.sounding = True
        return lanes

    def _inputs(self, note: Note) -> list[float]:
        frame, own, shared = note.frame, note.own, note.shared
        row = [frame, note.off, math.inf, note.key, note.take, hertz(own.get(NOTE, _ZERO).to)]
        for name in self.voicing.still:
            row.append(own[name].to)
        for name in self.voicing.lines:
            line = own.get(name) or shared.get(name) or (_ONE if name == LEVEL else _ZERO)
            row += line
            row.append(line.at(frame) if line.slope else line.to)
        return row

    def _free_lanes(self, wanted: int) -> list[int]:
        """Make room. Stolen voices fade in spare lanes, or if even those are full, stop dead."""
        limit, machine = self.voicing.voices, self.machine
        alive = machine.alive()
        self._drop([lane for lane in self._notes if not alive[lane] or not limit])
        if not limit:
            return [0]
        if len(self._notes) - len(self._stolen) + wanted > limit:
            ends = self._ends()
            playing = [
                n for n in self._notes if n not in self._stolen and ends[n] > self.frame + 0.5
            ]
            for lane in playing[: max(0, len(playing) + wanted - limit)]:
                self._steal(lane)
        if (excess := len(self._notes) + wanted - most_lanes(limit)) > 0:
            self._drop(sorted(self._notes, key=lambda lane: lane not in self._stolen)[:excess])
        needed = len(self._notes) + wanted
        machine.reserve(needed)
        return [lane for lane in range(needed) if lane not in self._notes][:wanted]

    def _drop(self, lanes: Iterable[int]) -> None:
        for lane in lanes:
            del self._lanes[self._notes.pop(lane).id]
            self._stolen.discard(lane)
            self._held.pop(lane, None)

    def _ends(self) -> list[float]:
        """The frame at which each lane's voice ends. One that has only just begun does not know."""
        born = self.machine.input("born")
        ends = born + self.machine.reading(END).astype(np.float64) * self.voicing.rate
        begun = born + math.ceil(1 / self.voicing.clock.speed) <= self.frame
        known: list[float] = np.where(begun, ends, np.inf).tolist()
        return known

    def _skip(self, lanes: list[int], over_by: int) -> None:
        born, lengths = self.frame, self.machine.reading(END).tolist()
        retimed = {cue.id for cue in self.cues if isinstance(cue, Gate)}  # they may last longer
        for lane in lanes:
            end = born + (lengths[lane] + 2 * LAST_FADE) * self.voicing.rate
            if end < over_by and self._notes[lane].id not in retimed:
                self.machine.stop(lane)

    def _join(self, note: Note) -> bool:
        """Legato: carry on in the voice of a note that this one touches, if there is one."""
        for lane, old in reversed(self._notes.items()):
            if (old.track, old.strand) == (note.track, note.strand):
                held = self._held.get(lane) or HeldNotes(old)
                if held.off < note.frame or lane in self._stolen or not self.machine.is_alive(lane):
                    return False
                held.add(note)
                self._slide(lane, held)
                return True
        return False

    def _return_to_held(self) -> float:
        """Go back to an older note where the newest has ended, and say when that is next due."""
        for lane, held in list(self._held.items()):
            if held.returns_at <= self.frame:
                held.let_go(self.frame)
                self._slide(lane, held)
        return min((held.returns_at for held in self._held.values()), default=math.inf)

    def _slide(self, lane: int, held: HeldNotes) -> None:
        """Give a legato voice to the newest of its notes."""
        old, note, frame = self._notes[lane], held.notes[-1], self.frame
        del self._lanes[self._notes.pop(lane).id]
        self._notes[lane], self._lanes[note.id] = note, lane
        self._held[lane] = held
        if len(held.notes) == 1:
            del self._held[lane]
        self.machine.write(lane, "off", held.off)
        goals = defaultdict[int, dict[str, float]](dict)  # by the frame at which they arrive
        for name in self._lines.names:
            if line := note.own.get(name) or (name in old.own and note.shared.get(name)):
                frames = (self.voicing.glide or 0) if name == NOTE else self._fade
                goals[max(frame + frames, line.until)][name] = line.to
        for until, values in goals.items():
            self._lines.move(lane, values, frame, until)

    def _glide(self, cue: Glide) -> None:
        if cue.id is not None:
            lanes = [self._lanes[cue.id]] if cue.id in self._lanes else []
        else:
            alive = self.machine.alive()
            lanes = [
                n for n, note in self._notes.items() if alive[n] and cue.track in (None, note.track)
            ]
        goals = {name: value for name, value in cue.values.items() if name in self._lines.names}
        jumps = cue.until - cue.frame <= self._lines.jump and not _SPATIAL.isdisjoint(goals)
        for lane in lanes:
            note = self._notes[lane]
            # A voice that has made no sound yet has nowhere to jump from.
            newborn = jumps and self.machine.read(lane, "born")[0] == self.frame
            values = goals if cue.route else {n: v for n, v in goals.items() if n not in note.own}
            self._lines.move(lane, values, self.frame, self.frame if newborn else cue.until)
            if cue.id is not None:  # from now on these are the voice's own
                self._notes[lane] = note._replace(own={**dict.fromkeys(goals, _ZERO), **note.own})
        for held in self._held.values():
            held.follow(cue)

    def cut(self, frame: int) -> None:
        """Fade out a bank of one lane."""
        if self.sounding and self.machine.read(0, "cut")[0] == math.inf:
            self.machine.write(0, "cut", max(frame, self.frame) + self._fade)

    def ids(self) -> list[int]:
        """Of the notes that sound, or are about to."""
        alive = self.machine.alive()
        waiting = [cue.id for cue in self.cues if isinstance(cue, Note)]
        waiting += [note.id for held in self._held.values() for note in held.notes]
        return [id for id, lane in self._lanes.items() if alive[lane]] + waiting

    def last_end(self, horizon: float) -> float:
        """When the last voice ends, of those that do so before `horizon`."""
        ends = zip(self._ends(), self.machine.alive(), strict=True)
        return max((end for end, alive in ends if alive and end < horizon), default=0)
