"""Building many presets into one folder."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, as_completed
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

from synthaudio.export import build_tasks as workers
from synthaudio.export.build_plan import Location, PresetPlan, claim, plan, presets_in
from synthaudio.export.manifest import read_sounds, write_manifest
from synthaudio.export.page import Entry
from synthaudio.export.progress import Progress, no_progress
from synthaudio.export.variations import duplicate_warnings, match_loudness, needs_matching
from synthaudio.preset.options import Export
from synthaudio.spec.errors import PresetError, at_key
from synthaudio.spec.kinds import Plain

T = TypeVar("T")
_JOBS = Plain(1, 1024, whole=True)


def build(
    presets: Location | Iterable[Location],
    out: Location,
    *,
    executor: Executor | None = None,
    jobs: int | None = None,
    force: bool = False,
    params: Mapping[str, float] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Render presets, and folders of them, into `out`, as `synthaudio build` does.

    `options` win over each preset's `[export]`. The work goes to `executor`, whose workers must
    see the same files, or else to `jobs` local processes. Returns the manifest. A broken preset
    stops no other: it gets a warning, and an entry under the manifest's `"errors"`.
    """
    sources = [presets] if isinstance(presets, str | os.PathLike) else presets
    flags = Export(**options).overridden(set=params).given
    manifest = Build(sources, Path(out), flags, force).run(executor, jobs, no_progress)
    for cause in manifest["errors"].values():
        warnings.warn(cause, stacklevel=2)
    return manifest


class Build:
    """Each variation is a task of its own, so that even a single preset fills every core."""

    def __init__(
        self, sources: Iterable[Location], folder: Path, flags: Mapping[str, Any], force: bool
    ) -> None:
        Export(**flags)  # a wrong flag is one mistake, not one for each preset
        self.folder, self.sounds = folder.absolute(), read_sounds(folder)
        self.errors: dict[str, str] = {}
        self.skipped: list[str] = []
        self.built: list[str] = []
        self._due: list[PresetPlan] = []
        found: dict[tuple[str, Path], Path] = {}
        for source in sources:
            with self._excusing(os.fspath(source)):
                found |= {(name, path.resolve()): path for name, path in presets_in(source)}
        owners: dict[str, Path] = {}
        for (name, _), path in found.items():
            with self._excusing(name):
                planned = plan(name, path, self.folder, flags)
                claim(owners, [self.folder / name, *planned.targets], path)
                if force or self.sounds.get(name, {}).get("inputs") != planned.order.fingerprint:
                    self._due.append(planned)
                else:
                    self.skipped.append(name)

    @contextmanager
    def _excusing(self, name: str) -> Iterator[None]:
        """Record what goes wrong, down to a worker's death, and carry on with other presets."""
        try:
            yield
        except PresetError as error:
            self.errors.setdefault(name, str(error))
        except OSError as error:
            self.errors.setdefault(name, f"{error.filename or name}: {error.strerror or error}")
        except Exception as error:
            self.errors.setdefault(name, f"{name}: {type(error).__name__}: {error}")

    def run(self, executor: Executor | None, jobs: int | None, progress: Progress) -> Entry:
        """Returns the manifest, which is written even if the build is interrupted."""
        with at_key("jobs"):
            jobs = workers.cores() if jobs is None else _JOBS.read(jobs)
        jobs = min(jobs, sum(len(planned.variations) for planned in self._due))
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with nullcontext(executor) if executor else workers.local_pool(jobs) as pool:
                self._make(pool, progress)
        finally:
            manifest = write_manifest(self.folder, self.sounds, self.errors)
        return manifest

    def _make(self, pool: Executor, progress: Progress) -> None:
        uneven = [planned for planned in self._due if needs_matching(planned.order.options)]
        ready = [planned for planned in self._due if not needs_matching(planned.order.options)]
        notes: dict[str, list[str]] = {}
        for planned, maxima in self._spread(
            pool, workers.max_loudness, uneven, "measuring", progress
        ):
            options, notes[planned.order.name] = match_loudness(planned.order.options, maxima)
            ready.append(planned._replace(order=planned.order._replace(options=options)))
        for planned, takes in self._spread(pool, workers.make, ready, "building", progress):
            name = planned.order.name
            shared = notes.get(name, []) + duplicate_warnings([job.checksum for job in takes])
            told = [f"{name} {note}" for note in shared] + [w for t in takes for w in t.warnings]
            self.built.append(name)
            self.sounds[name] = {
                "description": planned.description,
                "inputs": planned.order.fingerprint,
                "warnings": told,
                "files": [file for job in takes for file in job.files],
            }
            for warning in told:
                warnings.warn(warning, stacklevel=4)

    def _spread(
        self,
        pool: Executor,
        task: Callable[..., T],
        presets: list[PresetPlan],
        stage: str,
        progress: Progress,
    ) -> Iterator[tuple[PresetPlan, list[T]]]:
        """Each preset with the results for its variations, as soon as it has them all."""
        futures: dict[Future[T], PresetPlan] = {}
        left: dict[str, int] = {}
        own: dict[str, list[Future[T]]] = {planned.order.name: [] for planned in presets}
        try:
            for planned in presets:
                order = planned.order
                left[order.name] = len(planned.variations)
                with self._excusing(order.name):
                    for variation in planned.variations:
                        own[order.name].append(pool.submit(task, order, variation))
                        futures[own[order.name][-1]] = planned
            for done, future in enumerate(as_completed(futures), 1):
                progress(stage, done / len(futures))
                name, results = futures[future].order.name, None
                left[name] -= 1
                if not left[name]:
                    with self._excusing(name):
                        results = [each.result() for each in own[name]]
                if results:
                    yield futures[future], results
        finally:
            for future in futures:
                future.cancel()
