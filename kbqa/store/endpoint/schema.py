"""An endpoint's relations and classes, with the facts that describe them, read ahead in a few large batches."""

import re
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

from kbqa.plan import Edge
from kbqa.store.endpoint.name_usage import infer_name_rules
from kbqa.store.endpoint.neighbours import Neighbours
from kbqa.store.endpoint.reader import VALUES_PER_QUERY, Reader, batches
from kbqa.store.endpoint.survey import IDENTIFYING, Survey, Surveyor
from kbqa.store.format import NUMBER
from kbqa.store.naming.vocabulary import ALIAS_PROPERTIES, DIRECT_CLAIM, LABEL_PROPERTIES, SCHEMA_RELATIONS
from kbqa.store.plans.sparql_terms import iri, string
from kbqa.store.protocol import RelationInfo
from kbqa.terms import SUBCLASS_RELATIONS, TYPE_RELATIONS, Node, Term, TermKind

# The commonest relations are read ahead, and the others when a question meets them.
_READ_AHEAD = 200
# Up to this many triples, going through them all is quick enough for each look-up of a name.
SCANNABLE = 200_000
_PER_NODE = 64
_DEEPEST = 32
_CLASSES_VISITED = 24
_MEMBERS = 128


class Schema(Mapping[Node, RelationInfo]):
    """As a mapping, it is the relations met so far: all of them, unless the KB is big."""

    def __init__(self, reader: Reader, survey: Survey) -> None:
        self.survey = survey
        self.neighbours = Neighbours(reader)
        # The nodes whose facts belong to the schema, and are kept on disk with it.
        self.described: set[Node] = set()
        self.has_grown = False
        self._reader = reader
        self._surveyor = Surveyor(reader)
        self._subclasses: dict[tuple[Node, Node], list[Node]] | None = None
        self._set_filters()

    def __getitem__(self, relation: Node) -> RelationInfo:
        return RelationInfo(self.survey.facts[relation], cast(Any, _Sample(self, relation)))

    def __iter__(self) -> Iterator[Node]:
        return iter(list(self.survey.facts))

    def __len__(self) -> int:
        return len(self.survey.facts)

    @property
    def is_big(self) -> bool:
        return self.survey.rows is None

    @property
    def is_scannable(self) -> bool:
        return self.survey.rows is not None and self.survey.rows <= SCANNABLE

    def among(self, iris: Iterable[str]) -> list[Node]:
        """Those of some well-known relations that the KB has."""
        return [node for node in map(self._reader.nodes.iri, iris) if node in self.survey.facts]

    def name_properties(self) -> list[Node]:
        inferred = (iri for rule in self.survey.rules for iri in rule.properties)
        return self.among(dict.fromkeys((*LABEL_PROPERTIES, *ALIAS_PROPERTIES, *inferred)))

    def identify(self, nodes: Collection[Node]) -> None:
        """Fetch the names and classes of nodes together, since whoever wants the one soon wants the other."""
        identifying = [*self.name_properties(), *self.among(IDENTIFYING)]
        self.neighbours.fetch(nodes, identifying, False, _PER_NODE)

    def classes_of(self, node: Node) -> list[Node]:
        return [end for typing in self.among(TYPE_RELATIONS) for end in self.neighbours.seen(node, Edge(typing))]

    def sample(self, relation: Node) -> list[tuple[Node, ...]]:
        if relation not in self.survey.samples:
            self._add_samples([relation])
        return self.survey.samples[relation]

    def subclasses(self, class_: Node, relation: Node) -> list[Node]:
        """The direct subclasses among the classes that the survey met."""
        if self._subclasses is None:
            below: dict[tuple[Node, Node], list[Node]] = {}
            for node in sorted(self.described.copy()):
                for each in self.among(SUBCLASS_RELATIONS):
                    for above in self.neighbours.seen(node, Edge(each)):
                        below.setdefault((above, each), []).append(node)
            self._subclasses = below
        return self._subclasses.get((class_, relation), [])

    # Reading.

    def make_survey(self) -> None:
        survey, surveyor = self.survey, self._surveyor
        if not self.is_big:
            surveyor.count_all(survey)
        if self.is_big:
            surveyor.sample_all(survey)
        self._add_samples(dict.fromkeys([*self.name_properties(), *self.among([DIRECT_CLAIM]), *self._commonest()]))
        self._note_forms()
        self._set_filters()
        if self.is_big:
            self._look_around()
        survey.rules = infer_name_rules(self._reader, survey)
        self._describe_relations(self._commonest())
        self._describe_classes()
        sampled = {node for pairs in survey.samples.values() for pair in pairs for node in pair}
        sampled |= self._some_members()
        self.identify(sampled)
        self.described |= sampled
        self._set_filters()
        survey.made = time.time()

    def meet(self, relations: Collection[Node]) -> None:
        """Get ready, in one go, for what will be asked of each of these relations in turn."""
        new = sorted({relation for relation in relations if None in self.neighbours.of(relation).listed})
        if uncounted := sorted({*relations} - self.survey.facts.keys()):
            self.survey.facts = self.survey.facts | self._surveyor.count_facts(uncounted)
            self.described.update(uncounted)
            self.has_grown = True
        if new:
            self._describe_relations(new)

    def climb(self, classes: Iterable[Node]) -> set[Node]:
        """The classes and their superclasses, each identified, at one query for each level."""
        reached = level = set(classes)
        for _ in range(_DEEPEST):
            self.identify(level)
            edges = [Edge(relation) for relation in self.among(SUBCLASS_RELATIONS)]
            level = {end for node in level for edge in edges for end in self.neighbours.seen(node, edge)} - reached
            if not level:
                break
            reached = reached | level
        return reached

    def _commonest(self) -> list[Node]:
        return [relation for relation, _ in Counter(self.survey.facts).most_common(_READ_AHEAD)]

    def _add_samples(self, relations: Collection[Node]) -> None:
        new = [relation for relation in relations if relation not in self.survey.samples]
        self.survey.samples = self.survey.samples | self._surveyor.samples(new, spread=self.is_scannable)
        self.has_grown = True

    def _largest_classes(self) -> list[Node]:
        return [class_ for class_, _ in Counter(self.survey.classes).most_common(_CLASSES_VISITED)]

    def _some_members(self) -> set[Node]:
        """The search compares an entity with others of its class, in nearly every question."""
        edges = [Edge(typing, True) for typing in self.among(TYPE_RELATIONS)]
        found = (self.neighbours.follow(self._largest_classes(), edge, _MEMBERS) for edge in edges)
        return {member for part in found for members in part.values() for member in members}

    def _look_around(self) -> None:
        """An engine lists its first triples by relation or by class, so more are found from the nodes in them."""
        survey = self.survey
        sampled = {node for pairs in survey.samples.values() for pair in pairs[:8] for node in pair}
        self.identify(sampled)
        met = Counter(class_ for node in sorted(sampled) for class_ in self.classes_of(node))
        self._surveyor.add_classes(survey, (class_ for class_, _ in met.most_common()))
        largest = self._largest_classes()
        for typing in self.among(TYPE_RELATIONS):
            members = [ends[0] for ends in self.neighbours.follow(largest, Edge(typing, True), 1).values()]
            found = {edge.relation for edges in self.neighbours.edges(members, 1).values() for edge in edges}
            survey.facts = survey.facts | self._surveyor.count_facts(sorted(found - survey.facts.keys()))
        self._add_samples(self._commonest())

    def _describe_relations(self, relations: list[Node]) -> None:
        """Wikidata describes a relation on another node, so the facts of those are read too."""
        claims = [Edge(relation, True) for relation in self.among([DIRECT_CLAIM])]
        self._read_descriptions(relations)
        entities = [end for node in relations for edge in claims for end in self.neighbours.seen(node, edge)]
        self._read_descriptions(entities)
        nodes = {*relations, *entities}
        nodes |= {end for node in nodes for ends in list(self.neighbours.of(node).ends.values()) for end in ends.nodes}
        self.identify(nodes)
        self.described |= nodes
        self.has_grown = True

    def _read_descriptions(self, nodes: list[Node]) -> None:
        """A big KB says far more of a relation than its wording needs, so only its texts and schema are read."""
        if not self.is_big:
            return self.neighbours.list_edges(nodes, _PER_NODE)
        reader, schema = self._reader, ", ".join(map(iri, (*SCHEMA_RELATIONS, TYPE_RELATIONS[0])))
        self.neighbours.fetch(nodes, self.among(SCHEMA_RELATIONS), True, _PER_NODE)
        for batch in batches(nodes, VALUES_PER_QUERY // 4):
            body = f"{reader.values('?node', batch)} ?node ?relation ?end {self.neighbours.end_filter}"
            wanted = f'FILTER(?relation IN ({schema}) || isLiteral(?end) && (LANG(?end) != "" || {self._is_plain()}))'
            self.neighbours.keep(reader.select("?node ?relation ?end", f"{body} {wanted}").rows, False)
            for node in batch:
                self.neighbours.of(node).listed = [False, False]

    def _is_plain(self) -> str:
        return "false" if self.survey.direct_claims else "true"

    def _describe_classes(self) -> None:
        survey, reader = self.survey, self._reader
        hierarchy = self.among(SUBCLASS_RELATIONS)
        classes = set(survey.classes)
        if hierarchy:
            body = f"{reader.values('?relation', hierarchy)} ?node ?relation ?end"
            survey.knows_hierarchy = sum(survey.facts[relation] for relation in hierarchy) < reader.most_rows
            if survey.knows_hierarchy:
                rows, survey.knows_hierarchy = reader.select("?node ?relation ?end", body)
                classes.update(node for node, _, _ in rows)
        self.described |= self.climb(classes)

    def _note_forms(self) -> None:
        """Learn from the samples how this KB writes its texts and numbers."""
        survey, term = self.survey, self._reader.nodes.term
        ends = [term(end) for pairs in survey.samples.values() for _, end in pairs]
        literals = [end for end in ends if end.kind == TermKind.LITERAL]
        numbers = Counter(end.datatype for end in literals if end.datatype and re.match(NUMBER, end.value))
        survey.number_types = [datatype for datatype, _ in numbers.most_common(8)]
        names = [term(end) for relation in self.name_properties() for _, end in survey.samples[relation]]
        survey.text_forms = _text_forms([end for end in literals if end.value[:1].isalpha()], names)
        for relation in self.among([DIRECT_CLAIM]):
            survey.direct_claims = re.sub(r"[^/]*$", "", term(survey.samples[relation][0][1]).value)
        if self._reader.virtuoso:
            words = (word for end in [*names, *literals] for word in re.findall("[A-Za-z]{6,}", end.value)[:1])
            survey.has_text_index = self._surveyor.has_text_index(list(dict.fromkeys(words))[:4])

    def _set_filters(self) -> None:
        survey, neighbours = self.survey, self.neighbours
        neighbours.common_relations = self._commonest()
        if self.is_big and survey.text_forms:
            # An entity there has its label and description in hundreds of languages.
            languages = {"", "en", "mul", *(language for language, _ in survey.text_forms if language)}
            listed = ", ".join(map(string, sorted(languages)))
            neighbours.end_filter = f"FILTER(!isLiteral(?end) || LCASE(LANG(?end)) IN ({listed}))"
        if self.is_big and survey.direct_claims:
            # A Wikibase repeats each fact as a statement, and links its entities to pages.
            direct = f"STRSTARTS(STR(?relation), {string(survey.direct_claims)})"
            neighbours.relation_filter = f'FILTER({direct} || isLiteral(?end) && LANG(?end) != "")'


def _text_forms(texts: list[Term], names: list[Term]) -> list[tuple[str | None, str | None]]:
    """The languages and datatypes under which to look a text up: English or none, and what the names use most."""
    forms = Counter((text.language, text.datatype) for text in texts)
    ours = [form for form, _ in forms.most_common() if (form[0] or "en").split("-")[0] in ("en", "mul")]
    usual = [(language, None) for language, n in Counter(name.language for name in names).items() if 2 * n > len(names)]
    return list(dict.fromkeys([("en", None), (None, None), *usual, *ours[:4]]))


class _Sample(Sequence[tuple[Node, ...]]):
    """A relation's sample, fetched when first read: most callers want only the count beside it."""

    def __init__(self, schema: Schema, relation: Node) -> None:
        self._schema = schema
        self._relation = relation

    def __getitem__(self, index: Any) -> Any:
        return self._schema.sample(self._relation)[index]

    def __len__(self) -> int:
        return len(self._schema.sample(self._relation))
