"""One query: the key holder's encrypted coefficients go out, and blinded inner products come back."""

import secrets
from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from causym.encrypted.ckks import Ciphertext, dump
from causym.encrypted.keys import PublicKeys, SecretKey
from causym.encrypted.link import Link
from causym.encrypted.messages import Message, ProtocolError
from causym.encrypted.pooled.summaries import BLOCK, Complex, Layout
from causym.formula.functions import Array

Signs = NDArray[np.bool_]

BLINDING_BITS = 10
NOISE_PER_MARGIN = 0.05
_BLINDING_SCALE = 2.0**12  # its rounding only changes the factors a little, and they are random anyway


def tie_margin(rows: int) -> float:
    """How far below zero an inner product must lie to count, for coefficients that are at most 1.

    CKKS errs by a constant from the shares, and in proportion to the rows from the query.
    """
    return 4e-12 * (rows + 100)


class EncryptedSigns:
    """The key holder's side. `blocks` maps a block's number to its slots, shaped (term, stratum, lane)."""

    def __init__(self, link: Link, key: SecretKey, rows: int) -> None:
        self._link, self._key, self._rows = link, key, rows

    def __call__(self, blocks: Mapping[int, Complex], across_strata: bool) -> Signs:
        parts = [self._key.encrypt(block.ravel()) for block in blocks.values()]
        reply = self._link.ask("query", {"blocks": list(blocks), "across_strata": across_strata}, parts)
        slots = self._key.decrypt(reply.expect("answer", parts=1).parts[0])
        # No weight exceeds twice the rows, while what another key encrypted decrypts to about 2^45.
        heaviest = sum(np.abs(block).sum(axis=(0, 1)).max() for block in blocks.values())
        if np.abs(slots).max() > 2 * self._rows * heaviest * 2**BLINDING_BITS:
            raise ProtocolError(
                "the server's answer decrypts to noise: a share or a key is not the right one"
            )
        return slots.real.reshape(next(iter(blocks.values())).shape)[0] < 0


class PooledWork:
    """The server's side: it adds up the owners' shares, and answers queries about the sum."""

    kinds = ("query",)

    def __init__(self, layout: Layout, keys: PublicKeys) -> None:
        self._layout, self._keys, self._ckks = layout, keys, keys.ckks
        self._pool: list[Ciphertext] = []
        self._rows = 0

    def add(self, share: Message) -> None:
        blocks = [self._ckks.load_fresh(part) for part in share.expect("share", self._layout.blocks).parts]
        if self._pool:
            blocks = [self._ckks.compute("add", *pair) for pair in zip(self._pool, blocks, strict=True)]
        self._pool = blocks
        self._rows += share.get("rows", int)

    def answer(self, query: Message) -> Message:
        blocks = query.get("blocks", list)
        if not blocks or not all(type(index) is int and 0 <= index < len(self._pool) for index in blocks):
            raise ProtocolError("the query names blocks that the study does not have")
        parts = query.expect("query", parts=len(blocks)).parts
        lanes = self._layout.lanes * (1 if query.get("across_strata", bool) else self._layout.strata)
        return Message(
            "answer", parts=[dump(self._blinded(self._inner_products(blocks, parts, lanes), lanes))]
        )

    def close(self) -> None:
        self._pool = []

    def _inner_products(self, blocks: Sequence[int], parts: Sequence[bytes], lanes: int) -> Ciphertext:
        compute = self._ckks.compute
        products = (
            compute("multiply", self._ckks.load_fresh(part), self._pool[index])
            for index, part in zip(blocks, parts, strict=True)
        )
        total = reduce(lambda left, right: compute("add", left, right), products)
        total = compute("rescale_to_next", compute("relinearize", total, self._keys.relinearisation))
        total = self._keys.sum_slots(total, stride=lanes)
        # The imaginary parts are other sums over the rows, which nobody asked for.
        doubled = compute("add", total, compute("complex_conjugate", total, self._keys.galois))
        doubled.scale *= 2
        return doubled

    def _blinded(self, totals: Ciphertext, lanes: int) -> Ciphertext:
        """Each lane plus the margin and noise, times a secret factor, under fresh randomness.

        A lane's copies share one draw, or their mean would take the noise away.
        """
        level, copies = totals.coeff_modulus_size(), self._ckks.slots // lanes
        factors = 2 ** (BLINDING_BITS * _uniform(lanes))
        offsets = tie_margin(self._rows) * (1 + NOISE_PER_MARGIN * (2 * _uniform(lanes) - 1))
        blinding = self._ckks.encode(np.tile(factors, copies), _BLINDING_SCALE, level)
        blinded = self._ckks.compute("multiply_plain", totals, blinding)
        fresh = self._keys.encrypt(np.tile(factors * offsets, copies), blinded.scale, level)
        return self._ckks.compute("add", blinded, fresh)


def share_slots(summary: Complex, layout: Layout) -> Complex:
    """One row of slots for each ciphertext of a share."""
    return np.repeat(summary.reshape(layout.blocks, BLOCK * layout.strata), layout.lanes, axis=1)


def _uniform(count: int) -> Array:
    """From the system's random source."""
    return np.frombuffer(secrets.token_bytes(8 * count), np.uint64) / 2.0**64
