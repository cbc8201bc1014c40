"""The file that takes the invalid lines which a load leaves out."""

from itertools import count
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, Self

from kbqa.errors import InputError


class Skipped:
    """Writes each line as it was, under a comment that gives its place and its fault.

    The file is made at the first line, under a numbered name if `path` is taken, and removed if the load fails.
    """

    def __init__(self, path: Path) -> None:
        self.path = Path(path)
        self.count = 0
        self._file: BinaryIO | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, error: object, trace: TracebackType | None) -> None:
        if self._file is not None:
            self._file.close()
            if failure:
                self.path.unlink(missing_ok=True)

    def add(self, place: str, problem: str, text: str | bytes) -> None:
        comment = " ".join(f"# {place}: {problem}".splitlines()).encode(errors="backslashreplace")
        entry = memoryview(b"%b\n%b\n" % (comment, text.encode() if isinstance(text, str) else text))
        try:
            # Unbuffered, so that a full disk fails the load and not the closing of this file after it.
            self._file = self._file or self._create()
            while entry:
                entry = entry[self._file.write(entry) :]
        except OSError as error:
            raise InputError(f"Cannot write the skipped lines to {self.path}: {error.strerror}.") from error
        self.count += 1

    def _create(self) -> BinaryIO:
        wanted, numbers = self.path, count(2)
        while True:
            try:
                return self.path.open("xb", buffering=0)
            except FileExistsError:
                self.path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
