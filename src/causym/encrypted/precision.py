"""How the precision and the time of CKKS change with the depth of a formula: the paper's Table 10."""

import time
from collections.abc import Sequence
from functools import reduce
from operator import add, mul
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from causym.encrypted.ckks import Ciphertext, dump
from causym.encrypted.keys import PublicKeys, SecretKey, generate_keys
from causym.encrypted.rows.arithmetic import Arithmetic, Encrypted

_DEPTHS = range(1, 7)  # as far as the paper's parameters go without a refresh
_DEGREES = (2, 4, 8, 16, 32, 48, 64)


def precision_table(seed: int = 0) -> pd.DataFrame:
    """Products of 2^k ciphertexts and polynomials of degree k, in the arithmetic of rows mode.

    Every slot holds its own random input from -1 to 1; the factors of a product have a size near 1, so that
    it does not vanish. Precision is -log2 of the mean absolute error, and time is the server's CPU time.
    """
    secret, public = generate_keys("rows")
    key, keys = SecretKey(secret), PublicKeys(public)
    arithmetic = Arithmetic(keys.ckks, keys.relinearisation, _no_refresh)
    random, slots = np.random.default_rng(seed), keys.ckks.slots
    factors = random.choice([-1, 1], (2 ** _DEPTHS[-1], slots)) * random.uniform(
        0.9, 1.1, (2 ** _DEPTHS[-1], slots)
    )
    inputs = [random.uniform(-1, 1, slots), *factors]
    encrypted = [Encrypted(arithmetic, keys.encrypt(values)) for values in inputs]

    def measured(form: str, k: int, formula: Any) -> dict[str, Any]:
        began = time.process_time()
        result = formula(encrypted, k)
        seconds = time.process_time() - began
        error = np.abs(key.decrypt(dump(result.ciphertext)).real - formula(inputs, k)).mean()
        depth = keys.ckks.top_level - result.level
        return {"form": form, "k": k, "depth": depth, "precision_bits": -np.log2(error), "seconds": seconds}

    return pd.DataFrame(
        [measured("product of 2^k factors", depth, _product) for depth in _DEPTHS]
        + [measured("x + x^2 + ... + x^k", degree, _power_sum) for degree in _DEGREES]
    )


def _product(inputs: Sequence[Any], depth: int) -> Any:
    factors = inputs[1 : 1 + 2**depth]
    while len(factors) > 1:
        factors = list(map(mul, factors[::2], factors[1::2]))
    return factors[0]


def _power_sum(inputs: Sequence[Any], degree: int) -> Any:
    powers = {1: inputs[0]}
    for exponent in range(2, degree + 1):
        powers[exponent] = powers[exponent // 2] * powers[exponent - exponent // 2]
    return reduce(add, powers.values())


def _no_refresh(_: Ciphertext) -> NoReturn:
    raise AssertionError("the table measures only what fits in the levels")
