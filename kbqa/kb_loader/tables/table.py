"""A sheet with its decisions made: what a row is, what names it, and what its IRI is."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

import polars as pl

from kbqa.kb_loader.identifiers import iris
from kbqa.kb_loader.tables.columns import Column, read_columns
from kbqa.kb_loader.tables.sheet import LINE, Rows, Sheet, identifier
from kbqa.kb_loader.tables.vocabulary import is_key_header, one, row_words, stands_for, subject_words

SUBJECT = "#subject"
_SORTS_OF_NAME = {"full", "display", "official", "common", "short", "preferred", "english", "en", "formal", "long"}
_GIVEN, _FAMILY = (
    re.compile(r"(?:.*_)?(first|given|fore|f)_?name|first"),
    re.compile(r"(?:.*_)?(last|family|sur|l)_?name|last"),
)
_DESCRIBING = ("title", "desc", "description", "model", "item", "subject", "headline")
# Addresses, codes and prose name nothing.
_NOT_A_NAME = r"@|://|^\P{L}*$|^\S*[0-9]\S*$|(?s:.{100})"
_FEW = 3


@dataclass(eq=False)
class Table:
    sheet: Sheet
    columns: dict[str, Column]
    # Its classes, as identifiers, the most telling first; then other words for that one.
    types: list[str]
    also_called: list[str] = field(default_factory=list)
    key: str | None = None
    name: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)

    @property
    def rows(self) -> Rows:
        return self.sheet.rows

    def label(self) -> pl.Expr:
        """The row's name, or else its class and key, by which answering knows a row that only ties others together."""
        key = pl.col(self.key) if self.key and self.key not in self.sheet.hidden else pl.lit(None, pl.String)
        stand_in = self.types[0].replace("_", " ") + " " + key
        if not self.name:
            return stand_in
        name = pl.concat_str(self.name, separator=" ", ignore_nulls=True)
        return pl.when(name != "").then(name).otherwise(stand_in)

    def naming_columns(self) -> list[str]:
        """The columns whose cells are copied into labels and aliases."""
        has_stand_ins = not self.name or self.columns[self.name[0]].filled < self.rows.count
        key = [self.key] if self.key and has_stand_ins and self.key not in self.sheet.hidden else []
        return [*self.name, *self.aliases, *key]


def iri(base: str, kind: str, name: str) -> str:
    return f"{base if base.endswith(('/', '#', ':')) else base + '/'}{kind}/{quote(name, safe='')}"


def row_prefix(table: Table, base: str) -> str:
    return iri(base, "row", identifier(table.sheet.name) or "table") + "/"


def under(prefix: str, keys: pl.Expr) -> pl.Expr:
    """An IRI for each key. The dash keeps a key that is an address itself under `prefix` too."""
    return prefix + iris("-" + keys, "/").str.slice(2)


def decide(sheet: Sheet, base: str, types: list[str] | None = None, key: str | None = None) -> Table:
    """`types` and `key` are what the source declares. The sheet's rows are respelt, and each given its IRI."""
    hints = sheet.hints
    columns = read_columns(sheet)
    words = row_words(sheet.name)
    declared = [identifier(hints.type)] if hints.type else types
    table = Table(sheet, columns, declared or ["_".join([*words[:-1], one(words[-1])]) if words else "record"])
    if not declared and words and one(words[-1]) != words[-1]:
        table.also_called.append(" ".join(words))

    def hinted(references: tuple[str, ...]) -> list[str]:
        return [each for each in sheet.fields(references) if each in columns]

    table.key = next(iter(hinted((hints.key,))), None) if hints.key else key if key in columns else _key(table)
    table.name = _name(table) if hints.name is None else hinted(hints.name)
    for each in table.name:
        columns[each].separator = None
    table.aliases = _aliases(table) if hints.aliases is None else hinted(hints.aliases)
    if not declared:
        _learn_type(table, is_named=bool(words))
    sheet.rows = Rows(sheet.rows.folder, _identified(table, base))
    return table


def _is_own(table: Table, words: list[str]) -> bool:
    nouns = [noun for each in table.types for noun in each.split("_")]
    return all(any(stands_for(word, noun) for noun in nouns) for word in words)


def _key(table: Table) -> str | None:
    """A key is its table's own, or comes first. `customer_id` is no key of the orders, even if it is unique."""
    unique = [
        each for each, column in table.columns.items() if column.distinct == table.rows.count and is_key_header(each)
    ]
    own = [each for each in unique if _is_own(table, subject_words(each))]
    first = [each for each in unique if each == next(iter(table.columns))]
    return next(iter(own + first), None)


