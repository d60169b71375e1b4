"""Nobody but the page is let in, nothing outside the folder is reached, and nothing is lost."""

import json
import os
import sys

import psutil
import pytest
from studio_tools import Server, until

import synthaudio as sa
from synthaudio.cli.main import run
from synthaudio.preset.finding import BUNDLED, find
from synthaudio.studio.folder import Folder, OutOfReach

PRIVATE = 'description = "private words"\n[instruments.x.nodes]\nout = "private_words"\n'


@pytest.fixture
def outside(server):
    """A preset and a sound beside the folder, and links to them from within it."""
    above = server.folder.parent
    (above / "private.toml").write_text(PRIVATE)
    sa.save(server.folder / "beep.toml", above / "private.wav")
    for name in "private.toml", "private.wav":
        (server.folder / name.replace("private", "link")).symlink_to(above / name)
    (server.folder / "up").symlink_to(above)
    (server.folder / "dangling.toml").symlink_to(above / "made.toml")
    before = sorted(above.iterdir())
    yield above
    assert (above / "private.toml").read_text() == PRIVATE
    assert sorted(above.iterdir()) == before


def test_it_listens_on_loopback_alone(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [tuple(s.laddr) for s in sockets if s.status == "LISTEN"] == [("127.0.0.1", server.port)]


@pytest.mark.parametrize("path", ["", "main.js", "changes", "api/list"])
def test_every_request_needs_the_token_the_host_and_the_origin(server, path):
    def status(prefix=server.prefix, **headers):
        method, body = ("POST", "{}") if "api" in path else ("GET", None)
        headers = {"Origin": server.origin, **headers}
        return server.send(method, prefix + path, body, **headers).getresponse().status

    assert status() == 200
    assert len(server.prefix) > 32
    for prefix in "/", f"{server.prefix[:-2]}/", f"{server.prefix[:-1]}x/", "/%C3%A9/":
        assert status(prefix) == 403
    for origin in "http://example.invalid", "null", f"http://127.0.0.1:{server.port + 1}":
        assert status(Origin=origin) == 403
    other = f"example.invalid:{server.port}"
    assert status(Host=other, Origin=f"http://{other}") == 403
    assert status(Origin=None) == (403 if "api" in path else 200)


def test_the_page_may_load_nothing_from_elsewhere_and_only_its_own_files_are_served(server):
    policy = server.send("GET", server.prefix).getresponse().getheader("content-security-policy")
    assert "default-src 'self';" in policy
    assert "frame-ancestors 'none'" in policy
    for path in "beep.toml", "../server.py", "%2e%2e/server.py":
        assert server.send("GET", server.prefix + path).getresponse().status == 404


def test_nothing_outside_the_folder_is_listed_read_or_written(server, outside):
    (server.folder / "pyproject.toml").write_text('[project]\nname = "game"')
    (server.folder / "notes.txt").write_text(PRIVATE)
    listed = [entry["id"] for entry in server.ask("list")["presets"]]
    assert [id for id in listed if "library/" not in id] == ["folder/beep.toml", "folder/song.toml"]
    paths = "../private.toml", outside / "private.toml", "link.toml", "up/private.toml", "notes.txt"
    others = "folder/dangling.toml", "library/../private", "new/../private"
    for id in *(f"folder/{path}" for path in paths), *others:
        for request in "read", "save", "save-as", "build", "download":
            answer = server.ask(request, id=id, text=PRIVATE, name="copy", format="wav")
            assert (answer["status"], "private words" in str(answer)) == (403, False), (request, id)
    for name in "../made", "up/made", "dangling", "link", "":
        assert server.ask("save-as", id="folder/beep.toml", text="", name=name)["mistakes"]


@pytest.mark.parametrize(
    "text",
    [
        'extends = "../private.toml"',
        'extends = "link.toml"',
        'extends = "../privat.toml"',
        "use = { steps = '..\\private.toml' }",
        'use = ["up/private.wav"]',
        'levels = { one = "{outside}/private.toml" }',
        'use = ["inner.toml"]',
        'instruments.x.nodes.out = { type = "sample", file = "link.wav" }',
        'master.effects = [{ type = "reverb", file = "../private.wav" }]',
    ],
)
def test_a_preset_cannot_reach_outside_the_folder(server, outside, text):
    (server.folder / "inner.toml").write_text('extends = "../private.toml"')
    for request in "build", "roll", "download":
        asked = {"id": "new/x", "text": text.replace("{outside}", str(outside)), "format": "wav"}
        answer = server.ask(request, **asked)
        (mistake,) = answer["mistakes"]
        assert "is outside the studio's folder" in mistake["text"]
        assert answer["content"] == b""


def test_a_preset_may_use_the_folders_own_files_and_the_library(server):
    sa.save(server.folder / "beep.toml", server.folder / "beep.wav")
    (server.folder / "in").mkdir()
    text = 'use = { a = "../beep.wav", b = "../beep.toml", c = "click" }\ndescription = "/ or .."'
    assert server.ask("build", id="folder/in/x.toml", text=text)["content"][:4] == b"\0asm"
    looped = server.ask("build", id="folder/beep.toml", text='extends = "beep.toml"')
    assert "a preset cannot hold itself" in looped["mistakes"][0]["text"]


def test_a_bundled_preset_is_never_written(server):
    laser, around = find("laser"), Folder(BUNDLED.parent)
    stored = server.ask("read", id="library/laser")
    assert server.ask("save", id="library/laser", **stored | {"content": 0})["status"] == 403
    with pytest.raises(OutOfReach, match="never written"):
        around.write(f"folder/{laser.relative_to(around.root)}", stored["text"], stored["stamp"])


def test_a_save_over_a_changed_or_existing_file_is_refused(server):
    path, id = server.folder / "beep.toml", "folder/beep.toml"
    stamp = server.ask("read", id=id)["stamp"]
    path.write_text("# theirs")
    conflict = server.ask("save", id=id, text="# mine", stamp=stamp)
    assert conflict["isConflict"]
    (mistake,) = server.ask("save-as", id="library/laser", text="# mine", name="beep")["mistakes"]
    assert mistake["text"] == "beep.toml is there already; choose another name"
    assert path.read_text() == "# theirs"
    server.ask("save", id=id, text="# mine", stamp=conflict["stamp"])
    assert path.read_text() == "# mine"
    assert sorted(os.listdir(server.folder)) == ["beep.toml", "song.toml"]


def test_a_save_that_fails_halfway_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "one.toml").write_text("# old")
    folder = Folder(tmp_path)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        folder.write("folder/one.toml", "# new", folder.read("folder/one.toml").stamp)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "# old")]


