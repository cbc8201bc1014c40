"""Question frames: the sentences that go round a noun phrase or a group."""

from kbqa.training.compose.draft import Draft, Moves, UnsayableError
from kbqa.training.compose.english import BE, PREPOSITIONS, inflected, plural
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
_FILLERS = "in the database|in the world|on record|in total|overall|in our records|in the data"


def request(draft: Draft, text: str, many: bool, person: bool = False) -> str:
    """Ask for what a noun phrase stands for."""
    if draft.chance(0.58):
        wh = "who" if person and draft.chance(0.9) else draft.say("what|what|what|what|what|what|what|what|which")
        copula = BE._replace(past=draft.chance(0.1)).finite(many)
        return f"{text} {copula} {wh}" if draft.chance(0.03) else f"{wh} {copula} {text}"
    command = draft.say(_COMMANDS, text)
    return command if many else command.replace("list ", "find ", 1) if command.startswith("list ") else command


def filler(draft: Draft, chance: float = 0.05) -> str:
    return f" {draft.say(_FILLERS)}" if draft.chance(chance) else ""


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


def ask_group(draft: Draft, group: Group, many: bool) -> Asked:
    """Ask for the members of a group, or for their names."""
    kind, sorting = group.kind, _sorting(draft, group, many)
    first = group.clauses[0] if len(group.clauses) == 1 and not group.ranking else None
    naming = (follow(kind.name_path),) if kind.name_path else ()
    named = not kind.is_value and bool(kind.members[0].label) and draft.chance(0.45 if naming else 0.06)
    noun = "title" if kind.naming == "title" and draft.chance(0.5) else "name"
    moves = group.moves + (naming if named else ()) + (LIST,)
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
    text = phrase.text + filler(draft, 0.02 if group.clauses else 0.1)
    if named:
        text = f"the {inflected(noun, many)} of {text}"
    return request(draft, text + sorting, many, kind.is_person and not named), moves


def ask_column(draft: Draft, group: Group, arc: Arc, many: bool) -> Asked:
    """ "Which ship is the longest? Give its flag." """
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
            wh = f"how many{unit}" if unit else "how much"
            options += [f"{wh} {verb._replace(rest=before).inverted(subject, many)}"] * 2
    if words.more and not words.is_date and "q" not in words.flags:
        options += [f"how {draft.pick(words.more[:2])} {BE.inverted(subject, many)}"] * 2
    if words.asks and not many:
        options += [draft.pick(words.asks).format(subject)] * 2
    if phrase.weight == 0 and draft.chance(0.3) and not PREPOSITIONS.intersection(noun.split()):
        options.append(f"{subject} {noun}")
    return draft.pick(options), (*phrase.moves, follow(measure.path), LIST)


def ask_count(draft: Draft, group: Group) -> Asked:
    moves = (*group.moves, ScriptMove("count"))
    if group.kind.is_value or draft.chance(0.06):
        group.adjectives = group.adjectives or [word for word in [draft.say("different|distinct|unique|")] if word]
    first = group.clauses[0] if len(group.clauses) == 1 else None
    if first and first.other and first.role and not first.other.kind.is_value and draft.chance(0.4):
        if not group.classless and first.role != group.noun:
            raise UnsayableError
        noun, other = " ".join([*group.adjectives, plural(first.role)]), first.other
        return f"how many {noun} {'do' if other.many else 'does'} {other.text} have", moves
    if group.clauses and not (first and (first.before or first.head)) and draft.chance(0.55):
        return wh_question(draft, group, True, counting=True) + filler(draft, 0.04), moves
    phrase = noun_phrase(draft, group, True, "", with_role=0.4)
    if draft.chance(0.4 if phrase.weight == 2 else 0.65) and len(phrase.text) < 50:
        ending = draft.say("are there|are there|are there|do we have|exist|are listed|are recorded")
        return f"how many {phrase.text} {ending}{filler(draft, 0.15)}", moves
    if draft.chance(0.3):
        return draft.say("count the {}|count the number of {}|count the number of {}|number of {}", phrase.text), moves
    number = draft.say("the number of {}|the number of {}|the total number of {}|the count of {}", phrase.text)
    return request(draft, number, False), moves
