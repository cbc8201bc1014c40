"""The HTTP API. Each route hands a job to a lane, and sends what comes back."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from kbqa.answer.overview import Info
from kbqa.answer.results import Answer, Description
from kbqa.api import Linking
from kbqa.serve import jobs, limits
from kbqa.serve.jobs import Asked
from kbqa.serve.lanes import Lanes
from kbqa.serve.refusals import Refusal
from kbqa.serve.schemas import Batch, Health, Question, Relations, Results, replying

_BATCH_TIME_FACTOR = 6

router = APIRouter()

QuestionText = Annotated[str, Query(description="The question, in English.", examples=["who directed Alien?"])]
LinkingMode = Annotated[Linking, Query(description="With `exact`, partial and misspelt names do not link.")]
Pinned = Annotated[str | None, Query(description="The IRI of the entity to start from.")]
Choice = Annotated[int, Query(ge=0, description="Answer with the n-th alternative reading.")]


def lanes_of(request: Request) -> Lanes:
    return request.app.state.lanes


def json_reply(body: bytes) -> Response:
    return Response(body, media_type="application/json")


@router.get("/ask", responses=replying(Answer), summary="Answer a question")
async def ask(
    request: Request,
    q: QuestionText,
    limit: Annotated[
        int, Query(ge=1, le=limits.ANSWERS_PER_REPLY, description="List at most so many answers.")
    ] = limits.ANSWERS_BY_DEFAULT,
    offset: Annotated[int, Query(ge=0, le=limits.ROWS, description="Skip so many answers.")] = 0,
    linking: LinkingMode = "near",
    entity: Pinned = None,
    choice: Choice = 0,
) -> Response:
    """The reply is what `kbqa ask --json` prints. A declined question is a 200 with a `reason`."""
    return json_reply(await lanes_of(request).quick.run(jobs.ask, Asked(q, linking, entity, choice), limit, offset))


@router.post("/ask", responses=replying(Answer | Results), summary="Answer a question, or a batch")
async def ask_by_post(request: Request, body: Question | Batch) -> Response:
    """In a batch, a question that cannot be asked is declined as `invalid_question`."""
    if isinstance(body, Question):
        return await ask(request, body.question, body.limit, body.offset, body.linking, body.entity, body.choice)
    lanes, replies = lanes_of(request), []
    seconds, clock = lanes.limits.timeout * _BATCH_TIME_FACTOR, asyncio.get_running_loop().time
    deadline = clock() + seconds
    # One at a time, so that other people's questions go in between.
    for question in body.questions:
        if clock() > deadline:
            raise Refusal(422, f"The batch was stopped after {seconds:g} seconds. Send fewer questions at a time.")
        replies.append(await lanes.quick.run(jobs.ask_in_batch, question, body.limit, body.linking))
    return json_reply(b'{"results":[' + b",".join(replies) + b"]}")


@router.get(
    "/ask.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}}, summary="Download the answers"
)
async def ask_as_csv(
    request: Request, q: QuestionText, linking: LinkingMode = "near", entity: Pinned = None, choice: Choice = 0
) -> Response:
    """Every answer's label and value. A cell that a spreadsheet would run as a formula starts with an apostrophe."""
    body = await lanes_of(request).bulky.run(jobs.ask_as_csv, Asked(q, linking, entity, choice))
    return Response(body, media_type="text/csv", headers={"Content-Disposition": 'attachment; filename="answers.csv"'})


@router.get("/link", responses=replying(jobs.Mentions), summary="Link the names in a text")
async def link(
    request: Request, q: Annotated[str, Query(description="A sentence.", examples=["Ridley Scott directed Alien"])]
) -> Response:
    """Offsets count Unicode code points."""
    return json_reply(await lanes_of(request).quick.run(jobs.link, q))


@router.get("/find", responses=replying(jobs.Entities), summary="Find entities by name")
async def find(
    request: Request,
    q: Annotated[str, Query(description="A name, its start or a near miss.", examples=["Ridley"])],
    limit: Annotated[int, Query(ge=1, le=limits.ENTITIES, description="List at most so many.")] = 10,
) -> Response:
    return json_reply(await lanes_of(request).quick.run(jobs.find, q, limit))


@router.get("/suggest", responses=replying(jobs.Suggestions), summary="Complete the name being typed")
async def suggest(
    request: Request, q: Annotated[str, Query(description="A question so far.", examples=["who directed Ali"])]
) -> Response:
    return json_reply(await lanes_of(request).quick.run(jobs.suggest, q))


@router.get("/describe", responses=replying(Description), summary="List an entity's facts")
async def describe(
    request: Request,
    iri: Annotated[str, Query(description="The entity's IRI.")],
    limit: Annotated[int, Query(ge=1, le=limits.VALUES_PER_RELATION, description="Values for each relation.")] = 50,
) -> Response:
    return json_reply(await lanes_of(request).quick.run(jobs.describe, iri, limit))


@router.get("/relations", responses=replying(Relations), summary="Predict a question's relations")
async def relations(
    request: Request,
    q: QuestionText,
    vocabulary: Annotated[
        Literal["dbpedia", "wikidata"] | None, Query(description="By default, the knowledge base's own relations.")
    ] = None,
) -> Response:
    """The reply is what `kbqa relations --json` prints."""
    return json_reply(await lanes_of(request).bulky.run(jobs.relations, q, vocabulary))


@router.get("/info", responses=replying(Info), summary="Describe the knowledge base")
async def info(request: Request) -> Response:
    """Its size, its commonest relations and some questions that it can answer."""
    return json_reply(await lanes_of(request).quick.run(jobs.info))


@router.get("/health", responses=replying(Health), summary="Check the server", openapi_extra={"security": []})
async def health(request: Request) -> Response:
    """200 if a worker can read the knowledge base. It needs no token."""
    return json_reply(await lanes_of(request).quick.run(jobs.health))
