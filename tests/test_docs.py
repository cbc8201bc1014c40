"""The manual's example questions get the answers that it shows."""

import re
from pathlib import Path

import pytest

ASKING = (Path(__file__).parents[1] / "docs" / "asking.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"^\| [^|`]+ \| `([^`]+)` \| ([^|]+) \|$", ASKING, re.MULTILINE)


def test_the_examples_are_found():
    assert len(EXAMPLES) > 20


@pytest.mark.parametrize(("question", "label"), EXAMPLES)
def test_example(demo, question, label):
    assert label in [value.label for value in demo.ask(question).answers]
