"""A build renders many presets into one folder, and skips those that are up to date."""

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from synthaudio.api.cut_voices import warn_of_cut_voices
from synthaudio.io.builds.inputs import quoted_files
from synthaudio.io.builds.jobs import BuildJob, PresetPlan, claim, plan_preset
from synthaudio.io.builds.manifest import (
    Manifest,
    is_intact,
    read_manifest,
    sound_entry,
    update_manifest,
)
from synthaudio.io.builds.page import Entry
from synthaudio.io.builds.pool import LocalPool, Results, Task, cores, run_on_executor
from synthaudio.io.builds.pruning import prune_folder
from synthaudio.io.builds.sources import Location, expand_wildcards, is_helper, presets_in
from synthaudio.io.builds.tasks import max_loudness, write_variation
from synthaudio.io.rendering.variations import (
    Variation,
    duplicate_warnings,
    match_loudness,
    needs_matching,
)
from synthaudio.io.sound_files.progress import Progress, no_progress
from synthaudio.plan.machine import load_runtime
from synthaudio.preset.loading.loader import Preset, load
from synthaudio.preset.options import EXTENSIONS, Export
from synthaudio.schema.errors import Mistake, PresetError, at_key
from synthaudio.schema.files import identity, uninterrupted
from synthaudio.schema.kinds import LiteralNumber

T = TypeVar("T")
_RunTasks = Callable[[Sequence[Task]], Results]
_JOBS = LiteralNumber(1, 1024, whole=True)


