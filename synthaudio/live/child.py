"""The audio process: `python -m synthaudio.live.child SOCKET`."""

import os
import signal
import socket
import sys
import time
from contextlib import suppress
from threading import Thread

_GRACE = 0.7  # seconds in which to fade out, once the game has gone


def _follow_game(pipe: int) -> None:
    """Its end of our stdin closes however it dies, and this works even if the device is frozen."""
    os.read(pipe, 1)
    time.sleep(_GRACE)
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the game to deal with
    sys.setswitchinterval(0.0002)  # the callback must never wait long for the GIL
    if sys.platform != "win32":  # there, it is given its priority as it is started
        with suppress(PermissionError):
            os.nice(-10)
    from synthaudio.live.speaker import speak

    # On Windows, a read that waits on stdin itself would block the loading of libraries.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    Thread(target=_follow_game, args=(pipe,), daemon=True).start()
    speak(socket.socket(fileno=int(sys.argv[1])), alone=True)
    os._exit(0)


if __name__ == "__main__":
    main()
