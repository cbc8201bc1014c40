"""What a load tells its caller."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class LoadReport:
    # Triples in the sources, repeats included, and without those in unwanted languages.
    read: int
    # Triples that the KB did not have.
    added: int
    # Distinct triples in the KB now.
    total: int
    # Triples that were taken out. Replacing removes all the old ones, and adds all the new.
    removed: int = 0
    # Lines of the names files.
    names: int = 0
    # Invalid lines that were left out, and the file that they were written to.
    skipped: int = 0
    skipped_to: Path | None = None
    # Sentences for the user: what was dropped, and what was decided for them.
    notes: tuple[str, ...] = ()
