"""`Engine` and `Player` play a C export's folder through these classes, and compile nothing.

They go by the export's own manifest, and never by this release's runtime, so an old export plays.
"""
