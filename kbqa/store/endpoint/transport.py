"""HTTP requests that end in time, wait when told to, and keep credentials to their own server."""

import os
import time
from concurrent.futures import Future
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException
from importlib.metadata import version
from threading import Semaphore, Thread
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

from kbqa.errors import InputError, StoreError, TooMuchWork
from kbqa.store.endpoint.address import Address

LARGEST_REPLY = 256 * 2**20
_LONGEST_WAIT = 60
_ATTEMPTS = 4
_REDIRECTS = 5
# Public endpoints allow a client only a few queries at once.
_PARALLEL = 4
_QUOTED = 300


class Reply(NamedTuple):
    status: int
    headers: Message
    body: bytes


class Rejected(StoreError):
    """The server failed a request. The fault may lie in the query or in the server."""


def user_agent() -> str:
    contact = " ".join(os.environ.get("KBQA_CONTACT", "").split())
    if not contact.isascii():
        raise InputError("$KBQA_CONTACT must be an e-mail address or a URL, in ASCII characters.")
    own = f"kbqa/{version('kbqa')}" + (f" ({contact})" if contact else "")
    return f"{own} SPARQLWrapper/{version('SPARQLWrapper')}"


class Transport:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.requests = 0
        self._agent = user_agent()
        self._turns = Semaphore(_PARALLEL)
        # When the server last said that we may come back, on the monotonic clock. It holds for all threads.
        self._quiet_until = 0.0
        # With no handler for redirects or errors, every status comes back here.
        self._opener = OpenerDirector()
        for handler in (ProxyHandler(), HTTPHandler(), HTTPSHandler()):
            self._opener.add_handler(handler)

    def send(self, request: Request, seconds: float) -> Reply:
        """A successful reply, read to its end within `seconds`. Time that the server asks us to wait is extra."""
        patience = time.monotonic() + _LONGEST_WAIT
        for attempt in range(_ATTEMPTS):
            wait = max(self._quiet_until - time.monotonic(), 0)
            if self._quiet_until > patience:
                raise StoreError(f"{self.address} is busy, and asks for no more queries for {wait:.0f} seconds.")
            time.sleep(wait)
            with self._turns:
                reply = self._redirected(request, seconds)
            if reply.status not in (429, 503):
                return self._checked(reply)
            self._quiet_until = max(self._quiet_until, time.monotonic() + _pause(reply.headers, attempt))
        raise StoreError(f"{self.address} is busy: it answered {reply.status} {_ATTEMPTS} times. Try again later.")

    def quoted(self, text: str) -> str:
        """The start of what a server said, on one line and safe to print."""
        words = " ".join(self.address.scrubbed(text).partition("SPARQL query:")[0].split())
        return "".join(filter(str.isprintable, words[:_QUOTED]))

    def _redirected(self, request: Request, seconds: float) -> Reply:
        deadline = time.monotonic() + seconds
        url, data = request.full_url, request.data
        for _ in range(_REDIRECTS + 1):
            headers = dict(request.header_items()) | {"User-agent": self._agent}
            try:
                if self.address.authorization and self.address.may_authorize(url):
                    headers["Authorization"] = self.address.authorization
                reply = self._exchange(Request(url, data, headers), deadline)
                if reply.status not in (301, 302, 303, 307, 308) or "Location" not in reply.headers:
                    return reply
                url, data = urljoin(url, reply.headers["Location"]), None if reply.status == 303 else data
                if urlsplit(url).scheme not in ("https", urlsplit(request.full_url).scheme):
                    raise StoreError(f"{self.address} redirects to a URL that is not HTTPS.")
            except (OSError, HTTPException, ValueError) as error:
                cause = getattr(error, "reason", error)
                if isinstance(cause, TimeoutError):
                    raise TooMuchWork(f"{self.address} gave no whole reply within {seconds:g} seconds.") from None
                problem = "broke off its reply" if isinstance(error, HTTPException) else "cannot be reached"
                raise StoreError(f"{self.address} {problem}: {self.quoted(str(cause))}") from None
        raise StoreError(f"{self.address} redirects more than {_REDIRECTS} times.")

    def _exchange(self, request: Request, deadline: float) -> Reply:
        """A socket's timeout bounds each wait and not their sum, so another thread does the waiting."""
        result: Future[Reply] = Future()

        def work() -> None:
            try:
                result.set_result(self._read(request, deadline))
            except Exception as error:
                result.set_exception(error)

        self.requests += 1
        Thread(target=work, daemon=True).start()
        return result.result(max(deadline - time.monotonic(), 0))

    def _read(self, request: Request, deadline: float) -> Reply:
        with self._opener.open(request, timeout=max(deadline - time.monotonic(), 0.001)) as response:
            body = bytearray()
            while part := response.read1(2**16):
                body += part
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(body) > LARGEST_REPLY:
                    raise TooMuchWork(f"{self.address} sent a reply of more than {LARGEST_REPLY // 2**20} MB.")
            if response.length:
                raise HTTPException(f"{response.length:,} bytes are missing")
            return Reply(response.status, response.headers, bytes(body))

    def _checked(self, reply: Reply) -> Reply:
        status, where = reply.status, self.address
        if status == 200:
            return reply
        if status == 206:
            raise TooMuchWork(f"{where} sent only a part of the result.")
        if status in (401, 403):
            remedy = "Check the credentials." if where.authorization else "It may need credentials."
            raise StoreError(f"{where} refused access ({status}). {remedy}")
        if status in (404, 405):
            raise StoreError(f"There is no SPARQL endpoint at {where} ({status}). Its path is often /sparql.")
        if status in (408, 504):
            raise TooMuchWork(f"{where} ran out of time for the query ({status}).")
        is_page = reply.headers.get_content_type() == "text/html"
        words = "" if is_page else self.quoted(reply.body.decode(errors="replace"))
        raise Rejected(f"{where} failed the query ({status}). {words}".strip())


def _pause(headers: Message, attempt: int) -> float:
    """The seconds to wait before trying again. A date is read against the server's own clock."""
    asked = headers.get("Retry-After", "").strip()
    if asked.isdecimal():
        return float(asked)
    if until := parsedate_tz(asked):
        now = parsedate_tz(headers.get("Date", ""))
        return mktime_tz(until) - (mktime_tz(now) if now else time.time())
    return 0.5 * 2**attempt
