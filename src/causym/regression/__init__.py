"""Table and target to formula."""
