import pytest
from live_tools import GAME, Card


def pytest_itemcollected(item):
    """A test that plays on the virtual card takes real time, so it is marked as slow."""
    if "plug_in" in item.fixturenames:
        item.add_marker(pytest.mark.slow)


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """Makes a fresh virtual card the only device of every process that is started from now on."""
    cards = []

    def plug():
        cards.append(Card(tmp_path))
        for name, value in cards[-1].environment.items():
            monkeypatch.setenv(name, value)
        return cards[-1]

    yield plug
    for card in cards:
        card.close()


@pytest.fixture
def card(plug_in):
    return plug_in()


@pytest.fixture
def game(tmp_path):
    path = tmp_path / "gåme.toml"
    path.write_text(GAME, encoding="utf-8")
    return path
