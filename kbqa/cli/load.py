"""`kbqa load`."""

from pathlib import Path

import click

import kbqa
from kbqa.cli.options import DEFAULT_KB, INPUT_FILE, kb_option
from kbqa.cli.terminal import print_lines, progress_bar


@click.command()
@click.argument("files", nargs=-1, type=INPUT_FILE)
@kb_option
@click.option("--names", type=INPUT_FILE, multiple=True, help="A file of ids and their names. May be repeated.")
@click.option("--format", metavar="FORMAT", help="The files' format, where their extension does not tell it.")
@click.option("--base", metavar="IRI", help="Put bare names and relative IRIs under this IRI.")
@click.option("--hints", type=INPUT_FILE, help="Apply this hints file. kbqa info --hints drafts one.")
def load(
    files: tuple[Path, ...],
    kb: Path | None,
    names: tuple[Path, ...],
    format: str | None,
    base: str | None,
    hints: Path | None,
) -> None:
    """Add files of facts to a knowledge base, creating it if need be.

    Reads RDF in any syntax, tab- or pipe-separated triples, and FB2M, plain or under gzip, bz2 or xz.

    \b
    kbqa load films.ttl.gz --kb films.db
    """
    kb = kb or DEFAULT_KB
    with (
        progress_bar() as progress,
        kbqa.load(files, kb, names=names, format=format, base=base, hints=hints, progress=progress) as opened,
    ):
        report = opened.last_load
    assert report is not None
    lines = [f"Read {report.read:,} triples, {report.added:,} of them new."] if files else []
    if names:
        lines.append(f"Read {report.names:,} names.")
    if hints:
        lines.append(f"Applied the hints in {hints}.")
    print_lines(*lines, *report.notes, f"{kb} holds {report.total:,} triples.")
