"""What a question says of its answer: "who" wants no number, and "which city" a city."""

import re

from kbqa.answer.moves import Move, State
from kbqa.answer.samples import DATE, ENTITY, NUMBER, TEXT, Sampler
from kbqa.model.words import FUNCTION_WORDS, Sentence, singular, word_set

# How a question may open, and the kinds of value that cannot answer it then.
_UNFIT = [
    (re.compile(r"(\w+ )?whom? "), NUMBER | DATE),
    (re.compile(r"when |(\w+ )?(what|which) (year|date|day|month) "), ENTITY),
    (re.compile(r"how (much|long|far|old|big|tall|wide|deep|high|heavy) "), ENTITY | DATE),
    (re.compile(r"how many "), TEXT | DATE),
]
# Nouns that go before "of" without naming a relation.
SORTS = word_set("type types kind kinds sort form example examples title titles amount order sum average terms part")


class Expectation:
    def __init__(self, sampler: Sampler, sentence: Sentence) -> None:
        self._sampler = sampler
        keys = sentence.keys
        text = " ".join((*filter(None, keys), ""))
        self._unfit = next((kinds for opening, kinds in _UNFIT if opening.match(text)), 0)
        # The word after "what" or "which", or the plural that opens "concerts in Leuven".
        after = [at + 1 for at, key in enumerate(keys[:2]) if key in ("what", "which") and at + 1 < len(keys)]
        self._at = next(iter(after), 0 if keys and keys[0] != singular(keys[0]) else None)
        noun = "" if self._at is None else keys[self._at]
        self._noun = "" if noun in FUNCTION_WORDS or noun in SORTS or noun == "names" else singular(noun)

    def is_unfit(self, state: State) -> bool:
        """Whether a plan lists the wrong kind of value. A year is both a number and a date."""
        return bool(state.sample and state.moves[-1].op == "list" and not state.sample.kind & ~self._unfit)

    def is_owed(self, state: State) -> bool:
        """Whether a plan has yet to reach what is asked for, as a birth place is not "what country ...?"."""
        schema, sample, at = self._sampler.schema, state.sample, self._at
        if at is None or not (self._noun and schema.is_small and sample and sample.kind == ENTITY):
            return False
        if len(state.moves) < 2 or any(start <= at < end for start, end in state.spans):
            return False
        worded = (wording for move in state.moves if move.option for wording in move.option.wordings)
        classes = (wording for class_ in sample.any_class for wording in schema.class_wordings(class_))
        return not any(each and self._noun in map(singular, each.name.split()) for each in (*worded, *classes))

    def is_met_by(self, step: Move) -> bool:
        option = step.option
        if option is None or step.op != "follow" or step.lacking or len(step.edges) > 1:
            return False
        # A `grape variety` is a grape, but a `grape harvest date` is not.
        names = (option.target, None if step.edges[0].inverse else option.last)
        return any(name and self._noun in map(singular, name.name.split()[-2:]) for name in names)
