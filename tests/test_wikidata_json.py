import bz2
import json
from datetime import date

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbqa.errors import InputError
from kbqa.kb_loader import load
from kbqa.kb_loader.source import Source
from kbqa.kb_loader.wikidata.entities import Time
from kbqa.kb_loader.wikidata.reader import read_wikidata
from kbqa.kb_loader.wikidata.times import time_literal
from kbqa.terms import RDF, RDFS, SKOS, WD, WD_PROP, WDT, WIKIBASE, XSD

GREGORIAN, JULIAN = WD + "Q1985727", WD + "Q1985786"
SEEDED = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def statement(kind, value, datatype=None, rank="normal"):
    snak = {"snaktype": "value", "datavalue": {"value": value, "type": kind}, "datatype": datatype}
    return {"mainsnak": snak, "rank": rank, "references": [{"snaks": {"P143": []}}]}


def link(id, rank="normal"):
    return statement("wikibase-entityid", {"entity-type": "item", "id": id}, "wikibase-item", rank)


def entity(id="Q1", label="Ada", **claims):
    labels = {"mul": {"language": "mul", "value": label}}
    return {"type": "item", "id": id, "labels": labels, "aliases": [], "claims": claims or []}


def dump(*entities):
    return "[\n" + ",\n".join(map(json.dumps, entities)) + "\n]\n"


def rows(folder, content):
    path = folder / "dump.json"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return {row for batch in read_wikidata(Source(path, "")) for row in batch.frame.iter_rows()}


def objects(folder, *statements):
    return {row[2:] for row in rows(folder, dump(entity(P1=statements))) if row[1] == WDT + "P1"}


def test_names_and_properties(tmp_path):
    text = {"language": "en", "value": "born in"}
    birthplace = entity("P19", "place of birth") | {
        "type": "property",
        "datatype": "wikibase-item",
        "aliases": {"en": [text]},
        "descriptions": {"zh-classical": {"language": "zh-classical", "value": "生地"}},
    }
    assert {row[1:] for row in rows(tmp_path, dump(birthplace))} == {
        (RDF + "type", WIKIBASE + "Property", None),
        (WIKIBASE + "directClaim", WDT + "P19", None),
        (WIKIBASE + "propertyType", WIKIBASE + "WikibaseItem", None),
        (RDFS + "label", "place of birth", "@mul"),
        (SKOS + "altLabel", "born in", "@en"),
        ("http://schema.org/description", "生地", "@lzh"),
    }


@pytest.mark.parametrize(
    ("ranks", "kept"),
    [("normal preferred deprecated preferred", [1, 3]), ("normal deprecated normal", [0, 2]), ("deprecated", [])],
)
def test_only_the_best_rank_is_kept(tmp_path, ranks, kept):
    found = objects(tmp_path, *(link(f"Q{n}", rank) for n, rank in enumerate(ranks.split())))
    assert found == {(f"{WD}Q{n}", None) for n in kept}


@pytest.mark.parametrize(
    ("kind", "value", "datatype", "expected"),
    [
        ("wikibase-entityid", {"entity-type": "property", "numeric-id": 5}, None, (WD + "P5", None)),
        ("wikibase-entityid", {"entity-type": "form", "id": "L1-F2"}, None, (WD + "L1-F2", None)),
        ("string", "007", "external-id", ("007", "")),
        ("string", "http://a.org/x y", "url", ("http://a.org/x%20y", None)),
        ("string", "a.org/%", "url", ("a.org/%", XSD + "anyURI")),
        ("string", "A's.jpg", "commonsMedia", ("http://commons.wikimedia.org/wiki/Special:FilePath/A%27s.jpg", None)),
        ("monolingualtext", {"text": "Wien", "language": "de-AT"}, None, ("Wien", "@de-at")),
        ("quantity", {"amount": "+1.960", "unit": "1"}, None, ("+1.960", XSD + "decimal")),
        (
            "globecoordinate",
            {"latitude": 51, "longitude": 4.35, "globe": WD + "Q405"},
            None,
            (f"<{WD}Q405> Point(4.35 51)", "http://www.opengis.net/ont/geosparql#wktLiteral"),
        ),
    ],
)
def test_values(tmp_path, kind, value, datatype, expected):
    assert objects(tmp_path, statement(kind, value, datatype)) == {expected}


