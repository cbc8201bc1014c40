"""`kbqa load`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Unpack

import click

import kbqa
from kbqa.cli.options import DEFAULT_KB, INPUT_FILE, kb_option
from kbqa.cli.terminal import print_lines, progress_bar
from kbqa.kb_loader import LoadOptions, LoadReport
from kbqa.store.location import Location


@click.command()
@click.argument("files", nargs=-1)
@kb_option
@click.option("--names", metavar="FILE", multiple=True, help="A file of ids and their names. May be repeated.")
@click.option("--format", metavar="FORMAT", help="The files' format, where their extension does not tell it.")
@click.option("--base", metavar="IRI", help="Put bare names and relative IRIs under this IRI.")
@click.option("--hints", type=INPUT_FILE, help="Apply this hints file. kbqa info --hints drafts one.")
@click.option("--languages", metavar="CODES", multiple=True, help="Leave out text in other languages than these: en,de")
@click.option("--replace", is_flag=True, help="Make the knowledge base hold these files and nothing else.")
@click.option("--remove", is_flag=True, help="Take these files' triples out of the knowledge base.")
@click.option("--skip-invalid", is_flag=True, help="Leave out invalid lines, and write them to a file.")
def load(files: tuple[str, ...], kb: str | None, **options: Unpack[LoadOptions]) -> None:
    """Add facts to a knowledge base, creating it if need be.

    Each of FILES is a file, a folder, a SQL database's URL, or - for standard input. A file holds RDF in any syntax,
    Wikidata's JSON, a table, tab- or pipe-separated triples, or FB2M, plain or under gzip, bz2 or xz.

    \b
    kbqa load films.ttl.gz --kb films.db
    """
    target: str | Path = DEFAULT_KB if kb is None else kb
    options["languages"] = options["languages"] or None
    with progress_bar() as options["progress"], kbqa.load(files, target, **options) as opened:
        report = opened.last_load
    assert report is not None
    summary = _summary(report, options, bool(files))
    print_lines(*summary, *report.notes, f"{Location.of(target)} holds {report.total:,} triples.")


def _summary(report: LoadReport, options: LoadOptions, had_files: bool) -> Iterator[str]:
    if options["remove"] and had_files:
        yield f"Read {report.read:,} triples, and removed {report.removed:,}."
    elif options["replace"]:
        yield f"Read {report.read:,} triples, to replace {report.removed:,}."
    elif had_files:
        yield f"Read {report.read:,} triples, {report.added:,} of them new."
    if options["names"]:
        yield f"Read {report.names:,} names."
    if report.skipped:
        yield f"Skipped {report.skipped:,} invalid line{'s' * (report.skipped > 1)}: see {report.skipped_to}."
    if options["hints"]:
        yield f"Applied the hints in {options['hints']}."
