"""A client's line to the server, on which every message names its study and its key."""

from collections.abc import Mapping, Sequence
from typing import Any

from causym.encrypted.messages import Message, ProtocolError, from_bytes
from causym.encrypted.study import Study
from causym.encrypted.transport import Exchange


class Link:
    def __init__(self, exchange: Exchange, study: Study, fingerprint: str) -> None:
        self._exchange = exchange
        self._context = {"study": study.digest, "key": fingerprint}
        self.traffic = 0  # bytes, both ways

    def ask(self, kind: str, fields: Mapping[str, Any] | None = None, parts: Sequence[bytes] = ()) -> Message:
        request = Message(kind, {**(fields or {}), **self._context}, parts).to_bytes()
        content = self._exchange(request)
        self.traffic += len(request) + len(content)
        reply = from_bytes(content)
        if reply.kind == "refusal":
            raise ProtocolError(f"the server refused: {reply.get('reason', str)}")
        return reply
