"""What every request must satisfy before a route sees it."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tatemae.web.access import Sharing, key_in, same_key
from tatemae.web.refusal import Refusal

MAX_BODY_BYTES = 8 << 20
MAX_GUEST_BYTES = 16 << 10

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """Refuses a request that another site could have sent, or whose body is too large."""

    def __init__(self, app: ASGIApp, host: str, sharing: Sharing | None) -> None:
        self._app, self._sharing = app, sharing
        public = urlsplit(sharing.url if sharing else "")
        self._names = {"localhost", host.lower(), public.hostname}
        self._public_origin = f"{public.scheme}://{public.netloc}".lower() if sharing else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        app = self._app
        try:
            if scope["type"] != "lifespan":
                self._check(HTTPConnection(scope))
        except Refusal as refusal:
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close"})
            app = refusal.response()
        await app(scope, receive, with_headers)

    def _check(self, request: HTTPConnection) -> None:
        headers = request.headers
        host = headers.get("host", "")
        if not self._is_this_server(host):
            raise Refusal("origin", "this server does not answer to that host name: name it with --url")
        # Any page may link to the table, as a link gives it no way to act or to read the answer.
        is_link = request.scope.get("method") == "GET" and request.scope["path"] == "/"
        other_site = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        own_origin = headers.get("origin") in (None, f"http://{host}", self._public_origin)
        if not own_origin or (other_site and not is_link):
            raise Refusal("origin", "requests from other origins are refused")
        if "transfer-encoding" in headers:
            raise Refusal("invalid", "a request must state its length")
        length = int(headers.get("content-length", 0))
        if (
            length > MAX_GUEST_BYTES
            and self._sharing
            and not same_key(key_in(request), self._sharing.host_key)
        ):
            raise Refusal("large", f"the limit is {MAX_GUEST_BYTES >> 10} KiB")
        if length > MAX_BODY_BYTES:
            raise Refusal("large", f"the limit is {MAX_BODY_BYTES >> 20} MiB")

    def _is_this_server(self, host: str) -> bool:
        """Another site can point its own name at this machine, but it cannot own a bare address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name not in self._names:
                ip_address(name)
        except ValueError:
            return False
        return True
