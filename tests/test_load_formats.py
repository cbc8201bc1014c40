import bz2
import gzip
import lzma
import re

import polars as pl
import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_load_support import EX, PREFIXES, Scratch

from kbqa.errors import InputError
from kbqa.kb_loader import load, source
from kbqa.kb_loader.identifiers import iris
from kbqa.store.protocol import NameKind
from kbqa.terms import FREEBASE, XSD, date_key, freebase_iri

GRAPH = PREFIXES + r""":a :knows :b ; :says "a \"b\"\n\\ <c> ."@en-GB, "plain", "", "_:x" ; :age 7 ."""
TRIPLES = {
    (EX + "a", EX + "knows", EX + "b"),
    (EX + "a", EX + "says", ('a "b"\n\\ <c> .', "@en-gb")),
    (EX + "a", EX + "says", ("plain", None)),
    (EX + "a", EX + "says", ("", None)),
    (EX + "a", EX + "says", ("_:x", None)),
    (EX + "a", EX + "age", ("7", XSD + "integer")),
}
LINE = f"<{EX}a> <{EX}p> <{EX}b> .\n"
PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


@pytest.fixture
def kb(tmp_path):
    return Scratch(tmp_path)


def written(extension, turtle=GRAPH):
    return ox.serialize(ox.parse(turtle, ox.RdfFormat.TURTLE), format=ox.RdfFormat.from_extension(extension))


@pytest.mark.parametrize("extension", ["nt", "nq", "ttl", "trig", "rdf", "jsonld"])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_every_syntax_gives_the_same_graph(kb, extension, mark):
    report = kb.load(f"data.{extension}", mark + written(extension))
    assert kb.triples() == TRIPLES
    assert (report.read, report.added, report.total, report.notes) == (6, 6, 6, ())


@settings(max_examples=10, deadline=None, derandomize=True)
@given(texts=st.sets(st.text(), min_size=20, max_size=40))
def test_any_text_survives(tmp_path_factory, texts):
    kb = Scratch(tmp_path_factory.mktemp("kb"))
    kb.load("data.nq", "".join(f"<{EX}a> <{EX}p> {ox.Literal(text)} <{EX}g> .\n" for text in texts))
    assert {o for _, _, o in kb.triples()} == {(text, None) for text in texts}


def test_unusual_spellings_of_lines(kb):
    kb.load(
        "data.nt",
        f"# started\r\n\r\n<{EX}\\u00e9>\t<{EX}p>  'x' .\r\n".replace("'x'", r'"\U0001F600 \'"')
        + f'<{EX}a><{EX}p>"x"^^<{XSD}string>. # note\n'
        + f'<{EX}a> <{EX}p> "x"^^<http://www.w3.org/1999/02/22-rdf-syntax-ns#langString> .',
    )
    assert kb.triples() == {(EX + "é", EX + "p", ("😀 '", None)), (EX + "a", EX + "p", ("x", None))}


@pytest.mark.parametrize("name", ["data.nq", "data.trig"])
def test_graph_names_are_dropped(kb, name):
    quads = ox.parse(f"{PREFIXES} :g {{ :a :p :b }} :h {{ :a :p :b }}", ox.RdfFormat.TRIG)
    report = kb.load(name, ox.serialize(quads, format=ox.RdfFormat.from_extension(name[5:])))
    assert (report.read, report.total, report.notes) == (2, 1, (f"{name}: graph names were dropped.",))


@pytest.mark.parametrize("extension", ["nt", "ttl", "rdf", "jsonld"])
def test_blank_nodes_belong_to_their_file(kb, extension):
    content = written(extension, PREFIXES + "_:x :p [ :q 1 ] .")
    assert kb.load(f"one.{extension}", content).added == 2
    assert kb.load(f"copy.{extension}.gz", gzip.compress(content)).added == 0
    assert kb.load(f"two.{extension}", content + b"\n").added == 2
    assert kb.labels() == {}


def test_anonymous_nodes_load_once(kb):
    assert [kb.turtle(":a :p [ :q [] ], (1 2) .").added for _ in range(2)] == [7, 0]


def test_relative_iris_go_under_the_base(kb):
    kb.load("data.ttl", "<a> <p> <b> .", base=EX)
    assert kb.triples() == {(EX + "a", EX + "p", EX + "b")}
    with pytest.raises(InputError, match="not a full IRI"):
        kb.load("data.ttl", "<a> <p> <b> .", base="data")


