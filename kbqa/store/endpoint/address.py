"""An endpoint's URL, taken apart so that its secrets stay in one place."""

import os
import re
from base64 import b64encode
from hashlib import sha256
from string import punctuation
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlencode, urlsplit, urlunsplit

from kbqa.errors import InputError
from kbqa.store.location import without_secrets

_DATASET_PARAMETERS = ("default-graph-uri", "named-graph-uri")
# What a URL copied from an engine's query form holds besides the address.
_FORM_PARAMETERS = ("query", "format", "output", "results", "timeout")
_SECRET_PARAMETER = re.compile("key|token|pass|pwd|secret|auth|sig|credential|session|jwt", re.IGNORECASE)


class Address:
    """`url` has no user or password, but may have a secret parameter. Only `str` of the address is safe to print."""

    def __init__(self, url: str, anonymous: bool = False) -> None:
        self._shown = without_secrets(url)
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError
            if "@" in (parts.path or parts.query) + parts.fragment:
                raise ValueError
        except ValueError:
            # The library's message may quote a part of the password.
            raise InputError(
                f"{self} is not a valid http(s) URL. In a user name or password, write / ? # as %2F %3F %23."
            ) from None
        given = parse_qsl(parts.query, keep_blank_values=True)
        self.dataset = [(name, value) for name, value in given if name in _DATASET_PARAMETERS and value]
        others = [(name, value) for name, value in given if name not in _DATASET_PARAMETERS + _FORM_PARAMETERS]
        place = (parts.scheme, parts.netloc.rpartition("@")[2], quote(parts.path, safe=punctuation))
        self.host = parts.hostname
        self.url = urlunsplit((*place, urlencode(others), ""))
        public = [(name, value) for name, value in others if not _SECRET_PARAMETER.search(name)]
        self.cache_key = sha256(repr((place, sorted(self.dataset + public))).encode()).hexdigest()[:32]
        self.authorization, secrets = (None, []) if anonymous else _credentials(parts.username, parts.password)
        secrets += [value for name, value in others if _SECRET_PARAMETER.search(name)]
        self._secrets = {form for secret in secrets if secret for form in (secret, quote(secret), quote_plus(secret))}

    def __str__(self) -> str:
        return self._shown

    def scrubbed(self, text: str) -> str:
        """A server's words, less any secret that it repeats."""
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = text.replace(secret, "***")
        return text

    def may_authorize(self, url: str) -> bool:
        """Whether `url` is on the server that the credentials are for, or on its usual HTTPS port."""
        own = _origin(self.url)
        return _origin(url) in (own, ("https", own[1], 443) if own[::2] == ("http", 80) else own)


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def _credentials(user: str | None, password: str | None) -> tuple[str | None, list[str]]:
    """The Authorization header, and the secrets in it. The URL's credentials come before the environment's."""
    token = os.environ.get("KBQA_ENDPOINT_TOKEN", "").strip()
    if token and user is None:
        if not (token.isascii() and token.isprintable()):
            raise InputError("$KBQA_ENDPOINT_TOKEN must be one line of ASCII characters.")
        return f"Bearer {token}", [token]
    user = os.environ.get("KBQA_ENDPOINT_USER", "") if user is None else unquote(user)
    password = os.environ.get("KBQA_ENDPOINT_PASSWORD", "") if password is None else unquote(password)
    if not user and not password:
        return None, []
    encoded = b64encode(f"{user}:{password}".encode(errors="surrogateescape")).decode()
    # A user name with no password is a token.
    return f"Basic {encoded}", [encoded, password or user]
