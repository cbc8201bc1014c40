"""The frames that a reader hands to the writer."""

from enum import IntEnum
from typing import NamedTuple

import polars as pl

# No IRI starts like this.
BLANK_PREFIX = "_:"


class Triples(NamedTuple):
    """Text columns `s`, `p`, `o` and `qualifier`.

    `qualifier` is null where `o` is an IRI or a blank node. For a literal it is the datatype, or "@" and the
    language, or empty for a plain string. `copied_to_names` are the properties whose values the reader has also
    put in labels or aliases.
    """

    frame: pl.DataFrame
    copied_to_names: tuple[str, ...] = ()


class GivenAs(IntEnum):
    """Where a name that is not a triple came from. The lowest makes the best label."""

    NAME = 0
    ALIAS = 1
    # What a file of bare names wrote in place of an IRI.
    IDENTIFIER = 2


class GivenNames(NamedTuple):
    """Columns `iri`, `name` and `source` (a `GivenAs`), in the order of the file."""

    frame: pl.DataFrame


Batch = Triples | GivenNames
