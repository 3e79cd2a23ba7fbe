"""The data owner: checks its rows against the study, encrypts them or their summary, and leaves."""

import numpy as np
import pandas as pd

from causym.core.errors import InputError, unknown_name
from causym.data.tables import named_table, numeric_table
from causym.encrypted.ckks import dump
from causym.encrypted.keys import PublicKeys, SecretKey
from causym.encrypted.limits import MAX_ROWS
from causym.encrypted.link import Link
from causym.encrypted.messages import Message
from causym.encrypted.pooled.queries import share_slots
from causym.encrypted.pooled.summaries import Layout
from causym.encrypted.rows.columns import column_slots
from causym.encrypted.study import Study
from causym.encrypted.transport import Exchange
from causym.formula.functions import Array

Groups = list[dict[str, Array]]


def split_rows(table: pd.DataFrame, study: Study) -> Groups:
    """The columns of each stratum. Errors count the rows at fault and never quote them."""
    table = named_table(table)
    for name in study.columns:
        if name not in table:
            raise unknown_name("column", name, table.columns)
    measured = numeric_table(table[[*study.features, study.target]], "DASR-HE")
    if len(table) > MAX_ROWS[study.mode]:
        raise InputError(
            f"{study.mode} mode takes {MAX_ROWS[study.mode]:,} rows from an owner, not {len(table):,}"
        )
    for name, column in measured.items():
        low, high = study.limits[name]
        if len(outside := np.flatnonzero(~column.between(low, high))):
            raise InputError(
                f"{name!r} is outside its limits [{low:g}, {high:g}] in {len(outside)} of the rows, "
                f"first in row {outside[0] + 1}"
            )
    members = [condition.holds(table) for condition in study.conditions]
    if strays := np.count_nonzero(~np.logical_or.reduce(members)):
        raise InputError(
            f"no stratum takes {strays} of the rows: a value is missing, or the study does not list it"
        )
    return [{name: column.to_numpy()[inside] for name, column in measured.items()} for inside in members]


def check_fingerprint(keys: PublicKeys, expected: str) -> None:
    if "".join(expected.split()).lower() != keys.fingerprint:
        raise InputError(
            "the public key does not have the fingerprint that you gave; "
            "send nothing, and ask the key holder for both again"
        )


def check_own_key(keys: PublicKeys, secret: SecretKey) -> None:
    if secret.mode != keys.mode or not secret.opens(dump(keys.encrypt(1.0))):
        raise InputError("the secret key does not belong to the public key")


def make_share(
    groups: Groups, study: Study, keys: PublicKeys, own_key: bool = False, allow_small_groups: bool = False
) -> Message:
    """`own_key` says that the owner is also the key holder, from whom there is then nothing to hide."""
    study.require_mode(keys.mode)
    sizes = [len(group[study.target]) for group in groups]
    if study.mode == "rows":
        if not own_key:
            raise InputError("in rows mode the key holder sees the rows, so their owner must hold the key")
        slots = column_slots(groups, study, keys.ckks)
        return Message("share", {"rows": sum(sizes), "sizes": sizes}, [dump(keys.encrypt(x)) for x in slots])
    layout = Layout(study, keys.ckks.slots)
    for size, condition in zip(sizes, study.conditions, strict=True):
        if 0 < size <= layout.weights and not (own_key or allow_small_groups):
            raise InputError(
                f"{f'the stratum {condition}' if study.strata else 'the table'} has {size:,} rows, and its "
                f"summary of {layout.weights:,} numbers could reveal them to the key holder; "
                "use more rows, fewer strata or lower degrees"
            )
    blocks = share_slots(layout.summarise(groups), layout)
    return Message("share", {"rows": sum(sizes)}, [dump(keys.encrypt(block)) for block in blocks])


def send_share(
    share: Message, owner: str, exchange: Exchange, study: Study, keys: PublicKeys
) -> tuple[int, int]:
    """How many shares the server still waits for, and the bytes exchanged."""
    link = Link(exchange, study, keys.fingerprint)
    receipt = link.ask(share.kind, {**share.fields, "owner": owner}, share.parts).expect("receipt")
    return receipt.get("missing", int), link.traffic
