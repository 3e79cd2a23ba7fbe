"""Seeds derived from names, so that no result depends on what else runs, or in which order."""

import hashlib
import json


def derive_seed(*names: str | int) -> int:
    """A 32-bit seed that depends on `names` alone, on every machine."""
    digest = hashlib.sha256(json.dumps(names).encode()).digest()
    return int.from_bytes(digest[:4], "big")
