"""Every server here is the test's own, on loopback, at a port that the system chose."""

import socket
import ssl
from urllib.parse import urlsplit

import pytest
import trustme

from causym.core.errors import InputError
from causym.encrypted.messages import ProtocolError
from causym.encrypted.transport import Tls, connect, listen


@pytest.fixture
def tls_of(tmp_path):
    def files(name, issuer, trusted):
        tls = Tls(*(tmp_path / f"{name}.{part}" for part in Tls._fields))
        issued = issuer.issue_cert("127.0.0.1")
        for blob, path in zip(
            (issued.cert_chain_pems[0], issued.private_key_pem, trusted.cert_pem), tls, strict=True
        ):
            blob.write_to_path(path)
        return tls

    return files


@pytest.fixture
def no_sockets(monkeypatch):
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("the network was touched"))


def test_loopback_needs_no_tls_and_goes_through_no_proxy(monkeypatch):
    with listen(lambda _: b"proxy") as proxy, listen(bytes.upper) as url:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        with connect(url) as exchange:
            assert exchange(b"share" * 10**6) == b"SHARE" * 10**6


@pytest.mark.usefixtures("no_sockets")
@pytest.mark.parametrize("host", ["192.0.2.1", "hospital.invalid", "127.0.0.1.invalid"])
def test_any_other_host_without_tls_is_refused_before_a_socket_opens(host):
    with pytest.raises(InputError, match="needs mutual TLS"), listen(bytes, host):
        pass
    for scheme in ("http", "https"):
        with pytest.raises(InputError, match="needs mutual TLS"), connect(f"{scheme}://{host}:1"):
            pass


@pytest.mark.usefixtures("no_sockets")
@pytest.mark.parametrize(
    "url", ["127.0.0.1:1", "http://127.0.0.1", "http://a.invalid\\@127.0.0.1:1", "http://[:1"]
)
def test_an_unclear_address_is_refused(url):
    with pytest.raises(InputError, match="must look like"), connect(url):
        pass


def test_tls_admits_only_those_whom_the_authority_signed(tls_of):
    ours, theirs, received = trustme.CA(), trustme.CA(), []
    member = tls_of("member", ours, ours)
    with listen(lambda content: received.append(content) or b"ok", tls=tls_of("server", ours, ours)) as url:
        for tls in (tls_of("stranger", theirs, ours), tls_of("sceptic", ours, theirs)):
            with pytest.raises(ProtocolError, match="no connection"), connect(url, tls) as exchange:
                exchange(b"refused")
        with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=30) as plain:
            context = ssl.create_default_context(cafile=member.authority)
            with (
                context.wrap_socket(plain, server_hostname="127.0.0.1") as anonymous,
                pytest.raises(ssl.SSLError),
            ):
                anonymous.recv(1)
        with pytest.raises(InputError, match="go together"), connect(url.replace("https", "http"), member):
            pass
        with connect(url, member) as exchange:
            assert exchange(b"share") == b"ok"
    assert received == [b"share"]


def test_a_server_that_is_silent_or_gone_gives_an_error():
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        with connect(f"http://127.0.0.1:{server.getsockname()[1]}", timeout=0.1) as exchange:
            with pytest.raises(ProtocolError, match="no connection to the server"):
                exchange(b"query")
            server.listen()
            with pytest.raises(ProtocolError, match="did not answer within"):
                exchange(b"query")
