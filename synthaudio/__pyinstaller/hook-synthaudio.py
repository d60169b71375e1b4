"""This hook gives a frozen game all that PyInstaller cannot see synthaudio using."""

from importlib.metadata import files

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from synthaudio.preset.finding import BUNDLED

# The package imports its modules on first use, and compiles its runtime from the source.
hiddenimports = collect_submodules("synthaudio", lambda name: "pyinstaller" not in name)
module_collection_mode = "pyz+py"
excludedimports = ["matplotlib"]  # it is large, and a program that wants plots can import it
datas = [
    (str(path), str("synthaudio/presets" / path.parent.relative_to(BUNDLED)))
    for path in BUNDLED.rglob("*.toml")
]
datas += collect_data_files("synthaudio", includes=["**/*.html"])
# tomli's compiled module has a hash in its name, which changes with its version.
hiddenimports += [f.name.split(".")[0] for f in files("tomli") or () if "__mypyc" in f.name]
