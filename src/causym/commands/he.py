"""DASR on encrypted data: one sub-command for each role, and one that runs them all here."""

from __future__ import annotations

import argparse
import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causym.commands import messages, outputs
from causym.commands import options as shared
from causym.core.errors import InputError, errors_at
from causym.core.files import write_json
from causym.encrypted.limits import LOOPBACK, MAX_QUERIES, TIMEOUT_SECONDS

if TYPE_CHECKING:
    from causym.encrypted.key_holder import Plan
    from causym.encrypted.owner import Groups
    from causym.encrypted.study import Study
    from causym.encrypted.transport import Tls


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Search for an equation on encrypted data. Each role can run at its own institution."
    roles = parser.add_subparsers(title="roles", required=True, metavar="ROLE", dest="role")

    def add_role(name: str, summary: str) -> argparse.ArgumentParser:
        role = roles.add_parser(name, help=summary, description=summary)
        role.add_argument("--study", type=Path, required=True, help="the agreed terms, in YAML")
        return role

    keys = add_role("keys", "key holder: make the keys, and print their fingerprint")
    keys.add_argument("--secret-key", type=Path, required=True, help="a new file, to keep to yourself")
    keys.add_argument(
        "--public-key", type=Path, required=True, help="a new file, for the owners and the server"
    )

    serve = add_role("serve", "server: collect the shares, and compute on them until stopped")
    serve.add_argument("--public-key", type=Path, required=True)
    serve.add_argument("--owners", type=int, default=1, help="how many shares to wait for (default: 1)")
    serve.add_argument("--log", type=Path, required=True, help="gets a line for every message")
    serve.add_argument(
        "--host", default=LOOPBACK, help="anything but loopback needs TLS (default: %(default)s)"
    )
    serve.add_argument("--port", type=int, default=0, help="default: a free one")
    _add_tls(serve)

    share = add_role("share", "owner: encrypt a table, and send it to the server")
    shared.add_table(share)
    share.add_argument("--name", required=True, help="the owner's name in the server's log")
    share.add_argument("--public-key", type=Path, required=True)
    trust = share.add_mutually_exclusive_group(required=True)
    trust.add_argument("--fingerprint", help="from the key holder, by another route than the key")
    trust.add_argument("--secret-key", type=Path, help="if you are also the key holder; it is not sent")
    share.add_argument(
        "--allow-small-groups", action="store_true", help="even if the key holder could then work out rows"
    )

    search = add_role("search", "key holder: run the search with the server, and print the equation")
    search.add_argument("--secret-key", type=Path, required=True)

    local = add_role("local", "all the roles on this machine, as separate processes")
    local.add_argument("tables", type=Path, nargs="+", metavar="table", help="one for each owner")
    shared.add_reading(local)

    for role in (share, search):
        role.add_argument("--server", required=True, metavar="URL", help="the address that serve prints")
        role.add_argument(
            "--timeout", type=float, default=TIMEOUT_SECONDS, help="seconds to wait for a reply"
        )
        _add_tls(role)
    for role in (search, local):
        _add_plan(role)
    for role in (serve, local):
        role.add_argument("--max-queries", type=int, default=MAX_QUERIES, help="default: %(default)s")


def _add_tls(role: argparse.ArgumentParser) -> None:
    group = role.add_argument_group("mutual TLS, with PEM files")
    group.add_argument("--tls-certificate", type=Path)
    group.add_argument("--tls-key", type=Path)
    group.add_argument("--tls-authority", type=Path, help="the certificate that signed the other side's")


def _add_plan(role: argparse.ArgumentParser) -> None:
    role.add_argument("--base", action="append", default=[], help="an equation to start from; may repeat")
    role.add_argument(
        "--candidate", action="append", default=[], help="a form such as 'age^C + C'; may repeat"
    )
    role.add_argument("--schedule", help="the stages of Algorithm 2, such as '0.1 x 10, 10%% x 10, 1%% x 10'")
    role.add_argument("--polish", type=int, help="pooled mode: trials for the best after Algorithm 2, or 0")
    role.add_argument("--seed", type=int, default=0, help="for the starting constants, never for keys")
    role.add_argument("--forecast", action="store_true", help="rows mode: only say how long it would take")
    role.add_argument("-o", "--output", type=Path, help="write the equation and its costs as JSON")


