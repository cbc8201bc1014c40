"""The bodies of requests and replies that the Python API has no type for."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from kbqa.answer.results import Answer
from kbqa.api import Linking
from kbqa.serve import limits


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Question(_Body):
    question: str = Field(examples=["who directed Alien?"])
    limit: Annotated[int, Field(ge=1, le=limits.ANSWERS_PER_REPLY)] = limits.ANSWERS_BY_DEFAULT
    offset: Annotated[int, Field(ge=0, le=limits.ROWS)] = 0
    linking: Linking = "near"
    entity: str | None = None
    choice: Annotated[int, Field(ge=0)] = 0


class Batch(_Body):
    questions: list[str] = Field(max_length=limits.BATCH, examples=[["who directed Alien?", "who wrote Dune?"]])
    limit: Annotated[int, Field(ge=1, le=limits.ANSWERS_PER_BATCHED_REPLY)] = limits.ANSWERS_BY_DEFAULT
    linking: Linking = "near"


class Results(BaseModel):
    """One answer for each question, in order."""

    results: list[Answer]


class Relations(BaseModel):
    """A question's relations, likeliest first. `labels` and `scores` run beside `relations`."""

    question: str
    relations: list[str]
    labels: list[str]
    scores: list[float]


class Translation(BaseModel):
    dataset: str
    question: str
    query: str


class Qald(BaseModel):
    """QALD JSON with one question."""

    questions: list[dict[str, Any]]


class Health(BaseModel):
    status: Literal["ok"]


class Problem(BaseModel):
    code: str
    message: str


class Refused(BaseModel):
    error: Problem


def replying(model: Any) -> dict[int | str, dict[str, Any]]:
    """For the OpenAPI document alone: workers send JSON that is not parsed again."""
    return {200: {"model": model}}
