"""The process of the server or of the key holder in a local run. It takes and gives lines of JSON."""

import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

from causym.core.errors import CausymError, InputError
from causym.core.usage import cpu_seconds, peak_megabytes
from causym.encrypted.key_holder import Plan, search
from causym.encrypted.keys import read_public_keys, read_secret_key, write_keys
from causym.encrypted.server import Server
from causym.encrypted.study import Study
from causym.encrypted.transport import connect, listen


def _hear() -> dict[str, Any]:
    return dict(json.loads(sys.stdin.readline() or sys.exit(1)))


def _say(**fields: Any) -> None:
    print(json.dumps(fields), flush=True)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the parent is gone, however it went
    os._exit(1)


def _serve(job: dict[str, Any]) -> dict[str, Any]:
    keys = read_public_keys(Path(job["public"]))
    server = Server(Study(**job["study"]), keys, Path(job["log"]), job["owners"], job["max_queries"])
    with listen(server.handle) as url:
        _say(url=url)
        _hear()
    server.close()
    return {}


def _hold_key(job: dict[str, Any]) -> dict[str, Any]:
    study, secret = Study(**job["study"]), Path(job["secret"])
    fingerprint = write_keys(study.mode, secret, Path(job["public"]))
    key = read_secret_key(secret)
    secret.unlink()  # now, in case the parent is killed before it can clear the folder
    _say(fingerprint=fingerprint)
    url = _hear()["url"]
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with connect(url) as exchange:
        return search(study, key, Plan(**job["plan"]), exchange)


def main(role: str) -> None:
    try:
        result = {"server": _serve, "key holder": _hold_key}[role](_hear())
        _say(**result, cpu_seconds=cpu_seconds(), peak_megabytes=peak_megabytes())
    except CausymError as error:
        _say(error=str(error), bad_input=isinstance(error, InputError))


if __name__ == "__main__":
    main(sys.argv[1])
