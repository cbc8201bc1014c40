"""`kbqa ask`."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from kbqa.answer.results import Answer, plain
from kbqa.cli.options import json_option, kb_option, linking_option, model_option, open_kb, refuse_with
from kbqa.cli.replies import explanation, remarks, reply
from kbqa.cli.terminal import print_lines, print_note

if TYPE_CHECKING:
    from kbqa.api import Linking

_TEXT_LIMIT = 50


@click.command()
@click.argument("words", nargs=-1, metavar="[QUESTION]")
@kb_option
@model_option
@json_option
@click.option("--explain", is_flag=True, help="Show the mentions, candidates, facts, SPARQL and other readings.")
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"List at most N answers. Default: {_TEXT_LIMIT}, or all with --json.",
)
@linking_option
@click.option(
    "--file",
    type=click.File(encoding="utf-8-sig", errors="surrogateescape"),
    help="Answer each line of this file, or of standard input for -.",
)
@click.option("--entity", metavar="IRI", help="Start from this entity.")
@click.option("--choose", type=click.IntRange(min=1), metavar="N", help="Answer with the N-th other reading.")
def ask(
    words: tuple[str, ...],
    kb: str | None,
    model: Path | None,
    as_json: bool,
    explain: bool,
    limit: int | None,
    linking: Linking,
    file: TextIO | None,
    entity: str | None,
    choose: int | None,
) -> None:
    """Answer a question, or a file of them.

    With neither, it prompts for questions. Exits with 0 for an answer, 1 for none and 2 for an error.

    \b
    kbqa ask "who wrote Dune?" --explain
    """
    if words:
        refuse_with("a question", "--file")
    else:
        refuse_with("--file" if file else "the prompt", "--entity", "--choose")
    limit = limit or (None if as_json else _TEXT_LIMIT)
    with open_kb(kb, model) as opened:
        if words:
            answer = opened.ask(" ".join(words), limit=limit, linking=linking, entity=entity, choice=choose or 0)
            _print(answer, as_json, explain, can_choose=True)
            if answer.reason:
                click.get_current_context().exit(1)
        elif file:
            from kbqa.cli.batch import replies

            show = partial(_file_entry, as_json=as_json, explain=explain)
            for lines in replies(file, opened, model, show, limit=limit, linking=linking):
                print_lines(*lines)
        else:
            for answer in opened.ask_each(_typed_questions(), limit=limit, linking=linking):
                _print(answer, as_json, explain)


def _lines(answer: Answer, as_json: bool, explain: bool, can_choose: bool = False) -> list[str]:
    if as_json:
        return [json.dumps(answer, default=plain)]
    return reply(answer, can_choose) + (explanation(answer) if explain else [])


def _file_entry(answer: Answer, as_json: bool, explain: bool) -> list[str]:
    lines = _lines(answer, as_json, explain)
    return lines if as_json else [f"> {answer.question}", *lines, ""]


def _print(answer: Answer, as_json: bool, explain: bool, *, can_choose: bool = False) -> None:
    print_lines(*_lines(answer, as_json, explain, can_choose))
    if not (as_json or explain) and (notes := remarks(answer, can_choose)):
        print_note(*notes)


def _typed_questions() -> Iterator[str]:
    prompt = ""
    if sys.stdin.isatty() and sys.stdout.isatty():
        # Importing readline gives `input` history and line editing. Windows has no such module.
        with suppress(ImportError):
            import_module("readline")
        print_note("Type a question. Ctrl-D ends.")
        prompt = "? "
    with suppress(EOFError):
        while True:
            if question := input(prompt).strip():
                yield question
    if prompt:
        print_note("")
