"""When there is no room for another sound, these rules choose the one that must go."""

from synthaudio.runtime.roster.played import Played
from synthaudio.runtime.sequencer.score import Steal

MAX_NESTED = 64  # presets and streams that one preset plays at once
NESTED_WEIGHT = 2**28  # and the most that they may weigh
MAX_VIRTUAL = 8192


def loser_in_group(new: Played, others: list[Played], frame: int) -> Played | None:
    """Return the one that must go if `new` would pass its sound's `voices`. It may be `new`."""
    rules, count, loser = new.sound.rules, 1, new
    if not rules.voices:
        return None
    for other in reversed(others):
        if other.sound.rules is rules and not other.is_leaving:
            count += 1
            if rules.steal != Steal.NONE and _worth(other, frame) <= _worth(loser, frame):
                loser = other
    return loser if count > rules.voices else None


def _worth(played: Played, frame: int) -> tuple[float, float]:
    """Return a value by which to compare voices. The lowest is stolen, or of equals the oldest."""
    steal, emitter, (_, priority) = played.sound.rules.steal, played.emitter, played.rank
    if steal == Steal.QUIETEST:
        return priority, played.velocity * emitter.gain(frame)
    return priority, -emitter.distance(frame) if steal == Steal.FARTHEST else 0.0


def loser_among_nested(new: Played, others: list[Played]) -> Played | None:
    """Return the one that must go if too many are playing whole. Music yields only to music."""
    count, weight, loser = 1, new.sound.weight, new
    for other in reversed(others):
        if other.nested and not (other is new or other.is_leaving or other.is_virtual):
            count, weight = count + 1, weight + other.sound.weight
            if other.rank <= loser.rank:
                loser = other
    return loser if count > 2 and (count > MAX_NESTED or weight > NESTED_WEIGHT) else None
