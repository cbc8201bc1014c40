"""Question frames: the sentences that go round a noun phrase or a group."""

from dataclasses import replace

from kbqa.training.compose.draft import Draft, Moves, UnsayableError
from kbqa.training.compose.english import BE, HAVE, PREPOSITIONS, inflected, plural
from kbqa.training.compose.groups import Group, is_circular, noun_phrase, wh_question
from kbqa.training.compose.phrases import Phrase, follow, of
from kbqa.training.compose.schema import Arc, Measure
from kbqa.training.script import ScriptMove

Asked = tuple[str, Moves]
LIST = ScriptMove("list")

_COMMANDS = (
    "list {}|list {}|show {}|show me {}|give me {}|find {}|find {}|return {}|name {}|tell me {}|give {}|get {}"
    "|can you tell me {}|please list {}|i want to know {}|i need {}|could you show me {}|{}|{}|display {}|look up {}"
)
_SORTED = (
    "in alphabetical order|sorted alphabetically|ordered by {0}|sorted by {0}|in descending order of {0}"
    "|in ascending order of {0}|, ordered by {0} descending|, sorted by {0} from high to low"
)
_FILLERS = "in the database|in the world|on record|in our records|in the data"


def request(draft: Draft, text: str, many: bool, person: bool = False) -> str:
    """Ask for what a noun phrase stands for."""
    if draft.chance(0.58):
        wh = "who" if person and draft.chance(0.9) else draft.say("what|what|what|what|what|what|what|what|which")
        copula = BE._replace(past=draft.chance(0.1)).finite(many)
        return f"{text} {copula} {wh}" if draft.chance(0.03) else f"{wh} {copula} {text}"
    command = draft.say(_COMMANDS, text)
    return command if many else command.replace("list ", "find ", 1) if command.startswith("list ") else command


def filler(draft: Draft, chance: float, counting: bool = False) -> str:
    return (
        f" {draft.say(_FILLERS + '|in total|in total|in total|in all|altogether|overall' * counting)}"
        if draft.chance(chance)
        else ""
    )


def _sorting(draft: Draft, group: Group, many: bool) -> str:
    if not many or group.ranking or group.kind.is_value or not draft.chance(0.03 if group.classless else 0.12):
        return ""
    nouns = [measure.words.nouns[0] for measure in group.kind.measures] or ["name"]
    words = draft.say(_SORTED, draft.pick(nouns))
    return words if words[0] == "," else f" {words}"


def _their(draft: Draft, text: str, noun: str, many: bool) -> str:
    """A question, and a second sentence that says what to give of its answer."""
    pronoun = "their" if many else draft.say("its|the|the")
    verb = draft.say("give|show|list|return|tell me|give me|find")
    wanted = f"{pronoun} {inflected(noun, many)}"
    return f"{text}, and {verb} {wanted}" if draft.chance(0.15) else f"{text}? {verb.capitalize()} {wanted}"


def _category_question(draft: Draft, arc: Arc, subject: Phrase) -> str:
    """For the category that `arc` leads to: "what colour is X", "what kind of album is X"."""
    noun, thing = draft.pick(arc.nouns), draft.pick(arc.source.nouns)
    forms = "what {0} {2}|what {0} {2}|which {0} {2}|what {0} {3}"
    if {"genre", "type", "kind", "category", "style"}.intersection(arc.nouns):
        forms += "|what kind of {1} {2}|what sort of {1} {2}|what type of {1} {2}|what {0} of {1} {2}"
    return draft.say(forms, noun, thing, *(verb.inverted(subject.text, subject.many) for verb in (BE, HAVE)))


def _idiom(draft: Draft, group: Group, many: bool) -> str:
    """Now and then, a frame that suits only this shape of group."""
    if group.ranking and not group.top and not group.ranking.tail and draft.chance(0.2 if group.clauses else 0.06):
        field = noun_phrase(draft, replace(group, ranking=None), True, draft.say("the|the|all the|all")).text
        forms = "which of {0} {1}|of {0}, which {1}|among {0}, which one {1}|out of {0}, which {1}"
        return draft.say(forms, field, group.ranking.predicate.finite())
    if group.ranking or len(group.clauses) != 1:
        return ""
    clause = group.clauses[0]
    other, arc = clause.other, clause.arc.back if clause.arc else None
    if not other or not arc or not clause.start or len(clause.filters) > 1 or group.adjectives:
        return ""
    if group.kind.naming == "value" and set(arc.flags) & set("~an") and not arc.many and draft.chance(0.35):
        return _category_question(draft, arc, other)
    if arc.many and other.weight == 0 and draft.chance(0.16):
        text = noun_phrase(draft, group, False, "a").text
        wh = "who" if group.kind.is_person else "what"
        return draft.say(
            "name {0}|name {0}|{1} is {0}|{1} is {0}|what is the name of {0}|give an example of {0}", text, wh
        )
    if clause.role and group.classless and other.weight == 0 and not other.kind.is_value and draft.chance(0.1):
        role = inflected(clause.role, many)
        forms = "{0} {1}|{1} of {0}|for {0}, {2} {3} the {1}|{2} {3} listed as the {1} of {0}|{0} has what {1}"
        return draft.say(forms, other.text, role, "who" if group.kind.is_person else "what", BE.finite(many))
    return ""


