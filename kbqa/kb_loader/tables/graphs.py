"""The CSV files that Neo4j and Gremlin databases import and export, known by their headers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from kbqa.kb_loader.source import Source
from kbqa.kb_loader.tables.sheet import LINE, Rows, Sheet, fields_of, identifier
from kbqa.kb_loader.tables.table import SUBJECT, Table, decide, iri, under
from kbqa.kb_loader.tables.triples import facts
from kbqa.kb_loader.tables.vocabulary import one, row_words
from kbqa.names import local_name
from kbqa.store.batches import Triples

START, END, _LABEL = "#start", "#end", "#label"
_NEO4J = re.compile(r"(?i)(?P<name>.*?):(?P<type>[a-z_]+)(?:\((?P<space>[^)]*)\))?(?P<array>\[\])?(?:\{.*\})?")
_ROLES = {"id": SUBJECT, "start_id": START, "end_id": END, "label": _LABEL, "type": _LABEL}
# Gremlin's headers, and those of Neo4j's APOC export.
_RESERVED = {"~id": SUBJECT, "~from": START, "~to": END, "~label": _LABEL}
_APOC = {"_id": SUBJECT, "_start": START, "_end": END, "_labels": _LABEL, "_type": "#type"}


class Header(NamedTuple):
    """A column's part in the graph, if it has one; and its property, if it is one."""

    role: str | None
    name: str = ""
    type: str = ""
    space: str = ""
    is_list: bool = False


def graph_headers(headers: list[str]) -> list[Header] | None:
    """None for a plain table."""
    reserved = _APOC if {"_id", "_labels"}.issubset(headers) or {"_start", "_end"}.issubset(headers) else _RESERVED
    found = []
    for header in headers:
        if header in reserved:
            found.append(Header(reserved[header]))
        elif match := _NEO4J.fullmatch(header):
            kind = match["type"].lower()
            name = "" if kind in ("ignore", "start_id", "end_id", "label", "type") else match["name"]
            found.append(Header(_ROLES.get(kind), name, kind, match["space"] or "", bool(match["array"])))
        else:
            found.append(Header(None, header))
    roles = {header.role for header in found}
    return found if SUBJECT in roles or {START, END} <= roles else None


