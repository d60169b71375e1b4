"""Every example in the manual runs, and every link leads somewhere."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from support import ROOT

import synthaudio as sa

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_NOT_RUN_HERE = "text", "json", "gdscript", "lua", "csharp", "c", "js"
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def script_for(page):
    """One Python program that does what a reader of the page would do, in order."""
    lines = [
        "import pathlib as _pathlib, synthaudio as _sa",
        "from synthaudio.cli.main import run as _run",
    ]
    for number, (language, text) in enumerate(_BLOCK.findall(page.read_text("utf-8"))):
        assert language in ("toml", "python", "sh", *_NOT_RUN_HERE)
        if language == "toml":
            named = re.match(r"# (\S+\.toml)\n", text)
            name = named[1] if named else f"example{number}.toml"
            lines.append(f"_pathlib.Path({name!r}).parent.mkdir(parents=True, exist_ok=True)")
            lines += [
                f"_pathlib.Path({name!r}).write_text({text!r}, 'utf-8')",
                f"_sa.load({name!r})",
            ]
        elif language == "python":
            lines.append(text)
        elif language == "sh":
            for words in (shlex.split(line, comments=True) for line in text.splitlines()):
                if words[:2] == ["synthaudio", "studio"]:  # it runs until it is stopped
                    lines.append(f"with _Studio('.', *{words[2:]!r}, '--port', '0') as _studio:")
                    lines.append("    assert _studio.ask('list')['presets']")
                elif words[:1] == ["synthaudio"]:
                    words = words[1 : words.index(">") if ">" in words else None]
                    words += ["--duration", "1"] if words[0] in ("play", "serve") else []
                    words += ["--port", "0"] if words[0] == "serve" else []
                    lines.append(f"assert _run({words!r}) == 0, {words!r}")
    return "\n".join(lines)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_the_examples_run(page, tmp_path):
    script, program = (
        script_for(page),
        [sys.executable, "-W", "error::DeprecationWarning", "page.py"],
    )
    if re.search(r"Player\(|_run\(\['(play|serve|devices)'", script):
        if not shutil.which("pulseaudio"):
            pytest.skip("the page plays sound, and pulseaudio is not installed")
        program = [ROOT / "tests" / "virtual-device", "--", *program]
    if "_Studio(" in script:
        tools = f"import sys; sys.path.append({str(ROOT / 'tests')!r})"
        script = f"{tools}\nfrom studio_tools import Server as _Studio\n{script}"
    (tmp_path / "page.py").write_text(script, "utf-8")
    environment = {**os.environ, "SDL_VIDEODRIVER": "dummy"}
    done = subprocess.run(
        program, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", _BLOCK.sub("", page.read_text("utf-8"))
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_links_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_reference_is_current():
    maker = runpy.run_path(ROOT / "docs" / "make_reference.py")
    assert maker["PAGE"].read_text("utf-8") == maker["page"](), "run docs/make_reference.py"


def test_the_manual_mentions_every_public_name():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in sa.__all__ if not re.search(rf"\b{name}\b", manual)] == []


@pytest.mark.parametrize("note", [-24, -12, 0, 7])
def test_the_manuals_string_is_in_tune(note, tmp_path):
    text = (ROOT / "docs" / "sound-design.md").read_text("utf-8")
    (path := tmp_path / "string.toml").write_text(text.split("# string.toml")[1].split("```")[0])
    audio, wanted = sa.render(path, note=note)[:, 0], 440 * 2 ** (note / 12)
    sizes, hertz = abs(np.fft.rfft(audio, 2**21)), np.fft.rfftfreq(2**21, 1 / 48_000)
    found = hertz[np.where(abs(hertz / wanted - 1) < 0.1, sizes, 0).argmax()]
    assert abs(1200 * np.log2(found / wanted)) < 1
