"""The C export is a header, a shared library for each platform, and wrappers for C# and Python."""
