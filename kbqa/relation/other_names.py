"""Other names for the relations that many KBs have: full forms of abbreviations, and synonyms that the model lacks."""

from functools import lru_cache

from kbqa.model.options import Role, Wording

_IN_FULL = {
    "acct": "account",
    "addr": "address",
    "amt": "amount",
    "avg": "average",
    "cust": "customer",
    "dept": "department",
    "desc": "description",
    "dest": "destination",
    "dist": "distance",
    "dob": "date of birth",
    "dt": "date",
    "elev": "elevation",
    "emp": "employee",
    "ext": "extension",
    "lang": "language",
    "lat": "latitude",
    "lng": "longitude",
    "lon": "longitude",
    "mfr": "manufacturer",
    "mgr": "manager",
    "num": "number",
    "org": "organization",
    "pct": "percent",
    "pop": "population",
    "prod": "product",
    "qty": "quantity",
    "tel": "telephone",
    "tld": "top level domain",
    "wt": "weight",
    "yr": "year",
}
_SYNONYMS = {
    name: others.split(", ")
    for names, others in {
        "family name, last name, surname": "family name, last name, surname",
        "given name, first name, forename": "given name, first name, forename",
        "manager, line manager, supervisor": "reports to, boss",
        "additional name": "middle name",
        "job title": "profession, occupation",
        "postal code, zip code, postcode, zip": "postal code, zip code, postcode",
        "address region": "state, province",
        "address locality": "city, town",
        "alt label, alternate name, alternative label, alternative term": "synonym, another name, alias, abbreviation",
        "comment, description, definition": "description, definition, meaning, mean",
    }.items()
    for name in names.split(", ")
}
# What a relation is called from its other end.
_CONVERSES = dict.fromkeys(("manager", "line manager", "supervisor", "reports to"), ("direct report", "subordinate"))
# What each end of a hierarchy is called. The model confuses "the subclass of X" with "X is a subclass of".
_CLASSES = ("superclass, supertype, parent class, parent type, parent", "subclass, subtype, child class, child")
_PROPERTIES = ("superproperty, parent property, parent", "subproperty, child property, child")
_TOPICS = ("broader term, parent concept, parent", "narrower term, subtopic, child")
_HIERARCHIES = {
    **dict.fromkeys(("sub class of", "subclass of"), _CLASSES),
    **dict.fromkeys(("sub property of", "subproperty of"), _PROPERTIES),
    **dict.fromkeys(("broader", "has broader"), _TOPICS),
    **dict.fromkeys(("narrower", "has narrower"), _TOPICS[::-1]),
}


def is_taxonomic(name: str) -> bool:
    return name in _HIERARCHIES


@lru_cache(maxsize=10_000)
def with_other_names(wordings: tuple[Wording, ...], as_predicate: bool) -> tuple[Wording, ...]:
    """Each wording that has an abbreviation is preceded by its full form, and synonyms follow them all.

    `as_predicate` words a hierarchy for a question such as "is X a subclass of Y?".
    """
    forms = []
    for wording in wordings:
        name = " ".join(_IN_FULL.get(word, word) for word in wording.name.split())
        if name != wording.name:
            forms.append(wording._replace(name=name, context=wording.context.replace(wording.name, name, 1)))
        forms.append(wording)
    own = forms[0].name
    forms += [Wording(name, name, Role.FORWARD) for name in _SYNONYMS.get(own, ())]
    forms += [Wording(name, name, Role.INVERSE) for name in _CONVERSES.get(own, ())]
    for names, role in zip(_HIERARCHIES.get(own, ()), (Role.FORWARD, Role.INVERSE), strict=False):
        ends = [Wording(f"{name} of" if as_predicate else name, name, role) for name in names.split(", ")]
        forms += [end._replace(context=end.name).reversed() for end in ends] if as_predicate else ends
    return tuple(forms)
