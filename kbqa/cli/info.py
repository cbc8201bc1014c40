"""`kbqa info`."""

from pathlib import Path

import click

from kbqa.cli.options import json_option, kb_option, model_option, open_kb, refuse_with
from kbqa.cli.terminal import columns, print_json, print_lines


@click.command()
@kb_option
@model_option
@json_option
@click.option("--hints", is_flag=True, help="Print a hints file to edit and pass to kbqa load --hints.")
def info(kb: str | None, model: Path | None, as_json: bool, hints: bool) -> None:
    """Show what a knowledge base holds, and some questions to try.

    \b
    kbqa info --kb films.db
    """
    if hints:
        refuse_with("--hints", "--json")
    with open_kb(kb, model) as opened:
        if hints:
            print_lines(*opened.draft_hints().rstrip("\n").split("\n"))
            return
        summary = opened.info()
    if as_json:
        print_json(summary.to_dict())
        return
    sizes = {name.capitalize(): getattr(summary, name) for name in ("triples", "entities", "relations", "classes")}
    print_lines(*columns([(name, "unknown" if size is None else f"{size:,}") for name, size in sizes.items()]))
    if summary.top_relations:
        rows = [(f"  {relation.label}", f"{relation.facts:,}") for relation in summary.top_relations]
        print_lines("", "Commonest relations", *columns(rows))
    if summary.sample_questions:
        print_lines("", "Questions to try", *(f"  {question}" for question in summary.sample_questions))
