"""What every request must satisfy before a route sees it."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request

from tatemae._web.refusal import Refusal

MAX_BODY_BYTES = 8 << 20

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def check(request: Request, own_name: str) -> None:
    """Refuse a request that another site could have sent, or whose body is too large."""
    headers = request.headers
    host = headers.get("host", "")
    if not _is_this_server(host, own_name):
        raise Refusal("origin", "this server does not answer to that host name")
    # Any page may link to the table, as a link gives it no way to act or to read the answer.
    is_link = request.method == "GET" and request.scope["path"] == "/"
    other_site = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if headers.get("origin") not in (None, f"http://{host}") or (other_site and not is_link):
        raise Refusal("origin", "requests from other origins are refused")
    if "transfer-encoding" in headers:
        raise Refusal("invalid", "a request must state its length")
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise Refusal("large", f"the limit is {MAX_BODY_BYTES >> 20} MiB")


def _is_this_server(host: str, own_name: str) -> bool:
    """Another site can point its own name at this machine, but it cannot own a bare address."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if name not in ("localhost", own_name.lower()):
            ip_address(name)
    except ValueError:
        return False
    return True
