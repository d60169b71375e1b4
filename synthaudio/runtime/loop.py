"""A loop is made by sequencing the same pass again and again, while the mixer plays on."""

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.core.controls import BEAT, FIRST_PARAM, LISTENER_X, Point, listener_at
from synthaudio.runtime.core.faults import Faults
from synthaudio.runtime.core.ramp import NEVER, SHORTEST_FADE, Ramp
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.core.time import is_held
from synthaudio.runtime.cues import FaderMove, ListenerMove, ParamChange
from synthaudio.runtime.performance import Performance
from synthaudio.runtime.sequencer.sequencer import Sequencer


class Loop:
    """A loop rewinds a performance by giving it a new sequencer.

    Sounds that the first pass leaves held go on, and are not begun again. Held music does begin
    again, to stay in step.
    """

    held: Table[bool]  # by id in the first pass: whether it is a nested preset
    _performance: Performance
    _first_ramps: list[Ramp]
    _faults: Faults
    _region: Region | None  # of the sequencer that the last rewind made

    def __init__(self, performance: Performance, ramps: list[Ramp], faults: Faults) -> None:
        self._performance, self._faults, self._region = performance, faults, None
        self._first_ramps, self.held = list(ramps), Table[bool]()

    def rewind(self, frame: int) -> None:
        """Start the next pass. Sounding voices carry on, and params and faders glide back."""
        performance, old = self._performance, self._performance.sequencer
        self._find_held(is_first_pass=self._region is None)
        for playing in old.plays.nested.values:
            if playing.is_held and not self.held.has(playing.id):
                old.plays.release(playing)
        region, opening = Region(), old.transport.opening._replace(origin=frame)
        with region:
            score, cues = old.transport.score, performance.cues
            new = Sequencer(score, opening, self._first_ramps, cues, self._faults, region)
        new.transport.next_id = old.transport.next_id
        for playing in old.plays.nested.values:
            new.plays.nested.put(playing.id, playing)
        performance.dispatcher.left_out.clear()
        for id in self.held.keys:
            performance.dispatcher.left_out.put(new.transport.next_id + id, True)
        self._glide_back(old, new)
        if self._region is not None:
            self._region.free()
        performance.sequencer, performance.dispatcher.transport = new, new.transport
        self._region = region

    def _find_held(self, is_first_pass: bool) -> None:
        performance = self._performance
        if is_first_pass:
            for gate in performance.sequencer.transport.gates.open.values:
                if gate.off == NEVER:
                    self.held.put(gate.id, False)
            for id in performance.nested.keys:
                self.held.put(id, True)
        for index in range(len(self.held.keys) - 1, -1, -1):
            if self.held.values[index] and not self._is_still_held(self.held.keys[index]):
                self.held.pop_at(index)

    def _is_still_held(self, id: int) -> bool:
        if not (nested := self._performance.nested.get(id)):
            return False
        source = nested.source
        if not isinstance(source, Performance):
            return source.is_endless
        inner = source.sequencer
        return is_held(inner.plays.gate) and inner.ending.frame == NEVER

    def _glide_back(self, old: Sequencer, new: Sequencer) -> None:
        transport, first, last = new.transport, self._first_ramps, old.transport.params.ramps
        frame, until = transport.frame, transport.after(SHORTEST_FADE)
        if any(first[control] != last[control] for control in range(LISTENER_X, BEAT)):
            listener = listener_at(Point(0, 0, 0), Point(0, 0, -1))
            transport.cues.append(ListenerMove(frame, until, listener))
        for control in range(FIRST_PARAM, len(first)):
            if first[control] != last[control]:
                transport.cues.append(ParamChange(frame, until, control, first[control]))
                new.plays.follow(control, first[control].to, SHORTEST_FADE)
        faders = new.player.scenes.faders
        for layer, ramp in enumerate(old.player.scenes.faders):
            if ramp != faders[layer]:
                faders[layer] = ramp.toward(faders[layer].to, frame, until)
                transport.cues.append(FaderMove(frame, layer, faders[layer]))
