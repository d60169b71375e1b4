"""A folder on a web server of our own, and Chromium to look at it."""

import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

QUIET = ["--disable-background-networking", "--disable-component-update", "--no-first-run"]


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def page_of(folder, environment=None, flags=()):
    """The folder's index.html. An error that the page does not catch fails the test."""
    api = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    handler, errors = partial(_Handler, directory=str(folder)), []
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, api.sync_playwright() as driver:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = driver.chromium.launch(
            executable_path=program,
            args=[*QUIET, *flags],
            env=environment,
            ignore_default_args=["--mute-audio"] if environment else [],
        )
        try:
            page = browser.new_page()
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            yield page
        finally:
            browser.close()
            server.shutdown()
    assert errors == []
