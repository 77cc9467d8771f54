"""`minitx train`."""

from pathlib import Path
from typing import Annotated

import typer

from minitx.cli import runs
from minitx.cli.pairs import Header, Reverse, read_corpus
from minitx.cli.runs import say
from minitx.messages import ntr, tr
from minitx.training import processes
from minitx.training.run import Run
from minitx.translator.run import MAX_TOKENS, TranslationTask
from minitx.translator.student import StudentTask
from minitx.translator.translator import Translator


def train(
    out: runs.Out,
    data: Annotated[
        str | None, typer.Option(help=tr("multi30k, phrasebook, or a table of sentence pairs."))
    ] = None,
    source: Annotated[
        Path | None, typer.Option(metavar="FILE", help=tr("Sentences, one on each line."))
    ] = None,
    target: Annotated[
        Path | None, typer.Option(metavar="FILE", help=tr("Their translations, line by line."))
    ] = None,
    header: Header = None,
    minutes: runs.Minutes = None,
    steps: runs.Steps = None,
    seed: runs.Seed = None,
    rate: runs.Rate = None,
    batch_tokens: runs.BatchTokens = None,
    accumulate: runs.Accumulate = None,
    precision: runs.Precision = None,
    resume: runs.Resume = False,
    reverse: Reverse = False,
    teacher: Annotated[
        Path | None,
        typer.Option(
            metavar="NAME|FOLDER",
            help=tr(
                "Train a faster student on this model's translations; multi30k is the shipped one."
            ),
        ),
    ] = None,
) -> None:
    overrides = runs.overrides_of(minutes, steps, seed, rate, batch_tokens, accumulate, precision)
    with runs.working_in(out):
        pairs = read_corpus(data, source, target, header, reverse)
        task = StudentTask(pairs, Translator.load(teacher)) if teacher else TranslationTask(pairs)
        given = task.n_sources if isinstance(task, StudentTask) else len(pairs)
        runs.run_task(task, out, overrides, resume, lambda run: _describe(run, given))


def _describe(run: Run, n_pairs: int) -> None:
    if (dropped := n_pairs - len(run.examples)) > 0:
        say(
            tr(
                "Pairs left out because a side is empty or has over {max_tokens} tokens: "
                "{dropped:,}.",
                max_tokens=MAX_TOKENS,
                dropped=dropped,
            )
        )
    source, target = (run.tokenizer.decode(ids)[:80] for ids in run.examples[0])
    say(tr("The first pair is {source!r} -> {target!r}.", source=source, target=target))
    config, plan = run.model.config, run.trainer.plan
    size = sum(p.numel() for p in run.model.parameters())
    say(
        ntr(
            "Training {size:,} parameters on {n:,} pair.",
            "Training {size:,} parameters on {n:,} pairs.",
            len(run.examples),
            size=size,
        )
    )
    say(
        tr(
            "Hyperparameters: {encoder} + {decoder} layers, d_model {d_model}, dropout "
            "{dropout:g}, {precision}, learning rate {rate:g}, {batches} x {tokens:,} tokens per "
            "step.",
            encoder=config.n_encoder_layers,
            decoder=config.n_decoder_layers,
            d_model=config.d_model,
            dropout=config.dropout,
            precision=plan.precision,
            rate=plan.peak_rate,
            batches=plan.accumulate * processes.count(),
            tokens=plan.batch_tokens,
        )
    )
