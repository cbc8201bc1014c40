"""Scores the questions that the owners of twelve real dumps might ask.

    python benchmarks/owners.py DATA_FOLDER KB_FOLDER first|second [NAME ...] [--errors]

The questions are in `benchmarks/owners`. The first set is for finding faults, and the second only for reporting.
"""

import argparse
from collections import Counter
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
VERDICTS = ("right", "wrong", "declined")


def verdict(gold: Gold, answer: kbqa.Answer) -> str:
    """Right is exactly the gold answers, or a refusal where there are none. A partly right list is wrong."""
    if answer.reason:
        return "declined" if gold.answers else "right"
    return "right" if gold.answers and answer_f1(gold.answers, answer.answers) == 1 else "wrong"


def shares(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[each] / counts.total():.1%} {each}" for each in VERDICTS)


def main(data: Path, kbs: Path, which: str, names: list[str], errors: bool) -> None:
    kbs.mkdir(parents=True, exist_ok=True)
    total: Counter[str] = Counter()
    for name in names:
        place, counts = kbs / f"owners-{name}.db", Counter[str]()
        files = [file for pattern in DUMPS[name] for file in sorted(data.glob(pattern))]
        with kbqa.open(place) if place.exists() else kbqa.load(files, place) as kb:
            for gold in read_benchmark(Path(__file__).parent / "owners" / which / f"{name}.jsonl"):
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
    parser.add_argument("names", nargs="*", default=list(DUMPS), metavar="NAME")
    parser.add_argument("--errors", action="store_true", help="print each question that is not answered rightly")
    main(**vars(parser.parse_intermixed_args()))
