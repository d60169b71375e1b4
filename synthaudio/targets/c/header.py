"""A C export's header is generated here, around the parts in `player.h.in`."""

from pathlib import Path

from synthaudio.targets.interface import METHODS, Argument, Method

_TEXT_KINDS = ("sound", "param", "scene", "layer", "mark", "place", "time")
# How each kind of a play's option is declared, and what it is by default.
OPTIONS = {
    "point": ("double {}[3]", "{NAN, NAN, NAN}"),
    "seed": ("int64_t {0};\n    int has_{0}", "0"),
    "follow": ("int {}", "0"),
    "params": ("const PREFIX_param *{};\n    int param_count", "NULL"),
    **dict.fromkeys(("layer", "time"), ("const char *{}", "NULL")),
    **dict.fromkeys(("number", "pitch"), ("double {}", "NAN")),
}


def function_name(method: Method) -> str:
    return f"voice_{method.name}" if method.owner == "voice" else method.name


def listed_arguments(method: Method) -> list[Argument]:
    """Return the arguments that the function takes one by one. A struct holds the rest."""
    if method.name == "play":
        return method.arguments[:1]
    return [argument for argument in method.arguments if argument.name not in ("at", "fade")]


def play_options() -> list[Argument]:
    return next(method for method in METHODS if method.name == "play").arguments[1:]


def declaration(method: Method) -> str:
    """Return the prototype of a method's C function."""
    own = {"engine": [], "voice": ["PREFIX_voice voice"], "level": ["const char *name"]}
    kinds = {"point": "const double {}[3]", **dict.fromkeys(_TEXT_KINDS, "const char *{}")}
    listed = [kinds.get(a.kind, "double {}").format(a.name) for a in listed_arguments(method)]
    is_play = method.name == "play"
    last = "const PREFIX_play_options *options" if is_play else "const PREFIX_timing *timing"
    arguments = ", ".join(["PREFIX_engine *engine", *own[method.owner], *listed, last])
    result = "PREFIX_voice" if is_play else "int"
    return f"PREFIX_API {result} PREFIX_{function_name(method)}({arguments})"


def header(prefix: str) -> str:
    options = (f"    {OPTIONS[a.kind][0].format(a.name)};\n" for a in play_options())
    docs = (method.doc.replace("math.inf", "INFINITY") for method in METHODS)
    functions = (f"/* {doc} */\n{declaration(m)};\n" for doc, m in zip(docs, METHODS, strict=True))
    text = Path(__file__).with_name("player.h.in").read_text("utf-8")
    text = text.replace("/* OPTIONS */\n", "".join(options))
    return prefixed(text.replace("/* COMMANDS */\n", "".join(functions)), prefix)


def prefixed(text: str, prefix: str) -> str:
    """Put an export's prefix in place of PREFIX, in capitals where it begins a constant."""
    head, *parts = text.split("PREFIX_")
    return head + "".join(f"{prefix.upper() if p[:1].isupper() else prefix}_{p}" for p in parts)
