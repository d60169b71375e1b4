"""The web export is one ES module, its types, WebAssembly for each rate, and a page."""
