import pytest

import synthaudio as sa


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Save a file in the current folder, which is empty at first."""
    monkeypatch.chdir(tmp_path)

    def write(content, name="it.toml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def complaints(write):
    """The lines of the error that loading a text gives."""

    def complaints(content):
        with pytest.raises(sa.PresetError) as error:
            sa.load(write(content))
        return str(error.value).splitlines()

    return complaints
