"""The names of the input formats, and the extensions that stand for them."""

from pathlib import Path

from kbqa.errors import InputError

_EXTENSIONS = {
    "ntriples": ("nt",),
    "nquads": ("nq", "tql"),
    "turtle": ("ttl",),
    "trig": ("trig",),
    "rdfxml": ("rdf", "owl", "xml", "rdfs"),
    "jsonld": ("jsonld", "json"),
    "triples": ("txt", "tsv", "psv"),
    "fb2m": (),
}
FORMATS = tuple(_EXTENSIONS)
COMPRESSIONS = (".gz", ".bz2", ".xz")

_BY_SPELLING = {spelling: name for name, extensions in _EXTENSIONS.items() for spelling in (name, *extensions)}


def format_of(path: Path, asked: str | None) -> str:
    """The format that was `asked` for by name or extension, or else the one that the file's extension says."""
    plain = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    spelling = "".join(filter(str.isalnum, (asked or plain.suffix).lower()))
    if spelling in _BY_SPELLING:
        return _BY_SPELLING[spelling]
    if spelling == "csv":
        raise InputError(f"{path}: CSV tables cannot be loaded. Convert it to RDF, or to tab-separated triples.")
    problem = f"There is no format {asked!r}." if asked else f"{path}: the extension does not tell its format."
    raise InputError(f"{problem} Give --format as one of {', '.join(FORMATS)}.")
