"""Checks XML and JSON before pyoxigraph reads them: it has no limits, and overflows its stack on deep nesting."""

import json
import re
from typing import Any, NamedTuple
from xml.parsers import expat

from kbqa.kb_loader.source import NOT_UTF8, Source

XML_DEPTH = 500
JSON_DEPTH = 100
TERM_CHAIN = 20
ENTITY_BYTES = 2_000
PROLOG_BYTES = 1 << 20

_ENTITY = re.compile(rb"""<\s*!ENTITY\s*%?\s*([^\s<]+)\s+(?:"([^"<]*)|'([^'<]*))""")
_REFERENCE = re.compile(rb"&([^&;]+);")


def check_xml(source: Source) -> None:
    """Also, pyoxigraph accepts a file that is cut between two elements, and gives no line with an XML error."""
    parser, depth, started = expat.ParserCreate(), 0, False

    def enter(name: str, attributes: object) -> None:
        nonlocal depth, started
        if not started:
            started = True
            if parser.CurrentByteIndex > PROLOG_BYTES:
                raise source.error(None, f"over {PROLOG_BYTES >> 20} MB comes before the first element.")
            _check_entities(source, head[: parser.CurrentByteIndex])
        if (depth := depth + 1) > XML_DEPTH:
            raise source.error(parser.CurrentLineNumber, f"elements are nested more than {XML_DEPTH} deep.")

    def leave(name: str) -> None:
        nonlocal depth
        depth -= 1

    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    with source.open(tracked=False) as stream:
        try:
            block = head = stream.read(PROLOG_BYTES)
            while block:
                parser.Parse(block)
                # expat reads an unfinished tag again with each block, which small blocks would make quadratic.
                block = stream.read(16 << 20)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise source.error(error.lineno, f"not valid XML: {expat.ErrorString(error.code)}") from error
        except (LookupError, ValueError) as error:
            raise source.error(1, NOT_UTF8) from error


def _check_entities(source: Source, prolog: bytes) -> None:
    """expat bounds the entities that are used. pyoxigraph expands all that are declared, even in a comment."""
    sizes: dict[bytes, int] = {}
    for name, double_quoted, single_quoted in _ENTITY.findall(prolog):
        value = double_quoted or single_quoted
        sizes[name] = len(value) + sum(sizes.get(used, 0) for used in _REFERENCE.findall(value))
        if sizes[name] > ENTITY_BYTES:
            problem = f"an XML entity expands to more than the limit of {ENTITY_BYTES:,} bytes"
            raise source.error(None, problem, name.decode(errors="replace"))


class _Shape(NamedTuple):
    """What is kept of a JSON object or array."""

    depth: int = 0
    # The terms that it needs, if it is the definition of a term.
    needs: tuple[str, ...] = ()
    # Whether, if it is a context, its terms are defined through too many others.
    chained: bool = False


def check_json(source: Source) -> None:
    too_deep = source.error(None, f"the JSON is nested more than {JSON_DEPTH} deep.")

    def shape_of(value: Any) -> _Shape:
        if isinstance(value, list):
            items = [shape_of(item) for item in value]
            return _Shape(1 + max((item.depth for item in items), default=0), (), any(item.chained for item in items))
        return value if isinstance(value, _Shape) else _Shape(0, (value,) if isinstance(value, str) else ())

    def shape_of_object(pairs: list[tuple[str, Any]]) -> _Shape:
        nested = [(key, shape_of(value)) for key, value in pairs if isinstance(value, list | _Shape)]
        if any(key == "@context" and shape.chained for key, shape in nested):
            raise source.error(None, f"a term of a context is defined through itself or over {TERM_CHAIN} others.")
        return _Shape(
            1 + max((shape.depth for _, shape in nested), default=0),
            tuple(value for key, value in pairs if key.startswith("@") and isinstance(value, str)),
            len(pairs) > TERM_CHAIN and _is_chained({key: shape_of(value).needs for key, value in pairs}),
        )

    with source.open(tracked=False) as stream:
        try:
            whole = json.loads(stream.read().decode(), object_pairs_hook=shape_of_object, parse_int=float)
            if shape_of(whole).depth > JSON_DEPTH:
                raise too_deep
        except RecursionError:
            raise too_deep from None
        except json.JSONDecodeError as error:
            raise source.error(error.lineno, f"not valid JSON: {error.msg}") from error
        except UnicodeDecodeError as error:
            raise source.error(error.object.count(b"\n", 0, error.start) + 1, NOT_UTF8) from error


def _is_chained(definitions: dict[str, tuple[str, ...]]) -> bool:
    waiting = {
        term: {name for value in (term, *values) for name in (value, value.partition(":")[0])} - {term}
        for term, values in definitions.items()
    }
    for _ in range(TERM_CHAIN + 1):
        waiting = {term: needed for term, needed in waiting.items() if not waiting.keys().isdisjoint(needed)}
    return bool(waiting)
