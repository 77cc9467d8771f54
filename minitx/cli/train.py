"""`minitx train`."""

from pathlib import Path
from typing import Annotated

import typer
from tqdm import tqdm

from minitx.data import phrasebook
from minitx.data.corpora import multi30k
from minitx.data.table import read_table
from minitx.data.text import read_parallel
from minitx.device import describe_device
from minitx.errors import InputError
from minitx.translator.run import MAX_TOKENS, Run

_DEFAULT_MINUTES = 5.0


def train(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the model.")],
    data: Annotated[
        str | None, typer.Option(help="multi30k, phrasebook, or a table of sentence pairs.")
    ] = None,
    source: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Sentences, one on each line.")
    ] = None,
    target: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Their translations, line by line.")
    ] = None,
    header: Annotated[
        bool | None,
        typer.Option(
            "--header/--no-header", help="Whether the table's first row names its columns."
        ),
    ] = None,
    minutes: Annotated[float | None, typer.Option(help="Train this long. [default: 5]")] = None,
    steps: Annotated[int | None, typer.Option(help="Or train for this many updates.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Fixes all that is random.")] = 0,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish the interrupted run in FOLDER.")
    ] = False,
) -> None:
    """Train a translator and write it to a model folder."""
    pairs = _read_pairs(data, source, target, header)
    if resume:
        run = Run.resume(pairs, out)
        plan = run.trainer.plan
        if (steps, minutes) not in ((None, None), (plan.steps, plan.minutes)):
            length = f"--steps {plan.steps}" if plan.steps else f"--minutes {plan.minutes:g}"
            raise InputError(f"the run in {out} began with {length}; give that again, or no length")
    else:
        if steps is None and minutes is None:
            minutes = _DEFAULT_MINUTES
        run = Run.start(pairs, out, steps, minutes, seed)

    _say(describe_device())
    if dropped := len(pairs) - len(run.examples):
        _say(f"Pairs left out for an empty side or over {MAX_TOKENS} tokens: {dropped:,}.")
    size = sum(p.numel() for p in run.model.parameters())
    _say(f"Training {size:,} parameters on {len(run.examples):,} pairs.")
    try:
        _train_with_bar(run)
    except KeyboardInterrupt:
        _say("Stopped. Add --resume to the same command to go on from the last checkpoint.")
        raise typer.Exit(130) from None
    _say(f"Wrote {out} after {run.trainer.steps:,} steps in {run.trainer.seconds:.0f} seconds.")


def _read_pairs(
    data: str | None, source: Path | None, target: Path | None, header: bool | None
) -> list[tuple[str, str]]:
    if data is None and source and target:
        return [pair for pair in read_parallel(source, target) if "".join(pair).strip()]
    if data is None or source or target:
        raise InputError("give either --data, or both --source and --target")
    if data.lower() == "multi30k":
        return multi30k("train")
    if data.lower() == "phrasebook":
        return phrasebook.pairs("train")
    if not Path(data).exists():
        raise InputError(f"--data {data} is neither multi30k, phrasebook nor a file that exists")
    table = read_table(Path(data), header)
    if table.header:
        _say(f"Translating {' into '.join(table.header)}, by the header; --no-header trains on it.")
    return table.pairs


def _train_with_bar(run: Run) -> None:
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
    done = run.trainer.progress
    with tqdm(total=1.0, initial=done, desc="training", bar_format=layout, mininterval=1) as bar:
        for step in run.train():
            status = f"step {step.number}, loss {step.loss:.2f}, rate {step.rate:.1e}"
            bar.set_postfix_str(status, refresh=False)
            bar.update(run.trainer.progress - bar.n)


def _say(message: str) -> None:
    typer.echo(message, err=True)
