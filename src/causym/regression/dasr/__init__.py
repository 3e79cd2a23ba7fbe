"""Domain-aware symbolic regression, and DistilSR."""
