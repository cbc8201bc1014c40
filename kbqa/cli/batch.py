"""A file of questions. A long one is shared between processes, since the search runs in Python."""

import gc
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from itertools import islice
from multiprocessing import get_context, parent_process
from pathlib import Path
from threading import Thread
from typing import Any, TextIO

import kbqa
from kbqa.cores import usable_cores

_QUESTIONS_A_JOB = 64
# Starting a process, and filling its caches, takes as long as a few hundred questions.
_BYTES_A_PROCESS = 16_000
_MOST_PROCESSES = 8

Show = Callable[[kbqa.Answer], list[str]]


def replies(file: TextIO, kb: kbqa.KB, model: Path | None, show: Show, **options: Any) -> Iterator[list[str]]:
    """Lines to print, in the order of the questions. Only a few are held at a time, however slowly they are taken."""
    questions = (line.rstrip("\n") for line in file)
    path = Path(getattr(file, "name", ""))
    # A pipe's writer may wait for each answer, and an endpoint is slow and should not get several clients.
    if not path.is_file() or kb.location.kind == "endpoint":
        return map(show, kb.ask_each(questions, **options))
    parts = iter(lambda: list(islice(questions, _QUESTIONS_A_JOB)), [])
    if (processes := _processes_for(path)) < 2:
        return (_lines(kb, part, show, options) for part in parts)
    job = partial(_open_and_ask, kb.location.address, model, show, options)
    return _in_processes(job, parts, processes)


def _processes_for(path: Path) -> int:
    return min(usable_cores(), _MOST_PROCESSES, path.stat().st_size // _BYTES_A_PROCESS)


def _lines(kb: kbqa.KB, questions: list[str], show: Show, options: dict[str, Any]) -> list[str]:
    return [line for answer in kb.ask_many(questions, **options) for line in show(answer)]


def _in_processes(
    job: Callable[[list[str]], list[str]], parts: Iterator[list[str]], processes: int
) -> Iterator[list[str]]:
    pending: deque[Future[list[str]]] = deque()
    with ProcessPoolExecutor(processes, get_context("spawn"), _follow_parent, (gc.get_threshold(),)) as pool:
        try:
            _start_deaf_to_ctrl_c(pool, processes)
            for part in parts:
                pending.append(pool.submit(job, part))
                if len(pending) > 2 * processes:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BrokenProcessPool:
            raise kbqa.KbqaError("a process that was answering has been killed, perhaps for want of memory") from None
        finally:
            pool.shutdown(cancel_futures=True)


def _start_deaf_to_ctrl_c(pool: ProcessPoolExecutor, processes: int) -> None:
    """A process inherits an ignored signal, and so prints no traceback even while it is starting."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        for _ in range(processes):
            pool.submit(os.getpid)
    finally:
        signal.signal(signal.SIGINT, handler)


def _follow_parent(gc_threshold: tuple[int, int, int]) -> None:
    """Collect garbage as seldom as the parent, and end when it does."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(0)

    gc.set_threshold(*gc_threshold)
    Thread(target=watch, daemon=True).start()


_opened = cache(kbqa.open)


def _open_and_ask(
    address: str, model: Path | None, show: Show, options: dict[str, Any], questions: list[str]
) -> list[str]:
    return _lines(_opened(address, model), questions, show, options)
