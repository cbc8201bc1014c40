"""The tables that earlier loads put in the KB."""

from collections.abc import Iterator
from functools import cache, partial

import polars as pl

from kbqa.kb_loader.tables.links import NAME, Target, relation_of
from kbqa.kb_loader.tables.table import SUBJECT, Table, iri
from kbqa.kb_loader.tables.vocabulary import is_key_header
from kbqa.names import local_name
from kbqa.plan import Edge
from kbqa.store.batches import Triples
from kbqa.store.protocol import KnowledgeBase
from kbqa.terms import RDF, RDFS, SKOS, Node, TermKind

_ALL = 1 << 40
_SAMPLE = 16
_VALUES_A_CELL = 50


def earlier_targets(kb: KnowledgeBase, base: str) -> Iterator[Target]:
    known = kb.find([RDF + "type", RDFS + "label", SKOS + "altLabel"])
    classes = _under(kb, list(kb.classes()), iri(base, "class", ""))
    properties = _under(kb, list(kb.relations()), iri(base, "property", ""))
    for class_, noun in classes.items():
        members = Edge(known[RDF + "type"], inverse=True)
        sample = kb.edges(kb.follow([class_], members, _SAMPLE).get(class_, []), 1)
        held = {edge.relation for edges in sample.values() for edge in edges if not edge.inverse}
        keys = {name: node for node, name in properties.items() if node in held and is_key_header(name)}
        fields = {name: keys[name] for name in sorted(keys, key=lambda name: (len(name), name))}
        if known.get(RDFS + "label") in held:
            fields[NAME] = known[RDFS + "label"]
        aliases = kb.follow([class_], Edge(known.get(SKOS + "altLabel", -1)), _SAMPLE).get(class_, [])
        nouns = [noun, *(info.term.value.replace(" ", "_") for info in kb.info(aliases).values())]
        yield Target(noun.replace("_", " "), nouns, list(fields), cache(partial(_values, kb, class_, members, fields)))


def _under(kb: KnowledgeBase, nodes: list[Node], prefix: str) -> dict[Node, str]:
    return {
        node: local_name(info.term.value) for node, info in kb.info(nodes).items() if info.term.value.startswith(prefix)
    }


def _values(kb: KnowledgeBase, class_: Node, members: Edge, fields: dict[str, Node], field: str) -> pl.DataFrame:
    return _pairs(kb, kb.follow([class_], members, _ALL)[class_], fields[field], TermKind.LITERAL)


def _pairs(kb: KnowledgeBase, subjects: list[Node], relation: Node, kind: TermKind) -> pl.DataFrame:
    found = kb.follow(subjects, Edge(relation), _ALL)
    info = kb.info({*found, *(node for nodes in found.values() for node in nodes)})
    pairs = [(info[s].term.value, info[o].term.value) for s in found for o in found[s] if info[o].term.kind == kind]
    return pl.DataFrame(pairs, dict.fromkeys([SUBJECT, "o"], pl.String), orient="row")


def stored_rows(kb: KnowledgeBase, of_class: str, prefix: str) -> pl.Series:
    """The IRIs of a class's members that start with `prefix`."""
    known = kb.find([of_class, RDF + "type"])
    members = []
    if len(known) == 2:
        members = kb.follow([known[of_class]], Edge(known[RDF + "type"], inverse=True), _ALL).get(known[of_class], [])
    iris = pl.Series([info.term.value for info in kb.info(members).values()], dtype=pl.String)
    return iris.filter(iris.str.starts_with(prefix))


def stored_literals(kb: KnowledgeBase, iris: list[str]) -> pl.DataFrame:
    """`s`, `p` and `o` of the facts that give these nodes a value."""
    found = kb.edges(list(kb.find(iris).values()), _VALUES_A_CELL)
    facts = [(s, edge.relation, o) for s in found for edge in found[s] if not edge.inverse for o in found[s][edge]]
    terms = {node: info.term for node, info in kb.info({node for fact in facts for node in fact}).items()}
    rows = [[terms[node].value for node in fact] for fact in facts if terms[fact[2]].kind == TermKind.LITERAL]
    return pl.DataFrame(rows, dict.fromkeys("spo", pl.String), orient="row")


def stored_links(kb: KnowledgeBase, table: Table, base: str) -> Iterator[Triples]:
    """The links that a table's rows have in the KB, whichever tables it was once loaded with."""
    properties = _under(kb, list(kb.relations()), iri(base, "property", ""))
    if next(table.rows.blocks([SUBJECT]))[SUBJECT][0].startswith(iri(base, "node", "")):
        # A graph's other links are its edge files' to remove.
        own = {name for field in table.columns for name in (field, relation_of(field, table, field))}
        properties = {node: name for node, name in properties.items() if name in own}
    linking = {iri(base, "property", name): node for node, name in properties.items()}
    for block in table.rows.blocks([SUBJECT]):
        subjects = list(kb.find(block[SUBJECT].to_list()).values())
        for name, node in linking.items():
            pairs = _pairs(kb, subjects, node, TermKind.IRI)
            yield Triples(pairs.select(s=SUBJECT, p=pl.lit(name), o="o", qualifier=pl.lit(None, pl.String)))
