"""`kbqa ask`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from kbqa.cli.options import json_option, kb_option, linking_option, model_option, open_kb, refuse_with
from kbqa.cli.replies import explanation, remarks, reply
from kbqa.cli.terminal import print_json, print_lines, print_note
from kbqa.cores import usable_cores

if TYPE_CHECKING:
    from kbqa.answer.results import Answer
    from kbqa.api import Linking

_TEXT_LIMIT = 50
# Starting a process, and filling its caches, takes as long as a few hundred questions.
_BYTES_A_PROCESS = 16_000
_MOST_PROCESSES = 8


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
        else:
            questions = (line.rstrip("\n") for line in file) if file else _typed_questions()
            # An endpoint should not get several clients.
            if file and opened.location.kind != "endpoint" and (processes := _processes_for(file)) > 1:
                from kbqa.cli.batch import ask_in_processes

                answers = ask_in_processes(
                    questions, processes, opened.location.address, model, limit=limit, linking=linking
                )
            else:
                answers = opened.ask_each(questions, limit=limit, linking=linking)
            for answer in answers:
                _print(answer, as_json, explain, headed=file is not None)


def _processes_for(file: TextIO) -> int:
    """A pipe has no size, and so is answered line by line."""
    cores = usable_cores()
    size = path.stat().st_size if (path := Path(getattr(file, "name", ""))).is_file() else 0
    return min(cores, _MOST_PROCESSES, size // _BYTES_A_PROCESS)


def _print(answer: Answer, as_json: bool, explain: bool, *, headed: bool = False, can_choose: bool = False) -> None:
    if as_json:
        print_json(answer.to_dict())
        return
    lines = reply(answer, can_choose) + (explanation(answer) if explain else [])
    if headed:
        print_lines(f"> {answer.question}", *lines, "")
        return
    print_lines(*lines)
    if not explain and (notes := remarks(answer, can_choose)):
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
