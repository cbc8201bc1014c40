"""A real `kbqa serve` on a free loopback port, and a small KB with awkward labels."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

import httpx

import kbqa

EX = "http://example.org/"
MARKUP = '<img src=x onerror="window.ran=1">'
FORMULA = "=HYPERLINK(1)"
SECRET = "98765"
TOKEN = "a-token+of/some%length"
SLOW_QUERY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l FILTER(STR(?c) < CONCAT(STR(?i), STR(?l), STR(?f))) }"  # noqa: E501

_TURTLE = f"""
@prefix : <{EX}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:alien a :Film ; rdfs:label "Alien" ; :director :scott ; :genre :markup, :formula ; :budget {SECRET} .
:duel a :Film ; rdfs:label "Fast & Furious" ; :director :scott ; :runtime 107 .
:scott a :Person ; rdfs:label "Ridley Scott" ; rdfs:comment "A film maker" ; :birthPlace :malaga .
:malaga a :City ; rdfs:label "Málaga" .
:markup rdfs:label '{MARKUP}' . :formula rdfs:label "{FORMULA}" .
:perth1 a :City ; rdfs:label "Perth" ; :country :scotland ; :population 47000 .
:perth2 a :City ; rdfs:label "Perth" ; :country :australia ; :population 2100000 .
:scotland a :Country ; rdfs:label "Scotland" . :australia a :Country ; rdfs:label "Australia" .
""" + "".join(f':actor{n} a :Person ; rdfs:label "Extra {n}" . :alien :starring :actor{n} .\n' for n in range(70))


def make_kb(folder, place=None):
    place = place or folder / "films.db"
    (folder / "films.ttl").write_text(_TURTLE, encoding="utf-8")
    (folder / "hints.toml").write_text(f'hide = ["{EX}budget"]')
    kbqa.load(folder / "films.ttl", place, hints=folder / "hints.toml").close()
    return place


class Server(NamedTuple):
    url: str
    client: httpx.Client
    process: subprocess.Popen


@contextmanager
def serving(kb, *options, token=None):
    command = [sys.executable, "-m", "kbqa", "serve", "--kb", str(kb), "--port", "0", "--workers", "1", *options]
    environment = os.environ | {"KBQA_TOKEN": token or ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment, process_group=0) as process:
        try:
            first = process.stderr.readline()
            url = re.search(r"http://\S+", first)
            assert url, first + process.stderr.read()
            with httpx.Client(base_url=url[0], timeout=120, trust_env=False) as client:
                yield Server(url[0], client, process)
        finally:
            process.terminate()
