"""`kbqa export`."""

import sys

import click

from kbqa.cli.options import kb_option, open_kb
from kbqa.cli.terminal import print_note
from kbqa.sparql.formats import GRAPH_FORMATS


@click.command()
@click.argument("file", default="-", type=click.Path(dir_okay=False, readable=False, allow_dash=True))
@kb_option
@click.option("--format", metavar="F", help=f"One of {', '.join(GRAPH_FORMATS)}. Default: by extension, else ntriples.")
def export(file: str, kb: str | None, format: str | None) -> None:
    """Write every triple as RDF, to FILE or standard output.

    A FILE that ends in .gz, .bz2 or .xz is compressed.

    \b
    kbqa export films.ttl.gz --kb films.db
    """
    with open_kb(kb, None) as opened:
        if file == "-":
            opened.export(sys.stdout.buffer, format)
            sys.stdout.buffer.flush()
        else:
            print_note(f"Wrote {opened.export(file, format):,} triples to {file}.")
