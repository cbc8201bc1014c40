"""The readers against pyoxigraph, on generated files and on damaged copies of them. FUZZ_EXAMPLES sets how many."""

import os
import re
from unittest.mock import patch

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbqa.errors import InputError
from kbqa.kb_loader import source as source_module
from kbqa.kb_loader import turtle
from kbqa.kb_loader.delimited import is_triples, read_delimited, read_freebase
from kbqa.kb_loader.names_file import read_names
from kbqa.kb_loader.rdf import read_rdf
from kbqa.kb_loader.skipped import Skipped
from kbqa.kb_loader.source import Source
from kbqa.terms import XSD

fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 40)), deadline=None, derandomize=True, database=None)
EX = "http://example.org/"
HEADER = f"@prefix : <{EX}> .\nPREFIX é.x: <{EX}e#>\n@prefix a: <a:> .\n"
# pyoxigraph checks IRIs and language tags beyond the W3C grammars, which the readers do not.
BEYOND_THE_GRAMMAR = re.compile("IRI code point|percent encoding|Invalid character|subtag|language tag")


def pick(*choices):
    return st.sampled_from(choices)


def joined(*parts):
    return st.tuples(*(st.just(part) if isinstance(part, str) else part for part in parts)).map("".join)


def several(part, separator="", least=0, most=4):
    return st.lists(part, min_size=least, max_size=most).map(separator.join)


ESCAPES = [r"\\", r"\"", r"\'", r"\n", r"\t", r"\u00e9", r"\U0001F600", r"\u0022", r"\\U", r"\\u0041"]
CHARACTERS = pick(*"aé😀 \t\x01\u2028.;,#<>@^:_[]'", " .", "<<", *ESCAPES)
STRINGS = joined('"', several(CHARACTERS), '"')
IRIS = pick(f"<{EX}a>", f"<{EX}é#b>", "<urn:x;y,z.>", f"<{EX}it's>", f"<{XSD}string>")
ESCAPED_IRIS = IRIS | pick(rf"<{EX}\u00e9>", r"<\U00000061:b>")
BLANKS = pick("_:a", "_:b.c", "_:1", "_:é-", "_:" + "ab" * 16)
LANGUAGES = pick("", "@en", "@en-GB")


@st.composite
def lines(draw, quads):
    gap = draw(pick(" ", " ", "\t", " \t "))
    nodes = ESCAPED_IRIS | BLANKS
    terms = [nodes, ESCAPED_IRIS, nodes | joined(STRINGS, LANGUAGES | joined("^^", ESCAPED_IRIS))]
    terms += [nodes] * (quads and draw(st.booleans()))
    return draw(joined(pick("", "", " "), gap.join(map(draw, terms)), pick(gap, ""), ".", pick("", "", " ", " # c.")))


@st.composite
def turtle_files(draw, plain):
    names = IRIS | joined(pick("", "é.x", "a"), ":", pick("", "a", "1", "a.b", "a:b", "%20", r"a\,\.", "é_-", "true"))
    nodes = names | BLANKS
    strings = STRINGS | joined('"""', several(CHARACTERS | pick("\n", " .\n", "\r\n", '"a', '""a')), '"""')
    values = pick("1", "-0.5", "+.5", ".5", "1.e3", "2E-1", "007", "true", "false")
    objects = nodes | values | joined(strings, LANGUAGES | joined("^^", names))
    if not plain:
        nodes |= pick("[]", "<relative>", "[ :p 1 ;\n:q _:a ]")
        objects |= nodes | pick("( 1\n:a )", "()", "'a\"'", "'''a .\n'''", '"a" @en', rf"<{EX}\u00e9>")
    gap = pick(" ", " ", "\n", "\r\n\t", ' # a "comment .\n')
    facts = joined(names | st.just("a"), gap, several(joined(objects, pick("", " ")), draw(joined(",", gap)), 1, 3))
    statement = joined(nodes, gap, several(facts, draw(pick(";", ";\n", "; ; ")), 1, 3), pick("", ";"), ".", gap)
    if not plain:
        statement |= pick("@prefix : <other/> .\n", "BASE <http://example.com/>\n")
    return HEADER + draw(several(statement, least=1))


@st.composite
def damaged(draw, texts):
    content = draw(texts).encode()
    for _ in range(draw(pick(1, 1, 2))):
        at = len(content) - draw(st.integers(0, 10**6)) % (len(content) + 1)
        put = draw(pick(b"", b'"""', b"\xff", *(bytes([byte]) for byte in b"\"'\\<>.;,:_#@^ \t\n[]{|a1\0")))
        content = content[:at] + put + content[at + draw(pick(0, 0, 1, 1, 3, 10**6)) :]
    return content


def numbered(rows):
    """Blank nodes get numbers in their order."""
    numbers = {}

    def node(term):
        return numbers.setdefault(term, len(numbers)) if term.startswith("_:") else term

    return [(node(s), p, node(o) if qualifier is None else o, qualifier) for s, p, o, qualifier in rows]


