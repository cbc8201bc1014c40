"""Whether a question wants one level of a hierarchy, or all of them."""

import re

from kbqa.answer.samples import Hop, Route
from kbqa.model.words import Sentence
from kbqa.relation.other_names import is_taxonomic
from kbqa.relation.schema import Schema

# "Direct" alone may be the verb.
_DIRECT = re.compile(r"\b(directly|immediate(ly)?|direct (parts?|parents?|child(ren)?|sub\w*|super\w*))\b")
_ANY_DEPTH = re.compile(r"^(is|are|does|do)\b|\b(all|any|every|indirect(ly)?|ancestors?|descendants?|than)\b")
# These name the link itself, where "under X" or "a kind of X" does not.
_LINK = re.compile(r"\b(parents?|child(ren)?|broader|narrower|(sub|super) ?(class|type|propert|topic)\w*)\b")


class Depth:
    def __init__(self, schema: Schema, sentence: Sentence) -> None:
        self._schema = schema
        text = " ".join(filter(None, sentence.keys))
        self._is_direct = bool(_DIRECT.search(text)) and "indirect" not in text
        self._names_link = bool(_LINK.search(text)) and not _ANY_DEPTH.search(text)

    def cut(self, route: Route) -> Route:
        if not (self._is_direct or self._names_link) or not any(map(self._is_one_level, route.hops)):
            return route
        return Route(route.source, tuple(_single(hop) if self._is_one_level(hop) else hop for hop in route.hops))

    def _is_one_level(self, hop: Hop) -> bool:
        label = self._schema.relation(hop.step.edge.relation).words.label
        return hop.step.repeated and (self._is_direct or is_taxonomic(label))


def _single(hop: Hop) -> Hop:
    return hop._replace(step=hop.step._replace(repeated=False))
