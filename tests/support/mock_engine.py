"""A stand-in for a container engine, on a Unix socket. Its replies follow the Engine API v1.43."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingUnixStreamServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

IMAGE_ID = f"sha256:{'1d' * 32}"


class Call(NamedTuple):
    path: str
    query: dict
    body: bytes


class MockEngine(ThreadingUnixStreamServer):
    """`replies` has, by the last word of a path, a status and the messages to send.

    A message of None drops the connection.
    """

    daemon_threads = True

    def __init__(self, path):
        super().__init__(str(path), _Handler)
        self.host = f"unix://{path}"
        self.calls = []
        self.streams = True  # Podman sends its reply to a load in one piece.
        self.version = {"ApiVersion": "1.43", "Os": "linux", "Arch": "amd64"}
        built = [{"aux": {"ID": IMAGE_ID}}, {"stream": "Successfully built 1d1d1d1d1d1d\n"}]
        self.replies = {
            "load": (200, [{"stream": f"Loaded image ID: {IMAGE_ID}\n"}]),
            "build": (200, [{"stream": "Step 1/1 : FROM scratch\n"}, *built]),
            "tag": (201, []),
        }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self._send_whole(200, [self.server.version])

    def do_POST(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = unquote(url.path).removeprefix("/v1.43")
        self.server.calls.append(Call(path, dict(parse_qsl(url.query)), body))
        status, messages = self.server.replies[path.rpartition("/")[2]]
        if status != 200 or not self.server.streams:
            self._send_whole(status, messages)
            return
        self._start(status, "Transfer-Encoding", "chunked")
        for message in messages:
            if message is None:
                self.close_connection = True
                return
            line = json.dumps(message).encode() + b"\r\n"
            self.wfile.write(b"%x\r\n%b\r\n" % (len(line), line))
        self.wfile.write(b"0\r\n\r\n")

    def _send_whole(self, status, messages):
        body = "".join(map(json.dumps, messages)).encode()
        self._start(status, "Content-Length", len(body))
        self.wfile.write(body)

    def _start(self, status, header, value):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header(header, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def running_engine(directory, monkeypatch):
    """Sets DOCKER_HOST to it. A socket's path is limited to about 100 bytes."""
    with MockEngine(directory / "engine") as engine:
        monkeypatch.setenv("DOCKER_HOST", engine.host)
        monkeypatch.setenv("DOCKER_CONFIG", str(directory))
        threading.Thread(target=engine.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield engine
        finally:
            engine.shutdown()
