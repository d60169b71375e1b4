"""When a player starts again, this module gives it the settings that it had reached."""

from collections.abc import Sequence
from typing import Any

from synthaudio.api.controls import Controls
from synthaudio.api.sender import At
from synthaudio.plan.catalogue import Catalogue
from synthaudio.runtime import commands
from synthaudio.runtime.commands import Command, Dial, Restore
from synthaudio.runtime.core.controls import BEAT, LISTENER_X, at_rest
from synthaudio.runtime.core.time import BarBeat, Beats
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.engine import Engine


def carry_over(old: Engine, banks: Sequence[Catalogue], new: Controls) -> None:
    """Send `new` all that an engine which has stopped had been set to, by anyone.

    A setting that was waiting for a beat or bar takes effect at once. One that was waiting for a
    time waits for as long as it had left.
    """
    slots = old.performance.sequencer.player.inbox.slots.all
    if any(slot.is_waiting and isinstance(slot.request.command, Restore) for slot in slots):
        old.snapshot()  # which carries it out
    for command in _settings(old, banks, new):
        _send(command, "now", banks, new)
    waiting = [slot for slot in slots if slot.is_waiting]
    for slot in sorted(waiting, key=lambda slot: slot.serial):
        (command, at, _), rate = slot.request, new._plan.rate
        frame = round(at * rate) if isinstance(at, float) else 0
        left = ((old.frame_of(at) if isinstance(at, BarBeat) else frame) - old.frame) / rate
        _send(command, left if left > 0 else "now", banks, new)


def _settings(old: Engine, banks: Sequence[Catalogue], new: Controls) -> list[Command]:
    sequencer, plan = old.performance.sequencer, new._plan
    ramps, scene = sequencer.transport.params.ramps[:], sequencer.player.scenes.present
    settings: list[Command] = [] if scene == NONE else [commands.Enter(scene, 0)]
    tempo = sequencer.player.tempo
    for layer, fader in enumerate(sequencer.player.scenes.faders):
        if fader.to != 1 or scene != NONE:
            settings.append(commands.Fade(layer, fader.to, 0))
    for dial, values in enumerate(sequencer.player.desk.dials):
        usual = float(dial != Dial.PAUSE)
        turned = ((layer, value) for layer, value in enumerate(values) if value != usual)
        settings += [commands.TurnLayer(layer, Dial(dial), value, 0) for layer, value in turned]
    for names in banks:
        for name, control in names.controls.items():
            if ramps[control].to != plan.params.get(name):
                settings.append(commands.Set(control, ramps[control].to, 0))
    if any(ramps[control] != at_rest(control) for control in range(LISTENER_X, BEAT)):
        x, y, z, right_x, right_z = (ramp.to for ramp in ramps[LISTENER_X:BEAT])
        settings.append(commands.Listen((x, y, z), (right_z, 0, -right_x)))
    if tempo.is_borrowed and tempo.usual != plan.score.tempo:  # for when the scene is over
        settings.insert(0, commands.SetTempo(tempo.usual, 0))
    if tempo.is_borrowed or tempo.goal != plan.score.tempo:
        settings.append(commands.SetTempo(tempo.goal, 0))
    return settings


def _send(command: Command, at: At, banks: Sequence[Catalogue], new: Controls) -> None:
    fields: Any = command
    fade, layers = 0 if at == "now" else getattr(command, "fade", 0), list(banks[0].layers)
    if not all(isinstance(n, int | float | Beats) for n in (fade, getattr(command, "value", 0))):
        return  # only a timeline has formulas, and it will ask again as it begins anew
    if isinstance(fade, Beats):
        fade = f"{fade.number} {'bars' if fade.are_bars else 'beats'}"
    match command:
        case commands.Enter():
            new.scene(list(banks[0].scenes)[command.scene], fade=fade, at=at)
        case commands.Fade():
            new.fader(layers[command.layer], fields.value, fade=fade, at=at)
        case commands.TurnLayer() if command.dial == Dial.PAUSE:
            (new.pause if command.value else new.resume)(layers[command.layer], at=at)
        case commands.TurnLayer():
            turn = new.volume if command.dial == Dial.VOLUME else new.speed
            turn(fields.value, layer=layers[command.layer], fade=fade, at=at)
        case commands.Set():
            controls = {number: name for names in banks for name, number in names.controls.items()}
            if command.control in controls:  # or else its level has gone
                new.set(controls[command.control], fields.value, fade=fade, at=at)
        case commands.SetTempo():
            new.tempo(fields.tempo, fade=fade, at=at)
        case commands.Listen():
            new.listener(fields.position, fields.forward, at=at)