def test_a_unit_is_kept_where_the_full_dump_has_it(tmp_path):
    found = rows(tmp_path, dump(entity(P1=[statement("quantity", {"amount": "+2", "unit": WD + "Q11573"})])))
    onwards, node = {(s, p): o for s, p, o, _ in found}, WD + "Q1"
    for step in (WD_PROP + "P1", WD_PROP + "statement/value/P1", WIKIBASE + "quantityUnit"):
        node = onwards[node, step]
    assert node == WD + "Q11573"


def test_an_unknown_value_and_no_value(tmp_path):
    unknown, none = ({"mainsnak": {"snaktype": kind}, "rank": "preferred"} for kind in ("somevalue", "novalue"))
    found = rows(tmp_path, dump(entity(P1=[unknown, unknown], P2=[none, link("Q2")])))
    assert [o[:2] for _, p, o, _ in found if p.startswith(WDT)] == ["_:", "_:"]
    assert (WD + "Q1", RDF + "type", WD_PROP + "novalue/P2", None) in found


@pytest.mark.parametrize(
    ("day", "precision", "calendar", "text", "datatype"),
    [
        ("+1952-03-11", 11, GREGORIAN, "1952-03-11T00:00:00Z", "dateTime"),
        ("+00000001952-03-11", 10, GREGORIAN, "1952-03", "gYearMonth"),
        ("+1952-01-01", 9, JULIAN, "1952", "gYear"),
        ("+1952-00-00", 11, GREGORIAN, "1952", "gYear"),
        ("+1900-02-30", 11, GREGORIAN, "1900-02-28T00:00:00Z", "dateTime"),
        ("+1582-10-05", 11, JULIAN, "1582-10-15T00:00:00Z", "dateTime"),
        ("+1700-02-29", 11, JULIAN, "1700-03-11T00:00:00Z", "dateTime"),
        ("-0044-03-15", 11, JULIAN, "-0043-03-13T00:00:00Z", "dateTime"),
        ("-0001-00-00", 9, GREGORIAN, "0000", "gYear"),
        ("-13798000000-00-00", 3, GREGORIAN, "-13798000000", "gYear"),
        ("+1965-00-00", 8, GREGORIAN, "1960s", ""),
        ("+1900-00-00", 7, GREGORIAN, "19th century", ""),
        ("+1101-00-00", 7, GREGORIAN, "12th century", ""),
        ("-2500-00-00", 6, JULIAN, "3rd millennium BCE", ""),
        ("+0000-00-00", 9, GREGORIAN, "+0000-00-00T00:00:00Z", ""),
    ],
)
def test_times(day, precision, calendar, text, datatype):
    assert time_literal(Time(f"{day}T00:00:00Z", precision, calendar)) == (text, datatype and XSD + datatype)


@SEEDED
@given(st.dates(date(1900, 3, 1), date(2099, 12, 31)))
def test_the_julian_calendar_is_thirteen_days_behind_in_our_time(day):
    text, _ = time_literal(Time(f"+{day}T00:00:00Z", 11, JULIAN))
    assert (date.fromisoformat(text[:10]) - day).days == 13


