"""The SQL store's fixed queries.

A list goes in as the one JSON parameter `:given`, so that a statement is prepared once for lists of every length. A
node's neighbours come out as one comma-separated text, since each row costs more in the driver than in the database.
"""

from functools import cache
from typing import NamedTuple

from kbqa.store.plans.sql import INDEXES, Index
from kbqa.store.protocol import NameKind
from kbqa.store.reading.connections import Dialect
from kbqa.terms import TermKind

NAMES_WITH = "SELECT name FROM words WHERE word = :word ORDER BY name LIMIT :limit"
NAMES_BETWEEN = f"""
    SELECT node, kind FROM names WHERE key >= :first AND key < :last AND kind != {NameKind.VALUE:d}
    ORDER BY key, kind, node LIMIT :limit"""

_SPELT = f"CASE WHEN {{0}}.kind = {TermKind.BLANK:d} THEN '_:' || {{0}}.value ELSE {{0}}.value END"
ALL_TRIPLES = f"""
    SELECT {_SPELT.format("a")}, b.value, {_SPELT.format("t")},
        CASE WHEN t.kind = {TermKind.LITERAL:d} THEN coalesce(q.value, '') END
    FROM spo CROSS JOIN terms a CROSS JOIN terms b CROSS JOIN terms t LEFT JOIN qualifiers q ON q.id = t.qualifier
    WHERE a.id = s AND b.id = p AND t.id = o ORDER BY s, p, o"""


class Statements(NamedTuple):
    keyed_terms: str
    info: str
    named: str
    edges: str
    # These two are by `Edge.inverse`.
    follow: list[str]
    degree: list[str]


@cache
def statements(dialect: Dialect) -> Statements:
    given = f"{dialect.given_ids} given"
    qualifier = "LEFT JOIN qualifiers q ON q.id = t.qualifier AND t.qualifier != 0"

    def ends(index: Index, node: str, relation: str) -> str:
        table, start, end = index
        first = f"SELECT {end} FROM {table} WHERE {start} = {node} AND p = {relation} ORDER BY {end} LIMIT :limit"
        return f"(SELECT {dialect.join.format(end)} FROM ({first}) found)"

    # Each round seeks a node's next relation, and so passes over all the facts of the one before.
    relations_at = ", ".join(
        f"""{table}_at(node, relation) AS (
            SELECT value, (SELECT min(p) FROM {table} WHERE {start} = value) FROM {given}
            UNION ALL
            SELECT node, (SELECT min(p) FROM {table} WHERE {start} = node AND p > relation)
            FROM {table}_at WHERE relation IS NOT NULL)"""
        for table, start, _ in INDEXES
    )
    edges = " UNION ALL ".join(
        f"SELECT node, relation * 2 + {inverse}, {ends(index, 'node', 'relation')}"
        f" FROM {index.table}_at WHERE relation IS NOT NULL"
        for inverse, index in enumerate(INDEXES)
    )
    bearers = dialect.join.format("node || ',' || kind")
    return Statements(
        keyed_terms=f"""
            SELECT t.id, t.kind, t.value, q.value FROM {given} CROSS JOIN term_keys k CROSS JOIN terms t {qualifier}
            WHERE k.key = given.value AND t.id = k.id""",
        info=f"""
            SELECT t.id, t.kind, t.value, q.value, l.label, t.number, t.date
            FROM {given} CROSS JOIN terms t {qualifier} LEFT JOIN labels l ON l.node = t.id
            WHERE t.id = given.value""",
        named=f"""
            SELECT given.value, (
                SELECT {bearers}
                FROM (SELECT node, kind FROM names WHERE names.key = given.value ORDER BY kind, node LIMIT :limit) n)
            FROM {dialect.given_texts} given WHERE EXISTS (SELECT 1 FROM names WHERE names.key = given.value)""",
        edges=f"WITH RECURSIVE {relations_at} {edges}",
        follow=[f"SELECT value, {ends(index, 'value', ':relation')} FROM {given}" for index in INDEXES],
        degree=[
            f"SELECT count(*) FROM (SELECT 1 FROM {given} CROSS JOIN {table}"
            f" WHERE {start} = value AND p = :relation LIMIT :limit) found"
            for table, start, _ in INDEXES
        ],
    )
