"""infer-topics and evaluate-topics."""

import secrets
from pathlib import Path

import click

from lda_fast import LDA, Corpus, ModelFileError
from lda_fast.cli.mallet.syntax import Command, check_files, doc_topics_options, file, flag, number
from lda_fast.cli.options import together
from lda_fast.compat.mallet import java, reports
from lda_fast.compat.mallet.instances import Instances, first_bytes, refuse_java

NOT_NEEDED = "Not needed: no chain is run for a document's proportions."
chain_options = together(
    number("--num-iterations", 100, NOT_NEEDED),
    number("--sample-interval", 10, NOT_NEEDED),
    number("--burn-in", 10, NOT_NEEDED),
)


def _open(model_file: Path, input: Path) -> tuple[LDA, Instances, Corpus]:
    """Words that training never saw are skipped, as a matter of course."""
    refuse_java(model_file, first_bytes(model_file))
    try:
        model = LDA.load(model_file)
    except ModelFileError as error:
        raise ValueError(
            f"{error}. Write one with --inferencer-filename or --evaluator-filename"
        ) from error
    instances = Instances.load(input)[0]
    documents = Corpus(instances.tokens, unpruned=instances.tokens)
    return (
        model,
        instances,
        documents.aligned(model._model.numbering, quiet=True),
    )


@click.command("infer-topics", cls=Command)
@file("--inferencer", "From train-topics, or any lda_fast model.", required=True)
@file("--input", "Imported with --use-pipe-from.", required=True)
@file("--output-doc-topics", "The proportions to write.", required=True)
@together(*doc_topics_options)
@chain_options
@number("--random-seed", 0, NOT_NEEDED, None)
def infer_topics(
    inferencer: Path,
    input: Path,
    output_doc_topics: Path,
    doc_topics_threshold: float,
    doc_topics_max: int,
    **_chain: int,
) -> None:
    """Write the topic proportions of new documents."""
    check_files({"--output-doc-topics": output_doc_topics}, [inferencer, input])
    model, instances, corpus = _open(inferencer, input)
    blocks = [model.transform(corpus)]
    lines = reports.doc_topics(
        instances, blocks, doc_topics_threshold, doc_topics_max, inferred=True
    )
    reports.write(output_doc_topics, lines)


@click.command("evaluate-topics", cls=Command)
@file("--evaluator", "From train-topics, or any lda_fast model.", required=True)
@file("--input", "Imported with --use-pipe-from.", required=True)
@file("--output-prob", "For the total log probability; - is standard output.", default="-")
@file("--output-doc-probs", "For each document's.")
@number("--num-particles", 10, "More give a closer estimate.", 1)
@flag("--use-resampling", "Draw the earlier tokens' topics again. Slow on long documents.")
@number("--random-seed", -1, "-1 draws one.", None)
@chain_options
def evaluate_topics(
    evaluator: Path,
    input: Path,
    output_prob: Path,
    output_doc_probs: Path | None,
    num_particles: int,
    use_resampling: bool,
    random_seed: int,
    **_chain: int,
) -> None:
    """Estimate the log probability of new documents, left to right."""
    outputs = {"--output-prob": output_prob, "--output-doc-probs": output_doc_probs}
    check_files(outputs, [evaluator, input])
    model, _, corpus = _open(evaluator, input)
    seed = secrets.randbits(32) if random_seed == -1 else random_seed % 2**64
    scores = model.log_likelihood(
        corpus, n_particles=num_particles, resample=use_resampling, random_state=seed
    ).tolist()
    if output_doc_probs:
        reports.write(output_doc_probs, (f"{java.double(score)}\n" for score in scores))
    reports.write(output_prob, [f"{java.double(float(sum(scores)))}\n"])
