"""Making, storing and using keys. SEAL draws them from the system's random source."""

import hashlib
import os
import tempfile
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tenseal import sealapi as seal

from causym.core.errors import InputError, unknown_name
from causym.core.files import atomic_path
from causym.encrypted.ckks import PARAMETERS, Ciphertext, Ckks, Parameters, Slots, dump
from causym.encrypted.messages import Message, ProtocolError, read_message

PUBLIC, SECRET = "public key", "secret key"


class PublicKeys:
    """What owners and the server get: enough to encrypt and to compute, and not to decrypt."""

    def __init__(self, message: Message) -> None:
        if message.kind == SECRET:
            raise ProtocolError(
                "this is a secret key, which only the key holder may have; give the public key"
            )
        self._parts = message.expect(PUBLIC, parts=3).parts
        self.mode, self.ckks = _scheme(message)
        self.fingerprint = _fingerprint(message)
        self._encryptor = seal.Encryptor(self.ckks.context, self.ckks.load(self._parts[0], "PublicKey"))

    @cached_property
    def relinearisation(self) -> Any:
        return self.ckks.load(self._parts[1], "RelinKeys")

    @cached_property
    def galois(self) -> Any:
        return self.ckks.load(self._parts[2], "GaloisKeys")

    def encrypt(self, values: Slots, scale: float | None = None, level: int | None = None) -> Ciphertext:
        encrypted = seal.Ciphertext()
        self._encryptor.encrypt(self.ckks.encode(values, scale, level), encrypted)
        return encrypted

    def sum_slots(self, total: Ciphertext, stride: int = 1) -> Ciphertext:
        """In each slot, the sum of all the slots that lie a multiple of `stride` from it."""
        steps = [step for step in self.ckks.parameters.rotations if step >= stride]
        for step, following in pairwise([*steps, self.ckks.slots]):
            rotated = total
            for _ in range(following // step - 1):
                rotated = self.ckks.compute("rotate_vector", rotated, step, self.galois)
                total = self.ckks.compute("add", total, rotated)
        return total


class SecretKey:
    def __init__(self, message: Message) -> None:
        (part,) = message.expect(SECRET, parts=1).parts
        self.mode, self.ckks = _scheme(message)
        self.fingerprint = message.get("fingerprint", str)  # of its public key
        key = self.ckks.load(part, "SecretKey")
        self._encryptor = seal.Encryptor(self.ckks.context, key)
        self._decryptor = seal.Decryptor(self.ckks.context, key)

    def encrypt(self, values: Slots) -> bytes:
        """Under the secret key, which is faster than under the public one and takes half the bytes."""
        return dump(self._encryptor.encrypt_symmetric(self.ckks.encode(values)))

    def decrypt(self, content: bytes) -> NDArray[np.complex128]:
        plain = seal.Plaintext()
        try:
            self._decryptor.decrypt(self.ckks.load(content), plain)
            return self.ckks.decode(plain)
        except (ValueError, RuntimeError) as error:
            raise ProtocolError(f"cannot decrypt a part of the message: {error}") from None

    def opens(self, content: bytes) -> bool:
        """Whether `content` decrypts to 1, as the encryption of 1 under the matching public key does."""
        return bool(np.allclose(self.decrypt(content), 1, atol=1e-3))


def generate_keys(mode: str) -> tuple[Message, Message]:
    """A new secret key, and its public keys."""
    if mode not in PARAMETERS:
        raise unknown_name("mode", mode, PARAMETERS)
    parameters = PARAMETERS[mode]
    generator = seal.KeyGenerator(Ckks(parameters).context)
    encryption = seal.PublicKey()
    generator.create_public_key(encryption)
    order = 2 * parameters.degree
    elements = [pow(3, step, order) if step else order - 1 for step in parameters.rotations]
    keys = (encryption, generator.create_relin_keys(), generator.create_galois_keys(elements))
    fields = {"mode": mode, "degree": parameters.degree, "prime_bits": list(parameters.prime_bits)}
    public = Message(PUBLIC, fields, [dump(key) for key in keys])
    secret = Message(SECRET, fields | {"fingerprint": _fingerprint(public)}, [dump(generator.secret_key())])
    return secret, public


def write_keys(mode: str, secret_path: Path, public_path: Path) -> str:
    """Make a pair of key files, and return the fingerprint."""
    if "results" in {*secret_path.absolute().parts[:-1], *secret_path.resolve().parts[:-1]}:
        raise InputError(f"{secret_path} is under results/, which gets shared; keep a secret key elsewhere")
    if secret_path.resolve() == public_path.resolve():
        raise InputError("the secret key and the public key need a file each")
    for path in (secret_path, public_path):
        if os.path.lexists(path):
            raise InputError(f"{path} exists, and a key is never written over a file")
    secret, public = generate_keys(mode)
    try:
        with atomic_path(public_path) as scratch:
            scratch.write_bytes(public.to_bytes())
            _write_private(secret_path, secret.to_bytes())
    except OSError as error:
        raise InputError(f"cannot write the keys: {error}") from None
    return secret.get("fingerprint", str)


def read_public_keys(path: Path) -> PublicKeys:
    try:
        return PublicKeys(read_message(path))
    except ProtocolError as error:
        raise InputError(f"{path}: {error}") from None


def read_secret_key(path: Path) -> SecretKey:
    try:
        return SecretKey(read_message(path))
    except ProtocolError as error:
        raise InputError(f"{path}: {error}") from None


def _write_private(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.NamedTemporaryFile(dir=path.parent) as scratch:  # has mode 0600 from the start
        scratch.write(content)
        scratch.flush()
        os.fsync(scratch.fileno())
        os.link(scratch.name, path)  # unlike a rename, fails if the path has appeared meanwhile


def _fingerprint(public: Message) -> str:
    return hashlib.sha256(public.to_bytes()).hexdigest()


def _scheme(key: Message) -> tuple[str, Ckks]:
    mode, bits = key.get("mode", str), key.get("prime_bits", list)
    if mode not in PARAMETERS or len(bits) > 64 or not all(type(count) is int for count in bits):
        raise ProtocolError("the key's parameters are damaged")
    expected = PARAMETERS[mode]
    ckks = Ckks(Parameters(key.get("degree", int), tuple(bits), expected.scale_bits, expected.rotations))
    if ckks.parameters != expected:
        raise ProtocolError(f"the key does not have the parameters of {mode} mode")
    return mode, ckks
