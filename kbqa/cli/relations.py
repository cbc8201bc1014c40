"""`kbqa relations`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

import kbqa
from kbqa.cli.options import DEFAULT_KB, json_option, kb_option, model_option, open_kb, refuse_with
from kbqa.cli.terminal import print_json, print_lines, print_note

if TYPE_CHECKING:
    from kbqa.relation.sets import RelationPredictor, RelationSet

vocabulary_option = click.option("--vocabulary", metavar="dbpedia|wikidata|FILE", help="The relations to choose from.")


@click.command()
@click.argument("words", nargs=-1, metavar="[QUESTION]")
@vocabulary_option
@click.option(
    "--file",
    type=click.File(encoding="utf-8-sig", errors="surrogateescape"),
    help="Predict for each line of this file, or of standard input for -.",
)
@kb_option
@model_option
@json_option
def relations(
    words: tuple[str, ...],
    vocabulary: str | None,
    file: TextIO | None,
    kb: str | None,
    model: Path | None,
    as_json: bool,
) -> None:
    """List all the relations that a question needs.

    They come from --vocabulary, else from your knowledge base, else from DBpedia.

    \b
    kbqa relations "when did Marie Curie win the Nobel Prize?" --vocabulary wikidata
    """
    if words:
        refuse_with("a question", "--file")
    elif file is None:
        raise click.UsageError("give a question, or --file")
    predictor = _predictor(vocabulary, kb, model)
    if file is None:
        _print(predictor.predict(" ".join(words)), as_json, headed=False)
    else:
        for prediction in predictor.predict_each(line.rstrip("\n") for line in file):
            _print(prediction, as_json, headed=True)


def _predictor(vocabulary: str | None, kb: str | None, model: Path | None) -> RelationPredictor:
    from kbqa.relation.sets.opening import default_vocabulary

    if vocabulary is None and (kb is not None or DEFAULT_KB.exists()):
        with open_kb(kb, model) as opened:
            return opened.relation_predictor()
    return kbqa.relation_predictor(default_vocabulary(model) if vocabulary is None else vocabulary, model)


def _print(prediction: RelationSet, as_json: bool, headed: bool) -> None:
    if as_json:
        print_json(prediction.to_dict())
        return
    widths = [max(map(len, column), default=0) for column in (prediction.relations, prediction.labels)]
    lines = [
        f"{relation:{widths[0]}}  {label:{widths[1]}}  {score:.2f}"
        for relation, label, score in zip(prediction.relations, prediction.labels, prediction.scores, strict=True)
    ]
    nothing = f"No relations: {prediction.error or 'none in the vocabulary fits the question'}."
    if headed:
        print_lines(f"> {prediction.question}", *(lines or [nothing]), "")
    elif lines:
        print_lines(*lines)
    else:
        print_note(nothing)
