"""The bassline generator draws notes from a scale, and favours the root."""

from synthaudio.dsp.graph.node import fixed
from synthaudio.dsp.graph.signal import Number
from synthaudio.music.generators.tonal import PhraseGenerator, scale_field


class Bassline(PhraseGenerator, tag="bassline"):
    """A bassline draws notes from two octaves of a scale by default, and favours the root.

    Under `chords`, each chord begins on its root or slash bass, and strong beats take chord tones.
    """

    usual_scale = "harmonic_minor"
    scale: str | None = scale_field(usual_scale)
    root_weight: Number = fixed(
        "Extra chances of the low root in the first letter", 5, span=(0, 1000)
    )
    octaves: Number = fixed("The range above the root", 2, span=(1, 4), whole=True)
    smooth: Number | None = fixed(
        "How much it favours small steps and low notes. Above 0 it also keeps to bar lines and"
        " chord tones, and ends on the root. By default 0, or 0.5 under `chords`",
        None,
        span=(0, 1),
    )
