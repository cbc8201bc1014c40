"""Names blank nodes by their file's content, so that files stay apart and a repeated load adds nothing."""

import polars as pl

from kbqa.kb_loader.source import Source
from kbqa.store.batches import BLANK_PREFIX, Triples

_IS_BLANK = {
    "s": pl.col("s").str.starts_with(BLANK_PREFIX),
    "o": pl.col("o").str.starts_with(BLANK_PREFIX) & pl.col("qualifier").is_null(),
}


class BlankNodes:
    """With `renumber`, nodes are numbered as they come, since a parser makes up random labels for `[]`."""

    def __init__(self, source: Source, *, renumber: bool = False) -> None:
        self._source = source
        self._numbers: dict[str, int] | None = {} if renumber else None

    def scope(self, triples: Triples) -> Triples:
        frame = triples.frame
        rows = frame.with_row_index()
        found = pl.concat([rows.filter(blank).select("index", label=end) for end, blank in _IS_BLANK.items()])
        labels = found.sort("index", maintain_order=True)["label"].unique(maintain_order=True)
        if labels.is_empty():
            return triples
        if self._numbers is None:
            local = labels.str.strip_prefix(BLANK_PREFIX)
        else:
            local = pl.Series([str(self._numbers.setdefault(label, len(self._numbers))) for label in labels])
        scoped = f"{BLANK_PREFIX}b{self._source.fingerprint}_" + local
        ends = {
            end: pl.when(blank).then(pl.col(end).replace(labels, scoped)).otherwise(end)
            for end, blank in _IS_BLANK.items()
        }
        return Triples(frame.with_columns(**ends))
