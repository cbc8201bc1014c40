"""Options that several commands share."""

from pathlib import Path

import click

import kbqa
from kbqa.cli.terminal import print_note

DEFAULT_KB = Path("kbqa.db")
INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

kb_option = click.option(
    "--kb",
    envvar="KBQA_KB",
    metavar="KB",
    help="A file, a postgresql:// URL or an http(s):// SPARQL endpoint. Default: $KBQA_KB, else ./kbqa.db.",
)
model_option = click.option("--model", type=FOLDER, metavar="DIR", help="Use this model instead of the shipped one.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
linking_option = click.option(
    "--linking",
    type=click.Choice(["near", "exact"]),
    default="near",
    help="With exact, partial and misspelt names do not link.",
)


def open_kb(kb: str | None, model: Path | None) -> "kbqa.KB":
    """The KB that was named, else the one in this folder, else the demo."""
    if kb is not None or DEFAULT_KB.exists():
        return kbqa.open(DEFAULT_KB if kb is None else kb, model)
    print_note("Using the demo KB, a small sample of well-known facts. Load your own with: kbqa load FILE")
    return kbqa.demo_kb(model)


def refuse_with(option: str, *others: str) -> None:
    """Fail if any of the `others` was typed beside `option`, which would leave it without effect."""
    context = click.get_current_context()
    for parameter in context.command.params:
        typed = context.get_parameter_source(parameter.name or "") is click.core.ParameterSource.COMMANDLINE
        if typed and parameter.opts[0] in others:
            raise click.UsageError(f"{parameter.opts[0]} cannot be used with {option}")
