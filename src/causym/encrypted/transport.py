"""Messages over HTTP: in the clear on loopback, and with mutual TLS anywhere else."""

import ipaddress
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
from cheroot import wsgi
from cheroot.ssl.builtin import BuiltinSSLAdapter

from causym.core.errors import CausymError, InputError
from causym.encrypted.limits import LOOPBACK, TIMEOUT_SECONDS
from causym.encrypted.messages import MAX_MESSAGE_BYTES, ProtocolError, check_size

Exchange = Callable[[bytes], bytes]


class Tls(NamedTuple):
    """PEM files: this party's certificate and private key, and the authority that signed the others'."""

    certificate: Path
    key: Path
    authority: Path

    def server_context(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=self.authority)
            context.load_cert_chain(self.certificate, self.key, password="")
        except OSError as error:
            raise InputError(f"cannot use the TLS files {', '.join(map(str, self))}: {error}") from None
        context.verify_mode = ssl.CERT_REQUIRED
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        return context


def _require_protection(host: str, tls: Tls | None) -> None:
    """No name is looked up: only a literal loopback address goes without TLS."""
    try:
        loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        loopback = False
    if not loopback and tls is None:
        raise InputError(
            f"{host!r} is not a loopback address such as {LOOPBACK}, so it needs mutual TLS: "
            "give --tls-certificate, --tls-key and --tls-authority"
        )


@contextmanager
def connect(url: str, tls: Tls | None = None, timeout: float = TIMEOUT_SECONDS) -> Iterator[Exchange]:
    """Yield a function that posts bytes to the server and returns its reply."""
    _check_address(url, tls)
    if not 0 < timeout < 1e6:
        raise InputError(f"the timeout must be a positive number of seconds, not {timeout}")
    with requests.Session() as session:
        session.trust_env = False  # a proxy from the environment would carry loopback traffic elsewhere
        if tls:
            tls.server_context()  # bad files fail here, by name, and not in a handshake
            session.cert, session.verify = (str(tls.certificate), str(tls.key)), str(tls.authority)

        def exchange(content: bytes) -> bytes:
            try:
                with session.post(url, content, timeout=timeout, allow_redirects=False, stream=True) as reply:
                    length = reply.headers.get("Content-Length", "")
                    if (
                        reply.status_code != 200
                        or not length.isdecimal()
                        or "Content-Encoding" in reply.headers
                    ):
                        raise ProtocolError(f"{url} gave no DASR-HE reply (HTTP {reply.status_code})")
                    check_size(int(length))
                    return b"".join(reply.iter_content(2**22))
            except requests.Timeout:
                raise ProtocolError(f"the server at {url} did not answer within {timeout:g} s") from None
            except requests.RequestException as error:
                hint = "; is it running, and do both sides trust the same authority?" if tls else ""
                raise ProtocolError(f"no connection to the server at {url} ({_cause(error)}){hint}") from None

        yield exchange


def _check_address(url: str, tls: Tls | None) -> None:
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    # Parsers disagree about the host of an address with a user name or a backslash.
    if not host or not port or "@" in url or "\\" in url or parts.scheme not in ("http", "https"):
        raise InputError(f"the server's address must look like http://{LOOPBACK}:PORT, not {url!r}")
    _require_protection(host, tls)
    if (parts.scheme == "https") != (tls is not None):
        raise InputError("an https:// address and the three TLS files go together")


def _cause(error: BaseException) -> str:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return str(error)


@contextmanager
def listen(handle: Exchange, host: str = LOOPBACK, port: int = 0, tls: Tls | None = None) -> Iterator[str]:
    """Serve in the background, and yield the address. Port 0 takes a free one."""
    _require_protection(host, tls)
    if not 0 <= port < 2**16:
        raise InputError(f"the port must be from 0 to 65535, not {port}")
    server = wsgi.Server((host, port), _application(handle), numthreads=4, timeout=30, shutdown_timeout=1)
    server.max_request_body_size, server.max_request_header_size = MAX_MESSAGE_BYTES, 2**14
    server.expiration_interval = 0.05  # also how long stopping takes
    if tls:
        context = tls.server_context()
        server.ssl_adapter = BuiltinSSLAdapter(str(tls.certificate), str(tls.key))
        server.ssl_adapter.context = context
    try:
        server.prepare()
    except OSError as error:
        raise CausymError(f"cannot listen on {host}, port {port}: {error}") from None
    thread = threading.Thread(target=server.serve, daemon=True)
    thread.start()
    try:
        yield f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{server.bind_addr[1]}"
    finally:
        server.stop()
        thread.join()


def _application(handle: Exchange) -> Callable[..., list[bytes]]:
    def application(environ: dict[str, Any], start_response: Callable[..., Any]) -> list[bytes]:
        reply = handle(environ["wsgi.input"].read(MAX_MESSAGE_BYTES))
        headers = [("Content-Type", "application/octet-stream"), ("Content-Length", str(len(reply)))]
        start_response("200 OK", headers)
        return [reply]

    return application
