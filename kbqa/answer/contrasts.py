"""Words that look alike to an embedding but rule each other out. Where someone died is not where they were born."""

from collections.abc import Collection, Iterator, Sequence

from kbqa.model.words import singular, word_set

# Within a line, the sides are split by bars.
_CONTRASTS = [
    [word_set(side) for side in line.split("|")]
    for line in (
        "birth born birthday birthdate birthplace | death die died dead deathplace | hire hired",
        "start started starting begin began | end ended ending finish finished expire expiry",
        "open opened opening | close closed closing",
        "arrive arrived arrival | depart departed departure",
        "father dad | mother mum mom",
        "husband | wife",
        "brother | sister",
        "son | daughter",
        "latitude | longitude",
        "import imported | export exported",
        "win won | lose lost loss",
        "boil boiling | melt melting",
        "weight weigh heavy | height tall | width wide | depth deep",
        "email | phone telephone | fax",
    )
]


def contradicted(keys: Sequence[str], used: Sequence[bool], worded: Collection[str]) -> Iterator[int]:
    """The words of a question that a plan, whose steps have the words `worded`, answers with their opposite."""
    asked = {singular(key): at for at, key in enumerate(keys) if not used[at]}
    for sides in _CONTRASTS:
        if any(side.isdisjoint(asked) and not side.isdisjoint(worded) for side in sides):
            yield from (at for side in sides if side.isdisjoint(worded) for word, at in asked.items() if word in side)
