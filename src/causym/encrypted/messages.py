"""The one format of everything that the parties exchange or store: a JSON header, then binary parts."""

import json
import struct
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, TypeVar

from causym.core.errors import CausymError, InputError

VERSION = 1
MAX_MESSAGE_BYTES = 256 * 2**20
MAX_HEADER_BYTES = 2**20
MAX_PARTS = 4096

_MAGIC = b"CAUSYMHE"
_PREFIX = struct.Struct(">8sHIQI")  # magic, version, header size, body size, CRC-32 of the body

_T = TypeVar("_T")


class ProtocolError(CausymError):
    """A message is damaged or out of place, or another party refused or went silent."""


@dataclass(frozen=True)
class Message:
    kind: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    parts: Sequence[bytes] = ()

    def get(self, name: str, expected: type[_T]) -> _T:
        value = self.fields.get(name)
        if type(value) is not expected:
            raise ProtocolError(f"the {self.kind} message lacks a valid {name!r}")
        return value

    def expect(self, kind: str, parts: int | None = None) -> "Message":
        if self.kind != kind:
            raise ProtocolError(f"expected a {kind}, but this is a {self.kind}")
        if parts is not None and len(self.parts) != parts:
            raise ProtocolError(f"the {kind} message has {len(self.parts)} parts and should have {parts}")
        return self

    def to_bytes(self) -> bytes:
        sizes = [len(part) for part in self.parts]
        header = json.dumps({"kind": self.kind, "fields": self.fields, "parts": sizes}).encode()
        check_size(_PREFIX.size + len(header) + sum(sizes))
        body = b"".join([header, *self.parts])
        return _PREFIX.pack(_MAGIC, VERSION, len(header), len(body), zlib.crc32(body)) + body


def check_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise ProtocolError(f"a message may have {MAX_MESSAGE_BYTES >> 20} MiB, and this has {size >> 20}")


def from_bytes(content: bytes) -> Message:
    if not _MAGIC.startswith(content[: len(_MAGIC)]):
        raise ProtocolError("this is not a DASR-HE message")
    if len(content) < _PREFIX.size:
        raise ProtocolError("the message is truncated")
    _, version, header_size, body_size, checksum = _PREFIX.unpack_from(content)
    if version != VERSION:
        raise ProtocolError(f"the message has format version {version}, and this causym reads {VERSION}")
    body = memoryview(content)[_PREFIX.size :]
    if len(body) < body_size:
        raise ProtocolError(f"the message is truncated: {len(body):,} of {body_size:,} bytes arrived")
    if len(body) > body_size or zlib.crc32(body) != checksum or header_size > MAX_HEADER_BYTES:
        raise ProtocolError("the message is damaged")
    kind, fields, sizes = _header(bytes(body[:header_size]), body_size - header_size)
    ends = accumulate(sizes, initial=header_size)
    return Message(kind, fields, [bytes(body[start:end]) for start, end in pairwise(ends)])


def _header(text: bytes, parts_size: int) -> tuple[str, dict[str, Any], list[int]]:
    try:
        header = json.loads(text)
    except (ValueError, RecursionError):
        header = None
    match header:
        case {"kind": str(kind), "fields": dict(fields), "parts": list(sizes)} if (
            kind.isprintable()
            and len(kind) <= 40
            and len(sizes) <= MAX_PARTS
            and all(type(size) is int and size >= 0 for size in sizes)
            and sum(sizes) == parts_size
        ):
            return kind, fields, sizes
    raise ProtocolError("the message's header is damaged")


def read_message(path: Path) -> Message:
    try:
        check_size(path.stat().st_size)
        return from_bytes(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ProtocolError as error:
        raise InputError(f"{path}: {error}") from None
