"""Ctrl-C and the other stop signals unwind a command, so that it leaves nothing behind."""

import _thread
import gc
import signal
import sys
import time
from collections.abc import Callable
from types import FrameType

INTERRUPTED = 130
_STOP_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_RESEND = 0.01  # seconds


class _Interrupt(KeyboardInterrupt):
    """This is raised in place of KeyboardInterrupt.

    If that very class passes through an `eval`, Python overrides the process's exit status.
    """


def run_interruptibly(command: Callable[[], int]) -> int:
    """Return the command's exit status, or 130 if a signal stopped it. Call it once, to exit."""
    # A signal that is ignored, as under nohup or in a script's background job, stays so.
    stops = [
        number
        for number in signal.Signals
        if number.name in _STOP_NAMES and signal.getsignal(number) != signal.SIG_IGN
    ]
    received, running = False, True

    def stop(number: int, frame: FrameType | None) -> None:
        nonlocal received
        if not received:
            received = True
            _thread.start_new_thread(_resend, (signal.Signals(number),))
        # To raise would cut short a clean-up, or leave an extension module half loaded.
        if running and sys.exception() is None and not _is_importing(frame):
            raise _Interrupt

    sys.unraisablehook = _report_unraisable
    try:
        for number in stops:
            signal.signal(number, stop)
        status = command()
    except BaseException:  # libraries wrap the interrupt in errors of their own
        if not received:
            raise
    finally:
        running = False
        for number in stops:
            signal.signal(number, signal.SIG_IGN)
    if not received:
        return status
    gc.collect()  # closes any context manager that was stopped just as it was entered or left
    return INTERRUPTED


def _resend(number: signal.Signals) -> None:
    """Repeat a signal until the process ends, as it may have been put off or swallowed."""
    while True:
        time.sleep(_RESEND)
        _thread.interrupt_main(number)


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def _report_unraisable(lost: "sys.UnraisableHookArgs") -> None:
    if lost.exc_type is not _Interrupt:
        sys.__unraisablehook__(lost)
