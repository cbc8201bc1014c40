"""`kbqa mcp`."""

from pathlib import Path

import click

from kbqa.cli.options import kb_option, model_option, open_kb
from kbqa.cli.serve import require_extra, timeout_option


@click.command()
@kb_option
@model_option
@timeout_option
def mcp(kb: str | None, model: Path | None, timeout: float) -> None:
    """Give an assistant the knowledge base as MCP tools, over standard input and output.

    \b
    kbqa mcp --kb /data/films.db
    """
    require_extra("mcp")
    from kbqa.serve.mcp_server import create_server

    with open_kb(kb, model) as opened:
        create_server(opened, timeout).run()
