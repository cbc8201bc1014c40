"""Asks the engine how each class uses the properties that may hold its members' names."""

from collections import defaultdict
from contextlib import suppress

from kbqa.errors import TooMuchWork
from kbqa.store.endpoint.reader import Reader
from kbqa.store.endpoint.survey import Survey
from kbqa.store.format import ISO_DATE, NUMBER
from kbqa.store.naming.rules import NameRule, Usage, choose_rules, suggested_role
from kbqa.store.naming.vocabulary import ALIAS_PROPERTIES, LABEL_PROPERTIES
from kbqa.store.plans.sparql_terms import iri, string
from kbqa.terms import TYPE_RELATIONS, TermKind

_FACTS_READ = 20_000
_CANDIDATES = 40
_CLASSES_EACH = 200

_COLUMNS = "?class ?holders ?labelled ?values ?facts ?numbers ?letters ?longest"
_AGGREGATES = f"""?class (COUNT(DISTINCT ?s) AS ?holders) (COUNT(DISTINCT ?named) AS ?labelled)
    (COUNT(DISTINCT ?text) AS ?values) (COUNT(*) AS ?facts)
    (SUM(IF(REGEX(STR(?text), {string(f"{NUMBER}|{ISO_DATE}")}), 1, 0)) AS ?numbers)
    (SUM(STRLEN(STR(?text))) AS ?letters) (MAX(STRLEN(STR(?text))) AS ?longest)"""


def infer_name_rules(reader: Reader, survey: Survey) -> list[NameRule]:
    """The rules for every class, each class's best first."""
    term, candidates = reader.nodes.term, []
    for relation, pairs in survey.samples.items():
        texts = [term(end).value for _, end in pairs if term(end).kind == TermKind.LITERAL]
        own = term(relation).value
        if own not in (*LABEL_PROPERTIES, *ALIAS_PROPERTIES) and (suggested := suggested_role(own, texts, len(pairs))):
            candidates.append((relation, own, *suggested))
    candidates = sorted(candidates, key=lambda each: -survey.facts[each[0]])[:_CANDIDATES]

    def any_of(iris: tuple[str, ...]) -> str:
        return "|".join(iri(each) for each in iris if reader.nodes.iri(each) in survey.facts) or iri(iris[0])

    selections = [
        (
            _AGGREGATES,
            f"""{{ {{ SELECT DISTINCT ?s ?text ?class ?named WHERE {{
                {{ SELECT ?s ?text WHERE {{ ?s {iri(own)} ?text FILTER(isLiteral(?text)) }} LIMIT {_FACTS_READ} }}
                OPTIONAL {{ ?s {any_of(TYPE_RELATIONS)} ?class }}
                OPTIONAL {{ ?s {any_of(LABEL_PROPERTIES)} ?label }}
                BIND(IF(BOUND(?label), ?s, ?label) AS ?named) }} }} }}
            GROUP BY ?class ORDER BY DESC(?facts) LIMIT {_CLASSES_EACH}""",
        )
        for _, own, _, _ in candidates
    ]
    usages: dict[str | None, list[Usage]] = defaultdict(list)
    with suppress(TooMuchWork):
        found = reader.branches(_COLUMNS, selections, _CLASSES_EACH)
        for (relation, own, role, owner), (rows, _) in zip(candidates, found, strict=True):
            for class_, *counts in rows:
                if all(counts) and (not class_ or term(class_).kind == TermKind.IRI):
                    holders, labelled, values, facts, numbers, letters, longest = map(reader.number, counts)
                    # Of a class whose facts were only sampled, no more members are known than those seen.
                    members = survey.classes.get(class_, 0) if survey.facts[relation] < _FACTS_READ else holders
                    usage = Usage(
                        own, role, owner, members, holders, labelled, values, facts, numbers, letters / facts, longest
                    )
                    usages[term(class_).value if class_ else None].append(usage)
    return [rule for of_class in sorted(usages, key=str) for rule in choose_rules(of_class, usages[of_class])]
