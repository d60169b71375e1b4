"""The sequencer is the top of this package: requests go in, and cues come out."""

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.commands import (
    NO_VOICE,
    Ask,
    Enter,
    Fade,
    Request,
    Restore,
    Seek,
    Set,
    SetTempo,
    Timing,
)
from synthaudio.runtime.core.faults import Faults
from synthaudio.runtime.core.ramp import NEVER, Ramp
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import Cue, NestedCue, NestedFollow, NestedParam, NestedRequest
from synthaudio.runtime.sequencer.ending import Ending
from synthaudio.runtime.sequencer.event_queue import (
    INBOX,
    MAIN_TIMELINE,
    OUTER_PRESET,
    FollowOuter,
    PassedOn,
    Rank,
    RequestDue,
)
from synthaudio.runtime.sequencer.plays import Plays
from synthaudio.runtime.sequencer.score import Opening, Score
from synthaudio.runtime.sequencer.score_player import Jump, ScorePlayer
from synthaudio.runtime.sequencer.scout import Scout
from synthaudio.runtime.sequencer.slots import Slot
from synthaudio.runtime.sequencer.timeline import AFTER_ANY_TIMELINE
from synthaudio.runtime.sequencer.transport import Transport
from synthaudio.runtime.snapshot import Asker, Snapshot

_SCOUTING = 500  # actions of a seek at a time, if blocks have a deadline
_SCOUTS_PAUSE = 256  # frames
_SHORTEST_LOOP = 0.1  # seconds between a timeline's jumps, as each replays all that came before


class Sequencer:
    """A sequencer drives a score player, gives it what comes from outside, and makes it jump."""

    player: ScorePlayer
    transport: Transport  # this and the next two are the player's
    plays: Plays
    ending: Ending
    _scout: Scout | None  # of a game's seek that is under way
    _next_jump: int  # the first frame at which a timeline may jump
    _region: Region

    def __init__(
        self,
        score: Score,
        opening: Opening,
        ramps: list[Ramp],
        cues: list[Cue],
        faults: Faults,
        region: Region,
    ) -> None:
        self.player = player = ScorePlayer(score, opening, ramps, cues, faults, region)
        self.transport, self.plays, self.ending = player.transport, player.plays, player.ending
        self._scout, self._next_jump, self._region = None, opening.origin, region

    def submit(self, request: Request, is_paused: bool) -> None:
        """Queue a request from the game."""
        transport = self.transport
        self.player.inbox.submit(request, is_paused)
        is_first = transport.frame == transport.opening.origin and isinstance(request.at, Timing)
        if is_first and isinstance(request.command, Seek | Restore):
            transport.queue.cancel(MAIN_TIMELINE)  # so that the opening is never heard

    def receive(self, frame: int, cue: NestedCue) -> None:
        """Queue a cue from the preset that is playing this one."""
        queue = self.transport.queue
        if isinstance(cue, NestedParam):
            param = PassedOn(Set(cue.control, cue.value, cue.fade))
            queue.add(frame, Rank.COMMAND, param, OUTER_PRESET, -1)
        elif isinstance(cue, NestedFollow):
            queue.add(frame, Rank.COMMAND, FollowOuter(cue.tempo, cue.key), OUTER_PRESET, -1)
        elif isinstance(cue, NestedRequest):
            ask = Ask(NO_VOICE, cue.command, cue.at)
            queue.add(frame, Rank.COMMAND, PassedOn(ask), OUTER_PRESET, AFTER_ANY_TIMELINE)
        else:
            self.ending.release_at(frame)

    def advance(self, until: int) -> None:
        """Carry out all that falls before that frame."""
        self._run(until, Rank.NOTE)
        self.transport.move_to(until)

    def snapshot(self) -> Snapshot:
        """Return where the piece is, once the commands for this frame have taken effect."""
        self._run(self.transport.frame + 1, Rank.COMMAND)
        return self.player.locator.snapshot()

    def _run(self, until: int, last_rank: Rank) -> None:
        while (action := self.player.next_action(until, last_rank)) is not None:
            if isinstance(action, RequestDue):
                slot = self.player.inbox.slots.all[action.slot]
                if self._must_wait_for_scout(slot):
                    later = self.transport.frame + _SCOUTS_PAUSE
                    self.transport.queue.add(later, Rank.COMMAND, action, INBOX, slot.order)
                    continue
            if jump := self.player.carry_out(action):
                self._jump(jump)

    def _must_wait_for_scout(self, slot: Slot) -> bool:
        """Tell whether a request must wait, because a seek is being spread over several blocks.

        If it is the seek itself, its scout runs a little further. Settings that the seek would undo
        wait until it is done.
        """
        transport, command, scout = self.transport, slot.request.command, self._scout
        if scout and scout.serial != slot.serial:
            is_setting = isinstance(command, Set | Fade | Enter | SetTempo | Seek | Restore)
            return is_setting and slot.asker == Asker.GAME
        is_heard = transport.opening.has_deadline and transport.frame != transport.opening.origin
        if not (isinstance(command, Seek) and is_heard):
            return False
        self._scout = scout = scout or self._new_scout(command)
        scout.serial = slot.serial
        return not scout.advance(_SCOUTING)

    def _jump(self, jump: Jump) -> None:
        command, asker = jump
        if asker != Asker.GAME and self.transport.frame < self._next_jump:
            return
        if isinstance(command, Restore):
            self._go_to(command.parcel.snapshot, asker, False)
            command.parcel.is_spent = 1
            return
        scout = self._scout
        if scout and asker == Asker.GAME:
            self._scout = None
        else:
            scout = self._new_scout(command)
        scout.advance(NEVER)
        self._go_to(scout.snapshot(self.player), asker, True)
        scout.region.free()

    def _go_to(self, snapshot: Snapshot, asker: Asker, is_seek: bool) -> None:
        transport, ending = self.transport, self.ending
        if asker != Asker.GAME:
            self._next_jump = transport.after(_SHORTEST_LOOP)
            goes_back = snapshot.position < transport.clock.position(transport.frame + 1)
            if goes_back and not ending.allows_loops:
                ending.end_now(False)
                return
        self.player.locator.go_to(snapshot, is_seek)
        if self.player.inbox.slots.waiting:
            ending.wait_for(INBOX)
        else:
            ending.finish(INBOX)

    def _new_scout(self, seek: Seek) -> Scout:
        with self._region:
            region = Region()
        with region:
            return Scout(self.player, seek, region)

    @property
    def remembered(self) -> int:
        """Count the voices that the sequencer has records of, some of which may have finished."""
        return len(self.plays.named.keys) + len(self.transport.gates.open.keys)

    def forget(self, sounding: Table[bool]) -> None:
        """Drop the records of all voices but those that are sounding, so that memory stays flat."""
        self.plays.forget(sounding)
        self.transport.gates.forget_held(sounding)
