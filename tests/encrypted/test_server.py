"""What the server receives, and what it and the owners refuse."""

import re

import numpy as np
import pytest

from causym.core.errors import InputError
from causym.encrypted.key_holder import Plan, search
from causym.encrypted.keys import SecretKey
from causym.encrypted.link import Link
from causym.encrypted.messages import Message, ProtocolError, from_bytes
from causym.encrypted.owner import check_fingerprint, check_own_key, make_share, send_share, split_rows
from causym.encrypted.pooled.queries import EncryptedSigns

PLAN = {"candidates": ["age^0.4321 + C"], "schedule": "0.25 x 1"}


@pytest.mark.parametrize("mode", ["pooled", "rows"])
def test_the_server_receives_only_ciphertexts_and_the_shape_of_the_work(tubes, roles_of, keys_of, mode):
    roles = roles_of(mode=mode)
    roles.share(tubes)
    equation = roles.search(**PLAN, polish=6 if mode == "pooled" else None)["equation"]
    ours = roles.keys

    # Outside its parts, a message holds nothing but these values, none of which is data or a constant.
    public = {
        "study": [roles.study.digest],
        "key": [ours.public.fingerprint],
        "owner": ["hospital"],
        "rows": [len(tubes)],
        "sizes": [[len(tubes)]],
        "blocks": [[0]],
        "across_strata": [False, True],
        "form": ["(age ^ C) + C"],
        "stratum": [0],
        "schedule": ["", PLAN["schedule"]],
    }
    messages = [from_bytes(content) for content in roles.received]
    assert [message.to_bytes() for message in messages] == roles.received
    assert {message.kind for message in messages} == {"share", "greeting"} | (
        {"query"} if mode == "pooled" else {"fit", "result"}
    )
    assert all(value in public[name] for message in messages for name, value in message.fields.items())

    # Every part is a ciphertext that needs the secret key: it means something under ours, and under no other.
    parts = [part for message in messages for part in message.parts]
    assert len(set(parts)) == len(parts) > 10
    stranger = keys_of(mode, "theirs").secret
    for part in parts:
        assert not ours.public.ckks.load_fresh(part).is_transparent()
        assert (
            np.abs(ours.secret.decrypt(part)).max() < 1e4 < 1e20 < np.median(np.abs(stranger.decrypt(part)))
        )

    # Nor does anything ride along in the bytes, the server's one file included.
    everything = b"".join([ours.public_message.to_bytes(), *roles.received])
    (secret,) = ours.secret_message.parts
    constants = [float(text) for text in re.findall(r"\d+\.\d+", equation)]
    values = [value for value in (*tubes.age[:4], *tubes.height[:4], *constants) if value * 64 % 1]
    for needle in (secret[1000:1032], secret[-32:], *(np.float64(value).tobytes() for value in values)):
        assert needle not in everything


def test_an_answer_is_blinded_afresh_and_keeps_only_its_sign(tubes, roles_of):
    roles = roles_of()
    roles.share(tubes)
    count_rows = roles.keys.secret.encrypt(1.0 * (np.arange(4096) < 128))
    replies = [
        roles.link.ask("query", {"blocks": [0], "across_strata": False}, [count_rows]) for _ in range(2)
    ]
    first, second = (roles.keys.secret.decrypt(reply.parts[0]) / len(tubes) for reply in replies)
    assert 0.9 < first.real.min() < 4 < 256 < first.real.max() < 1025
    assert np.median(np.abs(np.log2(first.real / second.real))) > 1
    assert np.abs(first.imag).max() < 0.05


def test_a_secret_key_is_refused_and_logged(roles_of):
    roles = roles_of()
    reply = from_bytes(roles.exchange(roles.keys.secret_message.to_bytes()))
    assert "never takes a secret key" in reply.fields["reason"] == roles.logged()[-1]["refused"]


def test_queries_are_logged_and_capped(tubes, roles_of):
    roles = roles_of(max_queries=3)
    roles.share(tubes)
    with pytest.raises(ProtocolError, match="cap of 3 queries"):
        roles.search(**PLAN)
    kinds = [(entry["kind"], "refused" in entry) for entry in roles.logged()]
    assert kinds == [
        ("start", False),
        ("share", False),
        ("greeting", False),
        *[("query", False)] * 3,
        ("query", True),
    ]


