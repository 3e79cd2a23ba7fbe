"""The benchmark: its config, its cells and their rows."""
