import gzip
import json
import lzma
import random

import pytest

from kbqa.errors import InputError
from kbqa.evaluation.annotations import read_pools, with_mentions
from kbqa.evaluation.benchmarks import Gold, read_benchmark
from kbqa.evaluation.selection import select

FB = "http://rdf.freebase.com/ns/"
BORN = "www.freebase.com/people/person/place_of_birth"
SIMPLE = f'www.freebase.com/m/0a\t{BORN}\twww.freebase.com/m/0b\twhere was "Zoë" born?\n\t{BORN}\t\tborn where\n'


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_benchmark(path)

    return read


@pytest.mark.parametrize(("name", "pack"), [("q.txt", bytes), ("q.txt.gz", gzip.compress), ("q.TSV.xz", lzma.compress)])
def test_simple_questions_on_freebase(read, name, pack):
    relations = ((FB + "people.person.place_of_birth", False),)
    assert read(name, pack(SIMPLE.encode())) == [
        Gold('where was "Zoë" born?', subject=FB + "m.0a", relations=relations, id="0", one_answer=FB + "m.0b"),
        Gold("born where", relations=relations, id="1"),
    ]


def test_simple_questions_on_wikidata(read):
    forward, backward = read("q.txt", "Q1\tP19\tQ2\twhere was x born\nQ2\tR19\tQ1\twho was born in y\n")
    assert forward.subject == "http://www.wikidata.org/entity/Q1"
    assert forward.relations == (("http://www.wikidata.org/prop/direct/P19", False),)
    assert backward.relations == (("http://www.wikidata.org/prop/direct/P19", True),)


def test_simple_questions_on_dbpedia(read):
    predicates = [
        {"Predicate": "http://x/writer", "Direction": "backward", "Constraint": "http://x/Film"},
        {"Predicate": "http://x/wrote", "Direction": "forward", "Constraint": None},
    ]
    question = {"ID": "007", "Query": "what did Ann write", "Subject": "http://x/Ann", "PredicateList": predicates}
    [gold] = read("q.json", json.dumps({"Questions": [question]}))
    assert (gold.id, gold.subject, gold.answers) == ("007", "http://x/Ann", None)
    assert gold.relations == (("http://x/writer", True), ("http://x/wrote", False))
    assert gold.answer_classes == ("http://x/Film", None)


def test_qald(read):
    wordings = [{"language": "de", "string": "Wer?"}, {"language": "en", "string": "Who?"}]
    bindings = [{"uri": {"type": "uri", "value": "http://x/Ann"}}]
    questions = [
        {"id": 9, "answertype": "resource", "question": wordings, "answers": [{"results": {"bindings": bindings}}]},
        {"id": 3, "question": wordings, "answers": [{"results": {}, "boolean": False}]},
    ]
    assert read("q.json", json.dumps({"questions": questions})) == [
        Gold("Who?", ("http://x/Ann",), kind="resource", id="9"),
        Gold("Who?", ("false",), id="3"),
    ]


def test_json_lines(read):
    lines = [
        {"question": "a?", "answers": ["x", 2, True], "hops": 2, "kind": "chain", "id": "first"},
        {"question": "b?", "answers": [], "hops": None},
        {"question": "c?", "subject": "Q5", "relations": ["^http://x/p", "/film/film/genre"], "mention": "c"},
    ]
    first, second, third = read("q.jsonl", "\n\n".join(map(json.dumps, lines)))
    assert first == Gold("a?", ("x", "2", "true"), kind="chain", hops=2, id="first")
    assert second == Gold("b?", (), id="1")
    assert (third.answers, third.mention) == (None, "c")
    assert third.relations == (("http://x/p", True), (FB + "film.film.genre", False))


def test_csv_as_a_spreadsheet_saves_it(read):
    text = '\ufeffQuestion, Answers ,Hops\r\n"who, then?",Ann | Bo,1\r\n,,\r\nb?,"[""x|y""]",\r\nc?,,\r\n'
    assert read("q.csv", text) == [
        Gold("who, then?", ("Ann", "Bo"), hops=1, id="0"),
        Gold("b?", ("x|y",), id="1"),
        Gold("c?", (), id="2"),
    ]


@pytest.mark.parametrize("separator", ";\t")
def test_csv_with_another_separator(read, separator):
    text = "question;answers;hops\nwho, then?;Ann;2.0\n".replace(";", separator)
    assert read("q.csv", text) == [Gold("who, then?", ("Ann",), hops=2, id="0")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("q.txt", SIMPLE + "who?\n", "q.txt, line 3: expected 4 tab-separated fields"),
        ("q.txt", b"a\tb\tc\td\na\tb\tc\t\xe9\n", "q.txt, line 2: the text is not UTF-8"),
        ("q.txt.gz", b"plain", "q.txt.gz: the archive is cut or damaged"),
        ("q.jsonl", '\n{"question": ', "q.jsonl, line 2: not valid JSON"),
        ("q.jsonl", '{"answers": []}', "line 1: the field 'question' is missing"),
        ("q.jsonl", '{"question": "a?"}', "line 1: there is nothing to score against"),
        ("q.jsonl", '{"question": "a?", "answers": [{}]}', "line 1: an answer must be"),
        ("q.jsonl", '{"question": "a?", "answers": [], "hops": "two"}', "whole number, not 'two'"),
        ("q.jsonl", "[1]", "line 1: expected one JSON object"),
        ("q.jsonl", '{"id": 1, "question": "a?", "answers": []}\n' * 2, "more than one question with the id '1'"),
        ("q.jsonl", "", "holds no questions"),
        ("q.csv", "a?,b\n", "line 1: expected a header with a question column"),
        ("q.csv", "question,answers\nwho, then?,Ann\n", "line 2: expected 2 fields, found 3"),
        ("q.json", '{"questions": [{"question": []}]}', "question 1: it has no English wording"),
        ("q.json", "{}\n{}", "must end in .jsonl"),
        ("q.xlsx", "", "cannot tell the format"),
    ],
)
def test_a_bad_file_is_named_with_its_line(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_mentions_and_pools_join_by_row(read, tmp_path):
    golds = read("q.txt", SIMPLE)
    rows = tmp_path / "rows.tsv"
    rows.write_text("0\tAnn\tpublished\n1\t\t\n")
    assert [gold.mention for gold in with_mentions(golds, rows)] == ["Ann", None]
    rows.write_text(f"1\t{BORN}\t/a/b /c/d\n")
    pool = [(FB + name, False) for name in ("people.person.place_of_birth", "a.b", "c.d")]
    assert read_pools(golds, rows) == {"1": pool}
    rows.write_text("1\t/a/b\t\n")
    with pytest.raises(InputError, match="line 1: /a/b is not the gold relation"):
        read_pools(golds, rows)


GOLDS = [Gold(f"question {row}", (), id=str(row)) for row in range(20)]


def test_dev_is_a_seeded_third_and_test_the_rest():
    order = list(range(20))
    random.Random(0).shuffle(order)
    assert [int(gold.id) for gold in select(GOLDS, part="dev")] == sorted(order[:6])
    assert [int(gold.id) for gold in select(GOLDS, part="test")] == sorted(order[6:])


def test_a_sample_stays_within_its_part():
    sample = select(GOLDS, part="test", sample=5)
    assert len(sample) == 5
    assert set(sample) < set(select(GOLDS, part="test"))


def test_listed_ids():
    assert select(GOLDS, ids=["7", "2"]) == [GOLDS[2], GOLDS[7]]
    with pytest.raises(InputError, match="no question has the id '99'"):
        select(GOLDS, ids=["99"])
