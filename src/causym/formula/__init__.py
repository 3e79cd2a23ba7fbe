"""Expression trees."""
