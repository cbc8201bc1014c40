"""Runs the web application until it is told to stop."""

import os
import socket
from collections.abc import Callable

import uvicorn

from kbqa.cores import usable_cores
from kbqa.errors import InputError, KbqaError
from kbqa.serve.access import Access
from kbqa.serve.app import create_app
from kbqa.serve.lanes import Source
from kbqa.serve.limits import CONNECTIONS, URL_BYTES, Limits

_SHUTDOWN_SECONDS = 3
_MOST_WORKERS_BY_DEFAULT = 4


def default_workers() -> int:
    """One for each core; two on one core, so that a slow question does not stop the rest."""
    cores = usable_cores()
    return min(max(cores, 2), _MOST_WORKERS_BY_DEFAULT)


class _Server(uvicorn.Server):
    on_ready: Callable[[], None]

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self.on_ready()


def run(source: Source, host: str, port: int, access: Access, limits: Limits, on_ready: Callable[[str], None]) -> None:
    """Serve, and give `on_ready` the URL once questions can be answered. Port 0 takes any free port."""
    access.check_listening_on(host)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such host"
        raise InputError(f"cannot listen on {host} port {port}: {cause}. Choose with --host and --port") from None
    # Connections inherit this. Without it, a reply's body waits for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        create_app(source, access, limits),
        # Of uvicorn's parsers, only h11 bounds the size of the headers.
        http="h11",
        h11_max_incomplete_event_size=4 * URL_BYTES,
        ws="none",
        lifespan="on",
        limit_concurrency=CONNECTIONS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        # URLs hold people's questions.
        access_log=False,
        log_level="warning",
        server_header=False,
        proxy_headers=False,
    )
    server = _Server(config)
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    server.on_ready = lambda: on_ready(url)
    with listener:
        server.run([listener])
    if not server.started:
        raise KbqaError("the server could not start")
