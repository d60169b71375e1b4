"""These are the page's requests. Each is a POST of JSON to `api/NAME`.

An answer is one line of JSON, and then any bytes. Its `mistakes` are for the user to mend.
"""

import asyncio
import json
import tempfile
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from synthaudio.io.importing import preset_text
from synthaudio.preset.options import EXTENSIONS
from synthaudio.schema.errors import PresetError, at_key
from synthaudio.schema.kinds import Choice, LiteralNumber
from synthaudio.studio.building import build, probe
from synthaudio.studio.downloading import download
from synthaudio.studio.drafts import Draft, paths_in
from synthaudio.studio.editing import extending, with_settings
from synthaudio.studio.folder import ChangedMeanwhile, Folder, OutOfReach
from synthaudio.studio.jobs import Answer, answered
from synthaudio.studio.piano_roll import piano_roll
from synthaudio.studio.requests import Asked, Malformed, given, parsed, settings_in
from synthaudio.studio.worker import Worker
from synthaudio.targets.web.compiling import whole_runtime

T = TypeVar("T")
_EXTENSION = Choice((*EXTENSIONS, "mid"), "format")
_VARIATIONS = LiteralNumber(1, 100, whole=True)


def _on_a_thread(handler: Callable[[Asked], Answer]) -> Callable[[Asked], Awaitable[Answer]]:
    return lambda asked: asyncio.to_thread(handler, asked)


class Api:
    """The API answers quick requests on threads, and has workers do the slow jobs."""

    def __init__(self, folder: Folder, first: str | None) -> None:
        self._folder, self._first = folder, first
        # There are three, so that no sound waits for a piano roll or for a long download.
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
            data, content = await _until_abandoned(request, handler(parsed(await request.body())))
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
        return Answer(self._folder.read(given(asked, "id", str))._asdict())

    def _save(self, asked: Asked) -> Answer:
        id, stamp = given(asked, "id", str), given(asked, "stamp", str, None)
        try:
            return Answer(self._folder.write(id, _text_to_save(asked), stamp)._asdict())
        except ChangedMeanwhile as conflict:
            return Answer({"isConflict": True, "stamp": conflict.stamp})

    def _save_as(self, asked: Asked) -> Answer:
        folder, id, text = self._folder, given(asked, "id", str), _text_to_save(asked)
        source, new = folder.path_of(id), folder.id_beside(id, given(asked, "name", str))
        is_bundled = id.startswith("library/")
        if given(asked, "extends", bool, False):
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
        return Answer({"text": preset_text(given(asked, "source", str))})

    async def _run(
        self, worker: Worker, job: Callable[..., Answer], asked: Asked, *arguments: Any
    ) -> Answer:
        path = self._folder.path_of(given(asked, "id", str))
        draft = Draft(given(asked, "text", str), path, self._folder.root)
        return await worker.run(partial(answered, job, draft, settings_in(asked), *arguments))

    async def _build(self, asked: Asked) -> Answer:
        is_unarranged = given(asked, "isUnarranged", bool, False)
        return await self._run(self._sounds, build, asked, is_unarranged)

    async def _probe(self, asked: Asked) -> Answer:
        place = given(asked, "instrument", str), given(asked, "node", str)
        return await self._run(self._sounds, probe, asked, *place)

    async def _roll(self, asked: Asked) -> Answer:
        return await self._run(self._rolls, piano_roll, asked)

    async def _download(self, asked: Asked) -> Answer:
        with at_key("format"):
            extension = _EXTENSION.read(given(asked, "format", str))
        with at_key("variations"):
            count = _VARIATIONS.read(asked["variations"]) if asked.get("variations") else None
        with tempfile.TemporaryDirectory(prefix="synthaudio-", ignore_cleanup_errors=True) as name:
            return await self._run(self._files, download, asked, extension, count, Path(name))


def _text_to_save(asked: Asked) -> str:
    params, seed, _ = settings_in(asked)
    return with_settings(given(asked, "text", str), params, seed)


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
