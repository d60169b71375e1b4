import shutil
from pathlib import Path

import pytest
from studio_tools import Server, Studio, chromium

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """One server for a module, as its workers take a while to start."""
    (folder := tmp_path_factory.mktemp("studio").resolve() / "sounds").mkdir()
    with Server(folder, "--port", "0") as server:
        yield server


@pytest.fixture
def server(running):
    """The server, with just the two presets in its folder."""
    for path in running.folder.iterdir():
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    for name in "beep.toml", "song.toml":
        shutil.copy(HERE / name, running.folder)
    return running


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def blank(browser):
    """A page with no address yet. An error in its console fails the test."""
    studio = Studio(browser)
    yield studio
    print(studio.page.locator("#notice").all_inner_texts())  # pytest shows it if the test failed
    studio.context.close()
    assert studio.errors == []


@pytest.fixture
def studio(blank, server):
    """The page, open on `beep`."""
    return blank.open(server.address)
