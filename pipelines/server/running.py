"""Listening on loopback until the server is stopped."""

import os
import socket

import uvicorn

from ldatransforms.errors import UserError
from pipelines.server.guard import Guard
from pipelines.server.live import LiveResult
from pipelines.server.routes import build_app

HOST = "127.0.0.1"
_SECONDS_TO_FINISH = 5


class PageServer:
    """A server of one result. It listens from the moment it is made, and answers once `run` is called.

    Attributes:
        address: The page's address, with the token.
        opening_address: An address that leads to the page once.
    """

    def __init__(self, result: LiveResult, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise UserError(f"Cannot listen on port {port}: {cause}. Give another --port, or 0.") from None
        guard = Guard(build_app(result))
        root = f"http://{HOST}:{self._socket.getsockname()[1]}"
        self.address, self.opening_address = f"{root}/{guard.token}/", f"{root}/{guard.ticket}/"
        # The access log would hold the token.
        config = uvicorn.Config(
            guard,
            access_log=False,
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Answer requests until `stop` is called or the process is told to end."""
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        """Make `run` return, from any thread."""
        self._server.should_exit = True
