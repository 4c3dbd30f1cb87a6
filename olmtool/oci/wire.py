"""Single HTTP exchanges, with proxies and TLS. This is the module that loads `requests`.

An adapter is used with no session, so that there is no .netrc, cookie jar or redirect to undo.
The libraries' exceptions quote URLs: ours are raised outside `except`, to keep them off the chain.
"""

import io
import os
import socket
import ssl
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import requests
import urllib3.exceptions
from requests.adapters import HTTPAdapter

from olmtool import __version__
from olmtool.core.errors import InputError
from olmtool.oci.access import RegistryAccess
from olmtool.oci.addresses import Origin
from olmtool.oci.content import MAX_DOCUMENT_BYTES
from olmtool.oci.credentials import containers_folder, docker_folder
from olmtool.oci.failures import ConnectionLost, RegistryError, RegistryTimeout, server_of

SYSTEM_CERT_FOLDERS = (Path("/etc/containers/certs.d"), Path("/etc/docker/certs.d"))
_CHUNK_BYTES = 256 * 1024
_COMMIT_FACTOR = 10  # A registry says nothing while it moves a large upload into storage.
_NETWORK_ERRORS = (OSError, ValueError, urllib3.exceptions.HTTPError)


class CertificateError(RegistryError):
    """The server speaks TLS, but is not trusted."""


class NotTlsError(RegistryError):
    """The server answered a TLS greeting with something else."""


class Wire:
    def __init__(self, access: RegistryAccess, timeout: float) -> None:
        self._access = access
        self._timeout = timeout
        self._adapters: dict[Origin, HTTPAdapter] = {}
        self._reached: set[str] = set()
        self._lock = threading.Lock()

    def send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | Callable[[], Iterable[bytes]] | None = None,
        length: int | None = None,
        stream: bool = False,
    ) -> requests.Response:
        """Only a successful response is left to `stream`; any other is read in full."""
        origin = Origin.of(url)
        adapter = self._adapter(origin, server_of(url))
        proxies = {} if origin.is_loopback else requests.utils.get_environ_proxies(url)
        is_large = callable(body) and (length is None or length > MAX_DOCUMENT_BYTES)
        try:
            response = adapter.send(
                _prepare(method, url, headers, body, length),
                stream=True,
                timeout=(self._timeout, self._timeout * (_COMMIT_FACTOR if is_large else 1)),
                verify=not self._access.skip_tls_verify,
                proxies=proxies,
            )
        except _NETWORK_ERRORS as error:
            problem = self._explain(error, url)
        else:
            self._reached.add(server_of(url))
            if not (stream and 200 <= response.status_code < 300):
                self._read_in(response)
            return response
        raise problem

    def chunks(self, response: requests.Response, decode: bool = False) -> Iterator[bytes]:
        try:
            yield from response.raw.stream(_CHUNK_BYTES, decode_content=decode)
        except _NETWORK_ERRORS as error:
            problem = self._explain(error, response.url)
        else:
            return
        finally:
            response.close()
        raise problem

    def _read_in(self, response: requests.Response) -> None:
        content = bytearray()
        for chunk in self.chunks(response, decode=True):
            content += chunk
            if len(content) > MAX_DOCUMENT_BYTES:
                message = f"the answer of {server_of(response.url)} is too large"
                raise RegistryError(message, "check that the reference names a container image")
        response.raw = io.BytesIO(content)

    def _adapter(self, origin: Origin, server: str) -> HTTPAdapter:
        with self._lock:
            if origin not in self._adapters:
                is_tls = origin.scheme == "https"
                context = _tls_context(self._access, server) if is_tls else None
                self._adapters[origin] = _Adapter(context)
            return self._adapters[origin]

    def _explain(self, error: BaseException, url: str) -> RegistryError:
        server, causes = server_of(url), list(_causes(error))

        def cause(*kinds: type[BaseException]) -> Any:
            return next((each for each in causes if isinstance(each, kinds)), None)

        if untrusted := cause(ssl.SSLCertVerificationError):
            return CertificateError(
                f"the certificate of {server} is not trusted: {untrusted.verify_message}",
                f"pass the certificate of its CA with --ca-file, or put it in certs.d/{server}/",
            )
        if cause(requests.exceptions.ProxyError, requests.exceptions.InvalidSchema):
            advice = "check HTTPS_PROXY, HTTP_PROXY and NO_PROXY, and the proxy's login"
            return ConnectionLost(f"cannot reach {server} through the proxy", advice)
        if cause(TimeoutError):
            return RegistryTimeout(
                f"{server} timed out: no answer for {self._timeout:g} s",
                "check the registry and the network, or raise OLMTOOL_REGISTRY_TIMEOUT",
            )
        reason = getattr(cause(ssl.SSLError), "reason", None) or ""
        if reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "UNKNOWN_PROTOCOL"):
            return NotTlsError(f"{server} does not speak TLS", "pass --plain-http if that is meant")
        if "ALERT" in reason:
            advice = f"if it wants a client certificate, put that in certs.d/{server}/"
            return CertificateError(f"{server} refused the TLS connection ({reason})", advice)
        advice = "check the host name, the network and any proxy settings, then try again"
        if cause(urllib3.exceptions.NewConnectionError):
            system = cause(socket.gaierror, ConnectionError)
            # A server that has answered before may be restarting; otherwise waiting is no use.
            kind = ConnectionLost if server in self._reached else RegistryError
            why = f": {system.strerror}" if system else ""
            return kind(f"cannot connect to {server}{why}", advice)
        if isinstance(error, ValueError):
            message = f"cannot make a request to {server}: its address or the proxy's is invalid"
            return RegistryError(message, advice)
        return ConnectionLost(f"the connection to {server} was lost", advice)