@messages.plain_messages()
def run(options: argparse.Namespace) -> None:
    from causym.encrypted.study import read_study

    roles = {"keys": _keys, "serve": _serve, "share": _share, "search": _search, "local": _local}
    roles[options.role](options, read_study(options.study))


def _keys(options: argparse.Namespace, study: Study) -> None:
    from causym.encrypted.keys import write_keys

    print(write_keys(study.mode, options.secret_key, options.public_key))


def _serve(options: argparse.Namespace, study: Study) -> None:
    from causym.encrypted.keys import read_public_keys
    from causym.encrypted.server import Server
    from causym.encrypted.transport import listen

    server = Server(
        study, read_public_keys(options.public_key), options.log, options.owners, options.max_queries
    )
    stopped = threading.Event()
    with listen(server.handle, options.host, options.port, _tls(options)) as url:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopped.set())
        print(url, flush=True)
        stopped.wait()
    server.close()


def _share(options: argparse.Namespace, study: Study) -> None:
    from causym.encrypted.keys import read_public_keys, read_secret_key
    from causym.encrypted.owner import check_fingerprint, check_own_key, make_share, send_share
    from causym.encrypted.transport import connect

    with connect(options.server, _tls(options), options.timeout) as exchange:
        keys = read_public_keys(options.public_key)
        if options.secret_key:
            check_own_key(keys, read_secret_key(options.secret_key))
        else:
            check_fingerprint(keys, options.fingerprint)
        groups = _read_groups(options, options.table, study)
        share = make_share(groups, study, keys, bool(options.secret_key), options.allow_small_groups)
        missing, _ = send_share(share, options.name, exchange, study, keys)
    print(f"sent the share of {share.fields['rows']:,} rows; shares still to come: {missing}")


def _search(options: argparse.Namespace, study: Study) -> None:
    from causym.encrypted.key_holder import search
    from causym.encrypted.keys import read_secret_key
    from causym.encrypted.transport import connect

    outputs.check_outputs([options.output], [options.study, options.secret_key, options.tls_key])
    with connect(options.server, _tls(options), options.timeout) as exchange:
        result = search(study, read_secret_key(options.secret_key), _plan(options), exchange)
    _present(result, options.output)


def _local(options: argparse.Namespace, study: Study) -> None:
    from causym.encrypted.local import run_locally

    outputs.check_outputs([options.output], [options.study, *options.tables])
    owners = [_read_groups(options, path, study) for path in options.tables]
    _present(run_locally(owners, study, _plan(options), options.max_queries), options.output)


def _read_groups(options: argparse.Namespace, path: Path, study: Study) -> Groups:
    from causym.data.reading import match_column
    from causym.encrypted.owner import split_rows

    table = shared.read_table(options, path)
    with errors_at(path):
        spellings = {match_column(name, table.columns): name for name in study.columns}
        return split_rows(table.rename(columns=spellings), study)


def _plan(options: argparse.Namespace) -> Plan:
    from causym.encrypted.key_holder import Plan

    search = (options.base, options.candidate, options.schedule, options.polish, options.seed)
    return Plan(*search, verbose=True, forecast_only=options.forecast)


def _tls(options: argparse.Namespace) -> Tls | None:
    from causym.encrypted.transport import Tls

    files = (options.tls_certificate, options.tls_key, options.tls_authority)
    if any(files) and not all(files):
        raise InputError("TLS needs all of --tls-certificate, --tls-key and --tls-authority")
    return Tls(*files) if all(files) else None


def _present(result: dict[str, Any], output: Path | None) -> None:
    if "equation" in result:
        print(result["equation"])
        print(
            f"from {result['rows']:,} rows, with {result['comparisons']:,} comparisons; "
            f"{result['unresolved_candidates']:,} of {result['candidates']:,} candidates were unresolved",
            file=sys.stderr,
        )
    if output:
        write_json(output, result)
