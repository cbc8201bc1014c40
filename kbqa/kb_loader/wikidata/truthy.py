"""An entity's triples: its names, and the statements of best rank."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote

import pyoxigraph as ox

from kbqa.kb_loader.wikidata import entities as json
from kbqa.kb_loader.wikidata.times import time_literal
from kbqa.store.batches import BLANK_PREFIX
from kbqa.terms import RDF, RDFS, SKOS, WD, WD_PROP, WDT, WIKIBASE, XSD

# An object and its qualifier, and a whole row, as `Triples` has them.
Object = tuple[str, str | None]
Row = tuple[str, str, str, str | None]

_TYPE, _LABEL, _ALIAS = RDF + "type", RDFS + "label", SKOS + "altLabel"
_DESCRIPTION = "http://schema.org/description"
_WKT = "http://www.opengis.net/ont/geosparql#wktLiteral"
_COMMONS = "http://commons.wikimedia.org/"
_EARTH = WD + "Q2"
_OWN_ID = re.compile(r"[QP][0-9]+")
_ANY_ID = re.compile(r"[A-Z][0-9]+(-[A-Z][0-9]+)?")
_ID_LETTERS = {"item": "Q", "property": "P"}
_UNSAFE_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')

# The one code of MediaWiki's that is not a well-formed language tag.
_LANGUAGE_TAGS = {"zh-classical": "lzh"}


def entity_rows(entity: json.Entity) -> list[Row]:
    """Raises ValueError for what has the right shape and makes no sense."""
    if entity.entities is not None:
        return [row for inner in entity.entities.values() for row in entity_rows(inner)]
    if not _OWN_ID.fullmatch(entity.id):
        raise ValueError("expected the `id` of an item or a property, such as Q42 or P19")
    s = WD + entity.id
    rows = list(_kind_rows(s, entity))
    for p, texts in ((_LABEL, entity.labels), (_DESCRIPTION, entity.descriptions)):
        if texts:
            rows += [(s, p, text.value, _tag(text.language)) for text in texts.values()]
    if entity.aliases:
        rows += [(s, _ALIAS, text.value, _tag(text.language)) for texts in entity.aliases.values() for text in texts]
    for property, statements in (entity.claims or {}).items():
        best = "preferred" if any(statement.rank == "preferred" for statement in statements) else "normal"
        for position, statement in enumerate(statements):
            if statement.rank == best:
                rows += _statement_rows(entity.id, property, position, statement)
    return rows


def _kind_rows(s: str, entity: json.Entity) -> Iterator[Row]:
    if entity.id.startswith("Q"):
        yield s, _TYPE, WIKIBASE + "Item", None
        return
    yield s, _TYPE, WIKIBASE + "Property", None
    yield s, WIKIBASE + "directClaim", WDT + entity.id, None
    if entity.datatype:
        name = "".join(word[:1].upper() + word[1:] for word in entity.datatype.split("-"))
        yield s, WIKIBASE + "propertyType", WIKIBASE + name, None


def _statement_rows(entity: str, property: str, position: int, statement: json.Statement) -> list[Row]:
    s, snak = WD + entity, statement.mainsnak
    if snak.snaktype == "novalue":
        return [(s, _TYPE, f"{WD_PROP}novalue/{property}", None)]
    if snak.snaktype == "somevalue":
        return [(s, WDT + property, f"{BLANK_PREFIX}{entity}_{property}_{position}", None)]
    if snak.datavalue is None:
        raise ValueError(f"a statement of {property} has no `datavalue`")
    rows: list[Row] = [(s, WDT + property, *_object(snak.datavalue, snak.datatype))]
    if isinstance(snak.datavalue, json.QuantityValue) and snak.datavalue.value.unit != "1":
        # The truthy graph has no place for a unit, so it goes where the full one has it.
        name = re.sub(r"[^A-Za-z0-9-]", "-", statement.id or f"{entity}-{property}-{position}")
        node, value = f"{WD}statement/{name}", f"{BLANK_PREFIX}value_{name}"
        rows += [
            (s, WD_PROP + property, node, None),
            (node, f"{WD_PROP}statement/value/{property}", value, None),
            (value, WIKIBASE + "quantityAmount", snak.datavalue.value.amount, XSD + "decimal"),
            (value, WIKIBASE + "quantityUnit", *_address(snak.datavalue.value.unit)),
        ]
    return rows


def _object(found: json.Value, datatype: str | None) -> Object:
    match found:
        case json.ReferenceValue(reference):
            id = reference.id or f"{_ID_LETTERS.get(reference.kind or '')}{reference.number}"
            if not _ANY_ID.fullmatch(id):
                raise ValueError("a statement's value has no usable `id`")
            return WD + id, None
        case json.StringValue(text):
            return _string(text, datatype)
        case json.QuantityValue(quantity):
            return quantity.amount, XSD + "decimal"
        case json.TimeValue(time):
            return time_literal(time)
        case json.MonolingualValue(words):
            return words.text, _tag(words.language)
        case json.CoordinateValue(place):
            globe = "" if place.globe in (None, _EARTH) else f"<{place.globe}> "
            return f"{globe}Point({place.longitude:.14G} {place.latitude:.14G})", _WKT


def _string(text: str, datatype: str | None) -> Object:
    if datatype == "commonsMedia":
        return f"{_COMMONS}wiki/Special:FilePath/{quote(text, safe='')}", None
    if datatype in ("geo-shape", "tabular-data"):
        return f"{_COMMONS}data/main/{quote(text.replace(' ', '_'), safe=';@$!*(),/:')}", None
    return _address(text) if datatype == "url" else (text, "")


def _address(url: str) -> Object:
    """An IRI, or a literal for an address that is none, so that the KB can be written out as RDF."""
    try:
        return ox.NamedNode(_UNSAFE_IN_IRI.sub(lambda unsafe: quote(unsafe[0]), url.strip())).value, None
    except ValueError:
        return url, XSD + "anyURI"


@lru_cache(4096)
def _tag(code: str) -> str:
    try:
        return f"@{ox.Literal('', language=_LANGUAGE_TAGS.get(code, code)).language}"
    except ValueError:
        raise ValueError(f"{code[:40]!r} is not a language code") from None