@pytest.mark.parametrize("packing", PACKERS)
def test_archives_of_several_streams(kb, packing):
    pack = PACKERS[packing]
    assert kb.load(f"data.nt.{packing}", pack(written("nt")) + pack(LINE.encode())).total == 7


@pytest.mark.parametrize("packing", PACKERS)
@pytest.mark.parametrize("extension", ["nt", "ttl"])
@pytest.mark.parametrize("damage", ["cut", "later stream", "empty", "not packed"])
def test_damaged_archives(kb, packing, extension, damage):
    whole = PACKERS[packing](LINE.encode())
    content = {"cut": whole[:-5], "later stream": whole + b"??" + whole[2:], "empty": b"", "not packed": LINE}[damage]
    with pytest.raises(InputError, match=rf"data\.{extension}\.{packing}: the archive is cut or damaged"):
        kb.load(f"data.{extension}.{packing}", content)
    assert not kb.path.exists()


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("data.nt", LINE, f'<{EX}a> <{EX}p> "open .\n'),
        ("data.nt", LINE, f"<{EX}a> <{EX}p> 12 .\n"),
        ("data.nt", LINE, f"<{EX}a b> <{EX}p> <{EX}b> .\n"),
        ("data.nt", LINE, f"<{EX}a> <{EX}p> <{EX}b> <{EX}g> .\n"),
        ("data.nt", LINE, f"<{EX}a> <{EX}p> <<( <{EX}a> <{EX}p> <{EX}b> )>> .\n"),
        ("data.nt", LINE, f'<{EX}a> <{EX}p> "caf\udce9" .\n'),
        ("data.nq", LINE, "<html>\n"),
        ("data.ttl", LINE, "no:such <p> <b> .\n"),
        ("data.txt", "a|p|b\n", "a|p\n"),
        ("data.txt", "a|p|b\n", "a|p|b|c\n"),
        ("data.tsv", "a\tp\tb\n", "a\t\tb\n"),
        ("data.txt", "/m/01\t/a/b\t/m/02\n", "/m/01\t/a/b\tMalta\n"),
    ],
)
def test_a_bad_line_is_named(kb, monkeypatch, name, good, bad):
    monkeypatch.setattr(source, "BLOCK_BYTES", 100)
    with pytest.raises(InputError, match=re.escape(f"{name}, line 7: ")):
        kb.load(name, (good * 5 + "\n" + bad + good).encode(errors="surrogateescape"))
    assert [path.name for path in kb.folder.iterdir()] == [name]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("data.nt", LINE, {"format": "yaml"}, "no format 'yaml'"),
        ("data.jsonld", '{"@context": "context.json", "@id": "a"}', {}, "not valid JSON-LD"),
    ],
)
def test_files_that_cannot_be_loaded(kb, name, content, options, message):
    with pytest.raises(InputError, match=message):
        kb.load(name, content, **options)


def test_xml_that_is_cut_between_elements(kb):
    with pytest.raises(InputError, match=r"data\.rdf, line \d+: not valid XML"):
        kb.load("data.rdf", written("rdf").replace(b"</rdf:RDF>", b""))


def test_missing_and_empty_files(kb):
    with pytest.raises(InputError, match="no such file"):
        load(kb.folder / "absent.nt", kb.path)
    assert kb.load("data.nt", "").notes == ("data.nt: it holds no triples.",)
    assert "needs an @context" in kb.load("data.json", '[{"name": "Ann"}]').notes[-1]
    assert kb.load("data.bin", LINE, format="N-Triples").total == 1


FILMS = (
    "".join(f"Film {n}|year|{1980 + n}\n" for n in range(9)) + "1984|year|1956\nAlien|after|1984\nAlien|after|alien\n"
)


@pytest.mark.parametrize("separator", ["|", "\t"])
def test_bare_names(kb, separator):
    kb.load("data.txt", (FILMS + "AC/DC #1|after|ludwig_ii\n").replace("|", separator), base=EX)
    assert {
        (EX + "1984", EX + "year", ("1956", None)),
        (EX + "Film%204", EX + "year", ("1984", None)),
        (EX + "Alien", EX + "after", EX + "1984"),
        (EX + "AC%2FDC%20%231", EX + "after", EX + "ludwig_ii"),
    } <= kb.triples()
    assert kb.named("alien") == {"Alien": NameKind.LABEL, "alien": NameKind.LABEL}
    labels = kb.labels()
    assert (labels["1984"], labels["ludwig_ii"], labels["AC/DC #1"]) == ("1984", "ludwig ii", "AC/DC #1")
    assert "year" not in labels


