"""This module makes the HTML page that previews a build. It needs no server."""

import os
from html import escape
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

Entry = dict[str, Any]


def page(manifest: Entry) -> str:
    sections = [
        f'<section><h2>{escape(name)}</h2><p class="error">{escape(cause)}</p></section>'
        for name, cause in manifest["errors"].items()
    ]
    sections += [_section(name, sound) for name, sound in manifest["sounds"].items()]
    template = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    return template.substitute(sections="\n".join(sections))


def _section(name: str, sound: Entry) -> str:
    text = "".join(f"<p>{escape(line)}</p>" for line in (sound["description"], *sound["warnings"]))
    figures = "\n".join(map(_figure, sound["files"]))
    return f'<section><h2>{escape(name)}</h2>{text}<div class="files">\n{figures}\n</div></section>'


def _figure(file: Entry) -> str:
    sound, picture = (quote(os.fsencode(file[key])) for key in ("path", "picture"))
    facts = [
        f"{file['seconds']:.2f} s{' loop' if file['loop'] else ''}",
        "silent" if file["loudness"] is None else f"{file['loudness']:.1f} LUFS",
        *([] if file["true_peak"] is None else [f"{file['true_peak']:.1f} dBTP"]),
        f"seed {file['seed']}",
    ]
    return (
        f'<figure><img src="./{picture}" alt="Waveform and spectrogram" loading="lazy">'
        f'<audio src="./{sound}" controls preload="none"{" loop" if file["loop"] else ""}></audio>'
        f'<figcaption><a href="./{sound}">{escape(file["path"])}</a>'
        f"<small>{escape(' · '.join(facts))}</small></figcaption></figure>"
    )
