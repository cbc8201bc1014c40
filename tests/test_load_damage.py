import bz2
import gzip
import json
import lzma

import pytest

from kbqa.errors import InputError
from kbqa.kb_loader import source as source_module
from kbqa.kb_loader import turtle
from kbqa.kb_loader.delimited import is_triples, read_delimited
from kbqa.kb_loader.names_file import read_names
from kbqa.kb_loader.rdf import read_rdf
from kbqa.kb_loader.skipped import Skipped
from kbqa.kb_loader.source import Source
from kbqa.store.batches import Triples
from kbqa.terms import RDF, XSD

EX = "http://example.org/"
LINE = f"<{EX}a> <{EX}p> <{EX}b> .".encode()


def source_of(folder, content, name="data", **options):
    (folder / name).write_bytes(content)
    return Source(folder / name, EX, **options)


def read_ntriples(source):
    return read_rdf(source, "ntriples")


def rows(batches):
    return [row for batch in batches for row in batch.frame.rows()]


def read_facts(source):
    return (batch for batch in read_delimited(source) if isinstance(batch, Triples))


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize(
    ("read", "good", "bad"),
    [
        (read_ntriples, LINE, b'<a:s> <a:p> "open .'),
        (read_ntriples, LINE, b'<a:s> <a:p> "caf\xe9" .'),
        (read_ntriples, LINE, b"<a:s> <a:p> <a:o> . junk"),
        (read_ntriples, LINE, b"<a:s> <a:p> <<( <a:s> <a:p> <a:o> )>> ."),
        (read_facts, b"a|p|b", b"a|p"),
        (read_facts, b"/m/01\t/a/b\t/m/02", b"/m/01\t/a/b\t/m/03 Malta Gozo"),
        (read_facts, b"a|p|b", b"a|p|b\0\0"),
        (read_names, b"/m/01\tAl", b"/m/02 Bo"),
        (read_names, b"/m/01\tAl", b"Bo\t/m/02"),
    ],
)
def test_exactly_the_invalid_lines_are_skipped(tmp_path, monkeypatch, read, good, bad, newline):
    monkeypatch.setattr(source_module, "BLOCK_BYTES", 30)
    with Skipped(tmp_path / "skipped.txt") as skipped:
        content = newline.join([good, bad, good, b"", bad, good])
        found = rows(read(source_of(tmp_path, content, skipped=skipped, shown_as="input")))
    assert found == rows(read(source_of(tmp_path, good))) * 3
    written = skipped.path.read_bytes().splitlines()
    assert (skipped.count, written[1::2]) == (2, [bad, bad])
    assert [comment.partition(b":")[0] for comment in written[::2]] == [b"# input, line 2", b"# input, line 5"]


def test_skipped_lines_overwrite_nothing(tmp_path):
    (tmp_path / "skipped.txt").write_text("mine")
    with Skipped(tmp_path / "skipped.txt") as skipped:
        skipped.add("here", "bad", "text")
    with Skipped(tmp_path / "unused.txt"):
        pass
    texts = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert texts == {"skipped.txt": "mine", "skipped-2.txt": "# here: bad\ntext\n"}


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_needs_no_extension(tmp_path, pack):
    assert rows(read_ntriples(source_of(tmp_path, pack(LINE)))) == [(EX + "a", EX + "p", EX + "b", None)]


@pytest.mark.parametrize("name", ["data.nt", "data.nt.gz"])
def test_a_web_page_is_not_skipped(tmp_path, name):
    page = source_of(tmp_path, b"\n<!DOCTYPE html>\n<p>404</p>", name, skipped=Skipped(tmp_path / "skipped.txt"))
    with pytest.raises(InputError, match="this is a web page"):
        rows(read_ntriples(page))


def test_a_line_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(source_module, "BLOCK_BYTES", 30)
    monkeypatch.setattr(source_module, "LINE_BYTES", 100)
    with pytest.raises(InputError, match="line 2: the line is longer"):
        rows(read_ntriples(source_of(tmp_path, LINE + b"\n" + b"x" * 300)))


