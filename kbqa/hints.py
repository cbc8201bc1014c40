"""Hints: what a KB's owner tells kbqa about it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Hints:
    """Hints with every reference resolved to a full IRI."""

    # Other wordings, by the IRI of a relation, class or entity.
    relations: dict[str, tuple[str, ...]] = field(default_factory=dict)
    classes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    entities: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # Properties whose values are names, best first.
    names: tuple[str, ...] = ()
    # Properties that no answer may use or show.
    hide: tuple[str, ...] = ()
    # Names for all that the KB covers, such as the company whose data it is. In a question they narrow nothing.
    scope: tuple[str, ...] = ()
