"""MIDI bytes written out here, and ways of looking at what is played."""

import struct

import mido
from sequencing import Performance
from support import RATE

import synthaudio as sa

SINE = {"nodes": {"tone": {"type": "sine"}, "out": "0.1 * tone * velocity"}}
CLICK = {"stop": 0.003, "nodes": {"out": 0.5}}


def piece(*tracks, instrument=SINE, **keys):
    """A preset whose tracks, each notes or a table, play one instrument called `it`."""
    tables = [{"notes": track} if isinstance(track, str) else track for track in tracks]
    tables = [{"instrument": "it", **table} for table in tables]
    return sa.Preset(instruments={"it": instrument}, tracks=tables, **keys)


def chunk(name, body):
    return name + struct.pack(">L", len(body)) + body


def smf(*tracks, kind=1, division=96):
    """Each track is hex without its end. At 96 ticks a beat, a delta of 60 is half a second."""
    bodies = [track if isinstance(track, bytes) else bytes.fromhex(track) for track in tracks]
    header = chunk(b"MThd", struct.pack(">HHH", kind, len(tracks), division))
    return header + b"".join(chunk(b"MTrk", body + b"\x00\xff\x2f\x00") for body in bodies)


def named(name):
    return b"\x00\xff\x03" + bytes([len(name)]) + name


def played(preset, **options):
    """Start and end in seconds, MIDI pitch and velocity of each note that the engine is given."""
    notes = Performance(sa.load(preset), **options).notes
    return [(n.on / RATE, n.off / RATE, n.pitch + 69, round(n.velocity * 127)) for n in notes]


def messages(path, kind, **wanted):
    """The messages of one kind as mido reads them, with `time` in seconds from the start."""
    found, now = [], 0
    for message in mido.MidiFile(path):
        now += message.time
        if message.type == kind and all(getattr(message, k) == v for k, v in wanted.items()):
            found.append(message.copy(time=now))
    return found