def test_numbers_that_are_ids_stay_entities(kb):
    kb.load("data.tsv", "1\tknows\t2\n2\tknows\t1\n", base=EX)
    assert (EX + "1", EX + "knows", EX + "2") in kb.triples()


def test_triples_from_a_spreadsheet(kb):
    text = 'Subject\tRelation\tObject\r\n"Al\u00a0Bo"\t"on"\t"1/2/2024"\r\n\t\t\r\n"Heroes"\tby\t"a ""b"""\t\r\n'
    assert kb.load("data.tsv", text).notes == (
        "data.tsv: line 1 was read as a header.",
        "data.tsv: the objects of on were read as names. Write dates as yyyy-mm-dd.",
    )
    assert set(kb.labels().values()) == {"Al Bo", "1/2/2024", '"Heroes"', 'a "b"'}


FB2M = "~/m/01\t~/people/person/nationality\t~/m/02 ~/m/unknown\n".replace("~", "www.freebase.com")


@pytest.mark.parametrize(
    "names",
    [
        'www.freebase.com/m/01\tZed "Z" Doe\nwww.freebase.com/m/01\tAl\nwww.freebase.com/m/09\tAbsent\n',
        '<fb:m.01>\t<fb:common.topic.alias>\t"Al"\t.\n<fb:m.01>\t<fb:type.object.name>\t"Sed"@fr\t.\n'
        '<fb:m.01>\t<fb:type.object.name>\t"Zed \\"Z\\" Doe"\t.\n',
    ],
)
@pytest.mark.parametrize("order", ["together", "names first", "facts first"])
def test_freebase_with_names(kb, names, order):
    facts, names = {"files": [kb.write("fb.txt", FB2M * 2)]}, {"names": kb.write("names.txt", names)}
    for step in {"together": [facts | names], "names first": [names, facts], "facts first": [facts, names]}[order]:
        load(**{"files": [], "kb": kb.path} | step)
    relation = FREEBASE + "people.person.nationality"
    assert kb.triples() == {(FREEBASE + "m.01", relation, FREEBASE + o) for o in ("m.02", "m.unknown")}
    assert kb.labels() == {"m.01": 'Zed "Z" Doe'}
    assert kb.named("al") == {"m.01": NameKind.ALIAS}
    assert kb.meta("entities") == 3


def test_a_bad_names_line(kb):
    with pytest.raises(InputError, match=r"names\.txt, line 2: expected an id and a name"):
        kb.load("fb.txt", FB2M, names=kb.write("names.txt", "/m/01\tAl\n/m/02 Bo\n"))


def test_freebase_ids_agree_with_the_scalar_form():
    ids = ["www.freebase.com/m/0f3xg_", "/m/04v3q", "fb:m.04v3q", FREEBASE + "m.04v3q"]
    assert pl.select(iris(pl.lit(pl.Series(ids)), EX)).to_series().to_list() == [freebase_iri(id) for id in ids]


def test_numbers_and_dates(kb):
    expected = {
        '"12"': (12, None),
        '"+5."': (5, None),
        '"-.5E3"^^:unit': (-500, None),
        '"1994"^^xsd:gYear': (1994, date_key(1994)),
        '"-0044Z"^^xsd:gYear': (-44, date_key(-44)),
        '"1986-08"': (None, date_key(1986, 8)),
        '"-0043-03-15"^^xsd:date': (None, date_key(-43, 3, 15)),
        '"1986-08-09T10:11:12.5+02:00"': (None, date_key(1986, 8, 9, 10, 11, 12)),
        '"1986-08-09 10:11"': (None, date_key(1986, 8, 9, 10, 11)),
        '"August 8, 1986"@en': (None, date_key(1986, 8, 8)),
        '"8 Sept. 1986"': (None, date_key(1986, 9, 8)),
    } | dict.fromkeys(['"1e999"', '"NaN"^^xsd:double', '"1,5"', '"1986-13"', '"555-0100"', '"."'], (None, None))
    kb.turtle("".join(f":a :p {literal} ." for literal in expected))
    stored = kb.rows("SELECT value, number, date FROM terms WHERE kind = 2")
    assert {row[0]: row[1:] for row in stored} == {text.split('"')[1]: values for text, values in expected.items()}


def test_a_prefix_may_end_inside_a_percent_escape(kb):
    kb.load("data.ttl", f"@prefix ns1: <{EX}%> .\n<{EX}a> ns1:25_share 3 .")
    assert kb.triples() == {(EX + "a", EX + "%25_share", ("3", XSD + "integer"))}
