"""Damage inside a page of a KB file. SQLite reads it without complaint, and gives rows that make no sense."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from kbqa.errors import StoreError, TooMuchWork
from kbqa.store.location import Location

_CHECK_SECONDS = 10


def damaged(location: Location, sign: str) -> StoreError:
    return StoreError(f"The knowledge base {location} is damaged ({sign}). Load its files again into a new one.")


@contextmanager
def suspecting_damage(location: Location) -> Iterator[None]:
    """Tell damage from a bug. The check reads the whole file, so it waits until something has gone wrong."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        if location.path and location.path.is_file():
            from kbqa.store.reading.sql import SqlStore

            with suppress(TooMuchWork), SqlStore(location) as store:
                if list(store.stream("PRAGMA quick_check(1)", _CHECK_SECONDS)) != [[("ok",)]]:
                    raise damaged(location, "it fails SQLite's check") from error
        raise
