"""The MCP server, through the SDK's client."""

import asyncio
import sys

import pytest
from mcp import Client, StdioServerParameters
from serving import EX, SLOW_QUERY, make_kb

import kbqa
from kbqa.serve.mcp_server import create_server


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    with kbqa.open(make_kb(tmp_path_factory.mktemp("kb"))) as opened:
        yield opened


def call(server, tool, **arguments):
    async def run():
        async with Client(server) as client:
            assert all(each.annotations.read_only_hint for each in (await client.list_tools()).tools)
            return await client.call_tool(tool, arguments)

    return asyncio.run(run())


def test_over_standard_input_and_output(kb):
    command = StdioServerParameters(command=sys.executable, args=["-m", "kbqa", "mcp", "--kb", str(kb.path)])
    reply = call(command, "ask", question="who directed Alien?").structured_content
    assert reply["answers"][0]["label"] == "Ridley Scott"
    assert reply["facts"] == [["Alien", "director", "Ridley Scott"]]


def test_a_declined_question_is_no_error(kb):
    result = call(create_server(kb), "ask", question="who directed Gattaca?")
    assert not result.is_error
    assert result.structured_content["reason"]["code"] == "no_entity"


def test_an_alternative_can_be_chosen(kb):
    server, question = create_server(kb), "what is the population of Perth?"
    other = call(server, "ask", question=question).structured_content["alternatives"][0]
    chosen = call(server, "ask", question=question, choice=other["choice"]).structured_content
    assert [value["label"] for value in chosen["answers"]] == other["first_answers"]


def test_browsing_and_querying(kb):
    server = create_server(kb)
    iri = call(server, "find_entities", name="ridley").structured_content["entities"][0]["value"]
    assert call(server, "describe_entity", iri=iri).structured_content["entity"]["description"] == "A film maker"
    rows = call(server, "sparql", query=f"SELECT ?place {{ <{iri}> <{EX}birthPlace> ?place }}").content[0].text
    assert rows.split() == ["?place", f"<{EX}malaga>"]
    assert call(server, "info").structured_content["triples"] == kb.info().triples


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("ask", {"question": " "}, "empty"),
        ("describe_entity", {"iri": EX + "nothing"}, "no entity"),
        ("sparql", {"query": "CLEAR ALL"}, "read"),
        ("sparql", {"query": SLOW_QUERY}, "0.2 s"),
    ],
)
def test_errors_say_why(kb, tool, arguments, words):
    result = call(create_server(kb, timeout=0.2), tool, **arguments)
    assert result.is_error
    assert words in result.content[0].text
