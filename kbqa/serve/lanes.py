"""Worker processes with a bounded queue before them.

Answering holds the interpreter's lock, so threads would share one core. And only a process can be stopped when its
time is up, which rules out the standard library's pools: they lose every worker when one is killed.
"""

import asyncio
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from kbqa.serve.limits import Limits
from kbqa.serve.refusals import Refusal, log
from kbqa.serve.worker import LENGTH, framed

T = TypeVar("T")

# Ctrl-C reaches the whole process group. A worker ignores it from the start, and ends when its input does.
_WORKER = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); from kbqa.serve.worker import main; main()"
_START_SECONDS = 120
_SPARQL_WORKERS = 2
# Lets a query stop by itself and say why, before its process is killed.
_GRACE_SECONDS = 2
# A download may be long, and the first prediction of relations embeds a whole vocabulary.
_BULKY_TIME_FACTOR = 12
_BROKEN = (asyncio.IncompleteReadError, OSError, RuntimeError)


class Source(NamedTuple):
    """What a worker opens. It travels by pipe, since an address may hold a password and arguments are public."""

    address: str
    model: Path | None


class _Worker:
    """One process, started when first needed and again after it was stopped."""

    def __init__(self, source: Source, in_background: bool) -> None:
        self._setup = (*source, in_background)
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> None:
        if self._process and self._process.returncode is None:
            return
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", _WORKER),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        )
        try:
            await self.exchange(self._setup, _START_SECONDS)
        except Refusal:
            raise Refusal(503, "A worker process could not open the knowledge base.") from None

    async def exchange(self, message: Any, seconds: float) -> Any:
        process = self._process
        assert process and process.stdin and process.stdout
        try:
            async with asyncio.timeout(seconds):
                process.stdin.write(framed(message))
                (size,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
                return pickle.loads(await process.stdout.readexactly(size))
        except BaseException as error:
            # Its late reply would be taken for the next job's.
            await self.stop()
            if isinstance(error, TimeoutError):
                raise Refusal(422, f"The request was stopped after {seconds:g} seconds.") from None
            if isinstance(error, _BROKEN):
                log.error("A worker process ended with status %s.", process.returncode)
                raise Refusal(503, "A worker process has stopped. The server's log says why.") from None
            raise

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()


class Lane:
    def __init__(self, source: Source, size: int, seconds: float, limits: Limits, in_background: bool) -> None:
        self._workers = [_Worker(source, in_background) for _ in range(size)]
        # The last used is the next used, so a light load starts few processes and keeps their caches warm.
        self._idle = list(self._workers)
        self._turns = asyncio.Semaphore(size)
        self._room = size + limits.waiting * size
        self._seconds = seconds
        self._patience = limits.patience

    async def start(self) -> None:
        await asyncio.gather(*(worker.start() for worker in self._workers))

    async def stop(self) -> None:
        await asyncio.gather(*(worker.stop() for worker in self._workers))

    async def run(self, job: Callable[..., T], *arguments: Any) -> T:
        """What `job(kb, *arguments)` returns in a worker."""
        if not self._room:
            raise _busy()
        self._room -= 1
        try:
            await self._wait_for_turn()
            worker = self._idle.pop()
            try:
                await worker.start()
                outcome = await worker.exchange((job, arguments), self._seconds)
            finally:
                self._idle.append(worker)
                self._turns.release()
        finally:
            self._room += 1
        if isinstance(outcome, Refusal):
            raise Refusal(outcome.status, outcome.message)
        return outcome

    async def _wait_for_turn(self) -> None:
        try:
            async with asyncio.timeout(self._patience):
                await self._turns.acquire()
        except TimeoutError:
            raise _busy() from None


class Lanes:
    """A lane for each kind of work, so that a slow kind never stands before a quick one."""

    def __init__(self, source: Source, limits: Limits) -> None:
        self.limits = limits
        self.quick = Lane(source, limits.workers, limits.timeout, limits, in_background=False)
        self.sparql = Lane(source, _SPARQL_WORKERS, limits.timeout + _GRACE_SECONDS, limits, in_background=True)
        self.bulky = Lane(source, 1, limits.timeout * _BULKY_TIME_FACTOR, limits, in_background=True)

    async def stop(self) -> None:
        await asyncio.gather(self.quick.stop(), self.sparql.stop(), self.bulky.stop())


def _busy() -> Refusal:
    return Refusal(503, "The server is busy. Try again shortly.")
