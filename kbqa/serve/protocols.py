"""The routes whose shape others have fixed: the SPARQL 1.1 protocol, TEXT2SPARQL and GERBIL QA."""

import re
from typing import Annotated, Any
from urllib.parse import parse_qsl, unquote_to_bytes

from fastapi import APIRouter, Query, Request, Response

from kbqa.serve import jobs
from kbqa.serve.guard import utf8
from kbqa.serve.refusals import Refusal
from kbqa.serve.routes import QuestionText, json_reply, lanes_of
from kbqa.serve.schemas import Qald, Translation, replying
from kbqa.sparql.formats import GRAPH_FORMATS, RESULT_FORMATS

_FORM, _QUERY, _UPDATE = "application/x-www-form-urlencoded", "application/sparql-query", "application/sparql-update"
_EXAMPLE_QUERY = "SELECT * WHERE { ?s ?p ?o } LIMIT 5"
_RESULTS: dict[int | str, dict[str, Any]] = {
    200: {"content": {media_type: {} for media_type in (RESULT_FORMATS | GRAPH_FORMATS).values()}}
}
_READ_ONLY = "This endpoint is read-only."
_GERBIL_BODY = re.compile(
    r"(?:lang=(?P<before>[\w-]*)&)?query=(?P<question>.*?)(?:&lang=(?P<after>[\w-]*))?", re.DOTALL
)

router = APIRouter()


def _form(query: str, **others: str) -> dict[str, Any]:
    properties = {name: {"type": "string", "examples": [value]} for name, value in {"query": query, **others}.items()}
    return {_FORM: {"schema": {"type": "object", "required": ["query"], "properties": properties}}}


def _body(content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}}


def _form_fields(body: bytes) -> list[tuple[str, str]]:
    utf8(unquote_to_bytes(body), "body")
    return parse_qsl(utf8(body, "body"), keep_blank_values=True)


@router.get("/sparql", response_class=Response, responses=_RESULTS, summary="Run a SPARQL query")
async def sparql(
    request: Request,
    # Optional, so that an update is refused as one.
    query: Annotated[str, Query(description="SELECT, ASK, CONSTRUCT or DESCRIBE.", examples=[_EXAMPLE_QUERY])] = "",
) -> Response:
    """The SPARQL 1.1 protocol, read-only. The Accept header picks the format."""
    return await _run_query(request, [])


@router.post(
    "/sparql",
    response_class=Response,
    responses=_RESULTS,
    summary="Run a SPARQL query from a form or a body",
    openapi_extra=_body({**_form(_EXAMPLE_QUERY), _QUERY: {"schema": {"type": "string"}}}),
)
async def sparql_by_post(request: Request) -> Response:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == _UPDATE:
        raise Refusal(403, _READ_ONLY)
    if media_type not in (_FORM, _QUERY):
        raise Refusal(415, f"Send the query as {_QUERY} or {_FORM}.")
    body = await request.body()
    return await _run_query(request, _form_fields(body) if media_type == _FORM else [("query", utf8(body, "query"))])


async def _run_query(request: Request, posted: list[tuple[str, str]]) -> Response:
    fields = [*request.query_params.multi_items(), *posted]
    if any(name == "update" for name, _ in fields):
        raise Refusal(403, _READ_ONLY)
    if any(name in ("default-graph-uri", "named-graph-uri") and value for name, value in fields):
        raise Refusal(400, "The knowledge base is one graph, so default-graph-uri and named-graph-uri do not apply.")
    queries = [value for name, value in fields if name == "query"]
    if len(queries) != 1:
        raise Refusal(400, f"A request must have one `query`, and this has {len(queries)}.")
    lanes, accept = lanes_of(request), ",".join(request.headers.getlist("accept"))
    body, media_type = await lanes.sparql.run(jobs.sparql, queries[0], accept, lanes.limits.timeout)
    return Response(body, media_type=media_type, headers={"Vary": "Accept"})


@router.get("/text2sparql", responses=replying(Translation), summary="Translate a question for TEXT2SPARQL")
async def text2sparql(
    request: Request,
    question: QuestionText,
    dataset: Annotated[str, Query(description="Any id. It is only sent back.")] = "",
) -> Response:
    """A declined question gets a query that matches nothing."""
    return json_reply(await lanes_of(request).quick.run(jobs.text2sparql, question, dataset))


@router.post(
    "/gerbil",
    responses=replying(Qald),
    summary="Answer a question for GERBIL QA",
    openapi_extra=_body(_form("who directed Alien?", lang="en")),
)
async def gerbil(request: Request) -> Response:
    """A declined question gets an empty result."""
    body = await request.body()
    text = utf8(body, "body")
    # GERBIL leaves the question unencoded, & and + included. An encoded form has no white space.
    if re.search(r"\s", text.strip()) and (match := _GERBIL_BODY.fullmatch(text.strip())):
        fields = {"query": match["question"], "lang": match["before"] or match["after"]}
    else:
        fields = {**request.query_params, **dict(_form_fields(body.strip()))}
    if "query" not in fields:
        raise Refusal(400, "Send the question as the form field `query`.")
    return json_reply(await lanes_of(request).quick.run(jobs.gerbil, fields["query"], fields.get("lang") or "en"))
