"""Scores the questions that the owners of twelve real dumps, or of six invented data sets, might ask.

    python benchmarks/owners.py DATA_FOLDER KB_FOLDER first|second [NAME ...] [--invented] [--errors]

The questions are in `benchmarks/owners`. Each first set is for finding faults, and each second only for reporting.
"""

import argparse
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import kbqa
from kbqa.evaluation.benchmarks import Gold, read_benchmark
from kbqa.evaluation.metrics import answer_f1

DUMPS = {
    "nobel": ["dumps/nobel.ttl.gz"],
    "music": ["dumps/music.ttl.gz"],
    "physh": ["dumps/physh.nt.gz"],
    "relation-ontology": ["dumps/relation-ontology.owl.gz"],
    "schemaorg": ["dumps/schemaorg.jsonld.gz"],
    "tbbt": ["dumps/tbbt.nq"],
    "wikipathways": ["dumps/wikipathways.trig"],
    "country-codes": ["dumps/country-codes.csv"],
    "ldbc": ["dumps/ldbc-neo4j"],
    "air-routes": ["dumps/air-routes"],
    "dbpedia": ["dbpedia/kb/*.nt.gz", "dbpedia/ontology-2016-05.ttl.gz"],
    "wikidata": ["wikidata/kb/*.nt.gz"],
}
QUESTIONS = Path(__file__).with_name("owners")
VERDICTS = ("right", "wrong", "declined")


def verdict(gold: Gold, answer: kbqa.Answer) -> str:
    """Right is exactly the gold answers, or a refusal where there are none. A partly right list is wrong."""
    if answer.reason:
        return "declined" if gold.answers else "right"
    is_right = gold.answers and (answer_f1(gold.answers, answer.answers) == 1 or is_rounded(gold.answers, answer))
    return "right" if is_right else "wrong"


def is_rounded(expected: Sequence[str], answer: kbqa.Answer) -> bool:
    """Whether a gold average is the answer, to its two or more decimals."""
    texts = [*expected, *(value.label for value in answer.answers)]
    if len(texts) != 2 or not all(re.fullmatch(r"\d+\.\d{2,}", text) for text in texts):
        return False
    return float(texts[0]) == round(float(texts[1]), len(texts[0].partition(".")[2]))


def sets(data: Path, which: str, invented: bool) -> dict[str, tuple[list[Path], Path]]:
    """Each KB's files and its questions."""
    if invented:
        folders = sorted((QUESTIONS / "invented" / which).iterdir())
        return {folder.name: ([folder / "data"], folder / "questions.jsonl") for folder in folders}
    return {
        name: ([file for each in patterns for file in sorted(data.glob(each))], QUESTIONS / which / f"{name}.jsonl")
        for name, patterns in DUMPS.items()
    }


def shares(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[each] / counts.total():.1%} {each}" for each in VERDICTS)


def main(data: Path, kbs: Path, which: str, names: list[str], invented: bool, errors: bool) -> None:
    kbs.mkdir(parents=True, exist_ok=True)
    total: Counter[str] = Counter()
    known = sets(data, which, invented)
    for name in names or known:
        place, counts = kbs / f"owners-{name}.db", Counter[str]()
        files, questions = known[name]
        with kbqa.open(place) if place.exists() else kbqa.load(files, place) as kb:
            for gold in read_benchmark(questions):
                answer = kb.ask(gold.question)
                counts[found := verdict(gold, answer)] += 1
                if errors and found != "right":
                    best, why = answer.best, answer.reason.message if answer.reason else ""
                    given = best and f"{best.confidence:.2f} {best.reading} {[each.label for each in best.answers[:3]]}"
                    expected = [each.rpartition("/")[2][:40] for each in gold.answers[:3]]
                    print(f"  {found}: {gold.question} {expected}\n      {str(given)[:200]} {why}")
        print(f"{name}: {shares(counts)}", flush=True)
        total += counts
    print(f"all {total.total()} questions: {shares(total)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("kbs", type=Path)
    parser.add_argument("which", choices=("first", "second"))
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--invented", action="store_true", help="use the invented data sets, which need no data folder")
    parser.add_argument("--errors", action="store_true", help="print each question that is not answered rightly")
    main(**vars(parser.parse_intermixed_args()))
