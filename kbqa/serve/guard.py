"""The checks that every request passes before it is routed, and the headers that every reply gets."""

import asyncio
import json
from collections.abc import Mapping
from urllib.parse import unquote_to_bytes

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kbqa.serve.access import Access
from kbqa.serve.limits import BODY_BYTES, URL_BYTES
from kbqa.serve.refusals import CODES, Refusal

# These say nothing of the KB, so the page can load and ask for the token.
_WITHOUT_DATA = ("/", "/docs", "/openapi.json", "/health")
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]
_HEADERS_BY_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def refused(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    body = json.dumps({"error": {"code": CODES.get(status, CODES[400]), "message": message}})
    return Response(body, status, headers or _HEADERS_BY_STATUS.get(status), "application/json")


def utf8(data: bytes, subject: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise Refusal(400, f"The {subject} is not valid UTF-8.") from None


class Guard:
    def __init__(self, app: ASGIApp, access: Access, upload_seconds: float) -> None:
        self._app = app
        self._access = access
        self._upload_seconds = upload_seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            self._check(scope)
            if scope["method"] == "POST":
                receive = _replaying(await self._body(Request(scope, receive)), receive)
        except Refusal as refusal:
            await refused(refusal.status, refusal.message)(scope, receive, send_with_headers)
        except ClientDisconnect:
            pass
        else:
            await self._app(scope, receive, send_with_headers)

    def _check(self, scope: Scope) -> None:
        path, query = scope["path"], scope["query_string"]
        holds_data = path not in _WITHOUT_DATA and not path.startswith("/static/")
        self._access.check(scope["method"], Headers(scope=scope), holds_data)
        if len(path) + len(query) > URL_BYTES:
            raise Refusal(414, f"A URL may have {URL_BYTES:,} bytes. Send a longer query by POST.")
        # The framework would put U+FFFD for a bad byte, and so answer another question.
        utf8(unquote_to_bytes(query), "URL")

    async def _body(self, request: Request) -> bytes:
        too_large = f"A request's body may have {BODY_BYTES:,} bytes."
        if int(request.headers.get("content-length", 0)) > BODY_BYTES:
            raise Refusal(413, too_large)
        body = bytearray()
        try:
            async with asyncio.timeout(self._upload_seconds):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > BODY_BYTES:
                        raise Refusal(413, too_large)
        except TimeoutError:
            raise Refusal(408, f"The request's body did not arrive within {self._upload_seconds:g} seconds.") from None
        return bytes(body)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
