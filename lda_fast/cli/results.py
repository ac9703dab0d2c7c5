"""The commands that ask something of a saved model."""

from pathlib import Path
from typing import Any

import click

from lda_fast import LDA
from lda_fast._base.errors import warn
from lda_fast.cli import options as shared
from lda_fast.cli.options import PATH, POSITIVE, Input
from lda_fast.cli.output import (
    check_outputs,
    note,
    print_json,
    print_topics,
    write_scores,
    write_table,
)
from lda_fast.estimator.tables import REPORT
from lda_fast.evaluation.coherence import WINDOWS
from lda_fast.evaluation.ranking import RANKINGS

model_and_input = shared.together(shared.model_argument, shared.input_argument)
input_options = shared.together(shared.reading_options, shared.jobs_option)


def _open(
    model_file: Path, source: Path | None, output: Path | None, options: dict[str, Any]
) -> tuple[LDA, Any]:
    given = Input(options, source)
    check_outputs({"--output": output}, [model_file, *given.files()])
    return given.with_model(model_file)


@click.command()
@shared.model_argument
@shared.words_option
@click.option("--by", type=click.Choice(list(RANKINGS)), default="probability", help="The order.")
@click.option(
    "--weight", type=float, help="From 0, for distinctive words, to 1, for frequent ones."
)
@shared.table_options
def topics(model_file: Path, output: Path | None, as_json: bool, **ranking: Any) -> None:
    """Print a model's topics: number, share of the tokens, and top words.

    \b
    Examples:
      lda-fast topics m.lda --words 15
      lda-fast topics m.lda --by relevance --output topics.csv
    """
    check_outputs({"--output": output}, [model_file])
    model = LDA.load(model_file)
    if output:
        write_table(model.topic_table(**ranking), output, as_json)
    else:
        print_topics(model, model.top_words(**ranking), as_json)


@click.command()
@model_and_input
@shared.table_options
@input_options
@shared.device_option
def infer(
    model_file: Path, source: Path, output: Path | None, as_json: bool, **options: Any
) -> None:
    """Write documents' topic proportions as CSV, beside their other columns.

    \b
    Example:
      lda-fast infer m.lda new.csv --output proportions.csv
    """
    model, corpus = _open(model_file, source, output, options)
    write_table(model.document_table(corpus, infer=True), output, as_json, csv=True)


@click.command()
@model_and_input
@click.option("--count", type=POSITIVE, default=5, help="Documents for each topic, or like one.")
@click.option("--like", type=int, metavar="NUMBER", help="List those nearest to this document.")
@click.option("--like-text", metavar="TEXT", help="List those nearest to this text.")
@shared.table_options
@input_options
def documents(
    model_file: Path,
    source: Path,
    count: int,
    like: int | None,
    like_text: str | None,
    output: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """List each topic's top documents, or the documents like one.

    \b
    Examples:
      lda-fast documents m.lda reviews.csv --count 20 --output top.csv
      lda-fast documents m.lda reviews.csv --like-text "zombies in space"
    """
    if like is not None and like_text is not None:
        raise click.UsageError("give --like or --like-text, not both")
    model, corpus = _open(model_file, source, output, options)
    if (query := like_text if like is None else like) is None:
        write_table(model.top_documents(count, corpus), output, as_json)
    else:
        write_table(model.similar_documents(query, count, corpus), output, as_json)


@click.command()
@model_and_input
@click.option("--by", required=True, metavar="COLUMN", help="Of groups or dates.")
@shared.date_options
@shared.table_options
@input_options
def prevalence(
    model_file: Path,
    source: Path,
    by: str,
    period: str,
    date_format: str | None,
    output: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Give each topic's mean proportion by group or date, with 95% intervals.

    \b
    Example:
      lda-fast prevalence m.lda news.csv --by date --period month --output p.csv
    """
    model, corpus = _open(model_file, source, output, options)
    write_table(
        model.prevalence(by, corpus, period=period, date_format=date_format), output, as_json
    )


@click.command()
@model_and_input
@click.option("--per-topic", is_flag=True, help="Give each topic's coherence and diagnostics.")
@click.option("--gensim", is_flag=True, help="Measure coherence as gensim does.")
@shared.table_options
@input_options
def evaluate(
    model_file: Path,
    source: Path,
    per_topic: bool,
    gensim: bool,
    output: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Score a model: perplexity, coherence and diversity.

    For perplexity, INPUT should be documents that the model was not trained on.

    \b
    Examples:
      lda-fast evaluate m.lda held_out.csv --json
      lda-fast evaluate m.lda reviews.csv --per-topic --output quality.csv
    """
    model, corpus = _open(model_file, source, output, options)
    reading = model._reading(corpus)
    measures = [name for name in WINDOWS if corpus.ordered or not gensim or name == "u_mass"]
    coherences = {name: reading.coherence(name, gensim) for name in measures}
    if per_topic:
        table = model.topic_table(5).between({}, coherences | reading.diagnostics())
        write_table(table, output, as_json)
        return
    if reading.is_training:
        warn("These are the training documents, so their perplexity flatters the model.")
    scores = {"perplexity": model.perplexity(reading.corpus)}
    if corpus.tokens.weights is None:
        scores["left_to_right_perplexity"] = model.perplexity(
            reading.corpus, method="left_to_right"
        )
    scores |= {name: float(values.mean()) for name, values in coherences.items()}
    scores["diversity"] = model.diversity()
    write_scores(scores, output, as_json)


@click.command()
@shared.model_argument
@click.argument("source", metavar="[INPUT]", type=PATH, required=False)
@click.option("--output", type=PATH, default=REPORT, help="The page to write.")
@click.option(
    "--by", multiple=True, metavar="COLUMN", help="Show prevalence by it.  [default: all that suit]"
)
@shared.date_options
@click.option("--title", help="[default: the name of INPUT]")
@shared.json_option
@input_options
def report(
    model_file: Path,
    source: Path | None,
    output: Path,
    by: tuple[str, ...],
    period: str,
    date_format: str | None,
    title: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Write an HTML page to explore a model by. It works offline.

    INPUT is the training documents, or any others. Without it, the page has no documents,
    prevalence or scores.

    \b
    Example:
      lda-fast report m.lda reviews.csv --by label --output m.html
    """
    model, corpus = _open(model_file, source, output, options)
    title = title or (source or model_file).resolve().name
    model.report(output, corpus, by=by or None, period=period, date_format=date_format, title=title)
    if source is None:
        note("The page shows the topics alone. Give INPUT to add documents, prevalence and scores.")
    if as_json:
        print_json({"report": output})
    else:
        click.echo(output)
