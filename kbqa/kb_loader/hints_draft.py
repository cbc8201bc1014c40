"""Drafts a hints file from what a KB holds."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from kbqa.names import local_name
from kbqa.plan import Edge
from kbqa.store.protocol import KnowledgeBase, NodeInfo
from kbqa.terms import TYPE_RELATIONS, Node, TermKind

_EXAMPLES = 2
_EXAMPLE_WIDTH = 40

Wordings = Mapping[str, Sequence[str]]


def draft_hints(store: KnowledgeBase) -> str:
    """TOML that holds the KB's present hints, and a line to uncomment for each other relation and class."""
    hints = store.hints()
    lists = [
        ("names", hints.names, "Properties whose values are names, best first."),
        ("hide", hints.hide, "Properties that no answer may use or show."),
        ("scope", hints.scope, "Names for all that the KB covers, such as the company whose data it is."),
    ]
    lines = [
        "# Hints for kbqa. Edit this file, then apply it with `kbqa load --hints FILE`.",
        "# A key is an IRI, a local name or a label. Its value is the other wordings that people use for it.",
    ]
    for key, values, meaning in lists:
        lines += ["", f"# {meaning}", f"{key} = {_toml(list(values))}"]
    lines += ["", "[relations]", *_entries(store, _relation_comments(store), hints.relations)]
    lines += ["", "[classes]", *_entries(store, _class_comments(store), hints.classes)]
    lines += ["", "[entities]", '# "United Kingdom" = ["UK", "Britain"]']
    lines += [f"{_toml(iri)} = {_toml(list(wordings))}" for iri, wordings in hints.entities.items()]
    return "\n".join(lines) + "\n"


def _relation_comments(store: KnowledgeBase) -> dict[Node, str]:
    relations = sorted(store.relations().items(), key=lambda item: -item[1].facts)
    info = store.info({node for _, relation in relations for pair in relation.sample[:_EXAMPLES] for node in pair})
    return {
        node: f"{_counted(relation.facts, 'fact')}: "
        + "; ".join(f"{_shown(info[s])} -> {_shown(info[o])}" for s, o in relation.sample[:_EXAMPLES])
        for node, relation in relations
    }


def _class_comments(store: KnowledgeBase) -> dict[Node, str]:
    classes = dict(sorted(store.classes().items(), key=lambda item: -item[1]))
    members: dict[Node, list[Node]] = {}
    for typing in store.find(TYPE_RELATIONS).values():
        members |= store.follow(classes, Edge(typing, inverse=True), _EXAMPLES)
    info = store.info({member for some in members.values() for member in some})
    return {
        node: f"{_counted(count, 'member')}: " + "; ".join(_shown(info[member]) for member in members[node])
        for node, count in classes.items()
    }


def _entries(store: KnowledgeBase, comments: dict[Node, str], wordings: Wordings) -> Iterator[str]:
    info = store.info(comments)
    iris = {node: info[node].term.value for node in comments if info[node].term.kind == TermKind.IRI}
    uses = Counter(map(local_name, iris.values()))
    for node, iri in iris.items():
        key = local_name(iri) if uses[local_name(iri)] == 1 else iri
        entry = f"{key if re.fullmatch('[A-Za-z0-9_-]+', key) else _toml(key)} = {_toml(list(wordings.get(iri, ())))}"
        label = f"{_shown(info[node])}, " if info[node].label else ""
        yield f"{'' if iri in wordings else '# '}{entry}  # {label}{comments[node]}"
    for iri in sorted(wordings.keys() - iris.values()):
        yield f"{_toml(iri)} = {_toml(list(wordings[iri]))}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _shown(node: NodeInfo) -> str:
    text = node.label or ("[]" if node.term.kind == TermKind.BLANK else local_name(node.term.value))
    # A TOML comment may hold no control character.
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return text if len(text) <= _EXAMPLE_WIDTH else text[: _EXAMPLE_WIDTH - 3] + "..."


def _toml(value: str | list[str]) -> str:
    # JSON's strings and lists of strings are TOML's too.
    return json.dumps(value, ensure_ascii=False)
