"""This hook shows PyInstaller where the package lies, as an editable install is not on the path."""

from pathlib import Path
from typing import Any

import synthaudio


def pre_find_module_path(api: Any) -> None:
    api.search_dirs = [str(Path(synthaudio.__file__).parent.parent)]
