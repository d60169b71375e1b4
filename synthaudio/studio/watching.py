"""A watcher tells each open page when a file in the folder changes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path
from threading import Event

from watchfiles import Change, awatch

from synthaudio.studio.folder import Folder

_QUIET_MS, _LONGEST_MS = 30, 200  # an editor may write a file in several steps
_RETRY = 1.0  # seconds


async def changes(folder: Folder, closing: Event) -> AsyncIterator[str]:
    """Yield a server-sent event once the watch has begun, and then for each change."""
    yield "retry: 1000\n\n"
    while not closing.is_set():
        watched = await asyncio.to_thread(folder.folders)
        watch = awatch(
            folder.root,
            *watched[1:],
            watch_filter=_matters,
            debounce=_LONGEST_MS,
            step=_QUIET_MS,
            rust_timeout=_LONGEST_MS,
            yield_on_timeout=True,
            recursive=False,
            ignore_permission_denied=True,
        )
        try:
            async with aclosing(watch):
                has_begun = False
                async for found in watch:
                    if found or not has_begun:
                        yield "data: changed\n\n"
                    has_begun = True
                    if closing.is_set():
                        return
                    if found and await asyncio.to_thread(folder.folders) != watched:
                        break
        except OSError:  # a folder has just gone
            await asyncio.sleep(_RETRY)


def _matters(_: Change, path: str) -> bool:
    """Pass over hidden files, as editors and the studio itself keep unfinished ones that way."""
    return not Path(path).name.startswith(".")
