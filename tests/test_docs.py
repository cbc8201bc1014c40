"""The manual's examples run, and give what it shows."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from kbqa.cli import commands

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
EXAMPLES = re.findall(r"^\| [^|`]+ \| `([^`]+)` \| ([^|]+) \|$", PAGES["asking.md"], re.MULTILINE)
TRANSCRIPT = re.findall(r"^\$ .*kbqa (ask .+)\n([^$`].*)$", PAGES["README.md"], re.MULTILINE)
# The examples of papers.md need outside data, and those with a URL a server.
PROGRAMS = [
    pytest.param(code, id=name)
    for name, page in sorted(PAGES.items())
    for code in re.findall(r"^```python\n(.+?)^```", page, re.MULTILINE | re.DOTALL)
    if name != "papers.md" and '/sparql"' not in code
]


def test_the_examples_are_found():
    assert len(EXAMPLES) > 20
    assert len(TRANSCRIPT) > 3
    assert len(PROGRAMS) > 5


@pytest.mark.parametrize(("question", "label"), EXAMPLES)
def test_example(demo, question, label):
    assert label in [value.label for value in demo.ask(question).answers]


@pytest.mark.parametrize(("command", "output"), TRANSCRIPT)
def test_the_readme_shows_real_output(command, output, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(commands, shlex.split(command)).stdout == output + "\n"


@pytest.mark.parametrize("code", PROGRAMS)
def test_a_program_runs_and_prints_what_it_says(code, demo, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("my.db", "films.db"):
        shutil.copyfile(demo.path, name)
    Path("questions.jsonl").write_text('{"question": "who directed Alien?", "answers": ["Ridley Scott"]}\n' * 9)
    exec(code, {})
    printed = capsys.readouterr().out
    assert bool(printed) == ("print(" in code)
    assert all(shown in printed for shown in re.findall(r"print\(.+\)  # (.+)", code))


@pytest.mark.parametrize("name", sorted(PAGES))
def test_links_lead_somewhere(name):
    folder = ROOT if name == "README.md" else ROOT / "docs"
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[name]):
        path = folder / (target or name)
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
