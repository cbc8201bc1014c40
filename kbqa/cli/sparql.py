"""`kbqa sparql`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, TextIO

import click

from kbqa.cli.options import json_option, kb_option, open_kb, refuse_with
from kbqa.cli.terminal import plain, print_lines, print_note
from kbqa.sparql.formats import GRAPH_FORMATS, RESULT_FORMATS, format_named
from kbqa.sparql.syntax.tokens import MAX_LENGTH
from kbqa.terms import Term, TermKind

if TYPE_CHECKING:
    from kbqa.sparql.results import QueryResult

# A longer value pushes its own row out of line, and not every other.
_WIDEST_COLUMN = 80


@click.command()
@click.argument("query", required=False)
@kb_option
@click.option(
    "--file",
    type=click.File(encoding="utf-8-sig", errors="surrogateescape"),
    help="Read the query from this file. With neither, or with -, it is read from standard input.",
)
@click.option(
    "--format",
    metavar="F",
    help=f"For SELECT and ASK: {', '.join(RESULT_FORMATS)}. For CONSTRUCT and DESCRIBE: {', '.join(GRAPH_FORMATS)}.",
)
@json_option
@click.option("--timeout", type=float, default=30, metavar="SECONDS", help="Give up after this long. Default: 30.")
def sparql(
    query: str | None, kb: str | None, file: TextIO | None, format: str | None, as_json: bool, timeout: float
) -> None:
    """Run a SPARQL 1.1 query on the knowledge base.

    \b
    kbqa sparql "SELECT ?class (COUNT(*) AS ?n) { ?x a ?class } GROUP BY ?class"
    """
    if as_json:
        refuse_with("--json", "--format")
    if format:
        format_named(format, RESULT_FORMATS | GRAPH_FORMATS, "A result")
    if query is not None:
        refuse_with("a query", "--file")
    elif file is None and sys.stdin.isatty():
        raise click.UsageError("Give a query, or --file.")
    if query is None or query == "-":
        query = (file or sys.stdin).read(MAX_LENGTH + 1)
    with open_kb(kb, None) as opened:
        result = opened.sparql(query, timeout=timeout)
    if format or as_json or result.form not in ("select", "ask"):
        _print_document(result.serialize("json" if as_json else format))
    elif result.form == "ask":
        print_lines("yes" if result.boolean else "no")
    else:
        print_lines(*_table(result))
        print_note(f"{len(result.rows):,} row{'s' * (len(result.rows) != 1)}")


def _print_document(document: bytes) -> None:
    if sys.stdout.isatty():
        print_lines(*document.decode().replace("\r\n", "\n").expandtabs().rstrip("\n").split("\n"))
    else:
        click.echo(document, nl=False)


def _table(result: QueryResult) -> list[str]:
    rows = [list(result.variables), *([plain(_cell(term)) for term in row] for row in result.rows)]
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _cell(term: Term | None) -> str:
    if term is None:
        return ""
    if term.kind == TermKind.LITERAL:
        return f"{term.value}@{term.language}" if term.language else term.value
    return f"<{term.value}>" if term.kind == TermKind.IRI else f"_:{term.value}"
