"""Sets of nodes cut into blocks that one query can name and memory can hold."""

from collections.abc import Iterable, Iterator

import sqlalchemy as sa

from kbqa.store.tables import ops, spo

Block = range | list[int]

_RANGE_SIZE = 100_000
# A query may name its block a few times and stay under SQLite's 32,766 parameters.
_LIST_SIZE = 5_000


def blocks(nodes: Iterable[int]) -> Iterator[Block]:
    ordered, size = (nodes, _RANGE_SIZE) if isinstance(nodes, range) else (sorted(nodes), _LIST_SIZE)
    for start in range(0, len(ordered), size):
        yield ordered[start : start + size]


def within(column: sa.ColumnElement, block: Block) -> sa.ColumnElement[bool]:
    return column.between(block[0], block[-1]) if isinstance(block, range) else column.in_(block)


def in_facts(node: sa.ColumnElement, *, besides: Iterable[int] = ()) -> sa.ColumnElement[bool]:
    """Whether `node` is the subject or the object of a fact, of any relation but those of `besides`."""
    outgoing, incoming, ignored = spo.alias(), ops.alias(), list(besides)
    return sa.or_(
        sa.exists().where(outgoing.c.s == node, *([outgoing.c.p.not_in(ignored)] if ignored else [])),
        sa.exists().where(incoming.c.o == node, *([incoming.c.p.not_in(ignored)] if ignored else [])),
    )
