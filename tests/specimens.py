"""An example of every registered node and effect, made from its declared fields, and random graphs.

A new type needs nothing here unless it has a required input with a new name.
"""

import random

from soundlab import SLOW_RATE, recorded, white

import synthaudio as sa
from synthaudio.dsp.effects.effect import EFFECT_TYPES
from synthaudio.dsp.graph.node import NODE_TYPES, NumberKind, When

NODES, EFFECTS = dict(NODE_TYPES), dict(EFFECT_TYPES)
SOURCE = sa.Sine(310) * 0.6 + sa.Sine(1370) * 0.3
# Values at which an input does something within a few hundred frames.
_TELLING = {
    "input": SOURCE,
    "amplitudes": [0.5, 0.3, 0, 0.2],
    "phases": [0.1, 0.7],
    "points": [
        {"at": 0.003, "to": 1},
        {"at": 0.008, "to": 0.2, "curve": "exp"},
        {"at": 0.01, "toward": 0.7, "tau": 0.004},
        {"at": "gate + 0.005", "to": 0},
    ],
    "freq": 530,
    "phase": 0.2,
    "width": 0.3,
    "q": 2,
    "gain_db": 5,
    "resonance": 0.6,
    "time": 0.0033,
    "max_time": 0.01,
    "seconds": 0.012,
    "density": 1000,
    "octaves": 3,
    "attack": 0.002,
    "decay": 0.006,
    "sustain": 0.4,
    "release": 0.005,
    "damping": 0.3,
    "lookahead": 0.002,
    "ceiling_db": -9,
    "depth": 0.001,
}


def specimen(tag, folder=None):
    """The table of a node, or of an effect that is not one."""
    fields = (NODES | EFFECTS)[tag].fields
    table = {"type": tag} | {name: value for name, value in _TELLING.items() if name in fields}
    if tag == "chorus":
        table["freq"] = 30
    if tag in ("since", "hold"):
        table["trigger"] = sa.Pulse(260)
    if tag == "resonator":
        table["decay"] = 0.05
        table["freq"] = 730  # far from SOURCE, which it would otherwise build up to a great level
    if "file" in fields:
        table["file"] = recorded(folder / "specimen.wav", white(300), SLOW_RATE)
    return table


def as_effect(table):
    return {name: value for name, value in table.items() if name != "input"}


def numbers(tag, *whens):
    """The inputs that take one number, read at any of those times."""
    fields = (NODES | EFFECTS)[tag].fields.items()
    return [
        n
        for n, field in fields
        if isinstance(field.kind, NumberKind)
        and field.kind.when in whens
        and n
        not in ("position", "trigger")  # each changes how the node works, and has a turn of its own
    ]


def modulated(tag, table, wobble):
    """Every live input times 1 + wobble."""
    fields, changed = (NODES | EFFECTS)[tag].fields, dict(table)
    for name in numbers(tag, When.LIVE):
        value = table.get(name, fields[name].default)
        if name != "input" and value is not None:
            changed[name] = (1 + wobble) * value
    return changed


def random_graph(seed, size=8):
    """Nodes and expressions that feed one another, with no jump that could magnify rounding."""
    dice, nodes = random.Random(seed), {"n0": {"type": "saw"}, "n1": sa.ADSR(0.003, release=0.005)}

    def any_node():
        return dice.choice(list(nodes))

    def around(low, high):
        centre = dice.uniform(low, high)
        return dice.choice([centre, f"{centre} * (1 + 0.5 * tanh({any_node()}))"])

    def oscillator():
        return {"type": dice.choice(["sine", "triangle", "saw", "square"]), "freq": around(50, 900)}

    def envelope():
        first, second = sorted(dice.uniform(0, 0.02) for _ in range(2))
        curve = dice.choice(["linear", "exp", "step"])
        rise = {"at": first, "to": dice.uniform(0.1, 1), "curve": curve}
        return sa.Ramp([rise, {"at": second, "toward": dice.uniform(-1, 1), "tau": 0.003}])

    def two_pole():
        tag = dice.choice([tag for tag, node in NODES.items() if "q" in node.fields])
        settings = {"freq": around(100, 2000), "q": around(0.5, 3), "gain_db": around(-6, 6)}
        return {"type": tag, "input": any_node(), **settings}

    def expression():
        forms = [
            "{} * {} + {}",
            "min({}, {}) - max({}, 0.1)",
            "sin({} * 2) * abs({})",
            "mix({}, {}, smoothstep(-1, 1, {}))",
            "{} / (2 + {} ** 2)",
            "clip({} * velocity, -0.5, 0.5) * exp(-40 * time)",
            "log2(2 + abs({})) * db(tanh({}) * 6) * 0.3",
        ]
        return dice.choice(forms).format(any_node(), any_node(), any_node())

    makers = [
        *(oscillator, envelope, two_pole, expression) * 2,
        lambda: sa.Noise(dice.choice(["white", "pink"]), seconds=0.1),
        lambda: sa.Ladder(any_node(), freq=around(200, 2000), resonance=around(0, 0.5)),
        lambda: sa.Drive(any_node(), gain=around(0.5, 2)),
        lambda: sa.Smooth(any_node(), seconds=around(0.0005, 0.01)),
        lambda: sa.Delay(f"{any_node()} + 0.3 * n{len(nodes)}", time=dice.uniform(0, 0.005)),
    ]
    while len(nodes) < size:
        nodes[f"n{len(nodes)}"] = dice.choice(makers)()
    return nodes | {"out": " + ".join(nodes)}