def ask_group(draft: Draft, group: Group, many: bool) -> Asked:
    """Ask for the members of a group, or for their names."""
    kind, sorting = group.kind, _sorting(draft, group, many)
    first = group.clauses[0] if len(group.clauses) == 1 and not group.ranking else None
    naming = (follow(kind.name_path),) if kind.name_path else ()
    named = not kind.is_value and bool(kind.members[0].label) and draft.chance(0.45 if naming else 0.06)
    noun = "title" if kind.naming == "title" and draft.chance(0.5) else "name"
    moves = group.moves + (naming if named else ()) + (LIST,)
    if not named and not sorting and (text := _idiom(draft, group, many)):
        return text, moves
    share = 0.55
    if first and (first.before or first.head):
        share = 0.3
    elif first and first.role:
        share = 0.5 if first.arc and (first.arc.verbs or first.gapped) else 0.08
    if first and is_circular(group, first):
        share = 0
    if (group.clauses or group.ranking) and not sorting and draft.chance(share * (0.3 if named else 1)):
        text = wh_question(draft, group, many)
        if named:
            text = _their(draft, text, noun, many)
        elif draft.chance(0.04) and not (first and first.gapped):
            text = draft.say("tell me {}|do you know {}|can you tell me {}|i wonder {}", text)
        return text, moves
    determiner = "the"
    if many and not group.ranking:
        determiner = draft.say(
            "the|the|the|the|the|the|the|the|the|the|the|the|all|all the|all||the distinct|the different|all of the"
        )
    phrase = noun_phrase(draft, group, many, determiner, with_role=0.85)
    text = phrase.text + filler(draft, 0.015 * many if group.clauses else 0.1)
    if named:
        text = f"the {inflected(noun, many)} of {text}"
    return request(draft, text + sorting, many, kind.is_person and not named), moves


def ask_column(draft: Draft, group: Group, arc: Arc, many: bool) -> Asked:
    """As in "Which ship is the longest? Give its flag." """
    if arc.straying or not arc.target.is_value:
        raise UnsayableError
    text = _their(draft, wh_question(draft, group, many), draft.pick(arc.nouns), many)
    return text, (*group.moves, follow(arc.path), LIST)


def ask_measure(draft: Draft, phrase: Phrase, measure: Measure) -> Asked:
    """Ask for a stored number or date."""
    words, subject, many = measure.words, phrase.text, phrase.many
    noun = inflected(draft.pick(words.nouns), many and draft.chance(0.7))
    options = [request(draft, of(draft, noun, phrase)[0], noun not in words.nouns)] * 2
    if words.verbs:
        verb = draft.pick(words.verbs)
        if words.is_date:
            whens = "when|when|when|when|when|" + ("on what date|what date|what day" if measure.dates else "")
            wh = draft.say(whens + ("" if measure.dates else "what year|in what year|in which year|which year"))
            options += [f"{wh} {verb.inverted(subject, many)}"] * 4
            if draft.chance(0.3):
                options.append(f"{subject} {verb.finite(many)} {wh}")
        elif verb.base != "be":
            before, _, unit = verb.rest.partition("{}")
            wh = f"how many{unit}" if unit and unit != " dollars" else "how much"
            options += [f"{wh} {verb._replace(rest=before).inverted(subject, many)}"] * 2
    if words.more and not words.is_date and "q" not in words.flags:
        options += [f"how {draft.pick(words.more[:2])} {BE.inverted(subject, many)}"] * 2
    if words.asks and not many:
        options += [draft.pick(words.asks).format(subject)] * 2
    if phrase.weight == 0 and draft.chance(0.3) and not PREPOSITIONS.intersection(noun.split()):
        options.append(draft.say("{0} {1}|{1} of {0}", subject, noun))
    return draft.pick(options), (*phrase.moves, follow(measure.path), LIST)


def ask_count(draft: Draft, group: Group) -> Asked:
    moves = (*group.moves, ScriptMove("count"))
    if group.kind.is_value or draft.chance(0.06):
        group.adjectives = group.adjectives or [word for word in [draft.say("different|distinct|unique|")] if word]
    first = group.clauses[0] if len(group.clauses) == 1 else None
    if first and first.other and any(first.other.kind.tallies(noun) for noun in (first.role or group.noun, group.noun)):
        raise UnsayableError
    if first and first.other and first.role and not first.other.kind.is_value and draft.chance(0.4):
        if not group.classless and first.role != group.noun:
            raise UnsayableError
        noun, other = " ".join([*group.adjectives, plural(first.role)]), first.other
        return f"how many {noun} {'do' if other.many else 'does'} {other.text} have", moves
    if group.clauses and not (first and (first.before or first.head)) and draft.chance(0.55):
        return wh_question(draft, group, True, counting=True) + filler(draft, 0.05, True), moves
    phrase = noun_phrase(draft, group, True, "", with_role=0.4)
    if draft.chance(0.4 if phrase.weight == 2 else 0.65) and len(phrase.text) < 50:
        ending = draft.say("are there|are there|are there|do we have|exist|are listed|are recorded")
        if draft.chance(0.08):
            return draft.say("tell me|do you know|find|count") + f" how many {phrase.text} there are", moves
        return f"how many {phrase.text} {ending}{filler(draft, 0.2, True)}", moves
    if draft.chance(0.3):
        return draft.say("count the {}|count the number of {}|count the number of {}|number of {}", phrase.text), moves
    number = draft.say("the number of {}|the number of {}|the total number of {}|the count of {}", phrase.text)
    return request(draft, number, False), moves
