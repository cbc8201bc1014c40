"""Small random KBs, each from one domain of the lexicon and in one schema style."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from random import Random

from kbqa.terms import RDF, RDFS, XSD
from kbqa.training.compose.draft import T
from kbqa.training.compose.english import Verb
from kbqa.training.compose.lexicon import ClassEntry, Domain, LinkEntry, MeasureEntry, lexicon
from kbqa.training.compose.naming import NamePool, member_names
from kbqa.training.compose.schema import Graph, Kind, Measure, Node, Path, Step
from kbqa.training.compose.style import Style, literal
from kbqa.training.compose.world import World

# The members of a domain's first class, its second, and so on. Later classes are small, so that they are shared.
_SIZES = (64, 32, 18, 12, 9)


def invented_world(seed: int, names: NamePool) -> World:
    """A random KB. Consecutive seeds go through the domains in turn."""
    domains = lexicon().domains
    return _Inventor(domains[seed % len(domains)], Random(seed), names).world()


def _echoing(link: LinkEntry, identifier: str) -> LinkEntry:
    """Repeat the wordings that echo the stored identifier, so that about half of all questions use its words."""
    stems = [word[:4] for word in identifier.split() if len(word) > 3]

    def weighted(options: tuple[T, ...], text: Callable[[T], str]) -> tuple[T, ...]:
        return options + 2 * tuple(option for option in options if any(stem in text(option) for stem in stems))

    return replace(
        link,
        nouns=weighted(link.nouns, str),
        back_nouns=weighted(link.back_nouns, str),
        verbs=weighted(link.verbs, Verb.finite),
        back_verbs=weighted(link.back_verbs, Verb.finite),
    )


class _Inventor:
    def __init__(self, domain: Domain, rng: Random, pool: NamePool) -> None:
        self.domain, self.rng, self.pool = domain, rng, pool
        self.style = Style(rng, domain.name)
        self.graph = Graph()
        self.kinds: dict[str, Kind] = {}
        self.texts: dict[str, Node] = {}
        # Shared entries keep one relation across classes, which is what makes `type` moves necessary.
        self.paths: dict[object, Path] = {}
        self.links: list[LinkEntry] = list(domain.links)

    def world(self) -> World:
        scale = self.rng.uniform(1, 1.4) * (1.5 if len(self.domain.classes) < 3 else 1)
        for place, entry in enumerate(self.domain.classes):
            self._add_kind(entry, round(scale * _SIZES[min(place, len(_SIZES) - 1)]))
        stored = []
        # A link may bring in a shared class, and that class further links.
        for link in self.links:
            for key in (link.subject, link.object):
                if key not in self.kinds:
                    self._add_kind(lexicon().classes[key], 6 if key == "country" else 12)
            stored.append((link, self._add_link(link)))
        between = Counter(frozenset((link.subject, link.object)) for link in self.links)
        for link, path in stored:
            source, target = self.kinds[link.subject], self.kinds[link.object]
            sole = between[frozenset((link.subject, link.object))] == 1
            plain = source is not target and "x" not in link.flags and (sole or "p" in link.flags)
            self.graph.connect(source, target, path, _echoing(link, self.style.wording[path[-1][0]]), plain)
        return World(list(self.kinds.values()), self.style.triples, self.style.typed)

    def _add_kind(self, entry: ClassEntry, size: int) -> None:
        rng, style = self.rng, self.style
        size = {"code": 90, "value": rng.randint(5, 9)}.get(entry.naming, size)
        labels = member_names(entry, size, rng, self.pool)
        kind = self.kinds[entry.key] = Kind(entry.nouns, entry.naming, [])
        if entry.naming == "code" or (entry.naming == "value" and rng.random() < style.literal_categories):
            kind.members = [self.texts.setdefault(label, Node(label)) for label in labels]
            return
        if len(labels) > 25 and rng.random() < 0.4:
            labels[-1] = labels[0]
        kind.members = [Node(label, style.entity(label)) for label in labels]
        if style.typed:
            self._add_classes(kind, entry)
        for key in entry.extras:
            if rng.random() < 0.12:
                continue
            if key in lexicon().measures:
                self._add_measure(kind, key)
            else:
                link = lexicon().links[key]
                target = entry.key if link.object == "self" else link.object
                self.links.append(replace(link, subject=entry.key, object=target))

    def _add_classes(self, kind: Kind, entry: ClassEntry) -> None:
        style = self.style
        kind.iri = style.class_iri(entry.nouns)
        for noun in entry.subclasses if style.subclasses else ():
            subkind = Kind((noun,), kind.naming, [], style.class_iri((noun,)))
            style.state(str(subkind.iri), RDFS + "subClassOf", f"<{kind.iri}>")
            kind.subkinds.append(subkind)
        for place, node in enumerate(kind.members):
            stated = kind.subkinds[place % len(kind.subkinds)] if kind.subkinds and place % 7 else kind
            if stated is not kind:
                stated.members.append(node)
            style.state(str(node.iri), RDF + "type", f"<{stated.iri}>")

    def _measure_words(self, kind: Kind, words: MeasureEntry, years: bool) -> MeasureEntry:
        """The wording of a measure for one class, where an adjective belongs to the first measure that claims it."""
        more, less = words.more, words.less
        if "s" in words.flags:
            more, less = (*more, "large", "big"), (*less, "small")
        claimed = {word for other in kind.measures for word in other.words.more + other.words.less}
        return replace(
            words,
            nouns=tuple(noun.replace("%", "year" if years else "date") for noun in words.nouns),
            more=tuple(word for word in more if word not in claimed),
            less=tuple(word for word in less if word not in claimed),
        )

    def _add_measure(self, kind: Kind, key: str) -> None:
        rng, style = self.rng, self.style
        years = rng.random() < 0.55
        words = self._measure_words(kind, lexicon().measures[key], years)
        shared = (key, years or not words.is_date)
        if shared not in self.paths or not style.shares_relations:
            self.paths[shared] = ((style.measure(words, years, kind.nouns[0]), False),)
        measure = Measure(words, self.paths[shared], {})
        for node in kind.members:
            if rng.random() < 0.06:
                continue
            value = words.low * (words.high / words.low) ** rng.random()
            value = round(value, 1) if "f" in words.flags else int(value)
            text, datatype = str(value), "decimal" if "f" in words.flags else "integer"
            if words.is_date and not years:
                text = measure.dates[node] = f"{value}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
                datatype = "date"
            measure.values[node] = value
            term = literal(text, XSD + datatype if style.typed_literals else None)
            style.state(str(node.iri), measure.path[0][0], term)
        kind.measures.append(measure)

    def _pairs(self, link: LinkEntry) -> list[tuple[Node, Node]]:
        rng, flags = self.rng, link.flags
        subjects, objects = self.kinds[link.subject].members, self.kinds[link.object].members
        single = "1" in flags or self.kinds[link.object].naming == "code"
        pairs: list[tuple[Node, Node]] = []
        if subjects is objects:
            order = rng.sample(subjects, len(subjects))
            if single:
                pairs = list(zip(order[1:], order, strict=False))[:: 2 if "=" in flags else 1]
            else:
                # Each points to earlier ones only, so hierarchies have no cycles.
                for place, node in enumerate(order[1:], 1):
                    earlier = order[: place if "+" in flags else (place + 1) // 2]
                    pairs += [(node, other) for other in rng.choices(earlier, k=rng.randint(1, 1 + ("+" in flags)))]
        elif single:
            pairs = list(zip(subjects, rng.sample(objects, len(objects)), strict=False))
        else:
            weights = [rng.random() ** 1.5 + 0.03 for _ in objects]
            for node in subjects:
                count = rng.choice((1, 2, 2, 3)) if "+" in flags else 1
                pairs += [(node, other) for other in rng.choices(objects, weights, k=count)]
        pairs = [pair for pair in dict.fromkeys(pairs) if rng.random() > 0.08]
        return pairs + [(other, node) for node, other in pairs] if "=" in flags else pairs

    def _new_path(self, link: LinkEntry) -> Path:
        rng, style = self.rng, self.style
        source, target = self.kinds[link.subject], self.kinds[link.object]
        owner, many = source.nouns[0], "+" in link.flags
        if target.members[0].iri is None or "=" in link.flags:
            return ((style.link(link.nouns, (), link.verbs, many, owner), False),)
        if many and style.link_nodes and source is not target and link.nouns:
            last = (style.relation(list(link.nouns)), False)
            if rng.random() < 0.5:
                return (
                    style.relation([f"{link.nouns[0]} {word}" for word in ("entry", "record", "link")]),
                    False,
                ), last
            return (style.relation(list(link.back_nouns or source.nouns)), True), last
        if (link.back_nouns or link.back_verbs) and rng.random() < (0.15 if target.is_value else 0.42):
            return ((style.link(link.back_nouns, link.nouns, link.back_verbs, True, target.nouns[0]), True),)
        return ((style.link(link.nouns, link.back_nouns, link.verbs, many, owner), False),)

    def _add_link(self, link: LinkEntry) -> Path:
        shared = replace(link, subject="")
        if shared not in self.paths or not self.style.shares_relations:
            self.paths[shared] = self._new_path(link)
        path = self.paths[shared]
        for node, other in self._pairs(link):
            stops = [node, *(Node("", self.style.entity("")) for _ in path[1:]), other]
            for start, step, end in zip(stops, path, stops[1:], strict=False):
                self._add_edge(start, step, end)
        return path

    def _add_edge(self, start: Node, step: Step, end: Node) -> None:
        self.graph.add(start, step, end)
        subject, value = (end, start) if step[1] else (start, end)
        self.style.state(str(subject.iri), step[0], f"<{value.iri}>" if value.iri else literal(value.label))
