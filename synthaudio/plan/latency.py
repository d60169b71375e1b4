"""Where paths of a mix meet, the early ones must wait. This module works out how late each is."""

from collections.abc import Mapping, Sequence

from synthaudio.dsp.effects.effect import Effect
from synthaudio.dsp.graph.node import Processor
from synthaudio.plan.catalogue import within
from synthaudio.preset.contents import Contents
from synthaudio.preset.names import instruments
from synthaudio.preset.routing import layer_order, sidechain_keys


class Latencies:
    """These are the frames by which a preset's sound is late at each point of its mix.

    They count everything that a game could play, so that a file and an `Engine` agree.
    """

    def __init__(self, preset: Contents, params: Mapping[str, float], rate: int) -> None:
        def of(effects: Sequence[Effect | Processor], scope: str = "") -> int:
            late = [effect for effect in effects if isinstance(effect, Effect)]
            return sum(round(effect.latency(within(scope, params)) * rate) for effect in late)

        self.parts = {f.name: of(f.instrument.effects, f.scope) for f in instruments(preset)}
        wholes = [
            Latencies(used, within(f"{alias}.", params), rate).total
            for alias, used in preset.use.items()
        ]
        # A `play` can send any sound into any layer.
        sources = max([0, *self.parts.values(), *wholes])
        self.inputs, self.outputs = dict.fromkeys(preset.all_layers, sources), dict[str, int]()
        for name in layer_order(preset):
            layer = preset.all_layers[name]
            keys = [self.outputs[key] for _, key in sidechain_keys(layer.effects)]
            self.inputs[name] = max([self.inputs[name], *keys])
            self.outputs[name] = self.inputs[name] + of(layer.effects)
            for target in (*layer.sends, *filter(None, [layer.output])):
                self.inputs[target] = max(self.inputs[target], self.outputs[name])
        self.master = max(self.outputs.values())
        self.total: int = self.master + of(preset.master.effects)
