"""The order of a join: at each turn, the part that is expected to give the fewest rows for each row so far."""

from collections import Counter
from collections.abc import Sequence

from kbqa.sparql.engine.matching import Chain, Statement
from kbqa.sparql.engine.session import Given, Session
from kbqa.sparql.syntax.tree import Call, Group, Outer, Pattern, Repeat, Select, Table, Triple, Union
from kbqa.terms import Term, TermKind

# SQLite joins at most 64 tables, and PostgreSQL takes long to plan that many.
_LONGEST_CHAIN = 16
# The matches of a constant are counted this far.
_COUNTED = 20_000
# No index starts with the predicate, so a pattern with neither end known reads every triple.
_SCAN = 1e9
# Rough rows for each row: a test keeps some, a subject has few values, and a repeated path reaches many.
_TEST, _VALUES, _SUBJECTS, _PROPERTIES, _REPEATS = 0.5, 1.5, 4, 10, 20


def in_order(session: Session, parts: Sequence[Pattern], bound: set[str]) -> list[Pattern | Chain]:
    """The parts, with neighbouring triple patterns as chains. `bound` are the variables known beforehand."""
    waiting, bound = list(parts), set(bound)
    ordered: list[Pattern | Chain] = []
    while waiting:
        session.budget.seconds_left()
        part = min(waiting, key=lambda part: _rows(session, part, bound)) if waiting[1:] else waiting[0]
        waiting.remove(part)
        bound.update(part.variables)
        if not isinstance(part, Triple):
            ordered.append(part)
        elif ordered and isinstance(ordered[-1], Chain) and len(ordered[-1].triples) < _LONGEST_CHAIN:
            ordered[-1].triples.append(part)
        else:
            ordered.append(Chain([part]))
    return ordered


def pinned(session: Session, group: Group) -> Given | None:
    """The values that a filter such as `?x = <iri>` leaves to a variable, so that the search can start from them."""
    for condition in group.filters:
        match condition:
            case Call("=" | "SAMETERM" | "IN", [str(name), *others]):
                iris = [other for other in others if isinstance(other, Term) and other.kind == TermKind.IRI]
                if len(iris) == len(others):
                    return Given((name,), {(node,) for node in session.nodes(iris).values()})
    return None


def listed(session: Session, table: Table) -> Given | None:
    """The same for the VALUES that end a query."""
    names = tuple(name for name in dict.fromkeys(table.variables) if all(name in row for row in table.rows))
    nodes = session.nodes(term for row in table.rows for term in row.values())
    return Given(names, {tuple(nodes[row[name]] for name in names) for row in table.rows}) if names else None


def _rows(session: Session, part: Pattern, bound: set[str]) -> float:
    match part:
        case Outer():
            return -1
        case Triple():
            return _triple_rows(session, part, bound)
        case Table(variables, rows):
            return min(len(rows), _TEST) if bound.intersection(variables) else len(rows)
        case Repeat(subject, end, _, step, source, target):
            known = {
                name for name, slot in ((source, subject), (target, end)) if not isinstance(slot, str) or slot in bound
            }
            return _VALUES if len(known) == 2 else _REPEATS * _rows(session, step, known)
        case Union(branches):
            return sum(_rows(session, branch, bound) for branch in branches)
        case Group(parts):
            return min((_rows(session, inner, bound) for inner in parts if not isinstance(inner, Outer)), default=1)
        case Select(where, keys):
            if keys == []:
                return 1
            if part.limit is not None:
                return part.limit
            return _rows(session, where, bound & part.narrowable)


def _triple_rows(session: Session, triple: Triple, bound: set[str]) -> float:
    subject, end = triple.subject, triple.object
    constants = sum(not isinstance(slot, str) for slot in (subject, end))
    if constants + (subject in bound) + (end in bound) == 2:
        return _TEST
    if constants:
        if triple not in session.memo:
            session.memo[triple] = Statement(session, Chain([triple]), None).count(_COUNTED)
        return float(session.memo[triple])
    if isinstance(triple.predicate, str):
        return _PROPERTIES * (1 if subject in bound else _SUBJECTS if end in bound else _SCAN)
    relation = session.store.relations().get(session.node(triple.predicate))
    if relation is None:
        return 0
    if subject in bound:
        return _VALUES
    if end not in bound:
        return _SCAN + relation.facts
    # How often two sampled facts share their object tells how many subjects an object has.
    sharing = sum(count * (count - 1) for count in Counter(end for _, end in relation.sample).values())
    return max(_SUBJECTS, relation.facts * sharing / len(relation.sample) ** 2 if sharing else 0)
