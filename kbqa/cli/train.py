"""`kbqa train`."""

from pathlib import Path

import click

from kbqa.cli.options import FOLDER, kb_option, model_option, open_kb, refuse_with
from kbqa.cli.terminal import print_lines, print_note


@click.command()
@click.argument("data", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=FOLDER, required=True, metavar="DIR", help="Write the model to this folder.")
@kb_option
@model_option
@click.option("--work", type=FOLDER, metavar="DIR", help="Keep a rebuild's checkpoint here, and resume from it.")
@click.option("--steps", type=click.IntRange(min=1), metavar="N", help="Rebuild for N training steps.")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="The random seed. Default: 0.")
def train(
    data: tuple[Path, ...],
    out: Path,
    kb: str | None,
    model: Path | None,
    work: Path | None,
    steps: int | None,
    seed: int,
) -> None:
    """Adapt the model to a knowledge base, or rebuild it.

    DATA is one file of example questions to adapt to, or the data folders to rebuild from. Needs the train extra.

    \b
    kbqa train --kb films.db examples.jsonl --out films-model
    """
    if all(path.is_dir() for path in data):
        refuse_with("data folders; to adapt the model, give a file of examples", "--kb", "--model")
        from kbqa.training import rebuild

        rebuild(data, out, work=work, steps=steps, seed=seed, report=print_note)
    elif len(data) == 1:
        refuse_with("a file of examples", "--work", "--steps")
        with open_kb(kb, None) as opened:
            kb = opened.location.address
        from kbqa.training import adapt

        outcome = adapt(kb, data[0], out, model=model, seed=seed, report=print_note)
        print_lines(
            f"{outcome.usable:,} of {outcome.examples:,} examples were usable.",
            f"Answer F1 on {outcome.held_out:,} held out: {outcome.before:.1%} before, {outcome.after:.1%} after.",
        )
    else:
        raise click.UsageError("give either one file of examples, or only data folders")
    print_lines(f"Wrote the model. Use it with: --model {out}")
