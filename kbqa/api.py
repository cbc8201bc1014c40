"""The Python API.

Loading, the model and evaluation are imported where they are first used, so that each verb pays only for its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, BinaryIO, Literal, Self, TypeAlias, TypeVar, Unpack

from kbqa.aliases import Progress, StrPath
from kbqa.answer.results import Answer, Reason
from kbqa.errors import InputError, StoreError
from kbqa.store.damage import suspecting_damage
from kbqa.store.location import Location

if TYPE_CHECKING:
    import rdflib

    from kbqa.answer.answerer import Answerer
    from kbqa.answer.overview import Info
    from kbqa.answer.results import Description, Entity, Mention
    from kbqa.evaluation.selection import Selection
    from kbqa.evaluation.summary import Evaluation
    from kbqa.kb_loader import LoadOptions, LoadReport
    from kbqa.model.runtime import Model
    from kbqa.relation.detector import RelationDetector
    from kbqa.relation.sets import RelationPredictor, RelationSet
    from kbqa.sparql.results import QueryResult
    from kbqa.store.protocol import KnowledgeBase

ModelSource: TypeAlias = "StrPath | RelationDetector | None"
Linking = Literal["near", "exact"]

_Result = TypeVar("_Result")

_ATTEMPTS = 5
_READ_AHEAD = 64


class KB:
    """An open knowledge base, from `kbqa.open`, `kbqa.load` or `kbqa.demo_kb`. Threads may share it."""

    def __init__(self, kb: StrPath, model: ModelSource = None, *, read_only: bool = False) -> None:
        self.location = Location.of(kb).absolute()
        # None unless the KB is a file.
        self.path = self.location.path
        self.last_load: LoadReport | None = None
        self._read_only = read_only
        self._lock = Lock()
        # The shipped model waits for the first question, which a load may never ask.
        self._model = None if model is None else _open_model(model)
        self._model_folder = Path(model).absolute() if isinstance(model, str | PathLike) else None
        self._answerer: Answerer | None = None
        # By vocabulary, each with the revision of the KB that it was made from.
        self._predictors: dict[StrPath | None, tuple[int | None, RelationPredictor]] = {}
        self._store: KnowledgeBase | None = self.location.open()

    def ask(
        self,
        question: str,
        *,
        limit: int | None = None,
        linking: Linking = "near",
        entity: str | None = None,
        choice: int = 0,
    ) -> Answer:
        """Answer a question, or say why not.

        `limit` cuts the list of answers, `entity` pins the start entity by its IRI, and `choice=n` takes the n-th
        alternative. Raises `InputError` for an empty or overlong question.
        """
        _check_options(limit, linking, choice)
        _checked_text(question, "question")
        entity = entity and entity.removeprefix("<").removesuffix(">")
        answerer = self._ready()
        return self._from_one_revision(
            lambda: answerer.ask(question, limit=limit, linking=linking, entity=entity, choice=choice)
        )

    def ask_many(
        self, questions: Iterable[str], *, limit: int | None = None, linking: Linking = "near"
    ) -> list[Answer]:
        """One answer for each question, in order. One that cannot be asked is declined as `invalid_question`."""
        answerer, left = self._ready_for(questions, limit, linking), iter(questions)
        answers: list[Answer] = []
        while part := list(islice(left, _READ_AHEAD)):
            answerer.read_ahead(part)
            answers += (self._reply(question, limit, linking) for question in part)
        return answers

    def ask_each(
        self, questions: Iterable[str], *, limit: int | None = None, linking: Linking = "near"
    ) -> Iterator[Answer]:
        """Like `ask_many`, but give each answer before reading the next question."""
        self._ready_for(questions, limit, linking)
        return (self._reply(question, limit, linking) for question in questions)

    def info(self) -> Info:
        """The KB's size, its commonest relations and some questions that it can answer."""
        from kbqa.answer.overview import overview

        return self._from_one_revision(lambda: overview(self._ready()))

    def draft_hints(self) -> str:
        """A hints file for this KB, as TOML to edit and pass to `load`."""
        from kbqa.kb_loader import draft_hints

        return self._from_one_revision(lambda: draft_hints(self._open_store()))

    def load(self, files: StrPath | Iterable[StrPath] = (), **options: Unpack[LoadOptions]) -> LoadReport:
        """Change this KB, as `kbqa.load` does."""
        from kbqa.kb_loader import load

        self._open_store()
        if self._read_only:
            raise StoreError("this knowledge base is read-only; make your own with kbqa.load(files, kb=...)")
        self.last_load = load(files, self.location.address, **options)
        with self._lock:
            self._current_store()
            self._answerer = None
        return self.last_load

    def link(self, text: str) -> tuple[Mention, ...]:
        """The mentions in a text, each with the entities that it may name."""
        from kbqa.answer import browsing

        _checked_text(text, "text")
        return self._from_one_revision(lambda: browsing.link(self._ready().view(), self._open_model(), text))

    def find(self, text: str, limit: int = 10) -> tuple[Entity, ...]:
        """The entities whose names are, start with or resemble `text`, best first."""
        from kbqa.answer import browsing

        _check_options(limit)
        _checked_text(text, "text")
        return self._from_one_revision(lambda: browsing.find(self._ready().view(), text, limit))

    def describe(self, iri: str, limit: int = 50) -> Description:
        """An entity and its facts."""
        from kbqa.answer import browsing

        _check_options(limit)
        _checked_text(iri, "IRI")
        return self._from_one_revision(lambda: browsing.describe(self._ready().view(), iri, limit))

    def relations(self, question: str, vocabulary: StrPath | None = None) -> RelationSet:
        """All the relations that a question needs: of `dbpedia`, `wikidata`, a file or, by default, this KB."""
        return self.relation_predictor(vocabulary).predict(question)

    def relation_predictor(self, vocabulary: StrPath | None = None) -> RelationPredictor:
        """What `relations` predicts with."""
        from kbqa.relation.sets import open_predictor

        store = self._open_store()
        revision = store.revision() if vocabulary is None else None
        with self._lock:
            if (known := self._predictors.get(vocabulary)) is None or known[0] != revision:
                predictor = open_predictor(store if vocabulary is None else vocabulary, self._model_folder)
                known = self._predictors[vocabulary] = revision, predictor
        return known[1]

    def sparql(self, query: str, *, timeout: float = 30, limit: int | None = None) -> QueryResult:
        """Run a SPARQL query that reads this KB alone. Past `timeout` seconds or `limit` rows it is `TooMuchWork`."""
        from kbqa.sparql.query import run_query

        _check_options(limit)
        _checked_text(query, "query")
        return self._from_one_revision(lambda: run_query(self._open_store(), query, timeout=timeout, limit=limit))

    def graph(self) -> rdflib.Graph:
        """The KB as a read-only rdflib graph."""
        import rdflib

        from kbqa.sparql.rdflib_store import KbqaStore

        return rdflib.Graph(store=KbqaStore(self._current_store()))

    def export(self, destination: StrPath | BinaryIO, format: str | None = None) -> int:
        """Write every triple out as RDF, and count them. The format follows the file's extension."""
        from kbqa.sparql.export import export

        return export(self._current_store(), destination, format)

    def evaluate(
        self,
        benchmark: StrPath,
        *,
        mentions: StrPath | None = None,
        linking: Linking = "near",
        gold_subjects: bool = False,
        covered: bool = False,
        progress: Progress | None = None,
        **selection: Unpack[Selection],
    ) -> Evaluation:
        """Score the answers to a benchmark's questions.

        `gold_subjects` scores relation detection alone, among the relations of each gold subject. `covered` keeps
        the questions whose gold fact is in the KB. `part`, `ids` and `sample` narrow them further.
        """
        from kbqa.evaluation.evaluating import evaluate_kb

        _check_options(None, linking)
        reply = partial(self._reply, limit=None, linking=linking)
        return evaluate_kb(self._ready(), reply, benchmark, mentions, gold_subjects, covered, progress, selection)

    def revision(self) -> int:
        """A number that changes with every load that changes the KB."""
        return self._open_store().revision()

    def close(self) -> None:
        with self._lock:
            store, self._store, self._answerer = self._store, None, None
        if store is not None:
            store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<kbqa.KB {str(self.location)!r}>"

    def _open_store(self) -> KnowledgeBase:
        if (store := self._store) is None:
            raise StoreError(f"the knowledge base {self.location} is closed")
        return store

    def _current_store(self) -> KnowledgeBase:
        """The store, once it has noticed any load by another process."""
        store = self._open_store()
        store.revision()
        return store

    def _from_one_revision(self, read: Callable[[], _Result]) -> _Result:
        """Read again if a load ended meanwhile, since ids from before it may stand for other things after it."""
        store = self._open_store()
        for _ in range(_ATTEMPTS):
            revision = store.revision()
            try:
                with suspecting_damage(self.location):
                    result = read()
            except Exception:
                if store.revision() == revision:
                    raise
            else:
                if store.revision() == revision:
                    return result
        raise StoreError(f"{self.location} changed {_ATTEMPTS} times while it was being read. Try again.")

    def _open_model(self) -> Model:
        self._model = self._model or _open_model(None)
        return self._model

    def _ready(self) -> Answerer:
        from kbqa.answer.answerer import Answerer

        with self._lock:
            if self._answerer is None:
                self._answerer = Answerer(self._open_store(), self._open_model())
            return self._answerer

    def _ready_for(self, questions: Iterable[str], limit: int | None, linking: Linking) -> Answerer:
        if isinstance(questions, str):
            raise InputError("expected a list of questions, not one string; use ask for one")
        _check_options(limit, linking)
        return self._ready()

    def _reply(self, question: str, limit: int | None, linking: Linking) -> Answer:
        try:
            return self.ask(question, limit=limit, linking=linking)
        except InputError as error:
            return Answer(question=_without_surrogates(str(question)), reason=Reason("invalid_question", str(error)))


