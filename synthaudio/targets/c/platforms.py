"""These are the systems for which a C export can be linked."""

from collections.abc import Sequence
from typing import NamedTuple

from synthaudio.api.exported.library import this_platform
from synthaudio.compiler.llvm import Target
from synthaudio.schema.errors import at_key
from synthaudio.schema.kinds import Choice

_X86_CPUS = ("x86-64", "x86-64-v3", "x86-64-v4")  # any, AVX2 and AVX-512, as cpu.h numbers them


class Platform(NamedTuple):
    """A platform has its names for zig and for LLVM, and the name of a shared library there."""

    zig: str
    triple: str
    file: str  # with {} for the export's name

    @property
    def targets(self) -> list[Target]:
        """Return the CPU that all its machines have, and then any quicker ones."""
        cpus = _X86_CPUS if self.triple.startswith("x86") else ("generic",)
        return [Target(self.triple, cpu) for cpu in cpus]


PLATFORMS = {
    "linux-x86_64": Platform("x86_64-linux-gnu.2.17", "x86_64-unknown-linux-gnu", "lib{}.so"),
    "linux-arm64": Platform("aarch64-linux-gnu.2.17", "aarch64-unknown-linux-gnu", "lib{}.so"),
    "windows-x86_64": Platform("x86_64-windows-gnu", "x86_64-w64-windows-gnu", "{}.dll"),
    "windows-arm64": Platform("aarch64-windows-gnu", "aarch64-w64-windows-gnu", "{}.dll"),
    "macos-x86_64": Platform("x86_64-macos.11.0", "x86_64-apple-macosx11.0", "lib{}.dylib"),
    "macos-arm64": Platform("aarch64-macos.11.0", "arm64-apple-macosx11.0", "lib{}.dylib"),
}


def chosen_platforms(names: Sequence[str]) -> dict[str, Platform]:
    """Return the platforms that have these names, or with none, this machine's."""
    with at_key("platform"):
        spelt = (str(name).replace("aarch64", "arm64") for name in names or [this_platform()])
        return {name: PLATFORMS[name] for name in map(Choice(PLATFORMS, "platform").read, spelt)}


def library_paths(name: str, platforms: dict[str, Platform]) -> dict[str, str]:
    """Return each platform's library. If two would share a name, each goes in a folder."""
    files = {key: platform.file.format(name) for key, platform in platforms.items()}
    is_clash = len(set(files.values())) < len(files)
    return {key: f"{key}/{file}" if is_clash else file for key, file in files.items()}
