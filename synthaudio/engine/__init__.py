"""The one engine: a conductor turns commands and tracks into cues, and a mix those into sound."""