def open(kb: StrPath, model: ModelSource = None) -> KB:
    """Open a KB file, PostgreSQL database or SPARQL endpoint. `model` is a folder written by training."""
    return KB(kb, model)


def load(
    files: StrPath | Iterable[StrPath] = (),
    kb: StrPath = "kbqa.db",
    *,
    model: ModelSource = None,
    **options: Unpack[LoadOptions],
) -> KB:
    """Add files to a KB, creating it if need be, and open it. Its `last_load` says what changed."""
    from kbqa.kb_loader import load

    if model is not None:
        _open_model(model)  # A call that fails must leave the KB as it was.
    report = load(files, kb, **options)
    opened = KB(kb, model)
    opened.last_load = report
    return opened


def relation_predictor(vocabulary: StrPath = "dbpedia", model: StrPath | None = None) -> RelationPredictor:
    """Predicts the relations of `dbpedia`, `wikidata` or a vocabulary file that a question needs. No KB is needed."""
    from kbqa.relation.sets import open_predictor

    return open_predictor(vocabulary, None if model is None else Path(model))


def demo_kb(model: ModelSource = None) -> KB:
    """Open the small KB of well-known facts that comes with kbqa."""
    from kbqa.demo_file import demo_file

    try:
        return KB(demo_file(), model, read_only=True)
    except StoreError:
        # The file is only a cache, so a damaged one is built again.
        return KB(demo_file(rebuild=True), model, read_only=True)


def _open_model(model: ModelSource) -> Model:
    from kbqa.relation.detector import open_model

    return open_model(model)


def _without_surrogates(question: str) -> str:
    """The question with `?` for each byte that could not be decoded."""
    return question.encode(errors="replace").decode()


def _checked_text(text: str, what: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"the {what} must be a string, not {type(text).__name__}")
    # Text in UTF-16 has a NUL beside each letter.
    if _without_surrogates(text) != text or 3 * text.count("\0") > len(text):
        raise InputError(f"the {what} is not valid UTF-8")
    return text


def _check_options(limit: int | None, linking: str = "near", choice: int = 0) -> None:
    if limit is not None and limit < 1:
        raise InputError(f"the limit must be at least 1, not {limit}")
    if linking not in ("near", "exact"):
        raise InputError(f"linking must be near or exact, not {linking!r}")
    if choice < 0:
        raise InputError(f"the choice must be 0 or the number of an alternative, not {choice}")
