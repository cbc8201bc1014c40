"""The training mix: where lessons come from, and in what shares."""

import pickle
import random
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

from kbqa.model.lexicon import Lexicon
from kbqa.terms import FREEBASE
from kbqa.training.corpus import Corpus
from kbqa.training.freebase import read_freebase
from kbqa.training.lessons import Lesson, made_unanswerable
from kbqa.training.linked_data import alias_sketch, read_linked_data
from kbqa.training.nesting import nested_sketches
from kbqa.training.sketches import Catalogue, Sketch, sketch_lesson
from kbqa.training.worlds import database_lessons, invented_lessons, name_pool

_SHARES = {
    "simplequestions": 0.27,
    "webqsp": 0.015,
    "one-hop": 0.015,
    "nested": 0.07,
    "wikidata": 0.03,
    "lcquad": 0.05,
    "aliases": 0.04,
    "invented": 0.38,
    "tables": 0.07,
    "spider": 0.06,
}
_SMALL_SCHEMAS = ("invented", "tables", "spider")
_UNANSWERABLE_SHARE = 0.1
_LESSONS_PER_WORLD = 1400

T = TypeVar("T")
Source = Callable[[random.Random], Lesson]


class Mix:
    """Reads the data, and draws lessons from it. What takes long to prepare is kept in `work`."""

    def __init__(self, corpus: Corpus, work: Path, lessons: int, seed: int, report: Callable[[str], None]) -> None:
        def kept(name: str, make: Callable[[], T]) -> T:
            path = work / f"{name}.pickle"
            if not path.exists():
                report(f"preparing {name}")
                path.with_suffix(".partial").write_bytes(pickle.dumps(make()))
                path.with_suffix(".partial").replace(path)
            return pickle.loads(path.read_bytes())

        freebase = kept("freebase", lambda: read_freebase(corpus, work, random.Random(seed)))
        linked = kept("linked-data", lambda: read_linked_data(corpus, freebase.simple))
        names = name_pool(freebase.simple)
        training, self.held_out_databases = corpus.unpack("spider-train/databases.tar.xz", work / "spider")
        worlds = range(seed * 10**6, seed * 10**6 + 1 + lessons // _LESSONS_PER_WORLD)
        invented = kept("invented", lambda: _in_parallel(partial(invented_lessons, names=names), worlds, work))
        databases = kept("databases", lambda: _in_parallel(partial(database_lessons, seed=seed), training, work))
        human = [
            derivations
            for _, own in databases
            for derivations in own
            if not corpus.is_held_out(derivations[0].question)
        ]
        nested = nested_sketches(freebase.simple, freebase.catalogue, random.Random(seed))
        any_name = names.people + names.places + names.titles

        sources: dict[str, Source | None] = {
            "simplequestions": sketched(freebase.simple, freebase.catalogue),
            "webqsp": sketched(freebase.web, freebase.catalogue),
            "one-hop": sketched(freebase.extra, freebase.catalogue),
            "wikidata": sketched(linked.simple, linked.catalogue),
            "lcquad": sketched(linked.lcquad, linked.catalogue),
            "invented": _in_turn([lesson for world in invented for lesson in world], lambda lesson, _: lesson),
            "tables": _in_turn([lesson for composed, _ in databases for lesson in composed], lambda lesson, _: lesson),
            "spider": _in_turn(human, lambda derivations, rng: rng.choice(derivations)),
        }
        # Chains are typed by the schema's reverse properties.
        if freebase.reverses:
            sources["nested"] = lambda rng: sketch_lesson(next(nested), freebase.catalogue, rng)
        if linked.aliases and linked.catalogue.common and any_name:
            sources["aliases"] = lambda rng: sketch_lesson(alias_sketch(linked, any_name, rng), linked.catalogue, rng)
        self._sources = {name: source for name, source in sources.items() if source}
        self._shares = [_SHARES[name] for name in self._sources]

        asked = _relations([*freebase.simple, *freebase.web, *freebase.extra])
        self.seen_contexts = sorted({freebase.catalogue.entries[name].words.wordings[0].context for name in asked})
        self.trained_relations = [FREEBASE + name for name in asked] + [
            name if ":" in name else f"http://www.wikidata.org/prop/direct/{name}"
            for name in _relations([*linked.simple, *linked.lcquad])
        ]

    def draw(self, rng: random.Random) -> tuple[str, Lesson]:
        name = rng.choices(list(self._sources), self._shares)[0]
        lesson = self._sources[name](rng)
        return (
            ("unanswerable", made_unanswerable(lesson, rng, has_synonyms=name not in _SMALL_SCHEMAS))
            if rng.random() < _UNANSWERABLE_SHARE
            else (name, lesson)
        )


def _relations(sketches: Iterable[Sketch]) -> list[str]:
    return sorted({part for sketch in sketches for leg in sketch.legs for part in leg.step[0].split("..")})


def sketched(sketches: list[Sketch], catalogue: Catalogue) -> Source | None:
    return _in_turn(sketches, lambda sketch, rng: sketch_lesson(sketch, catalogue, rng))


def _in_turn(items: list[T], teach: Callable[[T, random.Random], Lesson]) -> Source | None:
    """Every item once, in a random order, before any comes again."""
    waiting: list[T] = []

    def source(rng: random.Random) -> Lesson:
        if not waiting:
            waiting.extend(rng.sample(items, len(items)))
        return teach(waiting.pop(), rng)

    return source if items else None


def _in_parallel(task: Callable[..., T], arguments: Iterable[Any], work: Path) -> list[T]:
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return list(pool.map(partial(_with_lexicon, task, work), arguments, chunksize=4))


def _with_lexicon(task: Callable[..., T], work: Path, argument: Any) -> T:
    return task(argument, lexicon=_lexicon(work))


_lexicon = cache(Lexicon)
