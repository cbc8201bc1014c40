"""`kbqa reproduce`."""

import re
from pathlib import Path

import click

from kbqa.cli.options import FOLDER, INPUT_FILE
from kbqa.cli.reproduce_smart import smart
from kbqa.cli.terminal import print_lines, print_note

_COUNT = click.IntRange(min=1)


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> list[int]:
    numbers: list[int] = []
    for part in _words(text):
        found = re.fullmatch(r"([0-9]{1,4})(?:-([0-9]{1,4}))?", part)
        if not found or not (run := range(int(found[1]), int(found[2] or found[1]) + 1)):
            raise click.BadParameter(f"{part!r} is not a number, or a range such as 0-2")
        numbers += run
    return list(dict.fromkeys(numbers))


def _words(text: str | None) -> list[str]:
    return (text or "").replace(",", " ").split()


@click.group(commands=[smart])
def reproduce() -> None:
    """Rerun a paper's experiments, with our model beside them. Needs the train extra."""


@reproduce.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=FOLDER, required=True, metavar="DIR", help="Keep the folds, models and results here.")
@click.option("--folds", default="0-9", callback=_numbers, metavar="LIST", help="Such as 0,3 or 0-2. Default: all ten.")
@click.option("--rows", metavar="LIST", help="The models, such as hr-bilstm,final,ours. Default: all.")
@click.option("--relations", callback=_numbers, metavar="LIST", help="Figure 4: numbers of relations to train on.")
@click.option("--end-to-end", type=_COUNT, metavar="N", help="Table 3: also answer N test questions from the KB.")
@click.option("--fraction", type=click.FloatRange(0, 1, min_open=True), default=1.0, help="Train on this share.")
@click.option("--epochs", type=_COUNT, default=20, metavar="N", help="For the paper's models, at most. Default: 20.")
@click.option("--steps", type=_COUNT, metavar="N", help="For our model, of 48 questions each. Default: two epochs.")
@click.option("--vectors", type=INPUT_FILE, help="Your own word and relation vectors, as word2vec text.")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="The random seed. Default: 0.")
@click.option("--only", type=click.Choice(["train", "score"]), help="Only train, or only score what is trained.")
def wu(
    data: Path,
    out: Path,
    folds: list[int],
    rows: str | None,
    relations: list[int],
    end_to_end: int | None,
    fraction: float,
    epochs: int,
    steps: int | None,
    vectors: Path | None,
    seed: int,
    only: str | None,
) -> None:
    """Wu et al. (2019): detecting relations that training never saw.

    DATA is a folder with SimpleQuestions, its mentions and pools, and a Freebase KB. Run it again with the same --out
    to resume, or to add folds and rows.

    \b
    kbqa reproduce wu data/freebase --out wu --folds 0-2 --rows hr-bilstm,final,ours
    """
    if 0 in relations:
        raise click.BadParameter("training needs at least one relation", param_hint="--relations")
    from kbqa.training.wu import reproduction
    from kbqa.training.wu.rows import ROWS
    from kbqa.training.wu.study import Settings

    text = reproduction.reproduce(
        data,
        out,
        folds=folds,
        rows=_words(rows) or list(ROWS),
        relations=relations,
        settings=Settings(seed, fraction, epochs, steps, vectors),
        end_to_end=end_to_end or 0,
        trains=only != "score",
        scores=only != "train",
        report=print_note,
    )
    print_lines(*text.splitlines(), f"The models and results are in {out}.")
