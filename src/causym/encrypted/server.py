"""The server: it holds public keys and ciphertexts, checks every message, and logs and caps the queries."""

import json
import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from causym.core.errors import CausymError, InputError
from causym.core.options import check_count
from causym.encrypted.ckks import dump
from causym.encrypted.keys import SECRET, PublicKeys
from causym.encrypted.limits import MAX_OWNERS, MAX_QUERIES, MAX_ROWS
from causym.encrypted.messages import Message, ProtocolError, from_bytes
from causym.encrypted.pooled.queries import PooledWork
from causym.encrypted.pooled.summaries import Layout
from causym.encrypted.rows.work import RowsWork
from causym.encrypted.study import Study

_LOGGED = ("owner", "rows", "blocks", "across_strata", "form", "stratum")


class Server:
    """Takes a share from each of `owners`, and only then answers queries.

    No share can join later, since the answers before and after would tell of that one owner's rows.
    """

    def __init__(
        self,
        study: Study,
        keys: PublicKeys,
        log: Path,
        owners: int = 1,
        max_queries: int = MAX_QUERIES,
    ) -> None:
        study.require_mode(keys.mode)
        check_count("owners", owners, 1, MAX_OWNERS[study.mode])
        check_count("max_queries", max_queries, 1)
        self._study, self._keys, self._log = study, keys, log
        self._owners, self._max_queries = owners, max_queries
        self._work = (
            PooledWork(Layout(study, keys.ckks.slots), keys)
            if study.mode == "pooled"
            else RowsWork(study, keys)
        )
        self._digest = study.digest
        self._rows: dict[str, int] = {}
        self._queries = 0
        self._lock = threading.Lock()
        self._record({"kind": "start", "study": self._digest, "key": keys.fingerprint})

    def handle(self, content: bytes) -> bytes:
        entry: dict[str, Any] = {"kind": "unreadable", "bytes": len(content)}
        with self._lock:
            try:
                message = from_bytes(content)
                entry |= {name: message.fields[name] for name in _LOGGED if name in message.fields}
                entry["kind"] = message.kind
                reply = self._reply(message)
            except CausymError as error:
                entry["refused"] = str(error)
                reply = Message("refusal", {"reason": str(error)})
            self._record(entry)  # before the reply leaves, so that no answer goes unlogged
        return reply.to_bytes()

    def close(self) -> None:
        self._work.close()

    def _reply(self, message: Message) -> Message:
        if message.kind == SECRET:
            raise ProtocolError("the server never takes a secret key; treat this one as exposed")
        if message.get("key", str) != self._keys.fingerprint:
            raise ProtocolError(f"the {message.kind} was made for another key than the server's")
        if message.get("study", str) != self._digest:
            raise ProtocolError(
                f"the {message.kind} was made for another study: limits, strata or degrees differ"
            )
        if message.kind == "share":
            return self._take(message)
        if len(self._rows) < self._owners:
            raise ProtocolError(f"only {len(self._rows)} of {self._owners} owners have sent their shares")
        if message.kind == "greeting":
            fields = {"rows": sum(self._rows.values()), "queries_left": self._max_queries - self._queries}
            return Message("welcome", fields, [dump(self._keys.encrypt(1.0))])
        if message.kind not in self._work.kinds:
            raise ProtocolError(f"there is no {message.kind!r} message in {self._study.mode} mode")
        if self._queries >= self._max_queries:
            raise ProtocolError(f"the cap of {self._max_queries:,} queries is reached")
        self._queries += 1
        return self._work.answer(message)

    def _take(self, share: Message) -> Message:
        owner, rows = share.get("owner", str), share.get("rows", int)
        if owner in self._rows:
            raise ProtocolError(f"{owner!r} has already sent a share")
        if len(self._rows) == self._owners:
            raise ProtocolError(f"all {self._owners} shares have arrived, and no other can join")
        check_count("a share's rows", rows, 1, MAX_ROWS[self._study.mode])
        self._work.add(share)
        self._rows[owner] = rows
        return Message("receipt", {"missing": self._owners - len(self._rows)})

    def _record(self, entry: dict[str, Any]) -> None:
        line = json.dumps({"time": datetime.now(UTC).isoformat(timespec="milliseconds"), **entry})
        try:
            with self._log.open("a", encoding="utf-8") as file:
                file.write(line + "\n")
        except OSError as error:
            raise InputError(f"cannot write the log {self._log}: {error.strerror}") from None
