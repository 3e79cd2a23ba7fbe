"""Table to graph."""
