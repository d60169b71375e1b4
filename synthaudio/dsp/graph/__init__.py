"""This package defines signals, nodes and graphs, and works out one sample of them."""