def test_triples_are_told_from_a_table(tmp_path):
    assert is_triples(source_of(tmp_path, b"a|p|b\nc|q|d\ne|p|f\ng|q|h\n"))
    assert not is_triples(source_of(tmp_path, b"name\tcity\tage\nAl\tUlm\t3\nBo\tUlm\t4\nCy\tRome\t5\n"))
    assert not is_triples(source_of(tmp_path, b"name\tcity\tage\nAl\tUlm\t3\n"))
    assert is_triples(source_of(tmp_path, b"torn\na|p|b\nc|q|d\ne|p|f\n"))


def test_names_from_a_spreadsheet(tmp_path):
    found = rows(read_names(source_of(tmp_path, '"a"\t"Al\u00a0Bo"\r\nb\t"Heroes"\t\r\n'.encode())))
    assert [row[:2] for row in found] == [(EX + "a", "Al Bo"), (EX + "b", '"Heroes"')]


def test_a_long_file_of_names_that_stops_in_a_line(tmp_path):
    source = source_of(tmp_path, b"/m/01\tAl\n" * 2000 + b"/m/02\tAlbert Ein")
    rows(read_names(source))
    assert source.notes == ["data: line 2001 has no line break at its end. Check that the file is not cut short."]


@pytest.mark.parametrize(("ending", "notes"), [(b"", 1), (b"# completed 2019-08-30T10:00:00Z\n", 0)])
def test_a_dbpedia_file_that_stops_between_lines(tmp_path, ending, notes):
    source = source_of(tmp_path, b"# started 2019-08-30T09:00:00Z\n" + LINE + b"\n" + ending)
    rows(read_rdf(source, "turtle"))
    assert ["cut short" in note for note in source.notes] == [True] * notes


def test_the_lines_of_freebase_and_dbpedia(tmp_path):
    freebase = b'<a:s>\t<a:p>\t1.87\t.\n<a:s>\t<a:p>\t"a\\tb"@en\t.\n <a:s>\t<a:p>\t-4\t.\n'
    found = rows(read_ntriples(source_of(tmp_path, freebase)))
    assert [row[2:] for row in found] == [("1.87", XSD + "decimal"), ("a\tb", "@en"), ("-4", XSD + "integer")]
    dbpedia = f'# started 2019\n<a:s> <a:p> "x"^^<{RDF}langString> .\n<a:s> <a:p> <a:50%> .\n# completed 2019\n'
    for format in ("turtle", "nquads"):
        found = rows(read_rdf(source_of(tmp_path, dbpedia.encode()), format))
        assert [row[2:] for row in found] == [("x", ""), ("a:50%", None)]


def skipping_turtle(folder, lines):
    with Skipped(folder / "skipped.txt") as skipped:
        found = rows(read_rdf(source_of(folder, b"\n".join(lines), skipped=skipped), "turtle"))
    return len(found), skipped.count


def test_turtle_is_skipped_by_line_only_if_each_line_is_a_statement(tmp_path):
    stray = b'<a:s> <a:p> "open .'
    assert skipping_turtle(tmp_path, [LINE, stray, b"<a:s> a <a:c> .", stray, LINE, b"<a:s> <a:p"]) == (3, 3)
    assert skipping_turtle(tmp_path, [LINE, b"<a:s>", b"<a:p> <a:o> .", LINE]) == (3, 0)
    for further in ([b'<a:s> <a:p> """', LINE, b'""" .'], [b"@base <a:b/> ."], [b"<a:s> <a:p> 1 ;", b" <a:q> 2 ."]):
        with pytest.raises(InputError, match=r"line 2: .* one statement a line"):
            skipping_turtle(tmp_path, [LINE, stray, *further, LINE])


def xml(body, entities=""):
    return f'<!DOCTYPE r [{entities}]><rdf:RDF xmlns:rdf="{RDF}" xmlns:e="{EX}">{body}</rdf:RDF>'


