"""Questions as the owner of a few tables would put them, through the shipped model."""

import pytest

import kbqa

TABLES = {
    "depots.csv": """depot_id,name,city,country,head_mechanic
1,North Yard,Lyon,France,Rosa Quint
2,Quay Side,Genoa,Italy,Ugo Lenti
3,Old Mill,Ghent,Belgium,Pia Maes
""",
    "drivers.csv": """driver_id,name,depot_id,birth_place,hire_date,Insured?,Certified?
1,Ana Ruiz,1,Vigo,2019-03-04,Yes,Yes
2,Ben Okafor,2,Lagos,2021-07-15,Yes,No
3,Cleo Marsh,3,Leeds,2017-11-20,No,Yes
4,Dan Weiss,1,Graz,2022-01-31,No,No
""",
    "vans.csv": """van_id,name,depot_id,operating_system,weight_kg
1,Heron,1,Linux,1900
2,Stork,2,QNX,2400
3,Crane,3,Linux,2100
""",
    "tickets.csv": """ticket_id,driver_id,fine,issued
7001,1,60,2024-01-05
7002,2,85,2024-02-09
7003,1,40,2024-03-11
7004,3,35,2024-04-02
""",
}


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, text in TABLES.items():
        (folder / name).write_text(text)
    with kbqa.load(folder, kb=tmp_path_factory.mktemp("kb") / "kb.db") as opened:
        yield opened


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("who is Ana Ruiz's head mechanic?", "Rosa Quint"),
        ("which city is Stork in?", "Genoa"),
        ("which depots are Italian?", "Quay Side"),
        ("what OS does Stork run?", "QNX"),
        ("which vans weigh more than 2000kg?", "Crane|Stork"),
        ("what was the fine on ticket 7002?", "85"),
        ("which drivers are insured and certified?", "Ana Ruiz"),
        ("which insured drivers are certified?", "Ana Ruiz"),
        ("where did Ana Ruiz die?", ""),
        ("when is Ben Okafor's birthday?", ""),
        ("how tall is Heron?", ""),
    ],
)
def test_answer(kb, question, expected):
    assert "|".join(sorted(value.label for value in kb.ask(question).answers)) == expected
