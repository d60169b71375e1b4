"""Ctrl-C and SIGTERM unwind a command wherever it is, so that it leaves no litter."""

import _thread
import signal
import sys
from typing import NoReturn


class _Interrupt(KeyboardInterrupt):
    """A plain one that passes through `eval` sets Python's exit status, even if it is caught."""


def stop_on_signals() -> None:
    signal.signal(signal.SIGTERM, _interrupt)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is in a script's background job
        signal.signal(signal.SIGINT, _interrupt)
    sys.unraisablehook = _resend


def _interrupt(*_: object) -> NoReturn:
    raise _Interrupt


def _resend(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops what a finalizer raises. A thread resends it, once this hook has returned."""
    if lost.exc_type is _Interrupt:
        _thread.start_new_thread(_thread.interrupt_main, (signal.SIGTERM,))
    else:
        sys.__unraisablehook__(lost)
