"""`kbqa reproduce smart`."""

import tempfile
from pathlib import Path

import click

from kbqa.cli.options import FOLDER, refuse_with
from kbqa.cli.terminal import print_lines, print_note

_SHARE = click.FloatRange(0, 1, min_open=True)
_PAPER_ONLY = ("--base", "--split", "--augment", "--grid", "--fraction", "--rate")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=FOLDER, required=True, metavar="DIR", help="Write the model to this folder.")
@click.option("--vocabulary", type=click.Choice(["dbpedia", "wikidata"]), help="The task to train for.")
@click.option("--base", default="google-bert/bert-base-uncased", show_default=True, help="The encoder to fine-tune.")
@click.option("--split", type=click.Choice(["80/20", "99/1", "cv"]), default="80/20", show_default=True)
@click.option("--augment", is_flag=True, help="Copy every training question three times.")
@click.option("--grid", is_flag=True, help="Train and test each row of the paper's Table 2, in folders under DIR.")
@click.option("--ours", is_flag=True, help="Fit kbqa's own head on the frozen encoder instead.")
@click.option("--model", type=FOLDER, metavar="DIR", help="With --ours, fit on this model's encoder.")
@click.option("--published-only", is_flag=True, help="Leave out the training files named *inferred*.")
@click.option("--fraction", type=_SHARE, default=1.0, help="Train on this share of the questions.")
@click.option("--epochs", type=click.IntRange(min=1), metavar="N", help="Default: 20, or 10 with --ours.")
@click.option("--rate", type=_SHARE, default=5e-5, show_default=True, help="The encoder's peak learning rate.")
@click.option("--work", type=FOLDER, metavar="DIR", help="Keep checkpoints here, and resume from them.")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="The random seed. Default: 0.")
def smart(
    data: Path,
    out: Path,
    vocabulary: str | None,
    base: str,
    split: str,
    augment: bool,
    grid: bool,
    ours: bool,
    model: Path | None,
    published_only: bool,
    fraction: float,
    epochs: int | None,
    rate: float,
    work: Path | None,
    seed: int,
) -> None:
    """Train the relation-set classifier of Benmaarouf and Steinmetz (2021), or kbqa's own head.

    DATA is a folder with SMART's vocabularies, training files and test files. Needs the train extra.

    \b
    kbqa reproduce smart smart-data --vocabulary wikidata --split cv --out bert-wikidata
    """
    if ours:
        refuse_with("--ours", *_PAPER_ONLY)
    else:
        refuse_with("the paper's recipe; add --ours", "--model")
        if grid:
            refuse_with("--grid", "--split", "--augment")
        elif vocabulary is None:
            raise click.UsageError("give --vocabulary dbpedia or wikidata; or --grid, or --ours, for both")
    from kbqa.training.smart import fitting, recipe
    from kbqa.training.smart.data import VOCABULARIES
    from kbqa.training.smart.grid import run_grid

    names = (vocabulary,) if vocabulary else VOCABULARIES
    settings = recipe.Recipe(base, split, augment, not published_only, fraction, epochs or recipe.EPOCHS, rate, seed)
    with tempfile.TemporaryDirectory() as scratch:
        work = work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        if grid:
            for line in run_grid(data, names, settings, out, work, print_note):
                print_lines(line)
            return
        if ours:
            manifest = fitting.fit_head(
                data,
                out,
                work,
                vocabularies=names,
                inferred=not published_only,
                epochs=epochs or fitting.EPOCHS,
                encoder=model,
                seed=seed,
                report=print_note,
            )
        else:
            manifest = recipe.train_classifier(data, names[0], settings, out, work, print_note)
    print_lines(*(f"Validation F1 for {name}: {f1:.3f}" for name, f1 in manifest.validation_f1.items()))
    print_lines(f"Wrote the model. Use it with: kbqa relations --model {out}")
