"""Choosing a SPARQL result's format by the Accept header."""

import re

from kbqa.serve.refusals import Refusal

# What clients also ask for, when they mean these formats.
_ALSO = {
    "json": ("application/json",),
    "xml": ("application/xml", "text/xml"),
    "turtle": ("application/turtle", "application/x-turtle", "text/n3"),
    "ntriples": ("text/plain",),
    "rdfxml": ("application/xml",),
    "jsonld": ("application/json",),
}
_QUALITY = re.compile(r";\s*q=(\d(?:\.\d*)?)")


def best_format(accept: str, formats: dict[str, str]) -> str:
    """The format that the client likes most; among equals, the one that it names, and then the first."""
    qualities = {
        part.partition(";")[0].strip(): float(quality[1]) if (quality := _QUALITY.search(part)) else 1.0
        for part in (accept.lower().strip() or "*/*").split(",")
    }

    def liking(format: str) -> tuple[float, int]:
        media_type = formats[format]
        ranges = ([media_type], _ALSO.get(format, ()), [media_type.partition("/")[0] + "/*"], ["*/*"])
        found = ((qualities[name], -rank) for rank, names in enumerate(ranges) for name in names if name in qualities)
        return next(found, (0.0, 0))

    best = max(formats, key=liking)
    if not liking(best)[0]:
        raise Refusal(406, f"This query's result comes as one of {', '.join(formats.values())}.")
    return best
