"""The C that surrounds `player.c` is generated here: a preset's tables, and the commands."""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from synthaudio.plan.patterns import checksum
from synthaudio.runtime.port import saving, wire
from synthaudio.targets.c.header import (
    OPTIONS,
    declaration,
    listed_arguments,
    play_options,
    prefixed,
)
from synthaudio.targets.interface import METHODS, Argument, Method
from synthaudio.targets.packing import Packed

_HERE = Path(__file__).parent
_SLOTS = ("VERB", "VOICE", "AT", "FADE", "NAME", "LAYER", "PARAMS")
_UNITS = ("NOW", "SECONDS", "BAR_BEAT", "BEATS", "BARS")


def _literal(text: str) -> str:
    """Return a C string. All but letters and digits are escaped, so no text is read as code."""
    content = text.encode(errors="replace")
    return '"' + "".join(chr(b) if bytes([b]).isalnum() else f"\\{b:03o}" for b in content) + '"'


def _number(value: float | None) -> str:
    return "INFINITY" if value in (None, math.inf) else repr(float(value or 0))


def _table(rows: Sequence[Sequence[Any]]) -> str:
    """Return the initialiser of a `struct names`. Each row is a name and up to five numbers."""
    entries = (f"{{{', '.join([_literal(row[0]), *map(_number, row[1:])])}}}" for row in rows)
    return f"{{{len(rows)}, (const struct name[]){{{', '.join([*entries, '{0}'])}}}}}"


def _tables(manifest: Mapping[str, Any]) -> Iterator[str]:
    levels = {name: index for index, (name, _) in enumerate(manifest["levels"])}
    sounds = [
        [n, number, 0, levels.get(own.get("level"), -1)] for n, number, own in manifest["sounds"]
    ]
    params = [
        [name, control, usual, levels.get(level, -1), low, high]
        for name, control, usual, low, high, level in manifest["params"]
    ]
    scenes = [[name, number, checksum(name)] for name, number in manifest["scenes"]]
    tables = {"sounds": sounds, "params": params, "scenes": scenes}
    tables |= {key: manifest[key] for key in ("layers", "levels")}
    tables |= {key: [[text] for text in manifest[key]] for key in ("marks", "faults")}
    yield from (
        f"static const struct names {key} = {_table(rows)};" for key, rows in tables.items()
    )
    yield "static const struct own owns[] = {"
    for _, _, own in manifest["sounds"]:
        parts = (_table(own.get(key, [])) for key in ("params", "scenes", "layers"))
        yield f"{{{', '.join(parts)}}},"
    yield "{{0}}};"


def _images(images: list[Packed], rates: list[int], rooms: list[int], cpus: int) -> Iterator[str]:
    entries = []
    for n, (image, rate, room) in enumerate(zip(images, rates, rooms, strict=True)):
        yield from (f"EMBED({part}{n})" for part in ("words", "bases", "data"))
        lists = []
        for cpu in range(cpus):
            symbols = [f"function{n}_{cpu}_{index}" for index in range(len(image.functions))]
            yield from (f"void {symbol}(void);" for symbol in symbols)
            lists.append(f"(const function[]){{{', '.join(symbols)}}}")
        sizes = f"{rate}, {len(image.bases)}, {image.tables}, {room}"
        entries.append(f"{{{sizes}, words{n}, bases{n}, data{n}, {{{', '.join(lists)}}}}}")
    yield f"static const struct image images[] = {{{', '.join(entries)}}};"


def _put(method: Method, argument: Argument, value: str) -> str:
    """Return the statement that checks an argument, and writes it into the call's row."""
    slot, kind = argument.slot, argument.kind
    span = f"{_number(argument.low)}, {_number(argument.high)}"
    if kind in ("sound", "param", "scene", "layer"):
        table = f"&call.own->{kind}s" if method.owner == "voice" else f"&{kind}s"
        return f"put_name(&call, {slot}, {table}, {value}, {int(argument.is_required)});"
    if kind in ("number", "pitch"):
        return f"put_number(&call, {slot}, {value}, {span}, {int(argument.is_required)});"
    forms = {
        "point": f"put_point(&call, {slot}, {value}, {span}, {int(argument.is_required)});",
        "time": f"put_time(&call, {value});",
        "place": f"put_place(&call, {slot}, {value}, {_number(argument.high)});",
        "mark": f"put_mark(&call, {value});",
        "seed": f"if (options->has_seed) put_seed(call.row + {slot}, {value});",
        "follow": f"put_number(&call, {slot}, {value}, 0, 3, 1);",
        "params": f"put_params(&call, {value}, options->param_count);",
    }
    return forms[kind]


def _function(method: Method) -> Iterator[str]:
    yield f"{declaration(method)} {{\nstruct call call;"
    yield f"if (!begin(&call, engine, {int(method.verb)})) return call.error;"
    if method.owner == "voice":
        yield "put_voice(&call, voice);"
    elif method.owner == "level":
        yield "put_level(&call, name);"
    for argument in method.arguments:
        yield from (f"call.row[{argument.slot + n}] = {x};" for n, x in enumerate(argument.default))
    yield from (_put(method, argument, argument.name) for argument in listed_arguments(method))
    if method.name == "play":
        yield "if (options && options->size != sizeof *options) call.error = PREFIX_INVALID;"
        puts = (_put(method, option, f"options->{option.name}") for option in play_options())
        yield f"else if (options) {{\n{chr(10).join(puts)}\n}}"
    else:
        fades = any(argument.name == "fade" for argument in method.arguments)
        yield f"put_timing(&call, timing, {int(fades)});"
    yield f"return {'' if method.name == 'play' else '(int)'}finish(&call);\n}}"


def source(
    prefix: str, manifest: Mapping[str, Any], images: list[Packed], rooms: list[int], cpus: int
) -> str:
    """Return the C file from which a library is compiled. Each rate has an image and a room."""
    seed = int(manifest["seed"])
    constants = {name: getattr(wire, name) for name in (*_SLOTS, *_UNITS)}
    constants |= {verb.name: int(verb) for verb in wire.Verb}
    constants |= {"STATE_SCENE": saving.SCENE, "STATE_LENGTH": manifest["state_length"]}
    constants |= {"SEED_HIGH": seed >> 32, "SEED_LOW": seed & 0xFFFFFFFF}
    constants["PRESET_NAME"] = zlib.crc32(manifest["preset"].encode(errors="replace"))
    defaults = (f".{a.name} = {OPTIONS[a.kind][1]}" for a in play_options())
    code = [
        "#define PREFIX_BUILDING",
        '#include "player.h"',
        f"#define API(name) {prefix}_##name\n#define CONSTANT(name) {prefix.upper()}_##name",
        *(f"#define WIRE_{name} {value}" for name, value in constants.items()),
        f"#define PLAY_DEFAULTS {', '.join(defaults)}",
        (_HERE / "tables.h").read_text("utf-8"),
        "@TABLES@",
        *_images(images, manifest["rates"], rooms, cpus),
        '#include "player.c"',
        *(line for method in METHODS for line in _function(method)),
    ]
    return prefixed("\n".join(code), prefix).replace("@TABLES@", "\n".join(_tables(manifest)))
