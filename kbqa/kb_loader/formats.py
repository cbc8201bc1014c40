"""The names of the input formats, and the extensions and first bytes that stand for them."""

import re
from pathlib import Path

from kbqa.errors import InputError

_EXTENSIONS = {
    "ntriples": ("nt",),
    "nquads": ("nq", "tql"),
    "turtle": ("ttl",),
    "trig": ("trig",),
    "rdfxml": ("rdf", "owl", "xml", "rdfs"),
    "jsonld": ("jsonld", "json"),
    "wikidata": ("jsonl", "ndjson"),
    "triples": ("txt", "tsv", "psv"),
    "fb2m": (),
    "csv": ("csv",),
    "tsv": (),
    "table": (),
    "neo4j": (),
    "gremlin": (),
}
FORMATS = tuple(_EXTENSIONS)
TABLE_FORMATS = ("csv", "tsv", "table", "neo4j", "gremlin")
COMPRESSIONS = (".gz", ".bz2", ".xz")
HEAD_BYTES = 1 << 16

_BY_EXTENSION = {extension: name for name, extensions in _EXTENSIONS.items() for extension in extensions}

_COMMENTS = rb"(?:\s|#[^\r\n]*+)*+"
_NODE = rb"(?:<[^\s<>]++>|_:\S++)"
# Beginnings that only one format has. N-Quads stands for N-Triples too, which is a part of it.
_BEGINNINGS = {
    "jsonld": rb'(?s)\s*[\[{].*?"@(?:context|graph|id)"\s*:',
    "wikidata": rb'(?s)\s*[\[{](?=.*?"id"\s*:\s*"[QPL][0-9]+[$"]).*?"(?:labels|claims|aliases|lemmas)"\s*:',
    "rdfxml": rb"(?s)\s*<(?:\?xml|!--|!DOCTYPE|(?=rdf:RDF)).*?rdf:RDF",
    "turtle": _COMMENTS + rb"(?:@prefix|@base|(?i:prefix\s+\S*:|base))\s*+(?:\S*:\s*)?<",
    "nquads": _COMMENTS + _NODE + rb"[ \t]+<[^\s<>]++>[ \t]+[^\r\n]+[ \t]\.[ \t]*(?:[\r\n]|\Z)",
    "fb2m": rb"www\.freebase\.com/\S+\twww\.freebase\.com/",
}


def named_format(asked: str) -> str:
    """The format that was asked for, by its name or by one of its extensions."""
    spelling = "".join(filter(str.isalnum, asked.lower()))
    if spelling in FORMATS or spelling in _BY_EXTENSION:
        return spelling if spelling in FORMATS else _BY_EXTENSION[spelling]
    raise InputError(f"There is no format {asked!r}. Give --format as one of {', '.join(FORMATS)}.")


def extension_format(path: Path) -> str | None:
    plain = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    return _BY_EXTENSION.get(plain.suffix.lower().removeprefix("."))


def content_format(head: bytes) -> str | None:
    """The format of a file that begins with `head`, if there can be no doubt."""
    return next((name for name, beginning in _BEGINNINGS.items() if re.match(beginning, head)), None)
