"""REGEX and REPLACE: XPath's regular expressions, run by a library that can be stopped."""

import re
from typing import Any

from kbqa.errors import InputError
from kbqa.sparql.engine.budget import Budget, check_length
from kbqa.sparql.engine.values import NoValue

# Compiling writes out counted repetitions and cannot be stopped, so this bounds a pattern's size after that.
MAX_SIZE = 10_000
_KEPT_PATTERNS = 32

_PIECE = re.compile(
    r"\\[pP]\{[^{}]*+\}|\\.|\[\^?(?:-\[(?:[^\[\]\\]|\\.)++\]|[^\]\\]|\\.)++\]|\{[0-9]*+,?[0-9]*+\}|\(\?(?::|[ims]+[:)]|<?[=!])|.",
    re.DOTALL,
)
_IN_CLASS = re.compile(r"\\.|-\[|[&|~]|(?<=.)\[", re.DOTALL)
_IN_REPLACEMENT = re.compile(r"\\([\\$])|\$([0-9]+)|([^\\$]+)|.")


def _translate(pattern: str, flags: str) -> str:
    """The pattern for the `regex` module."""
    pieces: list[str] = []
    # The size so far of each open group, and that of what a count would repeat.
    sizes, last = [0], 0
    for found in _PIECE.finditer(pattern[: MAX_SIZE + 1]):
        piece = found[0]
        if "x" in flags and piece in " \t\r\n":
            continue
        if piece == "[" or (piece in "?*" and pieces[-1:] == ["("]):
            raise NoValue
        if piece[0] == "(" and piece[-1] != ")":
            sizes.append(0)
        elif piece == ")" and sizes[1:]:
            last = sizes.pop() + 1
            sizes[-1] += last
        elif (piece[0] == "{" and piece[1:]) or piece == "+":
            added = last * int(piece[1:-1].partition(",")[0][:9] or piece == "+") + 1
            sizes[-1], last = sizes[-1] + added, last + added
        else:
            last = len(piece)
            sizes[-1] += last
        if max(sizes[-1], len(pattern)) > MAX_SIZE or len(sizes) > 50:
            raise InputError(f"The regular expression {pattern[:60]!r} is too large or too deeply nested.")
        if piece[0] == "[":  # XPath subtracts a class with one hyphen, and has no other operators.
            piece = _IN_CLASS.sub(lambda part: {"-[": "--["}.get(part[0], "\\" * (len(part[0]) == 1) + part[0]), piece)
        pieces.append(r"\Z" if piece == "$" and "m" not in flags else piece)
    return "".join(pieces)


class Regexes:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._compiled: dict[tuple[str, str], Any] = {}

    def _compile(self, pattern: str, flags: str) -> Any:
        if (pattern, flags) not in self._compiled:
            import regex

            if len(self._compiled) == _KEPT_PATTERNS:
                self._compiled.clear()
            if set(flags) - set("imsxq"):
                raise NoValue
            # Case is folded letter by letter, as in XPath, and not fully.
            options = f"(?V1{''.join(sorted(set(flags) & set('ims')))}-f)"
            source = options + _translate(re.escape(pattern) if "q" in flags else pattern, flags)
            try:
                self._compiled[pattern, flags] = regex.compile(source, cache_pattern=False)
            except (regex.error, OverflowError):
                raise NoValue from None
        return self._compiled[pattern, flags]

    def matches(self, text: str, pattern: str, flags: str) -> bool:
        try:
            return self._compile(pattern, flags).search(text, timeout=self._budget.seconds_left()) is not None
        except TimeoutError:
            raise self._budget.out_of_time() from None

    def replace(self, text: str, pattern: str, replacement: str, flags: str) -> str:
        compiled = self._compile(pattern, flags)
        parts = [replacement] if "q" in flags else _parts(replacement, compiled.groups)
        length = len(text)

        def expand(found: Any) -> str:
            nonlocal length
            pieces = [part if isinstance(part, str) else found[part] or "" for part in parts]
            length += sum(map(len, pieces)) - len(found[0])
            check_length(length)
            self._budget.seconds_left()
            return "".join(pieces)

        try:
            return str(compiled.sub(expand, text, timeout=self._budget.seconds_left()))
        except TimeoutError:
            raise self._budget.out_of_time() from None


def _parts(replacement: str, groups: int) -> list[str | int]:
    """Texts and the numbers of groups. `$12` is group 1 and a 2 where there is no group 12."""
    if len(replacement) > MAX_SIZE:
        raise InputError(f"The replacement {replacement[:60]!r}... has more than {MAX_SIZE:,} characters.")
    parts: list[str | int] = []
    for escaped, digits, text in _IN_REPLACEMENT.findall(replacement):
        if digits:
            end = max(end for end in range(1, 6) if end == 1 or int(digits[:end]) <= groups)
            parts += [int(digits[:end]) if int(digits[:end]) <= groups else "", digits[end:]]
        elif escaped or text:
            parts.append(escaped or text)
        else:
            raise NoValue
    return parts
