"""An endpoint's schema in the user's cache, so that only the first question of a day pays for reading it."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import user_cache_path

from kbqa.plan import Edge
from kbqa.store.endpoint.address import Address
from kbqa.store.endpoint.engine import Engine, Traits
from kbqa.store.endpoint.neighbours import About, Ends
from kbqa.store.endpoint.nodes import Nodes
from kbqa.store.endpoint.reader import Reader
from kbqa.store.endpoint.schema import Schema
from kbqa.store.endpoint.survey import Survey
from kbqa.store.endpoint.transport import Transport
from kbqa.store.naming.rules import NameRule
from kbqa.terms import Term, TermKind

_FORMAT = 1


def schema_path(address: Address) -> Path:
    return user_cache_path("kbqa") / "endpoints" / f"{address.cache_key}-{_FORMAT}.json"


def save(reader: Reader, schema: Schema) -> None:
    """Write the file, which only its owner can read. A cache that cannot be written is done without."""
    survey = schema.survey
    about = [
        (node, known.listed, [(*edge, *ends) for edge, ends in list(known.ends.items())])
        for node in schema.described.copy()
        for known in [schema.neighbours.of(node)]
    ]
    nodes = {*survey.facts, *survey.classes, *(n for pairs in survey.samples.values() for pair in pairs for n in pair)}
    nodes.update(n for node, _, edges in about for relation, _, ends, _ in edges for n in (node, relation, *ends))
    nodes.update(node for node, _, _ in about)
    nodes.update([n for node in nodes for edge, end in reader.nodes.known(node).facts for n in (edge.relation, end)])
    content = {
        "traits": asdict(reader.engine.traits),
        "survey": vars(survey),
        "terms": [reader.nodes.known(node) for node in nodes],
        "about": about,
    }
    path = schema_path(reader.engine.address)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
            try:
                draft.write(json.dumps(content))
                draft.close()
                Path(draft.name).replace(path)
            finally:
                Path(draft.name).unlink(missing_ok=True)


def load(transport: Transport, seconds: float, nodes: Nodes) -> tuple[Reader, Schema] | None:
    """What `save` wrote, or None if the file is missing or damaged."""
    try:
        content = json.loads(schema_path(transport.address).read_bytes())
        for (kind, *rest), facts in content["terms"]:
            nodes.add(Term(TermKind(kind), *rest), tuple((Edge(*edge), end) for edge, end in facts))
        survey = Survey(**content["survey"])
        survey.facts = {int(node): count for node, count in survey.facts.items()}
        survey.classes = {int(node): count for node, count in survey.classes.items()}
        survey.samples = {int(node): list(map(tuple, pairs)) for node, pairs in survey.samples.items()}
        survey.rules = [NameRule.from_json(list(rule)) for rule in survey.rules]
        reader = Reader(Engine(transport, seconds, Traits(**content["traits"])), nodes)
        schema = Schema(reader, survey)
        for node, listed, edges in content["about"]:
            known = {Edge(relation, inverse): Ends(*ends) for relation, inverse, *ends in edges}
            schema.neighbours.about[node] = About(known, listed)
            schema.described.add(node)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return reader, schema
