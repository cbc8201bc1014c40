"""What a load tells its caller."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LoadReport:
    # Triples in the files, repeats included.
    read: int
    # Triples that the KB did not have.
    added: int
    # Distinct triples in the KB now.
    total: int
    # Lines of the names files.
    names: int = 0
    # Sentences for the user: what was dropped, and what was decided for them.
    notes: tuple[str, ...] = ()
