"""Files that add to a benchmark, row by row: gold mentions, and pools of candidate relations."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from kbqa.errors import InputError
from kbqa.evaluation.benchmarks import Directed, Gold, directed_relation
from kbqa.evaluation.files import numbered_lines


def with_mentions(golds: list[Gold], path: str | PathLike[str] | None) -> list[Gold]:
    """The questions with the mentions of a file of `id <tab> mention` lines, if there is one."""
    if path is None:
        return golds
    mentions = {gold.id: mention for _, gold, mention, _ in _rows(Path(path), golds)}
    return [replace(gold, mention=mentions.get(gold.id) or gold.mention) for gold in golds]


def read_pools(golds: list[Gold], path: Path) -> dict[str, list[Directed]]:
    """Each question's candidates, by id, from a file of `id <tab> gold relation <tab> rivals` lines."""
    pools = {}
    for place, gold, relation, rivals in _rows(path, golds):
        if directed_relation(relation) not in (gold.relations or ()):
            raise InputError(f"{place}: {relation} is not the gold relation of question {gold.id} in this benchmark")
        pools[gold.id] = [directed_relation(each) for each in (relation, *rivals.split())]
    return pools


def _rows(path: Path, golds: list[Gold]) -> list[tuple[str, Gold, str, str]]:
    """Each line's place, its question, and its next two fields, which may be empty."""
    by_id = {gold.id: gold for gold in golds}
    rows = []
    for place, line in numbered_lines(path):
        row, second, third, *_ = (field.strip() for field in [*line.split("\t"), "", ""])
        if row not in by_id:
            raise InputError(f"{place}: the benchmark has no question with the id or row {row!r}")
        rows.append((place, by_id[row], second, third))
    return rows
