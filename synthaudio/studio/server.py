"""The server gives the page and its API to this machine alone."""

import mimetypes
import secrets
import socket
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from synthaudio.studio.api import Api
from synthaudio.studio.folder import Folder
from synthaudio.studio.guard import Guard
from synthaudio.studio.watching import changes

PAGE = Path(__file__).parent / "page"
_LOOPBACK = "127.0.0.1"
_USUAL_PORTS = range(20_000, 30_000)


def _listener(root: Path, port: int | None) -> socket.socket:
    """Listen on a port. A browser keeps unsaved work by port, so each folder has a usual one."""
    if port is None:
        with suppress(OSError):
            return _listener(root, _USUAL_PORTS[zlib.crc32(bytes(root)) % len(_USUAL_PORTS)])
    try:
        listener = socket.create_server((_LOOPBACK, port or 0))
    except OSError as error:
        raise OSError(f"cannot listen on port {port}; try --port 0 ({error.strerror})") from None
    # Without this, an answer's body may wait 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


@contextmanager
def serving(folder: Folder, first: str | None, port: int | None) -> Iterator[str]:
    """Serve on another thread while the block runs. It is given the page's address."""
    mimetypes.add_type("text/javascript", ".js")  # the registry of Windows may say otherwise
    with _listener(folder.root, port) as listener, closing(Api(folder, first)) as api:
        token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        ending = threading.Event()

        async def events(_: Request) -> Response:
            return StreamingResponse(changes(folder, ending), media_type="text/event-stream")

        routes: list[BaseRoute] = [
            Route("/api/{name}", api.respond, methods=["POST"]),
            Route("/changes", events),
            Mount("/", StaticFiles(directory=PAGE, html=True)),
        ]
        app = Guard(Starlette(routes=[Mount(f"/{token}", routes=routes)]), token, port)
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_level="error",
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://{_LOOPBACK}:{port}/{token}/"
        finally:
            server.should_exit = True
            ending.set()
            api.close()
            thread.join()
