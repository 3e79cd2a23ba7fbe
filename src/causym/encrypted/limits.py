"""Limits and defaults that the command line states, kept apart so that `--help` imports nothing heavy."""

from collections.abc import Mapping
from types import MappingProxyType

LOOPBACK = "127.0.0.1"
TIMEOUT_SECONDS = 120.0
MAX_QUERIES = 50_000
MAX_CANDIDATES = 20_000
MAX_OWNERS: Mapping[str, int] = MappingProxyType({"pooled": 16, "rows": 1})
MAX_ROWS: Mapping[str, int] = MappingProxyType({"pooled": 1_000_000, "rows": 100_000})  # for each owner
