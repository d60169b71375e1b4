import re

import pytest
from support import ROOT


@pytest.fixture
def zap(tmp_path, monkeypatch):
    """The manual's zap.toml, in a new current folder."""
    monkeypatch.chdir(tmp_path)
    manual = (ROOT / "docs" / "presets.md").read_text("utf-8")
    (path := tmp_path / "zap.toml").write_text(re.search(r"(?s)# zap.toml\n(.*?)```", manual)[1])
    return path
