"""Reading manifests and blobs from one repository of a registry."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from olmtool.core.image_reference import ImageReference, parse_image_reference
from olmtool.oci.cache import CHUNK_BYTES, Cache
from olmtool.oci.content import MAX_DOCUMENT_BYTES, Blob, Descriptor, ImageError, digest_of
from olmtool.oci.media_types import INDEX_TYPES, MANIFEST_TYPES
from olmtool.oci.progress import Progress
from olmtool.oci.transport import RegistryError, Transport, failure

if TYPE_CHECKING:
    from requests import Response

# Without all four, a registry may answer 404 for an image that it has.
ACCEPT_MANIFESTS = {"Accept": ", ".join((*INDEX_TYPES, *MANIFEST_TYPES))}
_ATTEMPTS = 3
_PAUSE_SECONDS = 0.2
_HEAD_UNSUPPORTED = (400, 405, 501)


class Repository:
    """A `Store`. `reference` is canonical, and names the image that is being read."""

    def __init__(
        self,
        reference: ImageReference,
        transport: Transport,
        cache: Cache | None,
        progress: Progress,
    ) -> None:
        self._reference = reference
        self._transport = transport
        self._cache = cache
        self._progress = progress

    def manifest(self, descriptor: Descriptor) -> Blob:
        return Blob(descriptor, lambda: [self._manifest_by_digest(descriptor.digest)])

    def blob(self, descriptor: Descriptor) -> Blob:
        origin = self._reference._replace(tag="", digest="")
        return Blob(descriptor, partial(self._blob_chunks, descriptor), origin)

    def top_manifest(self) -> bytes:
        reference = self._reference
        if reference.digest:
            return self._manifest_by_digest(reference.digest)
        # Docker Hub counts a GET against its quota, and a HEAD not.
        if self._cache and (content := self._cached(_digest_header(self._head()))):
            return content
        # The header is wrong too often for a manifest to be refused over it.
        content = self._get_manifest(reference.tag)
        if self._cache:
            self._cache.put(content, digest_of(content))
        return content

    def resolve(self) -> str | None:
        """Always asks: that the cache has an image does not mean that the registry does."""
        reference, response = self._reference, self._head()
        if response.status_code == 404:
            return None
        if response.status_code == 200 and (digest := reference.digest or _digest_header(response)):
            return digest
        try:
            content = self._get_manifest(reference.digest or reference.tag)
        except _MissingImageError:
            return None
        return reference.digest or digest_of(content)

    def _head(self) -> "Response":
        reference = self._reference
        url = f"/v2/{reference.path}/manifests/{reference.digest or reference.tag}"
        response = self._transport.request("HEAD", reference, url, headers=ACCEPT_MANIFESTS)
        if response.status_code not in (200, 404, *_HEAD_UNSUPPORTED):
            raise failure(response, f"look up {reference}")
        return response

    def _cached(self, digest: str | None) -> bytes | None:
        if not (self._cache and digest and (chunks := self._cache.get(digest))):
            return None
        return self._whole(chunks)

    def _manifest_by_digest(self, digest: str) -> bytes:
        if content := self._cached(digest):
            return content
        content = self._get_manifest(digest)
        algorithm, _, expected = digest.partition(":")
        if hashlib.new(algorithm, content).hexdigest() != expected:
            raise ImageError(
                f"the manifest sent for {self._reference.repository}@{digest}"
                " does not match its digest",
                "the registry, or a proxy on the way, changed it: try again, or push it anew",
            )
        if self._cache:
            self._cache.put(content, digest)
        return content

    def _get_manifest(self, name: str) -> bytes:
        url = f"/v2/{self._reference.path}/manifests/{name}"
        for _ in _attempts():
            with self._get(url, ACCEPT_MANIFESTS) as response:
                if response.status_code == 404:
                    raise _MissingImageError(
                        f"the image {self._named(name)} was not found",
                        "check the name and the tag or digest, and that the image was pushed;"
                        " a private image may also need a login",
                    )
                if response.status_code != 200:
                    raise failure(response, f"pull {self._named(name)}")
                try:
                    return self._whole(_body(response))
                except _BrokenOffError:
                    continue
        raise _kept_breaking(self._named(name))

    def _whole(self, chunks: Iterator[bytes]) -> bytes:
        content = bytearray()
        for chunk in chunks:
            content += chunk
            if len(content) > MAX_DOCUMENT_BYTES:
                message = f"the manifest of {self._reference} is too large to be one"
                raise ImageError(message, "check that the reference names a container image")
        return bytes(content)

    def _blob_chunks(self, descriptor: Descriptor) -> Iterator[bytes]:
        if self._cache and (cached := self._cache.get(descriptor.digest)):
            return cached
        chunks = self._progress.counting(self._download(descriptor), descriptor.size)
        return self._cache.keeping(chunks, descriptor) if self._cache else chunks

    def _download(self, descriptor: Descriptor) -> Iterator[bytes]:
        """Resumes where it broke off. Only attempts that bring nothing new are counted."""
        received = 0
        while True:
            before = received
            for _ in _attempts():
                try:
                    for chunk in self._blob_from(descriptor, received):
                        received += len(chunk)
                        yield chunk
                    return
                except _BrokenOffError:
                    if received >= descriptor.size:
                        return
                    if received > before:
                        break
            else:
                raise _kept_breaking(f"the blob {descriptor.digest} of {self._reference}")

    def _blob_from(self, descriptor: Descriptor, offset: int) -> Iterator[bytes]:
        url = f"/v2/{self._reference.path}/blobs/{descriptor.digest}"
        # A gzipped layer that is sent as `Content-Encoding: gzip` would be unpacked on the way.
        headers = {"Accept-Encoding": "identity"}
        if offset:
            headers["Range"] = f"bytes={offset}-"
        with self._get(url, headers) as response:
            if response.status_code not in (200, 206):
                raise failure(response, f"pull the blob {descriptor.digest} of {self._reference}")
            # A server may ignore the range and start from the beginning.
            position = offset if response.status_code == 206 else 0
            for chunk in _body(response):
                if wanted := chunk[max(offset - position, 0) :]:
                    yield wanted
                position += len(chunk)
            # With no stated length, a dropped connection looks like the end.
            if position < descriptor.size and "Content-Length" not in response.headers:
                raise _BrokenOffError

    def _get(self, url: str, headers: dict[str, str]) -> "closing[Response]":
        request = self._transport.request
        return closing(request("GET", self._reference, url, headers=headers, stream=True))

    def _named(self, name: str) -> str:
        return f"{self._reference.repository}{'@' if ':' in name else ':'}{name}"


class _MissingImageError(RegistryError):
    pass


class _BrokenOffError(Exception):
    """A reply stopped, or stalled, before its end."""


def _body(response: "Response") -> Iterator[bytes]:
    try:
        yield from response.iter_content(CHUNK_BYTES)
    except OSError:  # the base of every error of `requests`, whose text may hold a signed URL
        raise _BrokenOffError from None


def _attempts() -> Iterator[None]:
    for attempt in range(_ATTEMPTS):
        time.sleep(attempt * _PAUSE_SECONDS)
        yield


def _kept_breaking(what: str) -> RegistryError:
    return RegistryError(
        f"the download of {what} broke off or stalled {_ATTEMPTS} times",
        "check the network and any proxy, then try again",
    )


def _digest_header(response: "Response") -> str | None:
    digest = response.headers.get("Docker-Content-Digest", "")
    return digest if response.status_code == 200 and parse_image_reference(f"x@{digest}") else None
