"""This module lists every kind of pattern, and makes the source that plays each."""

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.patterns.arpeggio import Arpeggio, ArpeggioSource
from synthaudio.runtime.patterns.bassline import Bassline, BasslineSource
from synthaudio.runtime.patterns.euclid import Euclid, EuclidSource
from synthaudio.runtime.patterns.melody import Melody, MelodySource
from synthaudio.runtime.patterns.recorded import Recorded, RecordedSource
from synthaudio.runtime.patterns.written import Written, WrittenSource

Pattern = Written | Recorded | Euclid | Arpeggio | Bassline | Melody
Source = (
    WrittenSource | RecordedSource | EuclidSource | ArpeggioSource | BasslineSource | MelodySource
)


def source_for(pattern: Pattern, region: Region) -> Source:
    with region:
        match pattern:
            case Written():
                return WrittenSource(pattern)
            case Recorded():
                return RecordedSource(pattern)
            case Euclid():
                return EuclidSource(pattern)
            case Arpeggio():
                return ArpeggioSource(pattern)
            case Bassline():
                return BasslineSource(pattern)
            case Melody():
                return MelodySource(pattern)