def nested_xml(depth):
    return xml("<rdf:Description><e:p>" * depth + "x" + "</e:p></rdf:Description>" * depth)


def chained_terms(length):
    return json.dumps(
        {"@context": [{f"t{n}": {"@id": f"t{n + 1}"} for n in range(length)} | {f"t{length}": EX}], "t0": 1}
    )


LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
TRIPLE_TERMS = "<a:s> <a:p> " + "<<( <a:s> <a:p> " * 50_000 + "<a:o>" + " )>>" * 50_000 + " ."
REFUSED = {
    "unused entities": ("rdfxml", xml("", LAUGHS), "entity expands"),
    "entities in a comment": ("rdfxml", xml("", f"<!-- {LAUGHS} -->"), "entity expands"),
    "outside entity": ("rdfxml", xml("<e:C><e:p>&e;</e:p></e:C>", '<!ENTITY e SYSTEM "data">'), "not valid RDF/XML"),
    "deep XML": ("rdfxml", nested_xml(20_000), "nested more than 500"),
    "deep JSON": ("jsonld", '{"a:p":' * 101 + "1" + "}" * 101, "nested more than 100"),
    "very deep JSON": ("jsonld", "[" * 100_000, "nested more than 100"),
    "chained terms": ("jsonld", chained_terms(20_000), "defined through"),
    "cut JSON": ("jsonld", '[{"a:p": 1},\n', "line 2: not valid JSON"),
    "triple terms in a line": ("ntriples", TRIPLE_TERMS, "line 1: this is RDF 1.2"),
    "triple terms": ("trig", "{\n" + TRIPLE_TERMS, "line 2: this is RDF 1.2"),
    "text direction": ("turtle", '<s> <p> "a"@en--ltr .', "RDF 1.2"),
    "cut Turtle": ("turtle", "@prefix : <a:> .\n:a :b :c .\n:a :b :c ;", "line 3: not valid Turtle"),
    "unclosed long string": ("turtle", '<s> <p> 1 .\n<s> <p> """' + "text\n" * 4_000_000, "line 2: a quote is not"),
    "long prefix": ("turtle", f"@prefix : <a:{'b' * 3000}> .", "prefix or base is longer"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_documents_that_are_refused(tmp_path, case):
    format, text, message = REFUSED[case]
    with pytest.raises(InputError, match=message):
        rows(read_rdf(source_of(tmp_path, text.encode()), format))


def test_documents_within_the_limits(tmp_path):
    entities = xml('<e:C rdf:about="&b;"/>', f'<!ENTITY a "{EX}"><!ENTITY b "&a;b">')
    for format, text, triples in [
        ("rdfxml", entities, 1),
        ("rdfxml", nested_xml(249), 249),
        ("jsonld", '{"a:p":' * 100 + "1" + "}" * 100, 100),
        ("jsonld", chained_terms(20), 1),
        ("turtle", "<s> <p> " + "[ <p> " * 5000 + "1" + "]" * 5000 + ".", 5001),
    ]:
        assert len(rows(read_rdf(source_of(tmp_path, text.encode()), format))) == triples


def test_an_archive_that_is_cut_inside_a_graph(tmp_path, monkeypatch):
    monkeypatch.setattr(turtle, "PIECE_BYTES", 1000)
    packed = gzip.compress(b"{\n" + (LINE + b"\n") * 5000 + b"}")
    with pytest.raises(InputError, match="the archive is cut"):
        rows(read_rdf(source_of(tmp_path, packed[:-20]), "trig"))


def test_each_predicate_is_checked_on_its_own(tmp_path):
    lines = [f"<a:s> <a:{number}{'{' * (number % 2)}> <a:o> ." for number in range(40)]
    with Skipped(tmp_path / "skipped.txt") as skipped:
        found = rows(read_ntriples(source_of(tmp_path, "\n".join(lines).encode(), skipped=skipped)))
    assert [row[1] for row in found] == [f"a:{number}" for number in range(0, 40, 2)]
