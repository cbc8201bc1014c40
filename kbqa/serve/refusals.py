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
_ATTEMPTS = 4


@dataclass
class Refusal(Exception):
    status: int
    message: str

    def __reduce__(self) -> tuple[type, tuple[int, str]]:
        return Refusal, (self.status, self.message)


def guarded(kb: KB, read: Callable[[], T]) -> T:
    """What `read` gives for one revision of the KB. kbqa's errors become refusals that hold no path or address."""
    try:
        return _on_one_revision(kb, read)
    except (InputError, TooMuchWork) as error:
        message = str(error).replace(str(kb.location), "(this server's)")
        raise Refusal(400 if isinstance(error, InputError) else 422, message) from None
    except KbqaError as error:
        log.error("%s", error)
        raise Refusal(503, "The knowledge base or the model cannot be read now. The server's log says why.") from None


def _on_one_revision(kb: KB, read: Callable[[], T]) -> T:
    """A load that lands during a read may give a node another meaning, so that read counts for nothing."""
    for _ in range(_ATTEMPTS):
        before = kb.revision()
        try:
            result = read()
        except Exception:
            if kb.revision() == before:
                raise
        else:
            if kb.revision() == before:
                return result
    raise Refusal(503, "The knowledge base keeps changing. Try again shortly.")
