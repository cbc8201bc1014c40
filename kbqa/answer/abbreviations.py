"""The abbreviations that column names are full of, and that the model does not know."""

from functools import lru_cache

from kbqa.model.options import Wording

_IN_FULL = {
    "acct": "account",
    "addr": "address",
    "amt": "amount",
    "avg": "average",
    "dept": "department",
    "desc": "description",
    "dest": "destination",
    "dist": "distance",
    "dob": "date of birth",
    "elev": "elevation",
    "emp": "employee",
    "lang": "language",
    "lat": "latitude",
    "lng": "longitude",
    "lon": "longitude",
    "mfr": "manufacturer",
    "mgr": "manager",
    "pct": "percent",
    "pop": "population",
    "qty": "quantity",
    "tel": "telephone",
    "yr": "year",
}


@lru_cache(maxsize=10_000)
def with_full_forms(wordings: tuple[Wording, ...]) -> tuple[Wording, ...]:
    """Each wording that has an abbreviation is preceded by its full form."""
    forms = []
    for wording in wordings:
        name = " ".join(_IN_FULL.get(word, word) for word in wording.name.split())
        if name != wording.name:
            forms.append(wording._replace(name=name, context=wording.context.replace(wording.name, name, 1)))
        forms.append(wording)
    return tuple(forms)
