"""This module has the error of live output."""


class DeviceError(OSError):
    """There is no way to play, or playing has stopped. The message says what to do."""
