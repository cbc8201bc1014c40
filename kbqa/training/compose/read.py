"""Worlds from KBs that were converted from tables, worded from their table and column names."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import pyoxigraph as ox

from kbqa.names import identifier_words, local_name
from kbqa.terms import RDF, RDFS
from kbqa.training.compose.english import PREPOSITIONS, Verb, singular
from kbqa.training.compose.lexicon import LinkEntry, MeasureEntry, lexicon
from kbqa.training.compose.schema import Graph, Kind, Measure, Node
from kbqa.training.compose.world import World

_SPELLED_OUT = {
    "fname": "first name",
    "lname": "last name",
    "num": "number",
    "no": "number",
    "dept": "department",
    "dob": "date of birth",
    "bdate": "birth date",
    "qty": "quantity",
    "addr": "address",
    "emp": "employee",
    "mgr": "manager",
    "stu": "student",
    "cust": "customer",
    "ref": "",
}
_SHORT_WORDS = re.compile(
    "id|of|in|to|by|on|at|age|sex|day|end|job|car|dog|pet|zip|fee|win|use|top|lot|bus|gas|pay|log|url"
)
_PEOPLE = re.compile(
    r"(person|student|employee|staff|faculty|customer|member|owner|player|teacher|pilot|driver|singer|manager|author"
    r"|artist|architect|climber|conductor|wrestler|swimmer|visitor|user|professional|journalist|editor|scientist"
    r"|engineer|coach|gymnast|entrepreneur|candidate|resident|technician|host|actor|captain|representative)$"
)
_DATE = re.compile(r"[12]\d{3}-(0[1-9]|1[0-2])-[0-3]\d")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_BELONGS = tuple(map(Verb.parse, ("belong to", "is associated with")))
_INVOLVED = tuple(map(Verb.parse, ("have", "is associated with", "is linked to")))

Column = dict[Node, Node]


def _wording(iri: str) -> str:
    """A table or column name as words, or nothing if it is too cryptic to say."""
    text = " ".join(_SPELLED_OUT.get(word, word) for word in identifier_words(local_name(iri))).strip()
    text = re.sub(r"^number (?!of)", "number of ", text)
    words = text.split()
    sayable = all(_SHORT_WORDS.fullmatch(w) or (len(w) > 3 and w.isalpha() and re.search("[aeiouy]", w)) for w in words)
    return text if sayable and len(words) < 5 else ""


@cache
def _known_measures() -> dict[str, MeasureEntry]:
    """The lexicon's measures by their main noun and by any noun of several words; other synonyms are too vague."""
    known: dict[str, MeasureEntry] = {}
    for entry in lexicon().measures.values():
        for noun in (entry.nouns[0], *(noun for noun in entry.nouns if " " in noun)):
            for word in ("year", "date"):
                known.setdefault(noun.replace("%", word), entry)
    return known


def _measure(relation: str, nouns: tuple[str, ...], column: Column) -> Measure | None:
    """The column as a measure, if it holds numbers or dates."""
    texts = {node: value.label for node, value in column.items()}
    dates = {node: text[:10] for node, text in texts.items() if _DATE.match(text)}
    if len(dates) == len(texts):
        values, flags = {node: float(date[:4]) for node, date in dates.items()}, "d"
    elif all(_NUMBER.fullmatch(text) for text in texts.values()):
        values, dates, flags = {node: float(text) for node, text in texts.items()}, {}, "t"
        if re.search(r"\byear\b|^\w+ed$", nouns[0]) and all(1000 < value < 2100 for value in values.values()):
            flags = "d"
            nouns = tuple(f"year {noun}" if re.fullmatch(r"\w+ed", noun) else noun for noun in nouns)
        elif re.search(r"id$|code|phone|zip|(?<!total) number$|gender|sex", nouns[0]):
            flags = "i"
    else:
        return None
    words = MeasureEntry(nouns, flags)
    known = _known_measures().get(nouns[-1])
    if known and known.is_date == words.is_date and flags != "i":
        # A table's units are unknown, so wording that names one is left out.
        verbs = tuple(
            verb for verb in known.verbs if not known.unit or known.unit == "years" or verb.rest.endswith("{}")
        )
        words = replace(known, nouns=nouns, unit="", verbs=verbs)
    elif flags == "t" and nouns[-1].startswith("number of "):
        words = replace(words, verbs=(Verb.parse("have {} " + nouns[-1].removeprefix("number of ")),))
    elif flags == "d" and (done := re.fullmatch(r"(?:date|year) (\w+ed)|(\w+ed) (?:date|year)", nouns[-1])):
        words = replace(words, verbs=(Verb.parse(f"was {done[1] or done[2]}"),))
    return Measure(words, ((relation, False),), values, dates)