BOTH = [entity(P19=[link("Q2")]), entity("Q2", "London")]
LAYOUTS = {
    "dump.json": dump(*BOTH),
    "windows.json": "\ufeff" + dump(*BOTH).replace("\n", "\r\n"),
    "joined.json": dump(BOTH[0]) + dump(BOTH[1]),
    "filtered.ndjson": "\n".join(map(json.dumps, BOTH)),
    "grepped.json": "".join(json.dumps(each) + ",\n" for each in BOTH),
    "one-line.json": json.dumps(BOTH),
    "indented.json": json.dumps(BOTH, indent=2, sort_keys=True),
    "from-the-api": json.dumps({"entities": {each["id"]: each for each in BOTH}, "success": 1}),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_graph(tmp_path, name):
    (tmp_path / "plain.json").write_text(dump(*BOTH))
    (tmp_path / f"{name}.bz2").write_bytes(bz2.compress(LAYOUTS[name].encode()))
    assert load(tmp_path / "plain.json", tmp_path / "kb.db").added == 5
    report = load(tmp_path / f"{name}.bz2", tmp_path / "kb.db")
    assert (report.read, report.added) == (5, 0)


def test_json_ld_about_wikidata_is_still_json_ld(tmp_path):
    (tmp_path / "a.json").write_text('{"@context": {"@vocab": "http://a.org/"}, "id": "Q42", "labels": "x"}')
    assert load(tmp_path / "a.json", tmp_path / "kb.db").read == 2


@pytest.mark.parametrize("skip_invalid", [False, True])
def test_a_dump_without_its_end_is_cut(tmp_path, skip_invalid):
    (tmp_path / "dump.json").write_text(dump(*BOTH).removesuffix("]\n"))
    with pytest.raises(InputError, match=r"dump\.json: the file is cut"):
        load(tmp_path / "dump.json", tmp_path / "kb.db", skip_invalid=skip_invalid)
    assert [path.name for path in tmp_path.iterdir()] == ["dump.json"]


@pytest.mark.parametrize(
    "bad",
    [
        json.dumps(entity("Q3"))[:-9],
        json.dumps(entity("Q3> <x")),
        json.dumps(entity("Q3", P1=[link("Q4"), link("not an id")])),
        json.dumps(entity("Q3", P1=[{"mainsnak": {"snaktype": "value"}}])),
        json.dumps(entity("Q3")).replace('"mul",', '"not a tag",'),
        '{"id": "Q3", "x": ' + "[" * 100_000,
    ],
    ids=["cut", "id", "link", "value", "language", "deep"],
)
def test_an_invalid_entity_is_refused_or_skipped_whole(tmp_path, bad):
    path = tmp_path / "dump.json"
    path.write_text(dump(*BOTH).replace(",\n", f",\n{bad},\n"))
    with pytest.raises(InputError, match=r"dump\.json, line 3: not a Wikidata entity"):
        load(path, tmp_path / "kb.db")
    report = load(path, tmp_path / "kb.db", skip_invalid=True)
    assert (report.total, report.skipped) == (5, 1)
    assert bad in report.skipped_to.read_text()


RICH = dump(
    entity(
        P1=[link("Q2"), statement("string", "http://a.org/", "url"), {"mainsnak": {"snaktype": "somevalue"}}],
        P2=[statement("time", {"time": "-0044-03-15T00:00:00Z", "precision": 11, "calendarmodel": JULIAN})],
        P3=[statement("quantity", {"amount": "+2", "unit": WD + "Q11573"}) | {"id": "Q1$a"}],
        P4=[statement("globecoordinate", {"latitude": 1.5, "longitude": 2})],
    ),
    entity("P1") | {"datatype": "url"},
).encode()
PIECES = st.sampled_from([b"", b"null", b"[]", b"{}", b"9" * 30, b"\\n", b"\\ud800", b" ", b"%", b"\n"])


@SEEDED
@given(st.lists(st.tuples(st.integers(0, len(RICH)), st.integers(0, 4), PIECES | st.binary(max_size=2)), max_size=2))
def test_a_damaged_dump_gives_valid_rdf_or_an_input_error(tmp_path_factory, edits):
    content = RICH
    for start, length, piece in edits:
        content = content[:start] + piece + content[start + length :]
    try:
        found = rows(tmp_path_factory.getbasetemp(), content)
    except InputError as error:
        assert edits and "dump.json" in str(error)
        return
    for s, p, o, qualifier in found:
        for node in (s, p) if qualifier is not None else (s, p, o):
            assert ox.BlankNode(node[2:]) if node.startswith("_:") else ox.NamedNode(node)
