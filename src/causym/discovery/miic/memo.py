"""A fixed-size table of remembered results, which threads share without a lock.

A slot holds two values and a checksum of them and the 64-bit key. A slot that was overwritten, even
halfway, no longer checks against the key, and the result is simply computed again.
"""

import numpy as np

from causym.discovery.miic.layout import Ints, kernel


@kernel
def mix(key: int, word: int) -> int:
    """A key for the pair, by the SplitMix64 finaliser."""
    bits = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(word) + np.uint64(1)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(bits ^ (bits >> np.uint64(31))))


@kernel
def recall(memo: Ints, key: int) -> tuple[bool, int, int]:
    """Whether the key is known, and if so its two values."""
    slot = key & (len(memo) - 1)
    first, second = memo[slot, 1], memo[slot, 2]
    return memo[slot, 0] ^ mix(first, second) == key, first, second


@kernel
def remember(memo: Ints, key: int, first: int, second: int) -> None:
    slot = key & (len(memo) - 1)
    memo[slot, 0] = key ^ mix(first, second)
    memo[slot, 1] = first
    memo[slot, 2] = second
