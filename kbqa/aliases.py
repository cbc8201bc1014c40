"""Types that the signatures of several packages share."""

from collections.abc import Callable
from os import PathLike

StrPath = str | PathLike[str]
# Told a stage's name, how much of it is done, and its size.
Progress = Callable[[str, int, int], None]
