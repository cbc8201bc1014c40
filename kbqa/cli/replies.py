"""An answer as lines of text for people."""

from kbqa.answer.results import Answer, Candidate, Fact, Mention, Reading

_NEAREST = 3
_PREVIEWED = 3


def reply(answer: Answer, can_choose: bool) -> list[str]:
    """The answers, one a line, or the reason for none and the nearest readings."""
    if answer.reason:
        nearest = [f"  {number}. {reading.reading}" for number, reading in enumerate(answer.alternatives[:_NEAREST], 1)]
        heading = [f"Nearest readings{' (--choose N answers with one)' * can_choose}:"] if nearest else []
        return [f"No answer: {answer.reason.message}", *heading, *nearest]
    lines = [value.label for value in answer.answers]
    if answer.description is not None:
        return [": ".join(filter(None, (*lines, answer.description))), *(f"  {_fact(fact)}" for fact in answer.facts)]
    if answer.total > len(lines):
        lines.append(f"... {len(lines):,} of {answer.total:,} answers (--limit N shows more)")
    return lines or ["(none)"]


def remarks(answer: Answer, can_choose: bool) -> list[str]:
    """How an answered question was read, and the best reading for another entity of the same name."""
    if answer.reason:
        return []
    lines = [f"Read as: {'a description of ' * (answer.description is not None)}{answer.reading}"]
    namesakes = _namesakes(answer)
    for number, other in enumerate(answer.alternatives, 1):
        if other.subject and other.subject.value in namesakes:
            option = f" (--choose {number})" if can_choose else ""
            return [*lines, f"For another {other.subject.label}{option}: {_preview(other)}"]
    return lines


def explanation(answer: Answer) -> list[str]:
    """Everything behind an answer, in titled sections."""
    sections = {
        "Reading": [] if answer.reason else [_scored(answer)],
        "Mentions and candidates": [line for mention in answer.mentions for line in _mention(mention)],
        # A description has listed its facts already.
        "Facts": [_fact(fact) for fact in answer.facts] if answer.description is None else [],
        "SPARQL": (answer.sparql or "").splitlines(),
        "Other readings": [
            f"{number}. {_scored(other)}: {_preview(other)}" for number, other in enumerate(answer.alternatives, 1)
        ],
    }
    lines = []
    for title, body in sections.items():
        if body:
            lines += ["", title, *(f"  {line}" for line in body)]
    return lines


def _namesakes(answer: Answer) -> set[str]:
    """The other entities that the subject's mention names just as exactly."""
    subject = answer.subject.value if answer.subject else None
    return {
        other.value
        for mention in answer.mentions
        for chosen in mention.candidates
        if mention.used and chosen.value == subject
        for other in mention.candidates
        if other.value != subject and other.match == chosen.match
    }


def _mention(mention: Mention) -> list[str]:
    heading = f'"{mention.text}" ({mention.score:.2f}{", used" if mention.used else ""})'
    return [heading, *(f"  {each.score:.2f} {each.match:7} {_candidate(each)}" for each in mention.candidates)]


def _candidate(candidate: Candidate) -> str:
    """An entity with the IRI that `--entity` takes, or a literal in quotes."""
    return f'"{candidate.label}"' if candidate.value == candidate.label else f"{candidate.label} <{candidate.value}>"


def _fact(fact: Fact) -> str:
    return f"{fact.subject.label} | {fact.relation.label} | {fact.object.label}"


def _scored(reading: Reading) -> str:
    return f"{reading.reading} (confidence {reading.confidence:.2f})"


def _preview(reading: Reading) -> str:
    labels = [value.label for value in reading.answers[:_PREVIEWED]]
    more = reading.total - len(labels)
    return ("; ".join(labels) + (f"; and {more:,} more" if more > 0 else "")) or "(none)"