def _name(table: Table) -> list[str]:
    texts = {
        each: column
        for each, column in table.columns.items()
        if column.kind == "text" and 2 * column.filled >= table.rows.count and each not in table.sheet.hidden
    }
    noun = subject_words(table.key) if table.key else []

    def is_own(words: list[str]) -> bool:
        return _is_own(table, [word for word in words if word not in _SORTS_OF_NAME and word not in noun])

    headed = [
        each
        for each in texts
        if re.search("(name|label)(_|$)", each) and is_own(re.sub("name|label", "", each).replace("_", " ").split())
    ]
    # A name that comes back row after row, as in a table by name and year, is a value.
    headed = [each for each in headed if table.key or texts[each].variety > 0.5]
    parts = [next(filter(pattern.fullmatch, texts), None) for pattern in (_GIVEN, _FAMILY)]
    if headed and not (parts[1] and not parts[0] and headed[0] == "name"):
        return [min(headed, key=lambda each: (-round(texts[each].filled / table.rows.count, 1), len(each)))]
    if parts[1] and (given := parts[0] or (headed and headed[0])) and is_own(parts[1].split("_")[:-2]):
        return [given, parts[1]]
    wordy = [
        each
        for each, column in texts.items()
        if (each == "title" or each.endswith("_name") or column.share(_NOT_A_NAME) <= 0.5)
        and not column.separator
        and not is_key_header(each)
    ]
    telling = [each for each in wordy if _is_own(table, [one(word) for word in each.split("_")])]
    telling += [each for word in _DESCRIBING for each in wordy if each.split("_")[-1] == word]
    # Beside a key, a name that nothing marks comes next to it. In a dated row, such as an order, that is who took part.
    is_event = any(column.kind == "date" for column in table.columns.values())
    guesses = [each for each in table.columns if each != table.key][: 0 if is_event else 1] if table.key else wordy[:1]
    varied = [each for each in telling if texts[each].variety >= 0.7]
    return (varied + [each for each in guesses if each in wordy and texts[each].variety >= 0.9])[:1]


def _aliases(table: Table) -> list[str]:
    """A key that is a code, and the columns that often repeat the name, such as the name in other languages."""
    found = [table.key] if table.key and table.columns[table.key].kind == "text" and [table.key] != table.name else []
    if len(table.name) == 1:
        block, name = next(table.rows.blocks()), pl.col(table.name[0]).str.to_lowercase()
        for each, column in table.columns.items():
            if column.kind == "text" and each not in (*table.name, *found) and column.variety >= 0.95:
                same = block.select((pl.col(each).str.to_lowercase() == name).sum()).item()
                found += [each] * (same >= max(_FEW, 0.3 * block[each].count()))
    return [each for each in found if each not in table.sheet.hidden]


def _learn_type(table: Table, is_named: bool) -> None:
    """`staff.csv` with `employee_id` holds employees, and `gdp.csv` named by `country` holds countries."""
    for each in filter(None, [table.key, table.name[0] if len(table.name) == 1 else None]):
        words = [word for word in subject_words(each) if word not in (*_SORTS_OF_NAME, *_DESCRIBING, "label")]
        if words and not _is_own(table, words):
            if is_named:
                table.also_called.append(" ".join(words))
            else:
                table.types = ["_".join(words)]


def _identified(table: Table, base: str) -> Iterator[pl.DataFrame]:
    """The rows as they are stored, with a `SUBJECT`. An IRI depends on its own table's content and nothing else.

    A row that says who it is gets a digest of its own cells, so a file that has grown adds only its new rows. Any
    other row gets a digest of the whole table: equal rows of two months' expenses are two expenses.
    """
    sheet, fields = table.sheet, sorted(table.columns)
    values = {each: column.value for each, column in table.columns.items() if column.value is not None}
    own = [each for each in next(sheet.rows.blocks()).columns if each.startswith("#")]
    rows = Rows(
        sheet.rows.folder, (block.select(*own, *fields).with_columns(**values) for block in sheet.rows.blocks())
    )
    prefix = row_prefix(table, base)
    if SUBJECT in own:
        yield from rows.blocks()
    elif sheet.hints.key and table.key:
        keys = rows.read(LINE, table.key)
        if (bad := keys.filter(~pl.col(table.key).is_first_distinct() | pl.col(table.key).is_null())).height:
            raise sheet.error(
                bad[LINE][0], f"the key {sheet.headers[table.key]} is empty or repeated", bad[table.key][0] or ""
            )
        yield from (block.with_columns(under(prefix, pl.col(table.key)).alias(SUBJECT)) for block in rows.blocks())
    else:
        ids, done = _ids(rows, [*fields, *(each for each in own if each != LINE)], _says_who_it_is(table)), 0
        for block in rows.blocks():
            yield block.with_columns((prefix + ids[done : done + block.height].cast(pl.String)).alias(SUBJECT))
            done += block.height


def _says_who_it_is(table: Table) -> bool:
    if any("name" in each or each == "title" for each in table.name):
        return True
    if table.key is None:
        return False
    # A key that counts from 1 is only a row number, which next month's file has too.
    counts_rows = table.columns[table.key].sample[0] in ("0", "1")
    return not counts_rows or any(column.kind == "date" for column in table.columns.values())


def _ids(rows: Rows, fields: list[str], by_row: bool) -> pl.Series:
    cells = pl.concat_str(
        [pl.lit(""), *(f"{each}\x1f" + pl.col(each) for each in fields)], separator="\x1e", ignore_nulls=True
    )
    texts = (block.select(cells).to_series() for block in rows.blocks())
    if not by_row:
        whole = hashlib.blake2b(digest_size=7)
        for block in texts:
            whole.update((block + "\x1d").str.join().item().encode())
        return pl.int_range(rows.count, eager=True) + int.from_bytes(whole.digest()) * 64
    ids = pl.concat(
        pl.Series(
            "id",
            [int.from_bytes(hashlib.blake2b(text, digest_size=8).digest()) >> 2 for text in block.cast(pl.Binary)],
            pl.Int64,
        )
        for block in texts
    )
    # Equal rows of one table are still two rows.
    return ids.to_frame().select(pl.col("id") + pl.int_range(pl.len()).over("id")).to_series()
