"""Messages, key files and study files."""

import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from causym.core.errors import InputError
from causym.encrypted import messages
from causym.encrypted.forms import list_candidates, read_form
from causym.encrypted.keys import PublicKeys, read_public_keys, read_secret_key, write_keys
from causym.encrypted.messages import Message, ProtocolError, from_bytes, read_message
from causym.encrypted.study import read_study

FIELDS = st.dictionaries(st.text(max_size=5), st.integers() | st.text(max_size=5), max_size=3)
MESSAGES = st.builds(Message, st.just("share"), FIELDS, st.lists(st.binary(max_size=20), max_size=4))
STUDY = "version: 1\ntarget: y\nlimits: {x: [1, 2], y: [0, 1]}\n"


@given(MESSAGES, st.data())
def test_a_message_survives_whole_and_never_cut_or_changed(message, data):
    content = message.to_bytes()
    assert from_bytes(content) == message
    at = data.draw(st.integers(0, len(content) - 1))
    with pytest.raises(ProtocolError, match="truncated"):
        from_bytes(content[:at])
    with pytest.raises(ProtocolError):
        from_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])


def test_another_version_is_named(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(messages, "VERSION", 2)
        content = Message("share").to_bytes()
    with pytest.raises(ProtocolError, match="format version 2"):
        from_bytes(content)


def test_an_oversized_file_is_refused(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(messages.MAX_MESSAGE_BYTES + 2**20)
    with pytest.raises(InputError, match="may have 256 MiB"):
        read_message(tmp_path / "huge")


def test_a_secret_key_is_private_new_each_time_and_never_overwritten(tmp_path, keys_of):
    secret, public = tmp_path / "secret", tmp_path / "public"
    fingerprint = write_keys("pooled", secret, public)
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    assert sorted(tmp_path.iterdir()) == [public, secret]
    assert fingerprint == read_public_keys(public).fingerprint != keys_of("pooled").public.fingerprint
    with pytest.raises(InputError, match="never written over"):
        write_keys("pooled", secret, tmp_path / "other")
    assert read_secret_key(secret).fingerprint == fingerprint
    with pytest.raises(InputError, match="this is a secret key"):
        read_public_keys(secret)


@pytest.mark.parametrize("folder", ["results/paper", "link"])
def test_a_secret_key_stays_out_of_results(tmp_path, folder):
    (tmp_path / "results").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "results")
    with pytest.raises(InputError, match="under results/"):
        write_keys("pooled", tmp_path / folder / "secret", tmp_path / "public")
    assert not list((tmp_path / "results").iterdir())


def test_parameters_under_128_bit_security_are_refused(keys_of):
    public = keys_of("pooled").public_message
    weak = Message(public.kind, {**public.fields, "prime_bits": [60, 50, 49, 60]}, public.parts)
    with pytest.raises(InputError, match="219 bits of primes gives less than 128-bit security"):
        PublicKeys(weak)  # the standard allows 218 bits at this degree


def test_a_secret_key_cannot_pass_as_a_public_one(keys_of):
    keys = keys_of("pooled")
    disguised = Message("public key", keys.public_message.fields, keys.secret_message.parts * 3)
    with pytest.raises(ProtocolError, match="not a valid PublicKey"):
        PublicKeys(disguised)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (STUDY.replace("version: 1", "version: 2"), "version: 1"),
        (STUDY + "strat: []", "did you mean 'strata'"),
        (STUDY.replace("[1, 2]", "[2, 1]"), "the lower first"),
        (STUDY.replace("[1, 2]", "[1, .inf]"), "finite"),
        (STUDY.replace("target: y", "target: z"), "of the target 'z'"),
        (STUDY + "strata: [sex]", "values must list"),
        (STUDY + "strata: [y < 1]", "cannot depend on the target"),
        (STUDY + f"strata: [site]\nvalues: {{site: {list(range(33))}}}", "33 strata"),
        (STUDY + "degrees: [1000]", "degrees"),
        (STUDY + "mode: [", "expected"),
    ],
)
def test_a_bad_study_gives_one_line(tmp_path, text, reason):
    (tmp_path / "study.yaml").write_text(text)
    with pytest.raises(InputError, match=reason) as raised:
        read_study(tmp_path / "study.yaml")
    assert "\n" not in str(raised.value)


def test_a_study_does_not_depend_on_how_it_is_written(study_of):
    rewritten = study_of(limits={"diameter": (0.0, 12.0), "height": [25, 210], "age": [1e-3, 18]})
    assert rewritten.digest == study_of().digest != study_of(degrees=[31]).digest


def test_a_form_reads_back_from_the_text_that_the_server_gets(study_of):
    study = study_of(limits={"C": [1, 2], "age": [1, 9], "diameter": [0, 12]})
    trees = list_candidates(study, ["age/4 + `C`^2"], [])
    assert len(trees) > 100
    for tree in trees:
        assert str(read_form(str(tree), study)) == str(tree)
