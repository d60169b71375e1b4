"""A layer's gearing is the playback speed of its voices, and whether they are paused."""

from synthaudio.runtime.core.ramp import Ramp


class Gearing:
    """A gearing combines a layer's own speed and pause with those of the layer that it feeds."""

    speed: Ramp
    is_paused: bool
    _parent: "Gearing | None"
    _is_touched: bool

    def __init__(self) -> None:
        self.speed, self.is_paused, self._parent, self._is_touched = Ramp(1.0), False, None, False

    def follow(self, parent: "Gearing") -> None:
        self._parent = parent

    def set_speed(self, speed: float, frame: int, until: int) -> None:
        self.speed, self._is_touched = self.speed.toward(speed, frame, until), True

    def set_paused(self, is_paused: bool) -> None:
        self.is_paused, self._is_touched = is_paused, True

    def is_direct(self) -> bool:
        """Tell whether the layer's voices have always played in real time."""
        return not self._is_touched and (self._parent is None or self._parent.is_direct())

    def stands_still(self) -> bool:
        return self.is_paused or (self._parent is not None and self._parent.stands_still())

    def running_pace(self, frame: int) -> float:
        return 0.0 if self.stands_still() else self.pace(frame)

    def pace(self, frame: int) -> float:
        return self.speed.at(frame) * (self._parent.pace(frame) if self._parent else 1.0)
