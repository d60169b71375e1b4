"""The one engine: a conductor turns commands and tracks into cues, and a mix turns cues into sound."""
