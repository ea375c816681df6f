"""A proxy on loopback in front of the tests' S3 server, which fails the requests that a test picks."""

import http.client
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

DROP = "drop"  # close the connection before the store sees the request
LOSE = "lose"  # close it after the store has carried the request out
SWALLOW = "swallow"  # answer 200 and store nothing

_CODES = {403: "AccessDenied", 409: "ConditionalRequestConflict", 501: "NotImplemented", 503: "SlowDown"}


class Proxy(ThreadingHTTPServer):
    """`fault(request)` gives None, an HTTP status, DROP, LOSE or SWALLOW. It may also change the headers.

    A request has `number`, from 0, and `command`, `path` and `headers`. `seen` lists each command and path.
    """

    request_queue_size = 64

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Request)
        self.upstream, self.lock = upstream, threading.Lock()
        self.reset()

    def reset(self, fault=lambda request: None):
        self.fault, self.seen = fault, []

    def handle_error(self, request, client_address):
        """Clients hang up when they like."""


class _Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.store = http.client.HTTPConnection(self.server.upstream)
        try:
            super().handle()
        finally:
            self.store.close()

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.lock:
            self.number = len(self.server.seen)
            self.server.seen.append((self.command, self.path))
            fault = self.server.fault(self)
        if fault in (None, LOSE):
            self.store.request(self.command, self.path, body, dict(self.headers))
            answer = self.store.getresponse()
            status, headers, content = answer.status, answer.getheaders(), answer.read()
        elif fault == SWALLOW:
            status, headers, content = 200, [], b""
        elif fault != DROP:
            status, headers = fault, [("Content-Type", "application/xml")]
            content = f"<Error><Code>{_CODES[fault]}</Code><Message>Injected</Message></Error>".encode()
        if fault in (DROP, LOSE):
            self.close_connection = True
            return
        headers = {name.title(): value for name, value in headers if name.lower() != "transfer-encoding"}
        self.send_response_only(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay


@contextmanager
def s3_proxy():
    """Put a proxy in front of the server that the environment names, and point the environment at it."""
    with (
        Proxy(os.environ["AWS_ENDPOINT_URL"].removeprefix("http://")) as proxy,
        pytest.MonkeyPatch.context() as patch,
    ):
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
            patch.setenv(name, f"http://127.0.0.1:{proxy.server_port}")
        try:
            yield proxy
        finally:
            proxy.shutdown()
