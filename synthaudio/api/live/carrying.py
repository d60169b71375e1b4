"""When a player starts again, this module gives it the settings that it had reached."""

from typing import Any

from synthaudio.api.controls import At, Controls
from synthaudio.plan.plan import Plan
from synthaudio.runtime import commands
from synthaudio.runtime.commands import Command, Quantum
from synthaudio.runtime.core.controls import FIRST_PARAM, LISTENER_X, at_rest
from synthaudio.runtime.core.time import BarBeat
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.engine import Engine


def carry_over(old: Engine, plan: Plan, new: Controls) -> None:
    """Send `new` all that an engine which has stopped had been set to, by anyone.

    A setting that was waiting for a beat or bar takes effect at once. One that was waiting for a
    time waits for as long as it had left.
    """
    sequencer = old.performance.sequencer
    ramps = sequencer.transport.params.ramps[:]
    values = [ramp.to for ramp in ramps]
    if sequencer.scenes.present != NONE:
        _send(commands.Enter(sequencer.scenes.present, 0), "now", plan, new)
    for layer, ramp in enumerate(sequencer.scenes.faders):
        if ramp.to != 1 or sequencer.scenes.present != NONE:
            _send(commands.Fade(layer, ramp.to, 0), "now", plan, new)
    for name, control in plan.names.controls.items():
        if values[control] != plan.params[name]:
            new.set(name, values[control])
    if any(ramps[control] != at_rest(control) for control in range(LISTENER_X, FIRST_PARAM)):
        *position, right_x, right_z = values[LISTENER_X:FIRST_PARAM]
        new.listener(position, (right_z, 0, -right_x))
    if sequencer.transport.clock.tempo != plan.score.tempo:
        new.tempo(sequencer.transport.clock.tempo)

    waiting = [slot for slot in sequencer.inbox.slots if slot.is_waiting]
    for slot in sorted(waiting, key=lambda slot: slot.request.number):
        (command, at, _), moment = slot.request, slot.moment
        frame: Any = old.frame_of(moment) if isinstance(moment, BarBeat) else moment
        is_due = isinstance(at, Quantum) or frame <= old.frame
        _send(command, "now" if is_due else (frame - old.frame) / plan.rate, plan, new)


def _send(command: Command, at: At, plan: Plan, new: Controls) -> None:
    fields: Any = command
    fade = 0 if at == "now" else getattr(command, "fade", 0)
    match command:
        case commands.Enter():
            new.scene(list(plan.names.scenes)[command.scene], fade=fade, at=at)
        case commands.Fade():
            new.fader(list(plan.names.layers)[command.layer], fields.value, fade=fade, at=at)
        case commands.Set():
            name = list(plan.names.controls)[command.control - FIRST_PARAM]
            new.set(name, fields.value, fade=fade, at=at)
        case commands.SetTempo():
            new.tempo(fields.tempo, at=at)
        case commands.Listen():
            new.listener(fields.position, fields.forward, at=at)
