"""The guard lets in only the page that was opened at the printed address.

The token is the first part of every path, so the page's relative addresses all carry it.
"""

import hmac

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_REQUEST = 2**24  # bytes: the longest preset, with every character escaped
_POLICY = (
    "default-src 'self'; script-src 'self' blob: 'wasm-unsafe-eval'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


class Guard:
    """The guard is middleware that checks every request, and adds headers to every response."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._prefix = app, f"/{token}/".encode()
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        headers, only_reads = Headers(scope=scope), scope["method"] in ("GET", "HEAD")
        host, origin = headers.get("host"), headers.get("origin")
        # A browser leaves the origin out only when a page reads from its own server.
        is_own_page = origin == f"http://{host}" or (origin is None and only_reads)
        has_token = hmac.compare_digest(scope["raw_path"][: len(self._prefix)], self._prefix)
        if not (host in self._hosts and is_own_page and has_token):
            return PlainTextResponse("Open the address that `synthaudio studio` printed.", 403)
        length = headers.get("content-length", "")
        if not only_reads and not (length.isdecimal() and int(length) <= LARGEST_REQUEST):
            return PlainTextResponse(f"A request may have {LARGEST_REQUEST:,} bytes.", 413)
        return None