def build(
    presets: Location | Iterable[Location],
    out: Location,
    *,
    executor: Executor | None = None,
    jobs: int | None = None,
    force: bool = False,
    prune: bool = False,
    orchestra: bool | None = None,
    params: Mapping[str, float] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Render presets, and folders of them, into `out`, as `synthaudio build` does.

    `options` win over each preset's `[export]`. The work goes to `executor`, whose workers must
    see the same files, or else to `jobs` local processes. Returns the manifest, whose
    `"errors"` are this build's. A broken preset stops no other: it gets a warning and an error.
    """
    sources = [presets] if isinstance(presets, str | os.PathLike) else presets
    flags = Export(**options).overridden(set=params).given
    planned = Build(sources, Path(out), flags, force, orchestra)
    manifest = planned.run(executor, jobs, no_progress, prune)
    for cause in manifest["errors"].values():
        warnings.warn(cause, stacklevel=2)
    return manifest


class Build:
    """This plans and runs one build. Each variation is a task, so one preset can fill all cores."""

    def __init__(
        self,
        sources: Iterable[Location],
        folder: Path,
        flags: Mapping[str, Any],
        force: bool,
        orchestra: bool | None = None,
    ) -> None:
        Export(**flags)  # a wrong flag is one mistake, not one for each preset
        self.folder, self._orchestra = folder.absolute(), orchestra
        self.folder.mkdir(parents=True, exist_ok=True)
        self._earlier, self._changes = read_manifest(self.folder), Manifest()
        self.errors = self._changes.errors
        self.skipped: list[str] = []
        self.built: list[str] = []
        self.pruned: list[str] = []
        self._due: list[PresetPlan] = []
        self._formats: dict[str, Collection[str]] = {}  # the extensions that each preset makes
        self._owners: dict[str, Path] = {}  # the preset that writes each path
        found, presets = self._find(list(sources)), list[tuple[str, Path, Preset]]()
        self._has_all = not self.errors  # or else a mistyped folder would look like an emptied one
        for name, path in found:
            with self._catching(name):
                presets.append((name, path, self._load(name, path)))
        turned = flags.get("set", {})
        # A knob that no preset has is left in, so that each reports it.
        unknown = turned.keys() - {knob for _, _, preset in presets for knob in preset.knobs}
        for name, path, preset in presets:
            own = {k: value for k, value in turned.items() if k in preset.knobs or k in unknown}
            with self._catching(name):
                self._schedule(name, path, preset, {**flags, "set": own}, force)
        self._protect_inputs()

    def _schedule(
        self, name: str, path: Path, preset: Preset, flags: Mapping[str, Any], force: bool
    ) -> None:
        """Reserve a preset's outputs, and queue it unless they are up to date."""
        plan = plan_preset(name, path, preset, self.folder, flags)
        options = plan.job.options
        self._formats[name] = {preset.export.extension, options.extension}
        claim(self._owners, [self.folder / name, *plan.outputs], path)
        old = {} if force else self._earlier.sounds.get((name, options.extension), {})
        if old.get("inputs") == plan.job.fingerprint and is_intact(old, self.folder):
            self.skipped.append(name)
            self._changes.sounds[name, options.extension] = old
            return
        if not (options.loop or options.parts):
            warn_of_cut_voices(preset, options.set)
        self._due.append(plan)

    def _find(self, sources: Sequence[Location]) -> list[tuple[str, Path]]:
        found: dict[tuple[str, Path], Path] = {}
        for source in sources:
            with self._catching(os.fspath(source)):
                for match in expand_wildcards(source):
                    with self._catching(os.fspath(match)):
                        found |= {(name, path.resolve()): path for name, path in presets_in(match)}
        is_asked_for = len(found) == 1 and any(map(os.path.isfile, sources))
        return [(n, path) for (n, _), path in found.items() if is_asked_for or not is_helper(path)]

    def _load(self, name: str, path: Path) -> Preset:
        """Load a preset, and record which files it reads, even if it is broken."""
        reads = self._changes.reads.setdefault(name, [])
        reads.append(path)
        try:
            preset = load(path, orchestra=self._orchestra)
            if preset.is_song and self._orchestra is None and self._was_plain(name, path):
                preset = load(preset, orchestra=False)
        except Exception:
            reads += quoted_files(path) + self._earlier.reads.get(name, [])
            raise
        reads += sorted(preset.files())
        return preset

    def _was_plain(self, name: str, song: Path) -> bool:
        """Tell whether an earlier build played this MIDI file without the orchestra.

        Such a file keeps its plain sounds, unless the orchestra is asked for.
        """
        source = (self._earlier.reads.get(name) or [song])[0]  # release 0.1 recorded none
        built = [sound for (own, _), sound in self._earlier.sounds.items() if own == name]
        return source.name == song.name and bool(built) and not built[0].get("orchestra")

    def _protect_inputs(self) -> None:
        """Fail each preset that would replace a file which this or an earlier build reads."""
        reads = self._earlier.reads | self._changes.reads
        readers = {identity(path): name for name, paths in reads.items() for path in paths}
        readers.pop(None, None)
        due, self._due = self._due, []
        for plan in due:
            with self._catching(plan.job.name):
                for path in plan.outputs:
                    if (reader := readers.get(identity(path))) is not None:
                        cause = f'"{reader}" reads this file, so "{plan.job.name}" may not replace'
                        cause += " it; rename one, or build into another folder"
                        raise PresetError(Mistake(cause, file=str(path)))
                self._due.append(plan)

    @contextmanager
    def _catching(self, name: str) -> Iterator[None]:
        """Record an error under a preset's name, so that the other presets can carry on."""
        try:
            yield
        except Exception as error:
            self._fail(name, error)

    def _fail(self, name: str, error: Exception) -> None:
        if isinstance(error, PresetError):
            cause = str(error)
        elif isinstance(error, OSError):
            cause = f"{error.filename or name}: {error.strerror or error}"
        else:
            cause = f"{name}: {type(error).__name__}: {error}"
        self.errors.setdefault(name, cause)

    def run(
        self, executor: Executor | None, jobs: int | None, progress: Progress, prunes: bool = False
    ) -> Entry:
        """Build what is due. The manifest is written even if the build is interrupted."""
        with at_key("jobs"):
            jobs = cores() if jobs is None else _JOBS.read(jobs)
        jobs = min(jobs, sum(len(plan.variations) for plan in self._due))
        folders = {Path(os.path.realpath(p)).parent for plan in self._due for p in plan.outputs}
        pruning = None
        try:
            if jobs > 1 and not executor:
                load_runtime()
            with closing(LocalPool(jobs, folders)) as pool:
                self._render(partial(run_on_executor, executor) if executor else pool.run, progress)
            pruning = self._prune if prunes and self._has_all else None
        finally:
            with uninterrupted():
                manifest = update_manifest(self.folder, self._changes, pruning)
        return manifest | {"errors": dict(sorted(self.errors.items()))}

    def _prune(self, manifest: Manifest) -> None:
        failed = dict.fromkeys(self.errors, EXTENSIONS)  # what they made before stays
        self.pruned = prune_folder(manifest, self.folder, self._formats | failed)

    def _render(self, run: _RunTasks, progress: Progress) -> None:
        uneven = [plan for plan in self._due if needs_matching(plan.job.options)]
        ready = [plan for plan in self._due if not needs_matching(plan.job.options)]
        shortfalls: dict[str, list[str]] = {}
        for plan, maxima in self._map(run, max_loudness, uneven, partial(progress, "measuring")):
            options, shortfalls[plan.job.name] = match_loudness(plan.job.options, maxima)
            ready.append(plan._replace(job=plan.job._replace(options=options)))
        for plan, results in self._map(run, write_variation, ready, partial(progress, "building")):
            name = plan.job.name
            shared = shortfalls.get(name, []) + duplicate_warnings(
                plan.job.options, [r.checksum for r in results]
            )
            messages = [f"{name} {message}" for message in shared]
            messages += [message for result in results for message in result.warnings]
            self.built.append(name)
            files = [file for result in results for file in result.files]
            self._changes.sounds[name, plan.job.options.extension] = sound_entry(
                plan.description, plan.job.fingerprint, plan.job.orchestra, messages, files
            )
            for message in messages:
                warnings.warn(message, stacklevel=4)

    def _map(
        self,
        run: _RunTasks,
        task: Callable[[BuildJob, Variation], T],
        plans: list[PresetPlan],
        progress: Callable[[float], None],
    ) -> Iterator[tuple[PresetPlan, list[T]]]:
        """Run a task on each variation, and yield each preset once all its results are in."""
        calls = [(plan, variation) for plan in plans for variation in plan.variations]
        tasks = [partial(task, plan.job, variation) for plan, variation in calls]
        finished: dict[str, dict[Variation, Any]] = {plan.job.name: {} for plan in plans}
        for count, (index, result) in enumerate(run(tasks), 1):
            progress(count / len(tasks))
            plan, variation = calls[index]
            own = finished[plan.job.name]
            own[variation] = result
            if len(own) == len(plan.variations):
                results = [own[variation] for variation in plan.variations]
                if errors := [each for each in results if isinstance(each, Exception)]:
                    self._fail(plan.job.name, errors[0])
                else:
                    yield plan, results