class Graph:
    """The node and edge files of one load. Nodes, and edges that have properties, become `tables`."""

    def __init__(self, base: str) -> None:
        self._base = base
        self.tables: list[Table] = []
        self._edges: list[tuple[Source, str, Rows]] = []
        self._nodes = pl.DataFrame(schema=dict.fromkeys([SUBJECT, "type"], pl.String))

    def add(self, source: Source, sheet: Sheet, headers: list[Header]) -> None:
        columns = list(zip(sheet.headers, headers, strict=True))
        kept = [(field, header) for field, header in columns if header.name]
        names = fields_of([header.name for _, header in kept])
        properties = dict(zip(names, kept, strict=True))
        spaces = {header.role: header.space for header in headers if header.role}
        cells = {header.role: pl.col(field) for field, header in columns if header.role}
        sheet = replace(
            sheet,
            headers=names,
            texts={name for name, (_, header) in properties.items() if header.type in ("string", "char", "boolean")},
            lists={name: ";" for name, (_, header) in properties.items() if header.is_list},
            separator=",",
        )
        nothing = pl.lit(None, pl.String)
        ends = {
            role: self._node(spaces[role], cells[role]) if role in cells else nothing for role in (SUBJECT, START, END)
        }
        label = pl.coalesce(cells.get(_LABEL, nothing), cells.get("#type", nothing)).fill_null("")
        values = {name: pl.col(field) for name, (field, _) in properties.items()}
        # APOC puts nodes and edges in one file.
        is_edge = pl.col(SUBJECT).is_null() if "#type" in cells else pl.lit(START in cells)
        whole = (
            pl.when(is_edge)
            .then(pl.col(START).is_not_null() & pl.col(END).is_not_null())
            .otherwise(pl.col(SUBJECT).is_not_null())
        )

        groups: dict[tuple[bool, str], Rows] = defaultdict(lambda: Rows(sheet.rows.folder))
        text = pl.concat_str(pl.exclude(LINE).fill_null(""), separator=",")
        for block in sheet.rows.blocks():
            rows = block.select(LINE, **ends, **{_LABEL: label}, **values).with_columns(is_edge.alias("#edge"))
            is_whole = rows.select(whole).to_series()
            source.reject(block.filter(~is_whole).select(line=LINE, text=text), "an id is missing")
            for (edge, own), part in rows.filter(is_whole).partition_by("#edge", _LABEL, as_dict=True).items():
                groups[edge, own].add(part.select(LINE, *([START, END] if edge else [SUBJECT]), *names))

        key = next((name for name, (_, header) in properties.items() if header.role == SUBJECT), None)
        for (edge, own), group in groups.items():
            if edge:
                self._add_edges(source, replace(sheet, rows=group), identifier(own) or _relation_of(sheet.name, spaces))
            else:
                types = [identifier(each) for each in (*re.split("[;:]", own), spaces[SUBJECT])]
                # Gremlin repeats a node's row to give it more values.
                may_repeat = not any(header.type == "id" for header in headers)
                self._add_nodes(replace(sheet, rows=group), list(dict.fromkeys(filter(None, types))), key, may_repeat)

    def _add_nodes(self, sheet: Sheet, types: list[str], key: str | None, may_repeat: bool) -> None:
        types = types or [one("_".join(word for word in row_words(sheet.name) if word != "nodes")) or "node"]
        nodes = sheet.rows.read(LINE, SUBJECT)
        others = self._nodes.filter(pl.col("type") != types[0]) if may_repeat else self._nodes
        taken = pl.col(SUBJECT).is_in(others[SUBJECT].implode())
        if (clashes := nodes.filter(taken if may_repeat else taken | ~pl.col(SUBJECT).is_first_distinct())).height:
            problem = "another node has this id. Nodes of different kinds need an id space each, as in :ID(Person)"
            raise sheet.error(clashes[LINE][0], problem, local_name(clashes[SUBJECT][0]))
        self._nodes = pl.concat([self._nodes, nodes.select(SUBJECT, type=pl.lit(types[0]))])
        self.tables.append(decide(sheet, self._base, types, key))

    def _node(self, space: str, ids: pl.Expr) -> pl.Expr:
        return under(iri(self._base, "node", space).rstrip("/") + "/", ids)

    def _add_edges(self, source: Source, sheet: Sheet, relation: str) -> None:
        self._edges.append((source, relation, sheet.rows))
        described = pl.any_horizontal(False, *(pl.col(field).is_not_null() for field in sheet.headers))
        rows = Rows(sheet.rows.folder, (block.filter(described) for block in sheet.rows.blocks()))
        source.note(f"{sheet.rows.count:,} edges of type {relation.replace('_', ' ')}.")
        if rows.count:
            hints = replace(sheet.hints, name=sheet.hints.name or ())
            self.tables.append(decide(replace(sheet, name=relation, rows=rows, hints=hints), self._base, [relation]))

    def triples(self) -> Iterator[Triples]:
        """Every edge as one triple, and the two ends of each edge that is also a row."""
        nodes = self._nodes[SUBJECT].implode()
        start, end = pl.col(START), pl.col(END)
        for source, relation, rows in self._edges:
            loose = 0
            for block in rows.blocks([START, END]):
                loose += block.filter(~(start.is_in(nodes) & end.is_in(nodes))).height
                yield Triples(facts(block, start, iri(self._base, "property", relation), end))
            if loose:
                source.note(
                    f"{loose:,} edges of type {relation.replace('_', ' ')} lead to nodes that are not in this load."
                )
        for table in self.tables:
            if START in next(table.rows.blocks()):
                for block in table.rows.blocks([SUBJECT, START, END]):
                    for name, node in (("from", start), ("to", end)):
                        yield Triples(facts(block, pl.col(SUBJECT), iri(self._base, "property", name), node))


def _relation_of(file: str, spaces: dict[str, str]) -> str:
    """`is_located_in` for `organisation_isLocatedIn_place.csv`, whose ends are an Organisation and a Place."""
    name = "_".join(word for word in identifier(file).split("_") if not word.isdigit())
    inner = name.removeprefix(identifier(spaces[START]) + "_").removesuffix("_" + identifier(spaces[END]))
    return inner or "edge"
