"""An exporter makes the files of one target. `exporting.py` lists them all."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from synthaudio.targets.bundle import Bundler, Cpu


class Exporter(ABC):
    """An exporter checks its options as it is made, so that a mistake costs no compiling."""

    usual_rates: ClassVar[tuple[int, ...]]
    cpu: ClassVar[Cpu]

    @abstractmethod
    def __init__(self, name: str, rates: Sequence[int], platforms: Sequence[str]) -> None:
        self.name, self.rates = name, rates

    @abstractmethod
    def file_names(self) -> list[str]:
        """Return the path of each file within the export's folder."""

    @abstractmethod
    def contents(self, bundlers: Sequence[Bundler], manifest: Mapping[str, Any]) -> list[bytes]:
        """Return the bytes of each of those files. There is a bundler for each rate."""
