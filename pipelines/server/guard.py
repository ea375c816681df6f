"""Who may ask the server anything: a program on this machine that knows the token, and no other web page."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")

_HEADERS = {
    "Cache-Control": "no-store",
    # The page adds a policy of its own. This one keeps any response from being framed by another site.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Passes on the requests under `/TOKEN/`, and refuses all others with 403.

    The token is in the path and not in a cookie, because browsers send a cookie to every port of a host.

    Attributes:
        token: The first part of every address.
        ticket: Leads to the token once. It is what a browser is started with, since other users of the
            machine can read a command line.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self.token = secrets.token_urlsafe(24)
        self.ticket = secrets.token_urlsafe(24)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._own_answer(scope) or self._app
        await answer({**scope, "root_path": f"/{self.token}"}, receive, send_with_headers)

    def _own_answer(self, scope: Scope) -> Response | None:
        """A refusal or a redirection, or None for a request that the app should answer."""
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # Any port will do, so that a tunnel works. A site that points its own name at 127.0.0.1 fails here.
        name, _, port = host.rpartition(":")
        if (name if port.isdecimal() else host) not in LOOPBACK_NAMES:
            return _refusal("This server answers only at 127.0.0.1 and localhost.")
        is_from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        is_followed_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        origin = headers.get("origin", f"http://{host}")
        if origin != f"http://{host}" or (is_from_elsewhere and not is_followed_link):
            return _refusal("This server answers only its own page.")

        first, slash, _ = scope["path"].removeprefix("/").partition("/")
        if _is_secret(first, self.ticket):
            self.ticket = secrets.token_urlsafe(24)
        elif not _is_secret(first, self.token):
            return _refusal("Open the whole address that `newstopics serve` printed.")
        elif slash:
            return None
        return RedirectResponse(f"/{self.token}/")


def _is_secret(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _refusal(reason: str) -> Response:
    return JSONResponse({"error": reason}, 403)
