"""Shared by the loader's tests: makes small KBs, and reads their tables back as plain values."""

import json
import sqlite3
from contextlib import closing

from kbqa.kb_loader import load
from kbqa.names import local_name
from kbqa.store.protocol import NameKind

EX = "http://example.org/"
PREFIXES = f"""@prefix : <{EX}> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix foaf: <http://xmlns.com/foaf/0.1/> . @prefix dbo: <http://dbpedia.org/ontology/> .
"""


class Scratch:
    """A KB file in a folder of its own."""

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.path = folder / "kb.db"

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def load(self, name, content, **options):
        return load([self.write(name, content)], self.path, **options)

    def turtle(self, text, **options):
        return self.load("data.ttl", PREFIXES + text, **options)

    def hint(self, text):
        return load([], self.path, hints=self.write("hints.toml", text))

    def rows(self, sql, *parameters):
        with closing(sqlite3.connect(self.path)) as connection:
            return connection.execute(sql, parameters).fetchall()

    def meta(self, key):
        return json.loads(self.rows("SELECT value FROM meta WHERE key = ?", key)[0][0])

    def terms(self):
        """By id: an IRI, `_:label`, or a literal's (text, qualifier)."""
        rows = self.rows("SELECT t.id, kind, t.value, q.value FROM terms t LEFT JOIN qualifiers q ON q.id = qualifier")
        return {id: (value, f"_:{value}", (value, qualifier))[kind] for id, kind, value, qualifier in rows}

    def short(self):
        """By id: a local name, or a literal's text in quotes."""
        return {id: local_name(t) if isinstance(t, str) else f'"{t[0]}"' for id, t in self.terms().items()}

    def triples(self):
        terms = self.terms()
        facts = set(self.rows("SELECT s, p, o FROM spo"))
        assert facts == set(self.rows("SELECT s, p, o FROM ops"))
        return {tuple(terms[id] for id in fact) for fact in facts}

    def labels(self):
        short = self.short()
        return {short[node]: label for node, label in self.rows("SELECT node, label FROM labels")}

    def named(self, key):
        """The entities that a key names, and how."""
        short = self.short()
        rows = self.rows("SELECT node, kind FROM names WHERE key = ? AND kind != ?", key, NameKind.VALUE.value)
        return {short[node]: NameKind(kind) for node, kind in rows}

    def derived(self):
        """All that is derived from the facts, without ids."""
        terms = self.terms()
        return {
            "labels": {terms[node]: label for node, label in self.rows("SELECT node, label FROM labels")},
            "names": {(key, kind, terms[node]) for key, kind, node in self.rows("SELECT key, kind, node FROM names")},
            "words": set(self.rows("SELECT word, name FROM words")),
            "relations": {terms[p]: facts for p, facts in self.rows("SELECT p, facts FROM relations")},
            "classes": {terms[node]: members for node, members in self.rows("SELECT class, members FROM classes")},
            "counts": (self.meta("triples"), self.meta("entities")),
        }
