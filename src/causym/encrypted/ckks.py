"""SEAL's CKKS, through TenSEAL: the parameter sets, and ciphertexts to and from arrays and bytes."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tenseal import sealapi as seal

from causym.core.errors import InputError
from causym.encrypted.messages import ProtocolError

Ciphertext = Any  # TenSEAL has no type stubs
Slots = NDArray[Any] | float


class Parameters(NamedTuple):
    degree: int
    prime_bits: tuple[int, ...]  # the last prime serves key switching only
    scale_bits: int
    rotations: tuple[int, ...]  # the steps that get a Galois key, in rising order; 0 is conjugation


PARAMETERS: Mapping[str, Parameters] = MappingProxyType(
    {
        "pooled": Parameters(8192, (60, 50, 48, 60), 53, (0, *(2**power for power in range(2, 12)))),
        # The paper's parameters. A Galois key takes 8 MB here, so there is one for every other power of two.
        "rows": Parameters(16384, (60, *[40] * 7, 60), 40, tuple(4**power for power in range(7))),
    }
)


class Ckks:
    """One parameter set. A ciphertext's level is the number of primes that it has left."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.context = _secure_context(parameters)
        self.evaluator = seal.Evaluator(self.context)
        self.slots = parameters.degree // 2
        self.scale = 2.0**parameters.scale_bits
        self.top_level = len(parameters.prime_bits) - 1
        self._encoder = seal.CKKSEncoder(self.context)
        self.level_ids: dict[int, list[int]] = {}
        self.last_primes: dict[int, int] = {}
        data = self.context.first_context_data()
        for level in range(self.top_level, 0, -1):
            self.level_ids[level] = data.parms_id()
            self.last_primes[level] = data.parms().coeff_modulus()[-1].value()
            data = data.next_context_data()

    def encode(self, values: Slots, scale: float | None = None, level: int | None = None) -> Any:
        """A plaintext of an array, or of one number in every slot."""
        plain = seal.Plaintext()
        listed = values.tolist() if isinstance(values, np.ndarray) else float(values)
        self._encoder.encode(listed, self.level_ids[level or self.top_level], scale or self.scale, plain)
        return plain

    def decode(self, plain: Any) -> NDArray[np.complex128]:
        return np.array(self._encoder.decode_complex(plain))

    def compute(self, operation: str, *operands: Any) -> Ciphertext:
        """The result of the named method of SEAL's evaluator, in a new ciphertext."""
        result = seal.Ciphertext()
        try:
            getattr(self.evaluator, operation)(*operands, result)
        except (ValueError, RuntimeError) as error:
            raise ProtocolError(f"SEAL cannot {operation} these ciphertexts: {error}") from None
        return result

    def load(self, content: bytes, kind: str = "Ciphertext") -> Any:
        """A SEAL object of the named class. SEAL checks it against the parameters."""
        loaded = getattr(seal, kind)()
        with _scratch_file() as path:
            path.write_bytes(content)
            try:
                loaded.load(self.context, str(path))
            except (ValueError, RuntimeError):
                raise ProtocolError(f"a part of the message is not a valid {kind}") from None
        return loaded

    def load_fresh(self, content: bytes) -> Ciphertext:
        """A ciphertext that must be as encryption left it."""
        loaded = self.load(content)
        if (loaded.size(), loaded.coeff_modulus_size(), loaded.scale) != (2, self.top_level, self.scale):
            raise ProtocolError("a part of the message is not a fresh ciphertext")
        return loaded


def dump(saveable: Any) -> bytes:
    with _scratch_file() as path:
        saveable.save(str(path))
        return path.read_bytes()


def _secure_context(parameters: Parameters) -> Any:
    described = f"degree {parameters.degree} with {sum(parameters.prime_bits)} bits of primes"
    settings = seal.EncryptionParameters(seal.SCHEME_TYPE.CKKS)
    try:
        settings.set_poly_modulus_degree(parameters.degree)
        settings.set_coeff_modulus(seal.CoeffModulus.Create(parameters.degree, list(parameters.prime_bits)))
    except (ValueError, RuntimeError, TypeError):
        raise InputError(f"{described} is not a valid CKKS parameter set") from None
    context = seal.SEALContext(settings, True, seal.SEC_LEVEL_TYPE.TC128)
    if not context.parameters_set():
        raise InputError(f"{described} gives less than 128-bit security")
    return context


@contextmanager
def _scratch_file() -> Iterator[Path]:
    """TenSEAL saves and loads by path only. On Linux that path can lead to memory, so no key meets a disk."""
    if hasattr(os, "memfd_create"):
        with os.fdopen(os.memfd_create("seal")) as file:
            yield Path(f"/proc/self/fd/{file.fileno()}")
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder, "part")
