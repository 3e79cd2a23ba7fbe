"""All the roles on one machine: this process is the owner, and starts a server and a key holder."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from causym.core.errors import InputError, how_it_ended
from causym.core.options import check_count
from causym.core.threads import THREAD_VARIABLES
from causym.core.usage import cpu_seconds, peak_megabytes
from causym.encrypted.key_holder import Plan
from causym.encrypted.keys import read_public_keys
from causym.encrypted.limits import MAX_OWNERS, MAX_QUERIES
from causym.encrypted.messages import ProtocolError
from causym.encrypted.owner import Groups, check_fingerprint, make_share, send_share
from causym.encrypted.study import Study
from causym.encrypted.transport import connect


def run_locally(
    owners: Sequence[Groups], study: Study, plan: Plan, max_queries: int = MAX_QUERIES
) -> dict[str, Any]:
    """The key holder's result, with the time of all the parties and the memory of the largest."""
    began = cpu_seconds()
    check_count("the number of owners", len(owners), 1, MAX_OWNERS[study.mode])
    plan.trees(study)  # a mistake shows before any key is made
    with (
        tempfile.TemporaryDirectory(prefix="causym-he-") as folder,
        _started("key holder") as holder,
        _started("server") as server,
    ):
        public, secret, log = (str(Path(folder, name)) for name in ("public.key", "secret.key", "log"))
        common = {"study": study.terms(), "public": public}
        fingerprint = holder.ask(**common, plan=asdict(plan), secret=secret)["fingerprint"]
        url = server.ask(**common, log=log, owners=len(owners), max_queries=max_queries)["url"]
        uploaded = _upload(owners, study, Path(public), fingerprint, url)
        result = holder.ask(url=url)
        serving = server.ask()
    return result | {
        "cpu_seconds": result["cpu_seconds"] + serving["cpu_seconds"] + cpu_seconds() - began,
        "peak_megabytes": max(result["peak_megabytes"], serving["peak_megabytes"], peak_megabytes()),
        "traffic_megabytes": result.get("traffic_megabytes", 0) + uploaded / 1e6,
    }


def _upload(owners: Sequence[Groups], study: Study, public: Path, fingerprint: str, url: str) -> int:
    """The bytes that owners and server exchange, counting a copy of the public key for each of them."""
    keys = read_public_keys(public)
    check_fingerprint(keys, fingerprint)
    traffic = public.stat().st_size * (len(owners) + 1)
    with connect(url) as exchange:
        for number, groups in enumerate(owners, start=1):
            share = make_share(groups, study, keys, own_key=True)
            traffic += send_share(share, f"owner {number}", exchange, study, keys)[1]
    return traffic


class _Party:
    def __init__(self, role: str, process: subprocess.Popen[str]) -> None:
        self._role, self._process = role, process

    def ask(self, **fields: Any) -> dict[str, Any]:
        assert self._process.stdin
        assert self._process.stdout
        with suppress(BrokenPipeError):
            print(json.dumps(fields, default=int), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()).endswith("\n"):
            raise ProtocolError(f"the {self._role} {how_it_ended(self._process.wait())}")
        reply = dict(json.loads(line))
        if "error" in reply:
            raise (InputError if reply["bad_input"] else ProtocolError)(reply["error"])
        return reply


@contextmanager
def _started(role: str) -> Iterator[_Party]:
    command = [sys.executable, "-P", "-m", "causym.encrypted.party", role]
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, "1")
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    )
    try:
        yield _Party(role, process)
    finally:
        process.kill()
        process.communicate()
