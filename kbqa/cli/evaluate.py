"""`kbqa eval`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

import kbqa
from kbqa.cli.options import (
    DEFAULT_KB,
    INPUT_FILE,
    json_option,
    kb_option,
    linking_option,
    model_option,
    open_kb,
    refuse_with,
)
from kbqa.cli.relations import vocabulary_option
from kbqa.cli.terminal import columns, print_json, print_lines, print_note, progress_bar
from kbqa.store.location import real_path

if TYPE_CHECKING:
    from kbqa.api import Linking
    from kbqa.evaluation.selection import Part, Selection
    from kbqa.evaluation.set_evaluation import SetEvaluation

_OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


def _in_usable_folder(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """Catch a mistyped or read-only folder before the run, and not after it."""
    if path is not None and not path.parent.is_dir():
        raise click.BadParameter(f"the folder {path.parent} does not exist")
    if path is not None and not path.exists() and not os.access(path.parent, os.W_OK):
        raise click.BadParameter(f"the folder {path.parent} is not writable")
    return path


@click.command("eval")
@click.argument("benchmarks", nargs=-1, required=True, type=INPUT_FILE, metavar="BENCHMARK...")
@kb_option
@model_option
@json_option
@linking_option
@click.option("--report", type=_OUTPUT_FILE, callback=_in_usable_folder, help="Write an HTML report.")
@click.option("--output", type=_OUTPUT_FILE, callback=_in_usable_folder, help="Write every prediction, as JSONL.")
@click.option("--submission", type=_OUTPUT_FILE, callback=_in_usable_folder, help="Write a SMART submission.")
@vocabulary_option
@click.option("--predictions", type=INPUT_FILE, help="Score these predictions instead of answering.")
@click.option("--pools", type=INPUT_FILE, help="Score relation detection alone, on these candidate pools.")
@click.option("--gold-subjects", is_flag=True, help="Score relation detection alone, given each gold subject.")
@click.option("--mentions", type=INPUT_FILE, help="The gold mention of each question.")
@click.option("--part", type=click.Choice(["dev", "test"]), help="Keep a seeded third of the questions, or the rest.")
@click.option("--ids", type=INPUT_FILE, help="Keep the questions whose ids this file lists, one a line.")
@click.option("--covered", is_flag=True, help="Keep the questions whose gold fact is in the KB.")
@click.option("--sample", type=click.IntRange(min=1), metavar="N", help="Keep a seeded sample of N questions.")
def evaluate(
    benchmarks: tuple[Path, ...],
    kb: str | None,
    model: Path | None,
    as_json: bool,
    linking: Linking,
    report: Path | None,
    output: Path | None,
    submission: Path | None,
    vocabulary: str | None,
    predictions: Path | None,
    pools: Path | None,
    gold_subjects: bool,
    mentions: Path | None,
    part: Part | None,
    ids: Path | None,
    covered: bool,
    sample: int | None,
) -> None:
    """Score the answers to a benchmark's questions.

    BENCHMARK is SimpleQuestions, QALD JSON, or questions with their answers as JSONL or CSV. SMART's files of
    questions with all their relations need no KB, and several may be scored together.

    \b
    kbqa eval questions.jsonl --kb films.db --report report.html
    """
    from kbqa.evaluation.relation_sets import is_smart
    from kbqa.evaluation.selection import read_ids

    given = (*benchmarks, kb or DEFAULT_KB, vocabulary, predictions, pools, mentions, ids)
    outputs = {"--report": report, "--output": output, "--submission": submission}
    _check_outputs({option: path for option, path in outputs.items() if path}, [Path(path) for path in given if path])
    selection: Selection = {"part": part, "ids": read_ids(ids) if ids else None, "sample": sample}
    benchmark = benchmarks[0]
    evaluation: kbqa.Evaluation | SetEvaluation
    if vocabulary is not None or all(map(is_smart, benchmarks)):
        from kbqa.evaluation.set_evaluation import evaluate_relations

        refuse_with("relation sets", "--pools", "--gold-subjects", "--covered", "--linking", "--mentions")
        if predictions:
            refuse_with("--predictions", "--model")
        with progress_bar() as progress:
            evaluation = evaluate_relations(
                benchmarks, vocabulary=vocabulary, model=model, predictions=predictions, progress=progress, **selection
            )
        if submission:
            evaluation.write_submission(submission)
        elif evaluation.overall.f1 is None and not output:
            print_note("The questions have no labels to score. To keep the predictions, add: --submission FILE")
    elif submission or len(benchmarks) > 1:
        what = "--submission needs a SMART file" if submission else "only SMART files can be scored together"
        raise click.UsageError(f"{what}; for other questions with all their relations, give --vocabulary")
    elif predictions:
        refuse_with("--predictions", "--pools", "--gold-subjects", "--covered", "--linking", "--model")
        evaluation = kbqa.evaluate_predictions(benchmark, predictions, mentions=mentions, **selection)
    elif pools:
        refuse_with("--pools", "--gold-subjects", "--covered", "--linking")
        with progress_bar() as progress:
            evaluation = kbqa.evaluate_pools(
                benchmark, pools, mentions=mentions, model=model, progress=progress, **selection
            )
    else:
        with open_kb(kb, model) as opened, progress_bar() as progress:
            evaluation = opened.evaluate(
                benchmark,
                mentions=mentions,
                linking=linking,
                gold_subjects=gold_subjects,
                covered=covered,
                progress=progress,
                **selection,
            )
    if output:
        evaluation.write_predictions(output)
    if report:
        evaluation.write_report(report)
    if as_json:
        print_json(evaluation.to_dict())
    else:
        _print_tables(evaluation)


def _check_outputs(outputs: dict[str, Path], inputs: list[Path]) -> None:
    taken = {real_path(path): "" for path in inputs}
    for option, path in outputs.items():
        if (other := taken.setdefault(real_path(path), option)) != option:
            problem = f"{other} and {option} name the same file"
            raise click.UsageError(problem if other else f"{path} is an input, and would be overwritten")


def _print_tables(evaluation: kbqa.Evaluation | SetEvaluation) -> None:
    from kbqa.evaluation.scores import group_table, percent

    if not isinstance(evaluation, kbqa.Evaluation):
        figures = [(title, f"{value:.3f}") for title, value in evaluation.overall.titled().items()]
        print_lines(*columns([("Questions", f"{evaluation.overall.questions:,}"), *figures]))
        if table := evaluation.frequency_table():
            print_lines("", *columns(table))
        return
    figures = [(title, percent(value)) for title, value in evaluation.overall.titled().items()]
    print_lines(*columns([("Questions", f"{evaluation.overall.questions:,}"), *figures]))
    for name, group in evaluation.groups.items():
        print_lines("", *columns(group_table(name, group)))
    if evaluation.speed:
        print_lines("", str(evaluation.speed))
