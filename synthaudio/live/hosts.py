"""Where the audio side runs: in a child process, or on a thread of this one."""

import os
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from threading import Thread
from typing import Any

from synthaudio.api.live.errors import DeviceError


class ChildHost:
    """Started with `subprocess`, so the game needs no `__main__` guard."""

    def __init__(self) -> None:
        self.socket, theirs = socket.socketpair()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
        with theirs:
            try:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "synthaudio.live.child", str(theirs.fileno())],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=self._log,
                    env={**os.environ, "PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},
                    **_inheriting(theirs),
                )
            except OSError as error:
                self.socket.close()
                self._log.close()
                raise DeviceError(
                    f"cannot start the audio process ({error}); try isolated=False"
                ) from None

    def last_words(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.1)
        status = self._process.returncode
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        said = f": {lines[-1]}" if lines and status in (1, -6) else ""  # an exception or an abort
        return f"the audio process died with status {status}{said}"

    def stop(self) -> None:
        with self._log, self._process:
            self._process.kill()


class ThreadHost:
    def __init__(self) -> None:
        from synthaudio.live.speaker import speak

        self.socket, theirs = socket.socketpair()
        Thread(target=speak, args=(theirs, False), name="synthaudio speaker", daemon=True).start()

    def last_words(self) -> str:
        return "the audio thread died"

    def stop(self) -> None:
        """The thread ends by itself, when it finds its socket closed."""


def _inheriting(end: socket.socket) -> dict[str, Any]:
    if sys.platform == "win32":
        end.set_inheritable(True)
        return {
            "startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [end.fileno()]}),
            "creationflags": subprocess.CREATE_NO_WINDOW | subprocess.HIGH_PRIORITY_CLASS,
        }
    return {"pass_fds": [end.fileno()]}
