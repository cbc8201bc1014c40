"""A second thread for a load, so that the database works while polars prepares what comes next."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

# Jobs hold their frames in memory.
_BACKLOG = 2


class Background:
    """Runs jobs in order. A job's failure is raised by a later call."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._jobs: deque[Future[Any]] = deque()

    def run(self, job: Callable[..., Any], *arguments: Any) -> None:
        while len(self._jobs) >= _BACKLOG:
            self._jobs.popleft().result()
        self._jobs.append(self._thread.submit(job, *arguments))

    def wait(self) -> None:
        while self._jobs:
            self._jobs.popleft().result()

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
