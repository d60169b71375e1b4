"""The mixer turns cues into sound: voices feed channels, channels layers, and layers the master."""
