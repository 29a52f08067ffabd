"""Who may ask: API keys, and on a keyless loopback server, nobody's web page."""

import hashlib
import hmac
import ipaddress
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from moodwire_services.web.answers import refusal

OPEN_PATHS = frozenset(("/", "/docs", "/openapi.json", "/healthz", "/readyz"))
_READING_POSTS = frozenset(("/v1/sentiment", "/v1/sentiment/batch", "/v1/text-classification"))


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


@lru_cache(maxsize=64)
def _names_loopback(host_header: bytes) -> bool:
    try:
        return is_loopback(urlsplit(b"//" + host_header).hostname.decode())  # type: ignore[union-attr]
    except (ValueError, AttributeError):
        return False


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()  # of one length, so that comparing hides the key's length too


class Guard:
    def __init__(self, app: ASGIApp, api_key: str | None, read_key: str | None) -> None:
        self._app = app
        self._keys = [(_digest(key.encode()), writes) for key, writes in ((api_key, True), (read_key, False)) if key]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = self._refusal(scope) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, path = dict(scope["headers"]), scope["path"]
        if not self._keys:
            return _from_a_foreign_page(headers)
        if path in OPEN_PATHS or path.startswith(("/static/", "/docs/")):
            return None
        scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
        offered = _digest(headers.get(b"x-api-key") or (bearer.strip() if scheme.lower() == b"bearer" else b""))
        rights = [writes for key, writes in self._keys if hmac.compare_digest(key, offered)]
        if not rights:
            return refusal(401, "send the API key as `Authorization: Bearer KEY`", {"WWW-Authenticate": "Bearer"})
        if not any(rights) and scope["method"] not in ("GET", "HEAD") and path not in _READING_POSTS:
            return refusal(403, "this key may only read")
        return None


def _from_a_foreign_page(headers: dict[bytes, bytes]) -> Response | None:
    host, origin = headers.get(b"host", b"localhost"), headers.get(b"origin")
    if not _names_loopback(host):  # a page can point its own name at 127.0.0.1
        return refusal(403, "without an API key, this server answers only to localhost and 127.0.0.1")
    embedded = (
        headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")
        and headers.get(b"sec-fetch-dest") != b"document"
    )
    if embedded or (origin is not None and origin.partition(b"://")[2] != host):
        return refusal(403, "a page from another origin may not use this server")
    return None
