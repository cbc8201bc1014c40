"""`kbqa serve`."""

from importlib.util import find_spec
from pathlib import Path

import click

from kbqa.cli.options import kb_option, model_option, open_kb
from kbqa.cli.terminal import print_note

timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(min=0, max=86_400, min_open=True),
    default=10,
    metavar="SECONDS",
    help="Stop a query after this long. Default: 10.",
)


def require_extra(*modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise click.ClickException("this command needs the serve extra. In kbqa's folder, run: pip install '.[serve]'")


@click.command()
@kb_option
@model_option
@click.option("--host", default="127.0.0.1", help="Listen on this address. Any but loopback needs a token or --public.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="Default: 8000. 0 is any free one."
)
@click.option("--token", envvar="KBQA_TOKEN", help="Require this token. $KBQA_TOKEN keeps it out of the process list.")
@click.option("--public", is_flag=True, help="Let in anyone who can reach the address.")
@click.option("--allow-host", "hosts", multiple=True, metavar="NAME", help="Accept this name in the Host header.")
@click.option("--allow-origin", "origins", multiple=True, metavar="URL", help="Let this site's pages call the API.")
@click.option(
    "--workers", type=click.IntRange(min=1), metavar="N", help="Processes that answer. Default: one a core, 2 to 4."
)
@timeout_option
def serve(
    kb: str | None,
    model: Path | None,
    host: str,
    port: int,
    token: str | None,
    public: bool,
    hosts: tuple[str, ...],
    origins: tuple[str, ...],
    workers: int | None,
    timeout: float,
) -> None:
    """Serve a web page, an HTTP API and a SPARQL endpoint.

    \b
    kbqa serve --kb films.db
    """
    require_extra("fastapi", "uvicorn")
    from kbqa.serve.access import Access
    from kbqa.serve.lanes import Source
    from kbqa.serve.limits import Limits
    from kbqa.serve.server import default_workers, run

    if token and public:
        raise click.UsageError("--public cannot be used with a token")
    access = Access(token, public, hosts, origins)
    with open_kb(kb, model) as opened:
        source = Source(opened.location.address, model and model.absolute())

    def announce(url: str) -> None:
        print_note(f"Serving at {url} ({'token required; ' * bool(token)}Ctrl-C stops)")

    run(source, host, port, access, Limits(workers or default_workers(), timeout), announce)
