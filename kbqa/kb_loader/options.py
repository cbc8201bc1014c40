"""What a caller may ask of a load."""

from collections.abc import Iterable
from typing import TypedDict

from kbqa.aliases import Progress, StrPath


class LoadOptions(TypedDict, total=False):
    # One or more files of ids and their names.
    names: StrPath | Iterable[StrPath] | None
    # Overrides the files' extensions.
    format: str | None
    # The IRI under which bare names and relative IRIs go.
    base: str | None
    # A TOML file that replaces the earlier hints.
    hints: StrPath | None
    # Leave out text that is tagged with any other language: "en,de" or ["en", "de"].
    languages: str | Iterable[str] | None
    # Make the KB hold these files and nothing else. Its hints stay.
    replace: bool
    # Take these files' triples out of the KB.
    remove: bool
    # Leave out bad lines, and write them to a file, instead of stopping at the first.
    skip_invalid: bool
    # Called with a stage's name, how much of it is done and how much there is.
    progress: Progress | None
