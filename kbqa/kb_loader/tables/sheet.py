"""A table as it was read: headers, and rows of text that wait on disk until every decision is made."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

import polars as pl

from kbqa.errors import InputError
from kbqa.hints import HintsFile, TableHints
from kbqa.names import identifier_words, name_key

# A row's line in its file. No field starts like this.
LINE = "#line"


class Rows:
    """Blocks of rows with the same columns, kept in files under `folder`."""

    def __init__(self, folder: Path, blocks: Iterable[pl.DataFrame] = ()) -> None:
        self.folder = folder
        self.count = 0
        self._own = Path(mkdtemp(dir=folder))
        self._paths: list[Path] = []
        for block in blocks:
            self.add(block)

    def add(self, block: pl.DataFrame) -> None:
        if block.height:
            self._paths.append(self._own / str(len(self._paths)))
            block.write_ipc(self._paths[-1], compression="lz4")
            self.count += block.height

    def blocks(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        for path in self._paths:
            with path.open("rb") as file:
                yield pl.read_ipc(file, columns=list(columns) if columns else None)

    def read(self, *columns: str) -> pl.DataFrame:
        return pl.concat(self.blocks(columns))


@dataclass(eq=False)
class Sheet:
    name: str
    # Each column's header, by the field that holds its cells. An empty cell is null.
    headers: dict[str, str]
    rows: Rows
    hints: TableHints
    note: Callable[[str], None]
    error: Callable[[int | None, str, str], InputError]
    # Its folder. Of several tables with one name, a link goes to the neighbour.
    place: str = ""
    separator: str = ","
    # Fields whose cells the source itself declares to be text, and to be lists, with their separators.
    texts: set[str] = field(default_factory=set)
    lists: dict[str, str] = field(default_factory=dict)
    # Fields that the hints hide, which must not be copied into names.
    hidden: set[str] = field(default_factory=set)

    def fields(self, references: Iterable[str]) -> list[str]:
        """The fields of the columns that the hints refer to."""
        known = {name_key(field): field for field in self.headers}
        known |= {header: field for field, header in reversed(self.headers.items())}
        found = []
        for reference in references:
            if (match := known.get(reference) or known.get(name_key(reference))) is None:
                columns = ", ".join(self.headers.values())
                raise self.error(None, f"the hints name a column {reference!r}, but the columns are {columns}.", "")
            found.append(match)
        return found

    def advice(self, *settings: str) -> str:
        return hint_advice(self.name, *settings)


def hint_advice(table: str, *settings: str) -> str:
    return f'give --hints a file with {" or ".join(settings)} under [tables."{table}"]'


def hints_for(hints: HintsFile | None, *names: str) -> TableHints:
    keys = set(map(name_key, names))
    return next((own for name, own in (hints.tables if hints else {}).items() if name_key(name) in keys), TableHints())


def identifier(text: str) -> str:
    """`Hire Date`, `hireDate` and `HIRE_DATE` are all `hire_date`."""
    return "_".join(identifier_words(text.replace("%", " percent ").replace("#", " number ")))


def fields_of(headers: Sequence[str]) -> dict[str, str]:
    """A field for each header. Empty and repeated headers are numbered."""
    found: dict[str, str] = {}
    for position, header in enumerate(headers, 1):
        own = stem = identifier(header) or f"column_{position}"
        number = 1
        while own in found:
            number += 1
            own = f"{stem}_{number}"
        found[own] = header if header and own == stem else own.replace("_", " ")
    return found
