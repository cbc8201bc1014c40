"""What a query returns, and the standard formats of that."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from kbqa.errors import TooMuchWork
from kbqa.sparql import xml_text
from kbqa.sparql.formats import FORMATS, GRAPH_FORMATS, RESULT_FORMATS, format_named
from kbqa.sparql.literals import STRING_ESCAPES
from kbqa.sparql.syntax.tree import Form
from kbqa.terms import Term, TermKind

__all__ = ["FORMATS", "GRAPH_FORMATS", "RESULT_FORMATS", "QueryResult"]

_TYPES = {TermKind.IRI: "uri", TermKind.BLANK: "bnode", TermKind.LITERAL: "literal"}
_ESCAPES = str.maketrans(STRING_ESCAPES)
# What a spreadsheet would run: a text that starts like a formula and is not a number.
_FORMULA = re.compile(r"(?![+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]+)?\Z)\s*+[=+\-@]")


@dataclass(frozen=True)
class QueryResult:
    """A SELECT has `variables` and `rows`, with None for no value; an ASK has `boolean`; the others have `triples`."""

    form: Form
    variables: tuple[str, ...] = ()
    rows: tuple[tuple[Term | None, ...], ...] = ()
    boolean: bool | None = None
    triples: tuple[tuple[Term, Term, Term], ...] = ()

    @property
    def formats(self) -> dict[str, str]:
        """The formats that `serialize` takes for this form, with their media types. The first is the default."""
        return FORMATS[self.form]

    def serialize(self, format: str | None = None) -> bytes:
        """The result in UTF-8. A format goes by its name, extension or media type."""
        format = format_named(format or next(iter(self.formats)), self.formats, f"The result of {self.form.upper()}")
        if format in _WRITERS:
            return "".join(_WRITERS[format](self)).encode()
        from kbqa.sparql.graph_text import frame_of, graph_text

        return b"".join(graph_text([frame_of(self.triples).sort("s", maintain_order=True)], format))

    def bindings(self) -> Iterator[dict[str, Term]]:
        """Each row as the variables that have a value in it."""
        return ({name: term for name, term in zip(self.variables, row, strict=True) if term} for row in self.rows)


def too_many_rows(limit: int) -> TooMuchWork:
    return TooMuchWork(f"The result has more than {limit:,} rows. Narrow the query, or page with LIMIT and OFFSET.")


def spelt(term: Term) -> str:
    """The term as in N-Triples."""
    if term.kind != TermKind.LITERAL:
        return f"<{term.value}>" if term.kind == TermKind.IRI else f"_:{term.value}"
    qualifier = f"@{term.language}" if term.language else f"^^<{term.datatype}>" if term.datatype else ""
    return f'"{term.value.translate(_ESCAPES)}"{qualifier}'


def _qualifiers(term: Term) -> dict[str, str]:
    return {"xml:lang": term.language} if term.language else {"datatype": term.datatype} if term.datatype else {}


def _json(result: QueryResult) -> Iterator[str]:
    def dumped(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    if result.form == "ask":
        yield dumped({"head": {}, "boolean": result.boolean}) + "\n"
        return
    yield f'{{"head": {dumped({"vars": result.variables})}, "results": {{"bindings": ['
    for place, row in enumerate(result.bindings()):
        values = {name: {"type": _TYPES[t.kind], "value": t.value, **_qualifiers(t)} for name, t in row.items()}
        yield ", " * (place > 0) + dumped(values)
    yield "]}}\n"


def _xml(result: QueryResult) -> Iterator[str]:
    def binding(name: str, term: Term) -> str:
        tag = _TYPES[term.kind]
        attributes = "".join(f' {key}="{xml_text.escape(value)}"' for key, value in _qualifiers(term).items())
        return f'<binding name="{name}"><{tag}{attributes}>{xml_text.escape(term.value)}</{tag}></binding>'

    yield '<?xml version="1.0" encoding="utf-8"?>\n<sparql xmlns="http://www.w3.org/2005/sparql-results#">\n<head>'
    yield from (f'<variable name="{name}"/>' for name in result.variables)
    if result.form == "ask":
        yield f"</head>\n<boolean>{json.dumps(result.boolean)}</boolean>\n</sparql>\n"
        return
    yield "</head>\n<results>\n"
    yield from (f"<result>{''.join(map(binding, row, row.values()))}</result>\n" for row in result.bindings())
    yield "</results>\n</sparql>\n"


def _csv(result: QueryResult) -> Iterator[str]:
    def cell(term: Term | None) -> str:
        if term is None or term.kind == TermKind.BLANK:
            return spelt(term) if term else ""
        return "'" + term.value if _FORMULA.match(term.value) else term.value

    text = io.StringIO(newline="")
    writer = csv.writer(text)
    writer.writerow([json.dumps(result.boolean)] if result.form == "ask" else result.variables)
    writer.writerows(map(cell, row) for row in result.rows)
    yield text.getvalue()


def _tsv(result: QueryResult) -> Iterator[str]:
    yield (json.dumps(result.boolean) if result.form == "ask" else "\t".join(f"?{n}" for n in result.variables)) + "\n"
    yield from ("\t".join(spelt(term) if term else "" for term in row) + "\n" for row in result.rows)


_WRITERS: dict[str, Callable[[QueryResult], Iterator[str]]] = {"json": _json, "xml": _xml, "csv": _csv, "tsv": _tsv}