def expected_rows(content, syntax, base=None):
    for s, p, o, _ in ox.parse(content, syntax, base_iri=base):
        subject, value = (str(term) if isinstance(term, ox.BlankNode) else term.value for term in (s, o))
        qualifier = None
        if isinstance(o, ox.Literal):
            qualifier = f"@{o.language}" if o.language else o.datatype.value
        yield subject, p.value, value, "" if qualifier == XSD + "string" else qualifier


def read(folder, content, reader, block_bytes=1 << 20, skipped=None):
    (folder / "data").write_bytes(content)
    with patch.object(source_module, "BLOCK_BYTES", block_bytes), patch.object(turtle, "PIECE_BYTES", block_bytes):
        batches = reader(Source(folder / "data", EX, skipped=skipped))
        return [row for batch in batches for row in batch.frame.rows()]


def rdf(format):
    return lambda source: read_rdf(source, format)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


BLOCKS = pick(1, 60, 1 << 20, 1 << 20)


@pytest.mark.parametrize("syntax", [ox.RdfFormat.N_TRIPLES, ox.RdfFormat.N_QUADS], ids=str)
@fuzz
@given(data=st.data(), block_bytes=BLOCKS)
def test_exactly_the_valid_lines_are_read(folder, syntax, data, block_bytes):
    valid = lines(syntax.supports_datasets)
    content = b"\n".join([b"#", *data.draw(st.lists(valid.map(str.encode) | damaged(valid), max_size=8))])
    expected, invalid, kept = [], [], []
    for line in content.split(b"\n"):
        try:
            expected += list(expected_rows(line.decode(), syntax))
        except (SyntaxError, UnicodeDecodeError) as error:
            if BEYOND_THE_GRAMMAR.search(str(error)) or re.search(rb">\t[0-9.]+\s", line):
                continue
            invalid.append(line)
        kept.append(line)
    with Skipped(folder / "skipped") as skipped:
        reader = rdf("nquads" if syntax.supports_datasets else "ntriples")
        assert numbered(read(folder, b"\n".join(kept), reader, block_bytes, skipped)) == numbered(expected)
    assert skipped.count == len(invalid)
    if invalid:
        assert sorted(skipped.path.read_bytes().split(b"\n")[1::2]) == sorted(invalid)
        skipped.path.unlink()


@fuzz
@given(text=turtle_files(plain=True))
def test_plain_turtle_needs_no_full_parser(folder, text):
    expected = list(expected_rows(text, ox.RdfFormat.TURTLE))
    with patch("kbqa.kb_loader.documents.parse_written", side_effect=AssertionError):
        assert numbered(read(folder, text.encode(), rdf("turtle"))) == numbered(expected)


TURTLE = turtle_files(plain=True) | turtle_files(plain=False)
TRIG = joined(
    TURTLE, pick("{", "\n:g {\n", "GRAPH _:g {"), TURTLE.map(lambda text: text[len(HEADER) :]), "}\n:a :b 1 ."
)


@pytest.mark.parametrize(("format", "texts"), [("turtle", TURTLE), ("trig", TRIG)], ids=["turtle", "trig"])
@fuzz
@given(data=st.data(), block_bytes=BLOCKS)
def test_turtle_is_read_or_refused_as_by_pyoxigraph(folder, format, texts, data, block_bytes):
    content = data.draw(texts.map(str.encode) | damaged(texts))
    syntax = ox.RdfFormat.TRIG if format == "trig" else ox.RdfFormat.TURTLE
    try:
        expected = numbered(expected_rows(content.decode(), syntax, EX))
    except (SyntaxError, UnicodeDecodeError) as error:
        if not BEYOND_THE_GRAMMAR.search(str(error)):
            with pytest.raises(InputError):
                read(folder, content, rdf(format), block_bytes)
    else:
        assert numbered(read(folder, content, rdf(format), block_bytes)) == expected


FIELDS = pick("a", "1", "2024-01-02", "/m/01", "/m/01 /m/02", "fb:type.object.name", '"a\\n"@en', '"', "é", "", ".")
TEXTS = several(several(FIELDS, "\t", 2, 4) | several(FIELDS, "|", 3, 3), "\n", most=6)


@pytest.mark.parametrize("reader", [read_delimited, read_freebase, read_names])
@fuzz
@given(content=TEXTS.map(str.encode) | damaged(TEXTS))
def test_delimited_text_is_refused_only_for_lines_that_can_be_skipped(folder, reader, content):
    with Skipped(folder / "skipped") as skipped:
        found = read(folder, content, reader, skipped=skipped)
    assert is_triples(Source(folder / "data", EX)) in (True, False)
    assert all(None not in row[:3] for row in found)
    if skipped.count:
        skipped.path.unlink()
        with pytest.raises(InputError, match=r"line \d+: "):
            read(folder, content, reader)
    else:
        assert read(folder, content, reader) == found
