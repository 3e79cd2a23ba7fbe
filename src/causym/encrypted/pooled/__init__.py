"""Pooled mode: the whole search, over encrypted summaries from one owner or several."""
