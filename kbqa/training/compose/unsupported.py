"""Questions that no plan expresses, worded with a world's own names so that only their form gives them away."""

from kbqa.training.compose import sampling
from kbqa.training.compose.draft import Draft, UnsayableError
from kbqa.training.compose.english import plural
from kbqa.training.compose.frames import Asked, ask_group, request
from kbqa.training.compose.groups import noun_phrase
from kbqa.training.compose.phrases import name
from kbqa.training.script import ScriptMove

_CHAT = (
    "hello there|how are you today|thanks, that helps|tell me a joke|what can you do|good morning|are you a robot"
    "|what time is it|what is the weather like tomorrow|never mind|write me a poem about autumn|what is 17 times 23"
    "|translate this into French|set an alarm for seven|who are you|ok|help"
)
# {0} and {1} are names, {2} is their class in the plural, {3} and {4} are two of its properties.
_OPEN = (
    "why is {0} so well known|why did {0} change|how do i get in touch with {0}|should i choose {0} or {1}"
    "|what do you think of {0}|is {0} worth it|explain why {2} matter|what will happen to {0} next year"
    "|how can i change the {3} of {0}|delete {0}|what would happen if {0} disappeared|compare {0} and {1}"
    "|why does {0} have that {3}|which {2} would you recommend|how does {3} affect {4}|add a new {3} to {0}"
)
_SUBSTRING = (
    "which {0} have a name that contains '{1}'|list the {0} whose name starts with {2}|{0} ending in \"{1}\""
    "|find all {0} with the letter {2} in their name|how many {0} have a {3} containing the substring '{1}'"
    "|show {0} whose {3} begins with {1}|which {0} have the word {1} in their {3}"
)
_GROUPED = (
    "how many {0} are there for each {1}|show each {1} and the number of {0}|count the {0} per {1}"
    "|for each {1}, list the {0}|what is the average {2} of {0} for each {1}|number of {0} by {1}"
    "|give the maximum {2} in each {1}|list every {1} with its total {2}|break down the {0} by {1}"
)
_ARITHMETIC = (
    "what is the difference in {3} between {0} and {1}|by how much does the {3} of {0} exceed that of {1}"
    "|what is the ratio of the {3} of {0} to that of {1}|what percentage of {2} have the same {4} as {0}"
    "|what is the {3} of {0} minus the {3} of {1}|what are the minimum and maximum {3} of {2}"
    "|give the average and the highest {3} of all {2}|what is the median {3} of {2}"
)


def unsupported(draft: Draft) -> Asked:
    kind = draft.pick(draft.things)
    things = plural(draft.pick(kind.nouns))
    columns = [draft.pick(arc.nouns) for arc in kind.arcs if arc.nouns]
    numbers = [draft.pick(measure.words.nouns) for measure in kind.measures]
    column, number = draft.pick(columns), draft.pick(numbers)
    second = draft.pick([noun for noun in [*columns, *numbers, "name"] if noun != column])
    first, other = draft.pick(kind.members), draft.pick(kind.members)
    sort = draft.pick(("pair", "pair", "pair", "two", "grouped", "grouped", "substring", "sums", "open", "chat"))
    if sort == "chat":
        text = draft.say(_CHAT)
    elif sort == "grouped":
        text = draft.say(_GROUPED, things, column, number)
    elif sort == "substring":
        piece = draft.pick(first.label.split())[: draft.pick((3, 4, 9))]
        text = draft.say(_SUBSTRING, things, piece, piece[0], column)
    elif sort == "two":
        text = ask_group(draft, sampling.chain(draft, 1), False)[0]
        text += draft.say(", and | and ") + draft.say(
            "what is its {0}|how many {1} are there|what is the {0}", number, things
        )
    elif sort == "pair":
        owner = name(draft, kind, first).text if draft.chance(0.4) else f"{draft.say('all|the|all the')} {things}"
        if draft.chance(0.4):
            group = sampling.superlative(draft) if draft.chance(0.5) else sampling.constrained(draft, ["has"])
            if group.kind is not kind:
                raise UnsayableError
            owner = noun_phrase(draft, group, not group.ranking).text
        text = request(draft, f"the {second} and {draft.say('|the ')}{column} of {owner}", True)
    else:
        names = name(draft, kind, first).text, name(draft, kind, other).text
        text = draft.say(_OPEN if sort == "open" else _ARITHMETIC, *names, things, number, column)
    return text, (ScriptMove("unsupported"),)
