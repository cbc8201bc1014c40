"""A long file of questions, shared between processes. Threads would gain nothing, as the search runs in Python."""

import os
import signal
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache
from itertools import islice
from multiprocessing import get_context, parent_process
from pathlib import Path
from threading import Thread
from typing import Any

import kbqa

_QUESTIONS_A_JOB = 32


def ask_in_processes(
    questions: Iterator[str], processes: int, address: str, model: Path | None, **options: Any
) -> Iterator["kbqa.Answer"]:
    """The answers in order. Only a few are held at a time, however slowly they are taken."""
    jobs: deque[Future[list[kbqa.Answer]]] = deque()
    with ProcessPoolExecutor(processes, get_context("spawn"), _follow_parent) as pool:
        try:
            while part := list(islice(questions, _QUESTIONS_A_JOB)):
                jobs.append(pool.submit(_ask, address, model, part, options))
                if len(jobs) > 2 * processes:
                    yield from jobs.popleft().result()
            while jobs:
                yield from jobs.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()


_opened = cache(kbqa.open)


def _ask(address: str, model: Path | None, questions: list[str], options: dict[str, Any]) -> list["kbqa.Answer"]:
    return _opened(address, model).ask_many(questions, **options)
