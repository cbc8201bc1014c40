"""The command line: each command parses its options, calls the API and prints.

Commands import what they need when they run, so that `kbqa ask` starts quickly.
"""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import click

from kbqa.cli.terminal import print_error
from kbqa.errors import KbqaError

# What a shell reports for a program ended by SIGINT or SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141
_OBJECTS_PER_COLLECTION = 100_000

# Each command is the function of that name in the module of that name.
_COMMANDS = {
    name: "evaluate" if name == "eval" else name
    for name in ("ask", "load", "info", "eval", "relations", "sparql", "export", "serve", "mcp", "train", "reproduce")
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = _COMMANDS.get(cmd_name)
        return None if name is None else getattr(import_module(f"kbqa.cli.{name}"), name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # Click would exit with 1, which means "no answer". The redirection silences Python's last flush.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(_PIPE_CLOSED)


@click.group(
    "kbqa",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="kbqa")
@click.pass_context
def commands(context: click.Context) -> None:
    """Ask a knowledge base in English.

    \b
    kbqa ask "where was the director of Alien born?"
    """
    if context.invoked_subcommand not in ("train", "reproduce"):
        # Answering multiplies small matrices, and numpy's threads take longer to start than a question does.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command, and exit with 2 on any error."""
    if arguments is None:
        # Imports leave no garbage, and what is left at the end goes with the process: collecting it only takes time.
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="surrogateescape")
    try:
        sys.exit(commands.main(arguments, "kbqa", standalone_mode=False) or 0)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(_INTERRUPTED)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.ClickException as error:
        print_error(error.format_message())
    except (KbqaError, OSError) as error:
        print_error(str(error))
    except Exception as error:
        # A bug keeps its traceback, but not Python's status of 1, which means "no answer".
        sys.excepthook(type(error), error, error.__traceback__)
    sys.exit(2)
