"""Small stores for tests, with their nodes known by local name."""

from pathlib import Path
from tempfile import TemporaryDirectory

from kbqa.kb_loader import load
from kbqa.names import local_name
from kbqa.plan import Edge, Members, Named, Step
from kbqa.store.reading.sql import SqlStore
from kbqa.terms import RDF, RDFS, SKOS, XSD, TermKind

EX = "http://example.org/"
PREFIXES = (
    f"@prefix : <{EX}> . @prefix rdfs: <{RDFS}> . @prefix xsd: <{XSD}> . @prefix skos: <{SKOS}> ."
    " @prefix dbo: <http://dbpedia.org/ontology/> .\n"
)


def load_turtle(place, turtle, **options):
    with TemporaryDirectory() as folder:
        source = Path(folder, "facts.ttl")
        source.write_text(PREFIXES + turtle, encoding="utf-8")
        load([source], place, **options)
    return place


class SmallKb(SqlStore):
    def node(self, name):
        iri = {"a": RDF + "type", "label": RDFS + "label"}.get(name, EX + name)
        return self.find([iri])[iri]

    def given(self, *names):
        return Named(tuple(map(self.node, names)))

    def path(self, text):
        """Steps as in a SPARQL property path, with spaces between them: `^director|directed part_of+`."""
        steps = []
        for step in text.split():
            edges = [Edge(self.node(name.lstrip("^")), name[0] == "^") for name in step.rstrip("+").split("|")]
            steps.append(Step(edges[0], tuple(edges[1:]), step.endswith("+")))
        return tuple(steps)

    def members(self, *classes):
        return Members(self.given(*classes).nodes, *self.path("a"))

    def names(self, nodes):
        info = self.info(nodes)
        terms = [info[node].term for node in nodes]
        return [local_name(term.value) if term.kind == TermKind.IRI else term.value for term in terms]
