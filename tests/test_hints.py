import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from test_load_support import EX, Scratch

from kbqa.errors import InputError, StoreError
from kbqa.hints import Hints
from kbqa.kb_loader import draft_hints
from kbqa.store.protocol import NameKind
from kbqa.store.reading.sql import SqlStore

DATA = """
:Q1 a :Peak ; rdfs:label "Mount Everest" ; :elev 8849 ; :localName "Sagarmatha" ; :called "The Big One" ; :P17 :Q2 .
:Q2 rdfs:label "Nepal" ; :secret "line\\none" ; <http://other.example/secret> 1 .
:Q3 rdfs:label "Georgia" . :Q4 rdfs:label "Georgia" . :Peak rdfs:subClassOf :Landform .
:claim17 rdfs:label "country" ; <http://wikiba.se/ontology#directClaim> :P17 .
"""
HINTS = f"""
names = ["called"]
hide = "{EX}secret"
scope = ["Asia"]
[relations]
elev = ["elevation", "height"]
country = "nation"
[classes]
peak = "mountain"
Landform = "feature"
[entities]
"Nepal" = "Federal Republic"
Q3 = ["Peach State"]
"""


@pytest.fixture
def kb(tmp_path):
    kb = Scratch(tmp_path)
    kb.turtle(DATA)
    return kb


def test_references_become_iris(kb):
    kb.hint(HINTS)
    assert Hints.from_dict(kb.meta("hints")) == Hints(
        relations={EX + "elev": ("elevation", "height"), EX + "P17": ("nation",)},
        classes={EX + "Peak": ("mountain",), EX + "Landform": ("feature",)},
        entities={EX + "Q2": ("Federal Republic",), EX + "Q3": ("Peach State",)},
        names=(EX + "called",),
        hide=(EX + "secret",),
        scope=("Asia",),
    )


def test_hints_refresh_the_names_and_replace_the_earlier_ones(kb):
    without = kb.derived()
    kb.hint(HINTS)
    kb.hint(HINTS)
    assert kb.meta("revision") == 2
    assert kb.labels()["Q1"] == "The Big One"
    assert kb.named("mounteverest") == {"Q1": NameKind.ALIAS}
    assert kb.named("peachstate") == {"Q3": NameKind.ALIAS}
    assert {kb.short()[p] for p in kb.meta("name_relations")} == {"called", "label"}
    kb.hint('entities = {Q3 = "Other Name"}')
    kb.hint("")
    assert kb.derived() == without


def test_hints_outlast_a_load_and_can_come_with_one(tmp_path):
    kb = Scratch(tmp_path)
    kb.turtle(DATA, hints=kb.write("hints.toml", HINTS))
    kb.turtle(':Q5 :called "New One" . :Q3 :elev 3 .')
    assert kb.labels()["Q5"] == "New One"
    assert kb.named("peachstate") == {"Q3": NameKind.ALIAS}


def test_a_hidden_value_cannot_be_named(kb):
    def can_be_named():
        return bool(kb.rows("SELECT node FROM names WHERE key = ?", "8849"))

    assert can_be_named()
    kb.hint('hide = ["elev"]')
    assert not can_be_named()
    kb.load("more.nt", f'<{EX}Q2> <{EX}code> "8849"^^<http://www.w3.org/2001/XMLSchema#integer> .\n')
    assert can_be_named()


def test_a_hidden_property_gives_no_names(kb):
    kb.hint('hide = ["label"]')
    assert "Mount Everest" not in kb.labels().values()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[relations]\nelevv = "x"', "'elevv' under `relations` is not in the knowledge base. Nearest: 'elev'"),
        ('[entities]\n"Mount Everst" = "x"', "Nearest: 'Mount Everest'"),
        ('[entities]\nGeorgia = "x"', f"is ambiguous. Write one of these IRIs: {EX}Q3, {EX}Q4"),
        ('hide = ["secret"]', "is ambiguous"),
        ('[relation]\nelev = "x"', "unknown key 'relation'. The keys are .*relations"),
        ('[relations]\nhide = ["elev"]', "write it above the first table"),
        ("[relations]\nelev = 3", "must be a text or a list of texts"),
        ('[relations]\npeople.person = "x"', "has a dot in quotes"),
        ('relations = ["elev"]', "must be a table"),
        ("\nnames = called", "line 2"),
    ],
)
def test_mistakes_are_named_and_change_nothing(kb, text, message):
    def content():
        with closing(sqlite3.connect(kb.path)) as database:
            return list(database.iterdump())

    before = content()
    with pytest.raises(InputError, match=rf"hints\.toml: .*{message}"):
        kb.hint(text)
    assert content() == before


def test_hints_need_a_kb(tmp_path):
    with pytest.raises(StoreError, match="no knowledge base"):
        Scratch(tmp_path).hint("")


def draft(kb):
    with closing(SqlStore(kb.path)) as store:
        return draft_hints(store)


def test_the_draft_keeps_the_hints_and_every_line_of_it_applies(kb):
    assert "# elev = []  # 1 fact: Mount Everest -> 8849\n" in draft(kb)
    assert "# Peak = []  # 1 member: Mount Everest\n" in draft(kb)
    kb.hint(HINTS)
    hints = kb.meta("hints")
    kb.hint(draft(kb))
    assert kb.meta("hints") == hints
    kb.hint("\n".join(line.removeprefix("# ") if "= []" in line else line for line in draft(kb).splitlines()))
    assert len(kb.meta("hints")["relations"]) == len(kb.derived()["relations"])


def test_drafting_imports_nothing_heavy():
    script = "import sys, kbqa.kb_loader; sys.exit('polars' in sys.modules or 'sqlalchemy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