class _Adapter(HTTPAdapter):
    """Leaves trust to one TLS context, which is loaded once for all connections."""

    def __init__(self, context: ssl.SSLContext | None) -> None:
        self._context = context
        super().__init__(pool_maxsize=32)

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        return host, {**pool, "ssl_context": self._context} if self._context else pool

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """The inherited one would load the public CAs again for each connection."""


def _prepare(
    method: str,
    url: str,
    headers: Mapping[str, str],
    body: bytes | Callable[[], Iterable[bytes]] | None,
    length: int | None,
) -> requests.PreparedRequest:
    data = iter(body()) if callable(body) else body
    headers = {"User-Agent": f"olmtool/{__version__}", **headers}
    request = requests.Request(method, url, headers, data=data).prepare()
    request.url = url  # Preparing quotes it anew, which can break a signature.
    if callable(body) and length is not None:
        request.headers.pop("Transfer-Encoding", None)
        request.headers["Content-Length"] = str(length)
    return request


def _causes(error: BaseException) -> Iterator[BaseException]:
    yield error
    for inner in (*error.args, getattr(error, "reason", None), error.__cause__):
        if isinstance(inner, BaseException):
            yield from _causes(inner)


def _tls_context(access: RegistryAccess, server: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    roots = (containers_folder() / "certs.d", docker_folder() / "certs.d", *SYSTEM_CERT_FOLDERS)
    files = [file for root in roots for file in sorted((root / server).glob("*"))]
    if access.skip_tls_verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
    else:
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # Trust an intermediate, as Go does.
        context.load_default_certs()
        bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
        private = [file for file in files if file.suffix == ".crt"]
        for ca in filter(
            None, (bundle or requests.utils.DEFAULT_CA_BUNDLE_PATH, access.ca_file, *private)
        ):
            _load(context.load_verify_locations, ca)
    for certificate in [file for file in files if file.suffix == ".cert"][:1]:
        # The empty passphrase keeps OpenSSL from prompting for one.
        key = certificate.with_suffix(".key")
        _load(lambda path, key=key: context.load_cert_chain(path, key, ""), certificate)
    return context


def _load(load: Callable[..., None], path: str | Path) -> None:
    try:
        load(path)
    except OSError as error:
        reason = "it is not valid PEM" if isinstance(error, ssl.SSLError) else error.strerror
        advice = "give a PEM file; a client's NAME.cert needs an unencrypted NAME.key beside it"
        raise InputError(f"cannot load the certificate {path}: {reason}", advice) from None
