"""An export gives back the graph that was loaded, and harms no file."""

import bz2
import gzip
import io
import lzma

import pyoxigraph as ox
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from small_kb import EX, PREFIXES, load_turtle

import kbqa
from kbqa.cli.export import export
from kbqa.errors import InputError, StoreError
from kbqa.sparql.formats import GRAPH_FORMATS
from kbqa.sparql.graph_text import frame_of, graph_text
from kbqa.sparql.results import spelt
from kbqa.store.reading.sql import SqlStore
from kbqa.terms import Term, TermKind

FACTS = r"""
:a a :C ; :n 01, 1, 1.50, 1E3, "1"^^xsd:int, "x"^^:own ; :salary 5 ; :list (1 [ :p :a ]) ; rdfs:label "", " ", "_:b" .
<http://example.org/é?a=1&b='2'> <http://example.org/1ü-x> "a\t\"b\"\r\n<c> & \\u0041 ]]> 🙂"@en-gb, _:x . _:x :p _:x .
"""


def canonical(text, syntax):
    graph = ox.Dataset(ox.parse(text, syntax))
    graph.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return set(graph)


LOADED = canonical(PREFIXES + FACTS, ox.RdfFormat.TURTLE)


@pytest.fixture
def kb(tmp_path):
    (tmp_path / "hints.toml").write_text('hide = ["salary"]')
    with kbqa.open(load_turtle(tmp_path / "kb.db", FACTS, hints=tmp_path / "hints.toml")) as opened:
        yield opened


@pytest.mark.parametrize("format", GRAPH_FORMATS)
def test_the_same_graph_comes_back(kb, format):
    assert kb.export(stream := io.BytesIO(), format) == len(LOADED)
    assert canonical(stream.getvalue(), ox.RdfFormat.from_media_type(GRAPH_FORMATS[format])) == LOADED


@pytest.mark.parametrize(
    ("name", "unpack", "syntax"),
    [("a.TTL.gz", gzip.decompress, "ttl"), ("a.owl.bz2", bz2.decompress, "rdf"), ("a.xz", lzma.decompress, "nt")],
)
def test_the_extension_chooses(kb, tmp_path, name, unpack, syntax):
    kb.export(tmp_path / name)
    assert canonical(unpack((tmp_path / name).read_bytes()), ox.RdfFormat.from_extension(syntax)) == LOADED


IRIS = st.sampled_from([Term(TermKind.IRI, EX + name) for name in "abc"])
TEXTS = st.text(st.characters(codec="utf-8") | st.sampled_from('"\\\n\r\t<&{} '), max_size=5)
TRIPLES = st.tuples(
    IRIS, IRIS, IRIS | st.builds(Term, st.just(TermKind.LITERAL), TEXTS, st.sampled_from([None, EX]), st.none())
)


@settings(max_examples=20, derandomize=True, database=None, deadline=None)
@given(st.lists(st.lists(TRIPLES, max_size=4), max_size=3))
def test_any_text_survives_in_any_frames(frames):
    lines = "".join(f"{' '.join(map(spelt, triple))} .\n" for frame in frames for triple in frame)
    for format in ("ntriples", "turtle", "jsonld", "rdfxml"):
        try:
            text = b"".join(graph_text(map(frame_of, frames), format))
        except InputError as error:
            assert format == "rdfxml" and "XML cannot hold the character" in str(error)
        else:
            syntax = ox.RdfFormat.from_media_type(GRAPH_FORMATS[format])
            assert set(ox.parse(text, syntax)) == set(ox.parse(lines, ox.RdfFormat.N_TRIPLES))


def test_a_failure_leaves_the_old_file(kb, tmp_path, monkeypatch):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "a.rdf").write_text("old")
    load_turtle(tmp_path / "kb.db", ":a <http://example.org/1/> 1 .")
    with pytest.raises(InputError, match=r"no way to write the property <http://example\.org/1/>"):
        kb.export(folder / "a.rdf")

    def breaking(store):
        yield frame_of([(Term(TermKind.IRI, EX),) * 3])
        raise StoreError("damaged")

    monkeypatch.setattr(SqlStore, "all_triples", breaking)
    with pytest.raises(StoreError):
        kb.export(folder / "a.rdf", "nt")
    assert {file.name: file.read_text() for file in folder.iterdir()} == {"a.rdf": "old"}


def test_it_never_writes_over_a_kb(kb, tmp_path):
    (tmp_path / "link.nt").symlink_to(tmp_path / "kb.db")
    load_turtle(tmp_path / "other.db", ":a :p 1 .")
    for name in ("kb.db", "kb.db-wal", "link.nt", "other.db"):
        with pytest.raises(InputError, match="is a database"):
            kb.export(tmp_path / name, "nt")
    assert kb.export(io.BytesIO()) == len(LOADED)


def test_a_replaced_file_stays_private(kb, tmp_path):
    (tmp_path / "a.nt").write_text("old")
    (tmp_path / "a.nt").chmod(0o600)
    kb.export(tmp_path / "a.nt")
    assert (tmp_path / "a.nt").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("name", "message"), [("a.csv", "one of turtle"), ("missing/a.nt", "Cannot write")])
def test_bad_destinations(kb, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        kb.export(tmp_path / name)


def test_the_command_writes_ntriples_to_standard_output(kb, tmp_path):
    result = CliRunner().invoke(export, ["--kb", str(tmp_path / "kb.db")], catch_exceptions=False)
    assert canonical(result.stdout_bytes, ox.RdfFormat.N_TRIPLES) == LOADED
