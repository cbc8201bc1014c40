"""Writing to the terminal. Text from a KB or a file is only ever shown, never obeyed."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

# Control characters, and the marks that reorder the text around them.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """One line, with each control character spelt as its escape."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def print_lines(*lines: str) -> None:
    click.echo("\n".join(map(plain, lines)))


def print_note(*lines: str) -> None:
    """Print remarks, which go to stderr so that a pipe gets only the result."""
    click.echo("\n".join(map(plain, lines)), err=True)


def print_error(message: str) -> None:
    print_note("Error: " + " ".join(message.splitlines()))


def print_json(value: Any) -> None:
    click.echo(json.dumps(value))


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows as aligned lines: a column of text, then columns of figures."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) for first, *rest in rows]


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    """A progress callback that draws a bar on stderr, or None if that is not a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    parts = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*parts, console=Console(stderr=True), transient=True) as bar:
        tasks = {}

        def advance(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bar.add_task(plain(stage), total=total or None)
            bar.update(tasks[stage], completed=done, total=total or None)

        yield advance
