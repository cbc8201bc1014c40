"""What is particular to a KB in PostgreSQL. The store's other tests run on it too."""

import postgresql
import psycopg
import pytest
from small_kb import load_turtle
from test_docs import EXAMPLES

import kbqa
from kbqa.demo_file import SOURCES
from kbqa.store.location import Location


def test_the_same_questions_get_the_same_answers(postgresql_url, demo):
    with kbqa.load(SOURCES, f"{postgresql_url}?schema=demo") as kb:
        for question, _ in EXAMPLES:
            ours, theirs = kb.ask(question), demo.ask(question)
            assert (ours.answers, ours.sparql) == (theirs.answers, theirs.sparql)
        assert postgresql.PASSWORD not in repr(kb)


def test_other_tables_are_left_alone(postgresql_url):
    with psycopg.connect(postgresql_url, autocommit=True) as connection:
        connection.execute("CREATE TABLE public.terms AS SELECT 'net 30' AS text")
        load_turtle(postgresql_url, ":a :p :b .", replace=True)
        with pytest.raises(kbqa.StoreError, match="not a kbqa knowledge base"):
            load_turtle(f"{postgresql_url}?schema=public", ":a :p :b .")
        assert connection.execute("SELECT * FROM public.terms").fetchall() == [("net 30",)]


def test_a_dropped_connection_is_replaced(postgresql_url):
    with kbqa.open(load_turtle(f"{postgresql_url}?schema=dropped", ":Alien :director :Scott .")) as kb:
        with psycopg.connect(postgresql_url) as admin:
            admin.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = 'kbqa'"
            )
        assert kb.ask("who directed Alien?").answers[0].label == "Scott"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda url: url + "?schema=absent", "no knowledge base in the schema absent"),
        (lambda url: url + "?schema=a;b", "lower-case letters"),
        (lambda url: url + "?nonsense=1", "not a valid PostgreSQL URL"),
        (lambda url: url.replace("s3cret", "not-s3cret"), "password authentication failed"),
        (lambda url: url.replace("s3cret", "a@s3cret"), "Percent-encode"),
        (lambda url: url.replace("s3cret", "a/s3cret"), "Percent-encode"),
    ],
)
def test_errors_name_the_cause_and_not_the_password(postgresql_url, change, message):
    with pytest.raises(kbqa.KbqaError, match=message) as raised:
        kbqa.open(change(postgresql_url))
    assert "s3cret" not in str(raised.value)


def test_a_null_character_is_refused(postgresql_url):
    with pytest.raises(kbqa.InputError, match=r"U\+0000"):
        load_turtle(f"{postgresql_url}?schema=nul", ':a :p "x\\u0000y" .')


@pytest.mark.parametrize(
    "url", ["https://me:s3cret@h/q", "https://h/q?key=s3cret", "postgresql://me:a?s3cret@h/d", "http://h?k=a@s3cret"]
)
def test_an_address_is_shown_without_secrets(url):
    assert "s3cret" not in f"{Location.of(url)} {Location.of(url)!r}"
