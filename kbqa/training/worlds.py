"""Lessons that need a KB: composed questions over invented and converted KBs, and Spider's own questions."""

import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kbqa.answer.view import View
from kbqa.kb_loader import load
from kbqa.model.lexicon import Lexicon
from kbqa.model.words import Sentence
from kbqa.store.reading.sql import SqlStore
from kbqa.training.compose import NamePool, World, invented_world, read_world
from kbqa.training.lessons import Lesson, lesson_from_choices
from kbqa.training.replay import replay
from kbqa.training.sketches import Sketch
from kbqa.training.spider import spider_lessons

_QUESTIONS_PER_WORLD = 300
_NAME_TYPES = {
    "people": ("people.",),
    "places": ("location.location", "location.administrative_division", "time.time_zone"),
    "titles": ("book.written_work", "music.album", "music.recording", "music.composition", "cvg.", "tv.tv_program"),
    "organisations": ("organization.organization", "business.business_operation", "music.record_label", "education."),
}


def name_pool(sketches: list[Sketch]) -> NamePool:
    names: dict[str, dict[str, None]] = {kind: {} for kind in _NAME_TYPES}
    for sketch in sketches:
        for kind, types in _NAME_TYPES.items():
            name = Sentence.of(sketch.question).typed(sketch.name)
            if sketch.legs[0].step[0].startswith(types) and 3 < len(name) < 40 and not set(name) & set('"\\<>()'):
                names[kind][" ".join(word[0].upper() + word[1:] for word in name.split())] = None
    return NamePool(**{kind: list(found) for kind, found in names.items()})


@contextmanager
def viewing(source: Path | World, lexicon: Lexicon) -> Iterator[View]:
    """A dump or a world, loaded into a KB that lasts as long as the block."""
    with tempfile.TemporaryDirectory() as scratch:
        dump = source if isinstance(source, Path) else Path(scratch, "world.nt")
        if isinstance(source, World):
            source.write(dump)
        load([dump], Path(scratch, "kb.db"))
        with SqlStore(Path(scratch, "kb.db")) as kb:
            yield View(kb, lexicon)


def _composed(view: View, world: World, seed: int) -> list[Lesson]:
    rng = random.Random(seed)
    replayed = (replay(view, scripted) for scripted in world.questions(_QUESTIONS_PER_WORLD, seed))
    return [lesson_from_choices(*found, rng) for found in replayed if found]


def invented_lessons(seed: int, names: NamePool, lexicon: Lexicon) -> list[Lesson]:
    world = invented_world(seed, names)
    with viewing(world, lexicon) as view:
        return _composed(view, world, seed)


def database_lessons(folder: Path, seed: int, lexicon: Lexicon) -> tuple[list[Lesson], list[list[Lesson]]]:
    """Composed lessons for one of Spider's databases, and those from its own questions."""
    with viewing(folder / "kb.ttl", lexicon) as view:
        human = list(spider_lessons(view, folder, random.Random(seed)))
        return _composed(view, read_world(folder / "kb.ttl"), seed), human
