"""CSV tables: their layout, their columns and the links between them."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from table_files import BASE, read

from kbqa.errors import InputError
from kbqa.kb_loader.skipped import Skipped
from kbqa.kb_loader.tables import records
from kbqa.terms import XSD

HEADER = "Name,Team,Salary,Hired\n"
ROWS = "Ann Lee,Sales,52000.5,2020-03-14\nBob Ray,IT,1200,2021-01-02\nCy Fox,IT,61000,2019-11-30\n"
CLEAN = HEADER + ROWS


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n") + ",,,,\n\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace("52000.5", "52.000,5").replace("1200", "1.200"),
        CLEAN.replace("52000.5", '"$52,000.5"').replace("1200", "１２００"),
        "Our staff\n\n" + CLEAN,
        "Exported:,2024-01-01,,\n,,,\nWho,,Terms,\n" + CLEAN,
        HEADER.upper() + ",,EUR,\n" + ROWS,
        CLEAN + "Total,,114200.5,\n\nSource: payroll\n",
        CLEAN.replace("Cy Fox", HEADER + "Cy\u00a0Fox"),
        CLEAN.replace("2020-03-14", "14/03/2020").replace("2021-01-02", "2/1/2021"),
        CLEAN.replace("2020-03-14", "3/14/20").replace("2021-01-02", "1/2/21"),
        CLEAN.replace("2020-03-14", '"March 14th, 2020"').replace("2021-01-02", "02-JAN-21"),
        CLEAN.replace("2020-03-14", "43904").replace("2021-01-02", "44198").replace("2019-11-30", "43799"),
        "".join(",".join(reversed(line.split(","))) + "\n" for line in CLEAN.splitlines()),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_triples(tmp_path, text):
    clean = read(tmp_path, {"a/staff.csv": CLEAN})
    assert clean["Ann Lee", "salary"] == ["52000.5"]
    assert read(tmp_path, {"b/staff.csv": text}).triples == clean.triples


@pytest.mark.parametrize(
    ("cells", "values", "datatype"),
    [
        (["007", "12", "NA"], ["007", "12", "NA"], ""),
        (["+4420794600", "+3312345678"], ["+3312345678", "+4420794600"], ""),
        (["5", "n/a", "#DIV/0!"], ["5"], XSD + "integer"),
        (["(1,200)", "1,00,000"], ["-1200", "100000"], XSD + "integer"),
        (["12.5%", "7.0 %"], ["12.5", "7.0"], XSD + "decimal"),
        (["1 234,50 €", "-3,10 €"], ["-3.10", "1234.50"], XSD + "decimal"),
        (["5 kg", "300 g"], ["300 g", "5 kg"], ""),
        (["1.2.10", "2.0.11"], ["1.2.10", "2.0.11"], ""),
        (["1.2.2020", "3.4.2020"], ["2020-02-01", "2020-04-03"], XSD + "date"),
        (["3/14/2020 2:05 PM", "3/1/2020 12:00 AM"], ["2020-03-01T00:00:00", "2020-03-14T14:05:00"], XSD + "dateTime"),
        (["a; b", "b"], ["a", "b", "b"], ""),
        (["['a, b', 'c']", "[]"], ["a, b", "c"], ""),
        (["Austin, TX", "Dallas, TX"], ["Austin, TX", "Dallas, TX"], ""),
    ],
)
def test_what_a_column_holds(tmp_path, cells, values, datatype):
    found = read(tmp_path, {"t.csv": "name,x\n" + "".join(f'Row{"ABC"[i]},"{c}"\n' for i, c in enumerate(cells))})
    assert found.column("x") == values
    assert {qualifier for _, p, _, qualifier in found.triples if p == BASE + "property/x"} == {datatype}


@pytest.mark.parametrize(
    ("text", "message", "hint", "value"),
    [
        ("name,x\nAnn,01/02/2024\n", "line 2: in column x, 01/02/2024", 'dates = "month-first"', "2024-01-02"),
        ("name;x\nAnn;1.234\n", "line 2: in column x, 1.234", 'decimal = ","', "1234"),
        ("Ann,5\nBob,6\n", "line 1: this looks like a row", 'header = ["name", "x"]', "5"),
    ],
)
def test_what_is_ambiguous_is_refused_until_a_hint_settles_it(tmp_path, text, message, hint, value):
    with pytest.raises(InputError, match=message):
        read(tmp_path, {"t.csv": text})
    assert read(tmp_path, {"t.csv": text}, f"[tables.t]\n{hint}")["Ann", "x"] == [value]


def test_odd_headers_lose_nothing(tmp_path):
    found = read(tmp_path, {"t.csv": "name,phone,phone,,2019,2020\nAnn,a,b,c,1,2\nBob,d,e,f,3,4\n"})
    assert [found["Ann", p] for p in ("phone", "phone_2", "column_4", "2020")] == [["a"], ["b"], ["c"], ["2"]]


def test_a_header_that_leaves_columns_unnamed_is_still_the_header(tmp_path):
    assert read(tmp_path, {"t.csv": "Name,Email,,\nAnn,a@x,p,q\nBob,b@x,r,s\n"})["Ann", "column_3"] == ["p"]


def test_a_column_headed_as_a_name_is_the_name_though_it_holds_codes(tmp_path):
    text = "Vehicle Name,Plate,Depot\nFL-101,BN19 BVS,Norwich\nFL-102,YD18 JFE,Exeter\n"
    assert read(tmp_path, {"fleet.csv": text})["FL-102", "depot"] == ["Exeter"]


def test_titles_that_look_like_numbers_are_names(tmp_path):
    assert read(tmp_path, {"films.csv": "Title,Year\n1917,2019\n300,2006\nAlien,1979\n"})["300", "year"] == ["2006"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Name\nAnn\nLee, Bob\n", "line 3: expected 1 cell"),
        ("Ann,Oslo\nBob,Oslo\n", "line 1: this looks like a row"),
        ("Ann,ann@example.org\nBob,bob@example.org\n", "line 1: this looks like a row"),
    ],
)
def test_no_row_is_taken_for_the_header(tmp_path, text, problem):
    with pytest.raises(InputError, match=problem):
        read(tmp_path, {"t.csv": text})


def test_a_firm_called_total_is_kept(tmp_path):
    assert read(tmp_path, {"t.csv": "name,sales\nShell,380\nBP,240\nTotal,260\n"})["Total", "sales"] == ["260"]


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        (b'"Dee Orr,IT,5,2020-01-01\n', "a quote is not closed"),
        (b"Dee Orr,IT\n", "expected 4 cells"),
        (b"Orr, Dee,IT,5,2020-01-01\n", "expected 4 cells"),
        (b'"Dee Orr,IT,5,2020-01-01\nEd Wu",IT,5,2020-01-01\n', "a quote is not closed"),
        (b"D\xe9e Orr,IT,5,2020-01-01\n", "the text is not UTF-8"),
    ],
)
def test_a_bad_line_is_named_or_skipped_alone(tmp_path, bad, problem):
    files = {"staff.csv": CLEAN.encode().replace(b"Bob Ray,", bad + b'"Bob Ray",')}
    with pytest.raises(InputError, match=f"line 3: {problem}"):
        read(tmp_path, files)
    with Skipped(tmp_path / "skipped.txt") as skipped:
        assert read(tmp_path, files, skipped=skipped).triples == read(tmp_path, {"a/staff.csv": CLEAN}).triples
    assert skipped.count == 1
    assert bad in skipped.path.read_bytes()


@pytest.mark.parametrize(
    ("text", "problem"), [(CLEAN[:-18], "line 4: expected 4 cells"), ("<!DOCTYPE html>\n<p>404, sorry", "web page")]
)
def test_a_failed_download_is_refused(tmp_path, text, problem):
    with pytest.raises(InputError, match=problem):
        read(tmp_path, {"staff.csv": text})


def test_links_need_a_fitting_header_and_matching_values(tmp_path):
    found = read(
        tmp_path,
        {
            "countries.csv": "code,name,continent\nAF,Afghanistan,AS\nAS,American Samoa,NA\nNA,Namibia,AF\n",
            "staff.csv": "id,name,country,reports_to,birth_country\n1,Ann,NA,,FR\n2,Bob,af,1.0,AF\n",
            "orders.csv": "order_id,staff_id,quantity\n7,2,1\n8,2,2\n",
        },
    )
    assert found["Namibia", "continent"] == ["AF"]
    assert found["Bob", "country"] == ["<Afghanistan>"]
    assert found["Bob", "birth_country"] == ["AF"]
    assert found["Bob", "reports_to"] == ["<Ann>"]
    assert (found["order 7", "staff"], found["order 7", "quantity"]) == (["<Bob>"], ["1"])
    assert "orders.csv: staff_id links to staff by id." in found.notes


def test_hints_override_each_decision(tmp_path):
    files = {"t.csv": "a,b,c,d,e,f\nk1,Ann,x/y,k2,5,z\nk2,Bob,y,k1,6,z\n"}
    hints = """[tables."t.csv"]
        type = "pilot"
        key = "a"
        name = "b"
        aliases = []
        lists = { c = "/" }
        links = { d = "t.a" }
        text = ["e"]
        skip = ["f"]"""
    found = read(tmp_path, files, hints)
    assert [found["Ann", p] for p in ("type", "altLabel", "c", "d", "f")] == [
        ["<pilot>"],
        [],
        ["x", "y"],
        ["<Bob>"],
        [],
    ]
    assert (BASE + "row/t/k1", BASE + "property/e", "5", "") in found.triples


@pytest.mark.parametrize(
    ("hint", "message"),
    [
        ('name = "nme"', "a column 'nme'"),
        ('key = "Team"', "line 4: the key Team is empty or repeated"),
        ('links = { Team = "teams" }', "link to 'teams'"),
        ('dates = "dmy"', "must be"),
        ("colour = 1", "unknown key"),
    ],
)
def test_a_wrong_hint_is_an_error(tmp_path, hint, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, {"staff.csv": CLEAN}, f"[tables.staff]\n{hint}")


def test_rows_are_never_merged_by_accident(tmp_path):
    months = {"jan/costs.csv": "id,item,amount\n1,Rent,900\n2,Tea,3\n", "feb/costs.csv": "id,item,amount\n1,Rent,900\n"}
    assert read(tmp_path, months).column("amount") == ["3", "900", "900"]
    assert read(tmp_path, {"t.csv": "name,x\nAnn,1\nAnn,1\nBob,2\n"}).column("x") == ["1", "1", "2"]


def test_a_file_that_has_grown_keeps_its_earlier_rows(tmp_path):
    grown = read(tmp_path, {"staff.csv": CLEAN + "Dee Orr,IT,5,2020-01-01\n"})
    assert read(tmp_path, {"staff.csv": CLEAN}).triples < grown.triples


def test_the_size_of_a_block_changes_nothing(tmp_path, monkeypatch):
    text = "name,note,n\r\n" + "".join(f'Row {i},"a\r\n\r\n""b""",{i}\r\n' for i in range(60)) + "Total,,1770\r\n"
    whole = read(tmp_path, {"t.csv": text})
    assert whole["Row 59", "note"] == ['a\n\n"b"']
    monkeypatch.setattr(records, "BLOCK_BYTES", 97)
    assert read(tmp_path, {"t.csv": text}).triples == whole.triples


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.lists(st.text('a é,;"\n', max_size=6), min_size=2, max_size=4), min_size=1, max_size=5), st.data())
def test_cells_are_those_that_a_csv_writer_wrote(rows, data):
    separator, out = data.draw(st.sampled_from(",;\t|")), io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n").writerows(rows)
    blocks = records.Dialect(separator).records(iter(out.getvalue().splitlines(keepends=True)))
    assert [cells for block in blocks for cells in block["cells"].to_list()] == [[c.strip() for c in r] for r in rows]


PIECES = [
    ",",
    ",",
    ",",
    "\n",
    "\n",
    ";",
    '"',
    " ",
    "name",
    "id",
    "x_id",
    "Ann",
    "1",
    "007",
    "1,5",
    "31/02/2020",
    "€",
    "%",
]
PIECES += ["Total", "date", "[", "]", "~id", "~from", "~to", "~label", ":ID", ":LABEL", "n/a", "\r", "\0", "#", "٣"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from(["", HEADER, "~id,~label,a\n", "~from,~to,a:int\n"]), st.lists(st.sampled_from(PIECES), max_size=25)
)
def test_any_text_gives_whole_triples_or_an_input_error(tmp_path_factory, header, pieces):
    folder = tmp_path_factory.mktemp("fuzz")
    with Skipped(folder / "skipped.txt") as skipped:
        try:
            found = read(folder, {"t.csv": header + "".join(pieces)}, skipped=skipped)
        except InputError as error:
            assert "t.csv" in str(error)
        else:
            assert all(s.startswith(BASE) and p and o for s, p, o, _ in found.triples)
