"""The command line: each command parses its options, calls the API and prints.

Commands import what they need when they run, so that `kbqa ask` starts quickly.
"""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import click

from kbqa.cli.terminal import print_error
from kbqa.errors import KbqaError

# What a shell reports for a program ended by SIGINT, SIGPIPE or SIGTERM.
_INTERRUPTED, _PIPE_CLOSED, _TERMINATED = 130, 141, 143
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
            # Click would exit with 1, which means "no answer".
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
    if context.invoked_subcommand in ("load", "export"):
        # Their temporary files are as large as the data, and only an exception gets them deleted.
        earlier = signal.signal(signal.SIGTERM, lambda *_: sys.exit(_TERMINATED))
        context.call_on_close(lambda: signal.signal(signal.SIGTERM, earlier))


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command, and exit with 2 on any error."""
    if arguments is None:
        # Imports leave no garbage, and what is left at the end goes with the process: collecting it only takes time.
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
        atexit.register(_drop_unwritten_output)
        if sys.stdout and isinstance(sys.stdout.buffer, io.RawIOBase):
            # Under PYTHONUNBUFFERED, a write that fills the disk would lose its end with no error.
            sys.stdout = open(sys.stdout.fileno(), "w", encoding=sys.stdout.encoding, closefd=False)  # noqa: SIM115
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
    except MemoryError:
        print_error("out of memory")
    except SystemExit:
        raise
    except BaseException as error:
        # A bug, or a panic in Rust, keeps its traceback, but not Python's status of 1, which means "no answer".
        sys.excepthook(type(error), error, error.__traceback__)
    sys.exit(2)


def _drop_unwritten_output() -> None:
    """Every write is flushed, so what is left has failed once. Python would report it again, and exit with 120."""
    with suppress(OSError):
        if sys.stdout:
            sys.stdout.close()
