"""The clinical benchmark: tasks, their splits, and one fit of a predictor."""
