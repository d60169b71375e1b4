"""The graph package defines signals and nodes, and runs them either compiled or on numpy."""
