"""The commands that fit models: train and choose-k."""

import time
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import click
import numpy as np

from lda_fast import LDA, choose_k
from lda_fast._base.files import matching, replacing
from lda_fast.cli import options as shared
from lda_fast.cli.options import PATH, POSITIVE, Input
from lda_fast.cli.output import (
    check_outputs,
    note,
    print_json,
    print_topics,
    table_file,
    write_table,
)
from lda_fast.cli.seeds import read_seed_words
from lda_fast.corpus import Training
from lda_fast.engines import METHODS
from lda_fast.estimator.choice import CANDIDATES
from lda_fast.estimator.lda import DEFAULT_CHECKPOINT_EVERY
from lda_fast.model.description import describe_priors
from lda_fast.model.record import MOST_TOPICS


@click.command()
@click.argument("sources", metavar="INPUT", type=PATH, nargs=-1, required=True)
@click.option("--topics", "n_topics", type=int, required=True, help="The number of topics.")
@click.option("--output", type=PATH, required=True, help="The model file to write.")
@click.option("--report", type=PATH, help="Also write the HTML report here.")
@click.option(
    "--proportions", type=table_file, metavar="PATH", help="Also write the documents' proportions."
)
@click.option("--seed", "random_state", type=int, help="[default: a random one]")
@shared.reading_options
@shared.text_options
@shared.fit_options
@click.option("--seed-words", type=PATH, help="A file of lines like: sport: goal, match")
@click.option("--exact", is_flag=True, default=None, help="Make gibbs or cvb0 sequential.")
@click.option("--stream", is_flag=True, help="Keep the documents on disk. The method is then sdm.")
@click.option("--scheduler", metavar="ADDRESS", help="Of a Dask cluster to fit on.")
@click.option(
    "--checkpoint", type=PATH, help="Save progress here, and resume from it if it exists."
)
@click.option(
    "--checkpoint-every", type=POSITIVE, default=DEFAULT_CHECKPOINT_EVERY, help="Iterations."
)
@shared.words_option
@shared.json_option
def train(
    sources: Sequence[Path],
    output: Path,
    report: Path | None,
    proportions: Path | None,
    checkpoint: Path | None,
    checkpoint_every: int,
    n_words: int,
    stream: bool,
    scheduler: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Fit a model and print its topics.

    INPUT is a table of texts, a folder of text files, a file with one document on each line, or a
    file of counts. With --scheduler it can be several files or a pattern, which the workers read.

    \b
    Examples:
      lda-fast train reviews.csv --topics 50 --output m.lda --report m.html
      lda-fast train briefe/ --topics 20 --output m.lda --stop-words german
    """
    spread = bool(scheduler) and not (len(sources) == 1 and sources[0].exists())
    if len(sources) > 1 and not spread:
        raise click.UsageError(f"got {len(sources)} INPUTs, but only --scheduler takes several")
    if stream and scheduler:
        raise click.UsageError("give --stream or --scheduler, not both")
    if options["device"] == "cuda" and (stream or scheduler):
        raise click.UsageError("--device cuda takes neither --stream nor --scheduler")
    if spread and proportions:
        raise ValueError("the workers keep no ids for --proportions; use infer on each file")
    given = Input(options, *(chain.from_iterable(map(matching, sources)) if spread else sources))
    settings = given.rest
    if stream and not METHODS[settings.setdefault("method", "sdm")].streams:
        raise ValueError(f"--method {settings['method']} cannot --stream; use --method sdm")
    if stream and proportions:
        raise ValueError("a stream keeps no ids or columns for --proportions; use infer afterwards")
    if "seed_words" in settings:
        settings["seed_words"] = read_seed_words(settings["seed_words"], given.encoding)
    model = LDA(**settings)
    outputs = {"--output": output, "--report": report, "--proportions": proportions}
    if checkpoint and checkpoint.resolve() != output.resolve():
        outputs["--checkpoint"] = checkpoint
    check_outputs(outputs, [*given.files(), options["seed_words"]])
    if report:
        from lda_fast.page import check_size

        check_size(model.n_topics)
    if scheduler:
        from lda_fast.cluster import check_method, connected

        check_method(METHODS[settings.get("method", "gibbs")]())
        model.client = click.get_current_context().with_resource(connected(scheduler))
    corpus = given.on_cluster(sources, model.client) if spread else given.for_training(stream)

    started = time.perf_counter()
    saving: dict[str, Any] = {"checkpoint": checkpoint, "checkpoint_every": checkpoint_every}
    if checkpoint and checkpoint.exists():
        resumed = _checkpoint_for(checkpoint, model, corpus, given)
        model = resumed.resume(corpus, n_iter=model.n_iter, device=options["device"], **saving)
    else:
        model.fit(corpus, **saving)
    model.save(output)
    seconds = time.perf_counter() - started
    note(f"{model.n_iter_} iterations in {seconds:.1f} s with seed {model.seed_}; saved {output}")
    note(describe_priors(model._model))
    if proportions:
        write_table(model.document_table(corpus), proportions, as_json=False)
        note(f"Wrote {proportions}")
    if report:
        note(f"Wrote {model.report(report, corpus, title=sources[0].resolve().name)}")
    print_topics(model, model.top_words(n_words), as_json)


def _seeds(model: LDA) -> list[tuple[str, set[str]]]:
    return [(name, set(words)) for name, words in (model.seed_words or {}).items()]


def _checkpoint_for(path: Path, wanted: LDA, corpus: Training, given: Input) -> LDA:
    """Load a checkpoint, unless the command asks for a different model than it holds."""
    model = LDA.load(path, tokenizer=given.function)
    differences = [
        f"{name}={getattr(model, name)}, not {value}"
        for name in ("n_topics", "method", "alpha", "beta", "priors", "exact", "random_state")
        if (value := getattr(wanted, name)) is not None
        and not np.array_equal(getattr(model, name), value)
    ]
    if _seeds(model) != _seeds(wanted):
        differences.append("other seed words")
    if model.vocabulary_ != corpus.vocabulary:
        differences.append("other documents or text options")
    if differences:
        raise ValueError(
            f"the checkpoint {path} was made with {'; '.join(differences)}. "
            "Remove it to start afresh"
        )
    model.n_jobs, model.client = wanted.n_jobs, wanted.client
    note(f"Resuming from {path} at iteration {model.n_iter_}")
    return model


def numbers_of_topics(text: str) -> list[int]:
    """10,20,50, or FIRST:LAST, or FIRST:LAST:STEP."""
    if ":" not in text:
        return list(map(int, text.replace(",", " ").split()))
    first, last, step = map(int, [*text.split(":"), "1"][:3])
    if step < 1:
        raise ValueError("the step of FIRST:LAST:STEP must be at least 1")
    return list(range(max(first, 0), min(last, MOST_TOPICS + 1) + 1, step))


@click.command("choose-k")
@shared.input_argument
@click.option(
    "--topics",
    "n_topics",
    type=numbers_of_topics,
    default=",".join(map(str, CANDIDATES)),
    metavar="LIST",
    help="The candidates, or a range such as 10:50:10.",
)
@click.option("--seeds", "n_seeds", type=POSITIVE, default=3, help="Fits of each candidate.")
@click.option("--seed", "random_state", type=int, default=0, help="The first seed.")
@click.option("--plot", type=PATH, help="Draw the results into this .png, .pdf or .svg file.")
@shared.table_options
@shared.reading_options
@shared.text_options
@shared.fit_options
def choose(
    source: Path, plot: Path | None, output: Path | None, as_json: bool, **options: Any
) -> None:
    """Compare numbers of topics, and recommend one.

    Each is fitted from several seeds, and scored by held-out perplexity, coherence and stability.

    \b
    Example:
      lda-fast choose-k reviews.csv --topics 10,20,50,100 --plot k.png
    """
    given = Input(options, source)
    check_outputs({"--output": output, "--plot": plot}, given.files())
    if plot:
        from lda_fast.report import plot_choice

        if plot.suffix.lower() not in (".png", ".pdf", ".svg"):
            raise ValueError(f"--plot must end in .png, .pdf or .svg, not be {plot}")
    choice = choose_k(given.for_training(), **given.rest)
    if output:
        write_table(choice.table, output, as_json)
    if plot:
        with replacing(plot) as file:
            plot_choice(choice).savefig(file, format=plot.suffix[1:].lower(), dpi=200)
    if as_json:
        print_json(vars(choice))
    else:
        click.echo(repr(choice))
