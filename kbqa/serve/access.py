"""Who may call the server."""

import base64
import binascii
import hmac
import ipaddress
import re
from dataclasses import dataclass, field

from starlette.datastructures import Headers

from kbqa.errors import InputError
from kbqa.serve.refusals import Refusal

_SHORTEST_TOKEN = 16
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:]+))(?::\d*)?")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Access:
    """By default, only programs on this machine and the server's own page."""

    token: str | None = field(default=None, repr=False)
    public: bool = False
    # Further names in the Host header, and other sites whose pages may call.
    hosts: tuple[str, ...] = ()
    origins: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.token is not None and not re.fullmatch(f"[!-~]{{{_SHORTEST_TOKEN},}}", self.token):
            raise InputError(f"the token must be at least {_SHORTEST_TOKEN} ASCII characters, with no spaces")
        for origin in self.origins:
            if not re.fullmatch(r"https?://[^/\s]+", origin):
                raise InputError(f"an origin is a scheme and a host, such as https://example.org, not {origin!r}")

    def check_listening_on(self, host: str) -> None:
        if not (is_loopback(host) or self.token or self.public):
            raise InputError(
                f"other machines could reach the knowledge base at {host!r}."
                " Set KBQA_TOKEN to require a token, or pass --public to let anyone in"
            )

    def check(self, method: str, headers: Headers, holds_data: bool) -> None:
        """Raise the refusal that a request earns, if any."""
        self._check_host(headers.get("host", ""))
        if holds_data:
            self._check_site(method, headers)
            if self.token and not hmac.compare_digest(_token_in(headers), self.token.encode()):
                raise Refusal(401, "This server needs its token, as the header Authorization: Bearer TOKEN.")

    def _check_host(self, header: str) -> None:
        """A site that points its own name at 127.0.0.1 is same-origin to the browser, and shows only in this header."""
        if (self.token or self.public) and not self.hosts:
            return
        name = (match[1] or match[2]) if (match := _HOST.fullmatch(header.lower())) else ""
        if not is_loopback(name) and name not in map(str.lower, self.hosts):
            raise Refusal(403, "This server does not go by that host name. Start it with --allow-host NAME to add one.")

    def _check_site(self, method: str, headers: Headers) -> None:
        """Another site's page could not read a reply, but it could time it, or keep the server busy."""
        origin, site = headers.get("origin"), headers.get("sec-fetch-site")
        if site is None:
            is_own = origin is None or origin.partition("://")[2] == headers.get("host")
        else:
            is_followed_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
            is_own = site in ("same-origin", "none") or is_followed_link
        if not is_own and origin not in self.origins:
            raise Refusal(
                403, "Pages of other sites may not call this server. Start it with --allow-origin to let one."
            )


def _token_in(headers: Headers) -> bytes:
    """A bearer token, or the password of basic authentication, which is all that many SPARQL clients offer."""
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    given = credentials.strip().encode()
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(given).partition(b":")[2]
        except binascii.Error:
            return b""
    return given if scheme.lower() == "bearer" else b""
