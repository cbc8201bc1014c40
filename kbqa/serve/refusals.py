"""Why a request is not served, in words that are safe to send."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from kbqa.api import KB
from kbqa.errors import InputError, KbqaError, TooMuchWork

T = TypeVar("T")

log = logging.getLogger("kbqa.serve")

CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    406: "not_acceptable",
    408: "request_timeout",
    413: "too_large",
    414: "url_too_long",
    415: "unsupported_media_type",
    422: "too_much_work",
    500: "internal_error",
    503: "unavailable",
}


@dataclass
class Refusal(Exception):
    status: int
    message: str

    def __reduce__(self) -> tuple[type, tuple[int, str]]:
        return Refusal, (self.status, self.message)


def guarded(kb: KB, read: Callable[[], T]) -> T:
    """What `read` gives. kbqa's errors become refusals that hold no path or address."""
    try:
        return read()
    except (InputError, TooMuchWork) as error:
        message = str(error).replace(str(kb.location), "(this server's)")
        raise Refusal(400 if isinstance(error, InputError) else 422, message) from None
    except KbqaError as error:
        log.error("%s", error)
        raise Refusal(503, "The knowledge base or the model cannot be read now. The server's log says why.") from None
