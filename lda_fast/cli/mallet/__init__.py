"""The lda-fast-mallet command, which takes the place of bin/mallet."""

from collections.abc import Sequence
from typing import NoReturn

import click

from lda_fast.cli import run
from lda_fast.cli.mallet.importing import import_dir, import_file
from lda_fast.cli.mallet.inference import evaluate_topics, infer_topics
from lda_fast.cli.mallet.training import train_topics


@click.group(
    commands=[import_file, import_dir, train_topics, infer_topics, evaluate_topics],
    context_settings={"show_default": True},
)
def cli() -> None:
    """MALLET's commands for topic models, run by lda_fast and without Java.

    \b
    Example:
      lda-fast-mallet import-dir --input texts --output texts.mallet --remove-stopwords
      lda-fast-mallet train-topics --input texts.mallet --output-topic-keys keys.txt
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    run(cli, "lda-fast-mallet", arguments)
