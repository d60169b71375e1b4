"""A back end for mido, whose ports play what is written on standard input: a message a line."""

import sys
from threading import Thread

import mido

NAMES = ["Midi Through 14:0", "Stage Piano 20:0", "Stage Pads 24:0"]


def get_devices(**options):
    return [{"name": name, "is_input": True, "is_output": False} for name in NAMES]


class Input(mido.ports.BaseInput):
    def _open(self, callback, **options):
        if "Pads" in self.name:
            raise RuntimeError("the port is busy")
        Thread(target=self._relay, args=[callback], daemon=True).start()

    def _relay(self, callback):
        # Unbuffered, as Python cannot exit while a thread holds the lock of `sys.stdin`.
        for line in open(sys.stdin.fileno(), "rb", 0, closefd=False):  # noqa: SIM115
            callback(mido.Message.from_str(line.decode()))
