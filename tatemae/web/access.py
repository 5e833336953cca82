"""Who may do what: the host's key, the guests' keys, and how often they may be used."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path

import segno
from limits import RateLimitItemPerSecond
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.requests import HTTPConnection

from tatemae.envs.files import write_atomically
from tatemae.web.games import Json
from tatemae.web.refusal import Refusal

WITH_A_KEY = RateLimitItemPerSecond(1000, 10)  # for each guest
WITHOUT_A_KEY = RateLimitItemPerSecond(100, 10)  # for each address


def new_key() -> str:
    return secrets.token_urlsafe(18)


def kept_key(file: Path) -> str:
    """The key in a file, which is made on first use."""
    if not (file.exists() and file.read_text("utf-8-sig").strip()):
        write_atomically(file, new_key() + "\n", private=True)
    return file.read_text("utf-8-sig").strip()


def same_key(given: str, key: str | None) -> bool:
    return bool(key) and secrets.compare_digest(given.encode(errors="replace"), str(key).encode())


def key_in(connection: HTTPConnection) -> str:
    return connection.headers.get("authorization", "").removeprefix("Bearer ")


@dataclass(frozen=True)
class Sharing:
    """A server that guests can reach. Only keys open anything, wherever a request comes from."""

    url: str  # the server's address as guests know it, ending in a slash
    host_key: str
    _limiter: FixedWindowRateLimiter = field(default_factory=lambda: FixedWindowRateLimiter(MemoryStorage()))

    @classmethod
    def of(cls, folder: Path, url: str) -> "Sharing":
        """The host's key is kept in the folder of games, so that their link outlasts a restart."""
        return cls(url, kept_key(folder / ".host-key"))

    def admit_host(self, connection: HTTPConnection, given: str) -> None:
        if not same_key(given, self.host_key):
            raise self.turned_away(connection)

    def admit(self, connection: HTTPConnection, given: str, key: str | None) -> None:
        """Let a guest in if they give this key. Those who do not, use up none of the guest's requests."""
        if not same_key(given, key):
            raise self.turned_away(connection)
        if not self._limiter.hit(WITH_A_KEY, given):
            raise Refusal("rate", f"the limit is {WITH_A_KEY.amount} requests in 10 seconds")

    def count_stranger(self, connection: HTTPConnection) -> None:
        """Count a request by somebody who has no key of their own."""
        if not self._limiter.hit(WITHOUT_A_KEY, connection.client.host if connection.client else ""):
            raise Refusal(
                "rate", f"without a key, the limit is {WITHOUT_A_KEY.amount} requests in 10 seconds"
            )

    def turned_away(self, connection: HTTPConnection) -> Refusal:
        """The same whatever was wrong, so that it does not tell which games and seats there are."""
        self.count_stranger(connection)
        return Refusal("key", "the key is missing, or is not the one for this")

    def invitation(self, fragment: str) -> Json:
        """A link and its QR code. Browsers never send what follows the #, so no proxy logs the key."""
        link = f"{self.url}#{fragment}"
        return {"link": link, "qr": segno.make_qr(link).svg_data_uri(light="white", omitsize=True)}
