"""train-topics."""

import dataclasses
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click
import numpy as np

from lda_fast import Step
from lda_fast._base.threads import count_threads
from lda_fast.cli.mallet.syntax import Command, check_files, doc_topics_options, file, flag, number
from lda_fast.cli.options import together
from lda_fast.cli.output import note
from lda_fast.compat.mallet import java, reports, xml_reports
from lda_fast.compat.mallet.instances import Instances
from lda_fast.compat.mallet.state import State, check_words
from lda_fast.compat.mallet.training import Training

type Options = dict[str, Any]
type Lines = Callable[[State, Options], Iterable[str]]

# The files of text: each one's help, and its lines.
REPORTS: dict[str, tuple[str, Lines]] = {
    "output_topic_keys": (
        "Each topic's alpha and top words.",
        lambda s, o: reports.keys(s, o["num_top_words"]),
    ),
    "output_doc_topics": (
        "Each document's proportions.",
        lambda s, o: reports.doc_topics(
            s.instances, s.proportions(), o["doc_topics_threshold"], o["doc_topics_max"]
        ),
    ),
    "output_topic_docs": (
        "Each topic's top documents.",
        lambda s, o: reports.topic_docs(s, o["num_top_docs"]),
    ),
    "topic_word_weights_file": ("Every count plus beta.", lambda s, _: reports.word_weights(s)),
    "word_topic_counts_file": ("Each word's counts.", lambda s, _: reports.word_topic_counts(s)),
    "xml_topic_report": (
        "Top words, as XML.",
        lambda s, o: xml_reports.topic_report(s, o["num_top_words"]),
    ),
    "xml_topic_phrase_report": (
        "Top words and phrases, as XML.",
        lambda s, o: xml_reports.phrase_report(s, o["num_top_words"]),
    ),
    "diagnostics_file": (
        "Measures of each topic, as XML.",
        lambda s, o: xml_reports.diagnostics(
            s, o["num_top_words"], count_threads(o["num_threads"])
        ),
    ),
}
MODELS = ("inferencer_filename", "evaluator_filename")
SNAPSHOTS: dict[str, Callable[[State, Path], None]] = {
    "output_state": State.write,
    "output_model": State.save,
}


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


@click.command("train-topics", cls=Command)
@file("--input", "From import-file or import-dir.")
@file("--input-model", "Go on from this --output-model, which has its own documents.")
@file("--input-state", "Start from this --output-state, ours or MALLET's.")
@number("--num-topics", Training.num_topics, "Unless a model or state gives it.", 1)
@click.option("--alpha", default=Training.alpha, help="The sum over the topics.")
@click.option("--beta", default=Training.beta, help="For each word.")
@number("--num-iterations", Training.num_iterations, "Sweeps of Gibbs sampling.")
@flag("--no-inference", "Make no sweeps, and only write the files.")
@number("--num-threads", None, "It does not change the result.  [default: all cores]", 1)
@number("--random-seed", Training.random_seed, "0 draws one.", None)
@number(
    "--optimize-interval", Training.optimize_interval, "Learn the priors this often; 0 is never."
)
@number("--optimize-burn-in", Training.optimize_burn_in, "Sweeps before that starts.")
@flag("--use-symmetric-alpha", "Learn one alpha for all the topics.")
@number("--num-top-words", 20, "For each topic.", 1)
@number("--num-top-docs", 100, "For each topic.", 1)
@number("--show-topics-interval", 50, "Log the topics this often; 0 is never.")
@file("--output-state", "Each token's topic, gzipped.")
@number("--output-state-interval", 0, "Write it this often instead, as NAME.ITERATION.")
@file("--output-model", "The documents and their topics, for --input-model.")
@number("--output-model-interval", 0, "Also write it this often, as NAME.ITERATION.")
@file("--inferencer-filename", "For infer-topics. It is an ordinary lda_fast model.")
@file("--evaluator-filename", "For evaluate-topics. Likewise.")
@together(*(file(_option(name), help) for name, (help, _) in REPORTS.items()), *doc_topics_options)
def train_topics(**options: Any) -> None:
    """Train a topic model by Gibbs sampling."""
    started = time.perf_counter()
    outputs = {_option(name): options[name] for name in (*SNAPSHOTS, *MODELS, *REPORTS)}
    check_files(outputs, [options["input"]])  # a state or model may be trained on in place
    start = _start(options)
    instances = start.instances if isinstance(start, State) else start
    if options["output_state"]:
        check_words(instances)
    training = Training(**{own.name: options[own.name] for own in dataclasses.fields(Training)})
    _log_start(instances, len(start.alpha) if isinstance(start, State) else training.num_topics)

    if options["no_inference"]:
        training = dataclasses.replace(training, num_iterations=0)
    state = training.run(start, lambda step: _observe(step, instances, training, options))
    if not options["no_inference"]:
        note(f"\nTotal time: {_duration(time.perf_counter() - started)}")

    if options["output_state"] and not options["output_state_interval"]:
        state.write(options["output_state"])
    if options["output_model"]:
        state.save(options["output_model"])
    if paths := [options[name] for name in MODELS if options[name]]:
        model = state.model()
        for path in paths:
            model.save(path)
    for name, (_, lines) in REPORTS.items():
        if options[name]:
            reports.write(options[name], lines(state, options))


def _start(options: Options) -> Instances | State:
    if bool(options["input"]) == bool(options["input_model"]):
        raise click.UsageError("give either --input or --input-model")
    model = options["input_model"] and State.load(options["input_model"])
    instances = model.instances if model else Instances.load(options["input"])[0]
    if options["input_state"]:
        return State.read(options["input_state"]).on(instances)
    return model or instances


def _log_start(instances: Instances, n_topics: int) -> None:
    n_bits = (n_topics - 1).bit_length()
    note(f"Mallet LDA: {n_topics} topics, {n_bits} topic bits, {2**n_bits - 1:b} topic mask")
    note("Data loaded.")
    note(f"max tokens: {np.diff(instances.tokens.doc_starts).max(initial=0)}")
    note(f"total tokens: {len(instances.tokens.words)}")


def _observe(step: Step, instances: Instances, training: Training, options: Options) -> None:
    def due(name: str) -> bool:
        return bool(options[name]) and step.iteration % options[name] == 0

    snapshots = [name for name in SNAPSHOTS if options[name] and due(f"{name}_interval")]
    shows, optimized = due("show_topics_interval"), training.optimizes_at(step.iteration)
    if snapshots or shows or optimized:
        state = State.of_model(instances, step.model())
        for name in snapshots:
            SNAPSHOTS[name](state, Path(f"{options[name]}.{step.iteration}"))
        if shows:
            note("\n" + "".join(reports.keys(state, options["num_top_words"])))
        if optimized:
            note(f"[beta: {java.short(state.beta)}] ")
    if step.iteration % 10 == 0 and step.log_likelihood is not None:
        per_token = step.log_likelihood / len(instances.tokens.words)
        note(f"<{step.iteration}> LL/token: {java.short(per_token)}")


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return (
        f"{hours} hours " * bool(hours)
        + f"{minutes} minutes " * bool(minutes)
        + f"{seconds} seconds"
    )
