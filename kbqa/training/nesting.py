"""Chains in people's own words: one question is turned into a noun phrase and nested in another."""

import random
import re
from collections.abc import Iterator, Sequence

from kbqa.model.words import FUNCTION_WORDS, Sentence
from kbqa.training.sketches import SAYS_MORE, Catalogue, Directed, Leg, Sketch

_NAME = "\0"
_NOUN = r"(?:what|which) (?P<noun>(?:(?!is |was |are |were |did |does )[a-z]+ ){0,2}?(?!is |was |are )[a-z]+)"
_BE = r"(?P<be>is|was|are|were)"
# A question's form, and the noun phrases that say the same.
_MODIFIED = ["the {noun} {rest}", "the {plural} {rest}", "{plural} {rest}"]
_REWRITES = {
    r"(?:what|who|which)(?: is| was| are| were|'?s) (?P<rest>the [a-z ]+ (?:of|for|in) \0|\0 ?'s [a-z ]+)": ["{rest}"],
    r"(?:name|what is|what's|whats|who is) (?:a|an|one) (?P<noun>[a-z]+) (?P<rest>.*\0.*)": _MODIFIED,
    r"who (?P<rest>(?:[a-z]+ed|wrote|made|sang|won|built|owns|plays) .*\0.*)": [
        "the person who {rest}",
        "the people who {rest}",
    ],
    rf"{_NOUN} {_BE} \0 (?P<rest>[a-z ]+)": ["the {noun} that \0 {be} {rest}", "the {noun} \0 {be} {rest}"],
    rf"{_NOUN} {_BE} (?P<rest>(?:[a-z]+(?:ed|en)|born|made|in|on|from|by) .*\0)": [
        *_MODIFIED,
        "the {noun} that {be} {rest}",
    ],
    rf"{_NOUN} (?:does|do) \0 (?P<rest>[a-z]+)(?P<tail>[a-z ]*)": [
        "the {noun} that \0 {rest}s{tail}",
        "the {plural} \0 {rest}s{tail}",
    ],
    rf"{_NOUN} did \0 (?P<rest>[a-z]+)(?P<tail>[a-z ]*)": [
        "the {noun} that \0 {past}{tail}",
        "the {plural} \0 {past}{tail}",
    ],
    rf"where {_BE} \0 (?P<rest>[a-z]+)": ["the place where \0 {be} {rest}"],
}
_PAST = {"write": "wrote", "make": "made", "win": "won", "sing": "sang", "star": "starred", "have": "had", "do": "did"}


def noun_phrase(pattern: str, rng: random.Random) -> str | None:
    for form, phrases in _REWRITES.items():
        if match := re.fullmatch(form, pattern):
            noun, verb = match.groupdict().get("noun", ""), match["rest"]
            plural = noun if noun.endswith("s") or " of " in noun else re.sub(r"(?<=[^aeiou])y$", "ie", noun) + "s"
            past = _PAST.get(verb, verb if verb.endswith("ed") else verb.removesuffix("e") + "ed")
            return rng.choice(phrases).format(plural=plural, past=past, **match.groupdict())
    return None


def _pattern(sketch: Sketch) -> tuple[str, str]:
    """A question with its name, and any "the album" before it, cut out; and that name."""
    start, end = Sentence.of(sketch.question).characters(sketch.name)
    before = re.sub(r"\bthe ([a-z]+ )?$", "", sketch.question[:start].lower())
    return before + _NAME + sketch.question[end:].lower().rstrip("?. "), sketch.question[start:end]


def nested_sketches(sketches: Sequence[Sketch], catalogue: Catalogue, rng: random.Random) -> Iterator[Sketch]:
    """An endless stream of two-step and three-step questions."""
    patterns: dict[Directed, list[tuple[str, str]]] = {}
    for sketch in sketches:
        pattern, name = _pattern(sketch)
        # Freebase's `common` and `type` relations suit any subject, so they make no sense in a chain.
        is_specific = not sketch.legs[0].step[0].startswith(("common.", "type."))
        if (
            is_specific
            and len(pattern.split()) <= 9
            and not re.search(r"[\"“(]", pattern)
            and not SAYS_MORE.search(pattern)
        ):
            patterns.setdefault(sketch.legs[0].step, []).append((pattern, name))
    steps = list(patterns)
    pool = [step for step in steps for _ in range(round(len(patterns[step]) ** 0.5))]
    while True:
        step = rng.choice(pool)
        text, name = rng.choice(patterns[step])
        legs = [Leg(step)]
        for _ in range(rng.choice((1, 1, 2))):
            back = catalogue.turned(step)
            onward = [other for other in (back, *rng.choice(catalogue.company.get(back) or [()])) if other in patterns]
            if not onward or not (phrase := noun_phrase(text, rng)):
                break
            step = rng.choices(onward, [len(patterns[other]) ** 0.5 for other in onward])[0]
            outer = rng.choice(patterns[step])[0]
            follower = outer.partition(_NAME)[2].split()[:1]
            # A name used as an adjective ("a jazz album") has no place for a phrase.
            if re.search(r"\b(an?|what|which) \0", outer) or (
                follower == ["'s"] and phrase.split()[-1] in FUNCTION_WORDS
            ):
                break
            text = outer.replace(_NAME, phrase)
            legs.append(Leg(step))
        question, start = text.replace(_NAME, name) + rng.choice(("", "?")), text.index(_NAME)
        if len(legs) > 1 and (span := Sentence.of(question).span_at(start, start + len(name))):
            yield Sketch(question, span, tuple(legs))
