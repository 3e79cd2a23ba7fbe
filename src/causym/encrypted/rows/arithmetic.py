"""Sums and products of ciphertexts, with their levels and scales kept in order."""

from __future__ import annotations

from collections.abc import Callable

from causym.encrypted.ckks import Ciphertext, Ckks, Slots

FLOOR = 2  # the lowest level used: a single prime would hold values up to 2^19 only


class Arithmetic:
    """Each level has one exact scale, so any two ciphertexts of a level can be added.

    `refresh` turns a ciphertext that has run out of levels into a fresh one.
    """

    def __init__(
        self, ckks: Ckks, relinearisation: object, refresh: Callable[[Ciphertext], Ciphertext]
    ) -> None:
        self.ckks, self._relinearisation, self._refresh = ckks, relinearisation, refresh
        self._scales = {ckks.top_level: ckks.scale}
        for level in range(ckks.top_level, FLOOR, -1):
            self._scales[level - 1] = self._scales[level] ** 2 / ckks.last_primes[level]

    def combine(self, operation: str, left: Encrypted, right: Encrypted | Slots) -> Encrypted:
        """`operation` is "add", "sub" or "multiply"."""
        product = operation == "multiply"
        operands = [left, right] if isinstance(right, Encrypted) else [left]
        for operand in operands:
            if product and operand.level == FLOOR:
                operand.ciphertext = self._refresh(operand.ciphertext)
        level = min(operand.level for operand in operands)
        ciphertexts = [self.lowered(operand, level) for operand in operands]
        if isinstance(right, Encrypted):
            result = self.ckks.compute(operation, *ciphertexts)
        else:
            plain = self.ckks.encode(right, self._scales[level], level)
            result = self.ckks.compute(f"{operation}_plain", *ciphertexts, plain)
        return Encrypted(self, self._rescaled(result) if product else result)

    def lowered(self, value: Encrypted, level: int) -> Ciphertext:
        """At a lower level, where it is smaller and faster to work on."""
        if value.level == level:
            return value.ciphertext
        above = self.ckks.compute("mod_switch_to", value.ciphertext, self.ckks.level_ids[level + 1])
        one = self.ckks.encode(1.0, self._scales[level + 1] ** 2 / above.scale, level + 1)
        return self._rescaled(self.ckks.compute("multiply_plain", above, one))

    def _rescaled(self, product: Ciphertext) -> Ciphertext:
        if product.size() > 2:
            product = self.ckks.compute("relinearize", product, self._relinearisation)
        result = self.ckks.compute("rescale_to_next", product)
        result.scale = self._scales[result.coeff_modulus_size()]  # the same but for the last bit
        return result


class Encrypted:
    """A ciphertext with `+`, `-` and `*`."""

    def __init__(self, arithmetic: Arithmetic, ciphertext: Ciphertext) -> None:
        self._arithmetic, self.ciphertext = arithmetic, ciphertext

    @property
    def level(self) -> int:
        return int(self.ciphertext.coeff_modulus_size())

    def __add__(self, other: Encrypted | Slots) -> Encrypted:
        return self._arithmetic.combine("add", self, other)

    def __sub__(self, other: Encrypted | Slots) -> Encrypted:
        return self._arithmetic.combine("sub", self, other)

    def __mul__(self, other: Encrypted | Slots) -> Encrypted:
        return self._arithmetic.combine("multiply", self, other)