def test_a_download_that_is_abandoned_is_stopped_and_holds_nothing_up(server):
    text = (server.folder / "song.toml").read_text()
    asked = {"id": "folder/song.toml", "format": "ogg"}
    for request in "build", "roll", "download":
        server.ask(request, **asked, text=text)
    workers = {w: w.cpu_times().user for w in psutil.Process(server.process.pid).children()}
    endless = server.begin("download", **asked, text=text.replace("bars = 4", "bars = 80000"))
    busy = until(lambda: [w for w, spent in workers.items() if w.cpu_times().user > spent + 0.3])
    assert server.ask("build", **asked, text=text)["kind"] == "music"
    endless.close()
    until(lambda: not busy[0].is_running(), 20)
    assert server.ask("download", **asked, text=text)["content"][:4] == b"OggS"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{", "not JSON"),
        ("[]", "expected dict"),
        ('{"id": "new/x", "text": "\\ud800"}', "broken character"),
        ('{"id": 3}', "id: expected str"),
        ('{"id": "new/x", "text": "", "params": {"a": NaN}}', "params: "),
        ('{"id": "new/x", "text": "", "seed": "soon"}', "seed: "),
        (json.dumps({"id": "new/x", "text": "#" * 2_000_001}), "2,000,000"),
    ],
    ids=range(7),
)
def test_a_bad_request_gets_its_cause(server, body, cause):
    sent = server.send("POST", f"{server.prefix}api/build", body, Origin=server.origin)
    assert cause in json.loads(sent.getresponse().read())["mistakes"][0]["text"]


def test_an_oversized_request_is_refused_unread(server):
    headers = {"Origin": server.origin, "Content-Length": str(2**30)}
    assert server.send("POST", f"{server.prefix}api/save", **headers).getresponse().status == 413


def test_the_command_says_what_is_wrong(server, capsys, monkeypatch):
    def said(*words):
        assert run(["studio", *words, "--no-browser"]) == 2
        return capsys.readouterr().err

    assert 'did you mean "laser"' in said("lazer")
    assert "--port: " in said("--port", "70000")
    assert f"cannot listen on port {server.port}" in said("--port", str(server.port))
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install "synthaudio[studio]"' in said()


@pytest.mark.slow
def test_it_opens_on_the_preset_that_is_named(server):
    for given, first in ("laser", "library/laser"), ("sounds/song.toml", "folder/song.toml"):
        with Server(server.folder.parent, given, "--port", "0") as other:
            assert other.ask("list")["first"] == first
            assert other.prefix != server.prefix
