"""Table to synthetic table, without a causal model."""