class _Reader:
    def __init__(self, triples: list[ox.Triple]) -> None:
        self.graph = Graph()
        self.kinds: list[Kind] = []
        self.kind_of: dict[Node, Kind] = {}
        self.columns: dict[Kind, dict[str, Column]] = defaultdict(lambda: defaultdict(dict))
        nodes: dict[object, Node] = {}
        tables: dict[str, Kind] = {}
        for triple in triples:
            subject, relation, value = triple.subject, triple.predicate.value, triple.object
            if not isinstance(subject, ox.NamedNode) or not isinstance(value, ox.NamedNode | ox.Literal):
                continue
            node = nodes.setdefault(subject, Node("", subject.value))
            if relation == RDF + "type":
                noun = singular(_wording(value.value))
                naming = "person" if _PEOPLE.search(noun) else "row"
                self.kind_of[node] = tables.setdefault(value.value, Kind((noun,), naming, [], value.value))
                self.kind_of[node].members.append(node)
            elif relation == RDFS + "label":
                node.label = value.value
            elif node in self.kind_of:
                new = Node("", value.value) if isinstance(value, ox.NamedNode) else Node(value.value)
                end = self.columns[self.kind_of[node]][relation][node] = nodes.setdefault(value, new)
                self.graph.add(node, (relation, False), end)
        for node, kind in self.kind_of.items():
            # A row without a name is labelled with its table and key, which nobody would say.
            if node.label.startswith(local_name(str(kind.iri)) + " ") or not _quotable(node.label):
                node.label = ""

    def read(self) -> list[Kind]:
        for kind, columns in self.columns.items():
            keys = {relation: self.kind_of.get(next(iter(column.values()))) for relation, column in columns.items()}
            targets = {relation: target for relation, target in keys.items() if target and target.nouns[0]}
            if len(set(targets.values())) == len(targets) == 2 and not kind.members[0].label:
                (first, source), (second, target) = targets.items()
                link = LinkEntry("", "", verbs=_INVOLVED, back_verbs=_INVOLVED)
                self.graph.connect(source, target, ((first, True), (second, False)), link, True)
                if len(columns) < 4:
                    continue
            if not kind.nouns[0] or kind.nouns[0].split()[-1] in PREPOSITIONS:
                continue
            self.kinds.append(kind)
            counts = Counter(targets.values())
            for relation, column in columns.items():
                if relation in targets:
                    self._add_key(kind, relation, targets[relation], counts[targets[relation]] == 1)
                elif not any(value.iri for value in column.values()):
                    self._add_column(kind, relation, column)
        return self.kinds

    def _add_key(self, kind: Kind, relation: str, target: Kind, sole: bool) -> None:
        words = _wording(relation)
        # "custid" is no word, with or without its ending.
        noun = "" if re.search(r"\Bid$", words) else singular(re.sub(" ?(id|code|number)$", "", words))
        plain = sole and kind is not target
        if not noun or noun.split()[-1] in PREPOSITIONS or (plain and noun in target.nouns[0]):
            if not plain:
                return
            noun = target.nouns[0]
        verbs = _BELONGS if plain and noun == target.nouns[0] and not kind.is_person else ()
        self.graph.connect(kind, target, ((relation, False),), LinkEntry("", "", "", (noun,), verbs=verbs), plain)

    def _add_column(self, kind: Kind, relation: str, column: Column) -> None:
        noun, path = _wording(relation), ((relation, False),)
        # A row may be labelled by something that is not its own name, such as its manager's.
        qualifiers = set(noun.split()) - {"name", "title", "full", *kind.nouns[0].split()}
        if not qualifiers and all(node.label == value.label for node, value in column.items()):
            kind.name_path = kind.name_path or path
            return
        if not noun or noun.split()[-1] in PREPOSITIONS:
            return
        nouns = tuple(dict.fromkeys((noun, noun.removeprefix(f"{kind.nouns[0]} "))))
        if measure := _measure(relation, nouns, column):
            kind.measures.append(measure)
            return
        values = [value for value in dict.fromkeys(column.values()) if _quotable(value.label)]
        if not values:
            return
        target = Kind(nouns[:1], "value" if len(values) < len(column) else "code", values)
        link = LinkEntry("", "", nouns=nouns)
        for known in lexicon().links.values():
            if known.nouns[:1] == nouns[-1:] and known.object != "self":
                link = replace(known, nouns=nouns, back_nouns=(), flags=known.flags.replace("a", "~"))
                break
        self.graph.connect(kind, target, path, link, True)
        self.kinds.append(target)


def _quotable(text: str) -> bool:
    return 0 < len(text) < 50 and text == " ".join(text.split()) and any(letter.isalnum() for letter in text)


def read_world(path: str | Path) -> World:
    """The world of a Turtle file with a class for each table and a relation for each column name."""
    triples = [quad.triple for quad in ox.parse(path=path, format=ox.RdfFormat.TURTLE, lenient=True)]
    return World(_Reader(triples).read(), [f"{triple} ." for triple in triples], typed=True)
