"""An emitter is a played sound as the game knows it: where it is, how loud, and how high."""

from synthaudio.runtime.core.controls import Point
from synthaudio.runtime.core.maths import exp2
from synthaudio.runtime.core.ramp import Ramp

SPEED_OF_SOUND = 343.0  # metres a second
OCCLUDED_GAIN = 0.25  # of a sound that is wholly behind a wall
_FASTEST = SPEED_OF_SOUND / 2  # anything quicker has been put somewhere else, and has not travelled


class Path:
    """A path is a point that moves in straight lines."""

    x: Ramp
    y: Ramp
    z: Ramp

    def __init__(self) -> None:
        self.head_for(Point(0.0, 0.0, 0.0), 0, 0)

    def head_for(self, point: Point, frame: int, until: int) -> None:
        if until <= frame:
            self.x, self.y, self.z = Ramp(point.x), Ramp(point.y), Ramp(point.z)
        else:
            self.x = self.x.toward(point.x, frame, until)
            self.y = self.y.toward(point.y, frame, until)
            self.z = self.z.toward(point.z, frame, until)

    def at(self, frame: int) -> Point:
        return Point(self.x.at(frame), self.y.at(frame), self.z.at(frame))

    def speed_along(self, way: Point, frame: int, rate: int) -> float:
        """Return the metres a second at which it moves along a line, which must have a length."""
        step = self.at(frame + 1).minus(self.at(frame))
        along = (step.x * way.x + step.y * way.y + step.z * way.z) / way.length
        return along * rate if step.length * rate <= _FASTEST else 0.0


class Emitter:
    """An emitter holds a sound's position, volume, pitch and occlusion, each as a ramp."""

    path: Path
    is_placed: bool
    reach: float  # 0 if it falls as 1 / distance
    doppler: float
    volume: Ramp
    pitch: Ramp  # in semitones
    detune: float  # and so many more, for a recording that is played at another note
    occlusion: Ramp
    _ears: Path

    def __init__(self, ears: Path) -> None:
        self.path, self._ears = Path(), ears
        self.reset(0.0)

    def reset(self, doppler: float) -> None:
        self.path.head_for(Point(0.0, 0.0, 0.0), 0, 0)
        self.is_placed, self.reach, self.doppler, self.detune = False, 0.0, doppler, 0.0
        self.volume, self.pitch, self.occlusion = Ramp(1.0), Ramp(0.0), Ramp(0.0)

    def distance(self, frame: int) -> float:
        return self.path.at(frame).minus(self._ears.at(frame)).length if self.is_placed else 0.0

    def is_beyond_reach(self, ears: Point, frame: int) -> bool:
        x, y, z = self.path.at(frame).minus(ears)
        return self.is_placed and x * x + y * y + z * z > self.reach * self.reach

    def gain(self, frame: int) -> float:
        """Return the gain from volume, distance and occlusion, as the kernel works it out."""
        distance = max(self.distance(frame), 1.0)
        nearness = 1 / distance
        if self.reach > 0:
            nearness = max(1 - (distance - 1) / max(self.reach - 1, 1e-6), 0.0)
        return self.volume.at(frame) * nearness * occluded_gain(self.occlusion.at(frame))

    def pace(self, frame: int) -> float:
        """Return the playback speed that the sound's pitch asks for."""
        semitones = self.pitch.at(frame) + self.detune
        return exp2(semitones / 12) if semitones else 1.0

    def doppler_shift(self, frame: int, rate: int) -> float:
        """Return the ratio by which its motion and the listener's change its pitch."""
        away = self.path.at(frame).minus(self._ears.at(frame))
        if not self.doppler or not self.is_placed or not away.length:
            return 1.0
        heard = self._against_air(self._ears.speed_along(away, frame, rate))
        return heard / self._against_air(self.path.speed_along(away, frame, rate))

    def _against_air(self, speed: float) -> float:
        return SPEED_OF_SOUND + min(max(self.doppler * speed, -_FASTEST), _FASTEST)


def occluded_gain(occlusion: float) -> float:
    return 1 - (1 - OCCLUDED_GAIN) * occlusion
