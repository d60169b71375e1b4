"""Both formats have an envelope of straight lines, which is written with a knob for each stage."""

from synthaudio.io.importing.draft import Draft

# A voice fades in its last millisecond. This margin keeps an abrupt end as abrupt as it was.
MARGIN = " + 0.002"
_ABRUPT = 0.01


class Envelope:
    """An envelope collects stages, and then writes them into a draft as one ramp."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._stages: list[str] = []
        self._points: list[dict[str, str | float]] = []
        self.margin = ""

    @property
    def end(self) -> str:
        return " + ".join(self._stages)

    def stage(self, name: str, seconds: float, description: str, to: str | float) -> None:
        self._stages.append(self._draft.knob(name, seconds, 0, 3, description))
        self.step(to)
        self.margin = MARGIN if seconds < _ABRUPT else ""

    def step(self, to: str | float) -> None:
        self._points.append({"at": self.end, "to": to})

    def write(self, start: str | float = 0) -> str:
        self._draft.comment("The envelope.")
        keys = {"start": start} if start else {}
        return self._draft.node("level", "ramp", **keys, points=self._points)