def test_every_share_comes_once_and_before_any_query(tubes, roles_of):
    roles = roles_of(owners=2)
    roles.share(tubes, "north")
    with pytest.raises(ProtocolError, match="only 1 of 2 owners"):
        roles.search(**PLAN)
    with pytest.raises(ProtocolError, match="'north' has already sent"):
        roles.share(tubes, "north")
    roles.share(tubes, "south")
    with pytest.raises(ProtocolError, match="no other can join"):
        roles.share(tubes, "west")


def test_a_share_for_another_box_or_key_or_cut_short_is_refused(tubes, roles_of, study_of, keys_of):
    roles, theirs = roles_of(), keys_of("pooled", "theirs")
    wider = study_of(limits={**roles.study.limits, "age": [0.001, 19]})
    for study, keys, reason in [(wider, roles.keys, "another study"), (roles.study, theirs, "another key")]:
        share = make_share(split_rows(tubes, study), study, keys.public)
        with pytest.raises(ProtocolError, match=reason):
            send_share(share, "north", roles.exchange, study, keys.public)
    cut = Link(lambda content: roles.exchange(content[:-9]), roles.study, roles.keys.public.fingerprint)
    with pytest.raises(ProtocolError, match="truncated"):
        cut.ask("share", {"owner": "north", "rows": 600}, share.parts)
    with pytest.raises(ProtocolError, match="not a valid Ciphertext"):
        roles.link.ask("share", {"owner": "north", "rows": 600}, [part[:-9] for part in share.parts])
    assert roles.share(tubes, "north") == 0


def test_a_mislabelled_key_or_share_gives_an_error_and_no_equation(tubes, roles_of, keys_of):
    roles, theirs = roles_of(), keys_of("pooled", "theirs")
    share = make_share(split_rows(tubes, roles.study), roles.study, theirs.public)
    send_share(share, "north", roles.exchange, roles.study, roles.keys.public)
    with pytest.raises(ProtocolError, match="decrypts to noise"):
        roles.search(**PLAN)
    mislabelled = SecretKey(
        Message("secret key", roles.keys.secret_message.fields, theirs.secret_message.parts)
    )
    for key, reason in [(theirs.secret, "another key"), (mislabelled, "does not belong")]:
        with pytest.raises(ProtocolError, match=reason):
            search(roles.study, key, Plan(**PLAN), roles.exchange)


def test_a_malformed_query_is_refused(tubes, roles_of):
    roles = roles_of()
    roles.share(tubes)
    with pytest.raises(ProtocolError, match="blocks that the study does not have"):
        EncryptedSigns(roles.link, roles.keys.secret, len(tubes))({99: np.ones((32, 1, 128), complex)}, False)
    with pytest.raises(ProtocolError, match="no 'fit' message in pooled mode"):
        roles.link.ask("fit")


def test_an_owner_checks_the_key(keys_of):
    ours, theirs = keys_of("pooled"), keys_of("pooled", "theirs")
    check_fingerprint(ours.public, f" {ours.public.fingerprint.upper()}\n")
    with pytest.raises(InputError, match="fingerprint"):
        check_fingerprint(theirs.public, ours.public.fingerprint)
    with pytest.raises(InputError, match="does not belong"):
        check_own_key(ours.public, theirs.secret)


def test_small_groups_and_rows_are_kept_from_another_partys_key(tubes, study_of, keys_of):
    study, keys = study_of(strata=["group"], values={"group": [0, 1, 2]}), keys_of("pooled").public
    groups = split_rows(tubes, study)
    with pytest.raises(
        InputError, match="the stratum group == 0 has 200 rows, and its summary of 368 numbers"
    ):
        make_share(groups, study, keys)
    assert make_share(groups, study, keys, allow_small_groups=True).fields == {"rows": 600}
    study = study_of(mode="rows")
    with pytest.raises(InputError, match="their owner must hold the key"):
        make_share(split_rows(tubes, study), study, keys_of("rows").public, allow_small_groups=True)


@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [
        ("age", 18.5, r"'age' is outside its limits \[0.001, 18\] in 1 of the rows, first in row 8"),
        ("diameter", -1, "'diameter' is outside"),
        ("height", np.nan, "'height' lacks 1"),
        ("group", 3, "no stratum takes 1 of the rows"),
    ],
)
def test_a_row_outside_the_study_is_refused(tubes, study_of, column, value, reason):
    table = tubes.copy()
    table.loc[7, column] = value
    with pytest.raises(InputError, match=reason):
        split_rows(table, study_of(strata=["group"], values={"group": [0, 1, 2]}))
