"""These are the page's requests. Each is a POST of JSON to `api/NAME`.

An answer is one line of JSON, and then any bytes. Its `mistakes` are for the user to mend.
"""

import asyncio
import json
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from synthaudio.dsp.graph.node import SEED
from synthaudio.io.importing import preset_text
from synthaudio.preset.options import EXTENSIONS
from synthaudio.schema.errors import PresetError, at_key
from synthaudio.schema.kinds import Choice, LiteralNumber, expected
from synthaudio.studio import jobs
from synthaudio.studio.drafts import Draft, paths_in
from synthaudio.studio.editing import extending, with_settings
from synthaudio.studio.folder import ChangedMeanwhile, Folder, OutOfReach
from synthaudio.studio.jobs import Answer, Settings
from synthaudio.studio.worker import Worker
from synthaudio.targets.web.wasm import whole_runtime

T = TypeVar("T")
Asked = Mapping[str, Any]
_EXTENSION = Choice((*EXTENSIONS, "mid"), "format")
_VARIATIONS = LiteralNumber(1, 100, whole=True)


class Malformed(PresetError):
    """A request is not one that the page would send."""


def _given(asked: Asked, key: str, kind: type[T], usual: Any = ...) -> T:
    value = asked.get(key)
    if value is None and usual is not ...:
        value = usual
    elif not isinstance(value, kind):
        raise Malformed(*expected(kind.__name__, value).under(key).mistakes)
    result: T = value
    return result


def _settings(asked: Asked) -> Settings:
    params, seed = _given(asked, "params", dict, {}), _given(asked, "seed", str, "")
    with at_key("params"):
        values = {name: LiteralNumber().read(value) for name, value in params.items()}
    with at_key("seed"):  # it comes as text, since JavaScript's numbers have only 53 bits
        is_whole = seed.removeprefix("-").isdecimal() and len(seed) < 30
        number = SEED.read(int(seed) if is_whole else seed) if seed else None
    return Settings(values, number, _given(asked, "scene", str, None))


def _on_a_thread(handler: Callable[[Asked], Answer]) -> Callable[[Asked], Awaitable[Answer]]:
    return lambda asked: asyncio.to_thread(handler, asked)


class Api:
    def __init__(self, folder: Folder, first: str | None) -> None:
        self._folder, self._first = folder, first
        # Three, so that no sound waits for a piano roll or for a long download.
        self._sounds, self._rolls, self._files = Worker(whole_runtime), Worker(), Worker()
        self._sounds.start()
        self._handlers: dict[str, Callable[[Asked], Awaitable[Answer]]] = {
            "list": _on_a_thread(self._list),
            "read": _on_a_thread(self._read),
            "save": _on_a_thread(self._save),
            "save-as": _on_a_thread(self._save_as),
            "import": _on_a_thread(self._import),
            "build": self._build,
            "probe": self._probe,
            "roll": self._roll,
            "download": self._download,
        }

    def close(self) -> None:
        for worker in self._sounds, self._rolls, self._files:
            worker.close()

    async def respond(self, request: Request) -> Response:
        status = 200
        try:
            if not (handler := self._handlers.get(request.path_params["name"])):
                return Response(status_code=404)
            data, content = await _until_abandoned(request, handler(await _asked(request)))
        except ClientDisconnect:
            return Response()
        except PresetError as error:
            status = {OutOfReach: 403, Malformed: 400}.get(type(error), 200)
            data, content = _mistakes(*map(str, error.mistakes))
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            data, content = _mistakes(cause)
        body = json.dumps(data).encode() + b"\n" + content
        return Response(body, status, media_type="application/octet-stream")

    def _list(self, _: Asked) -> Answer:
        folder = self._folder
        return Answer({"root": str(folder.root), "first": self._first, "presets": folder.listing()})

    def _read(self, asked: Asked) -> Answer:
        return Answer(self._folder.read(_given(asked, "id", str))._asdict())

    def _text_to_keep(self, asked: Asked) -> str:
        params, seed, _ = _settings(asked)
        return with_settings(_given(asked, "text", str), params, seed)

    def _save(self, asked: Asked) -> Answer:
        id, stamp = _given(asked, "id", str), _given(asked, "stamp", str, None)
        try:
            return Answer(self._folder.write(id, self._text_to_keep(asked), stamp)._asdict())
        except ChangedMeanwhile as conflict:
            return Answer({"isConflict": True, "stamp": conflict.stamp})

    def _save_as(self, asked: Asked) -> Answer:
        folder, id, text = self._folder, _given(asked, "id", str), self._text_to_keep(asked)
        source, new = folder.path_of(id), folder.id_beside(id, _given(asked, "name", str))
        is_bundled = id.startswith("library/")
        if _given(asked, "extends", bool, False):
            if (base := folder.read(id)).stamp is None:
                raise PresetError("this has no file to extend; save a copy instead")
            text = extending(source.stem if is_bundled else source.name, base.text, text)
        elif is_bundled:
            for key, path in paths_in(text, source.parent):
                if path.suffix and path.parent == source.parent and path.is_file():
                    raise PresetError("a copy could not find this file; extend it").under(*key)
        try:
            return Answer({"id": new, **folder.write(new, text, None)._asdict()})
        except ChangedMeanwhile:
            raise PresetError(f"{Path(new).name} is there already; choose another name") from None

    def _import(self, asked: Asked) -> Answer:
        return Answer({"text": preset_text(_given(asked, "source", str))})

    async def _run(
        self, worker: Worker, job: Callable[..., Answer], asked: Asked, *arguments: Any
    ) -> Answer:
        path = self._folder.path_of(_given(asked, "id", str))
        draft = Draft(_given(asked, "text", str), path, self._folder.root)
        return await worker.run(partial(jobs.answered, job, draft, _settings(asked), *arguments))

    async def _build(self, asked: Asked) -> Answer:
        is_unarranged = _given(asked, "isUnarranged", bool, False)
        return await self._run(self._sounds, jobs.build, asked, is_unarranged)

    async def _probe(self, asked: Asked) -> Answer:
        place = _given(asked, "instrument", str), _given(asked, "node", str)
        return await self._run(self._sounds, jobs.probe, asked, *place)

    async def _roll(self, asked: Asked) -> Answer:
        return await self._run(self._rolls, jobs.piano_roll, asked)

    async def _download(self, asked: Asked) -> Answer:
        with at_key("format"):
            extension = _EXTENSION.read(_given(asked, "format", str))
        with at_key("variations"):
            count = _VARIATIONS.read(asked["variations"]) if asked.get("variations") else None
        with tempfile.TemporaryDirectory(prefix="synthaudio-", ignore_cleanup_errors=True) as name:
            return await self._run(self._files, jobs.download, asked, extension, count, Path(name))


async def _asked(request: Request) -> Asked:
    try:
        asked = json.loads(await request.body())
        json.dumps(asked, ensure_ascii=False).encode()  # half of a surrogate pair is not text
    except (ValueError, RecursionError):
        raise Malformed("this is not JSON, or holds a broken character") from None
    return _given({"request": asked}, "request", dict)


def _mistakes(*texts: str) -> Answer:
    return Answer({"mistakes": [{"line": None, "text": text} for text in texts]})


async def _until_abandoned(request: Request, work: Awaitable[T]) -> T:
    """Wait for some work, but cancel it if the page hangs up."""
    working, listening = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, listening], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        working.cancel()
        listening.cancel()
