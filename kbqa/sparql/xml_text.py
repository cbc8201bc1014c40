"""Text inside XML."""

import re

from kbqa.errors import InputError

# A parser would turn the three kinds of white space into others.
ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;", "\n": "&#10;", "\t": "&#9;"}
NOT_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_TABLE = str.maketrans(ESCAPES)


def escape(text: str) -> str:
    if found := re.search(NOT_XML, text):
        raise InputError(f"XML cannot hold the character U+{ord(found[0]):04X} in {text[:80]!r}. Use another format.")
    return text.translate(_TABLE)
