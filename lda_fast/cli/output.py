"""Results go to stdout or a file, and everything else to stderr."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, BinaryIO

import click

from lda_fast import LDA, Frame
from lda_fast._base.files import check_writable, replacing
from lda_fast.corpus import Training
from lda_fast.corpus.readers.formats import SUFFIXES


def check_outputs(outputs: Mapping[str, Path | None], inputs: Iterable[Path | None]) -> None:
    """Before any work. `outputs` has the files to write, by the names of their options."""
    taken = {_identity(path): f"the input {path}" for path in inputs if path}
    for option, path in outputs.items():
        if path:
            check_writable(path)
            if _identity(path) in taken:
                raise ValueError(f"{option} would overwrite {taken[_identity(path)]}")
            taken[_identity(path)] = f"the file of {option}"


def _identity(path: Path) -> object:
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def note(message: str) -> None:
    click.echo(message, err=True)


def describe(corpus: Training) -> None:
    columns = corpus.tokenizer.text_columns if corpus.tokenizer else ()
    origin = f", from the column {' + '.join(map(repr, columns))}" * bool(columns)
    note(f"{len(corpus):,} documents, {corpus.n_words:,} words, {corpus.n_tokens:,} tokens{origin}")


def print_json(result: object, file: BinaryIO | None = None) -> None:
    click.echo(json.dumps(_plain(result), default=str).encode(), file)


def _plain(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, Frame):
        value = value.to_records()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def table_file(name: str) -> Path:
    """Refuse a name that promises a format in which no table is written."""
    if (suffix := Path(name).suffix.lower()) in (".gz", *SUFFIXES["excel"], *SUFFIXES["parquet"]):
        raise ValueError(f"a table is written as .csv or .json, not as {suffix}")
    return Path(name)


def _names_json(output: Path | None) -> bool:
    return output is not None and output.suffix.lower() == ".json"


def write_table(table: Frame, output: Path | None, as_json: bool, csv: bool = False) -> None:
    """To a file, as CSV or JSON. To stdout it is lined up for reading, unless `csv`."""
    if not (output or as_json or csv):
        click.echo(table.to_text())
        return
    with _destination(output) as file:
        if as_json or _names_json(output):
            print_json(table, file)
        else:
            table.write_csv(file)
        file.flush()


def write_scores(scores: dict[str, float], output: Path | None, as_json: bool) -> None:
    if as_json or _names_json(output):
        with _destination(output) as file:
            print_json(scores, file)
    else:
        write_table(Frame({"score": scores, "value": scores.values()}), output, as_json)


def _destination(output: Path | None) -> AbstractContextManager[Any]:
    return replacing(output) if output else click.open_file("-", "wb")


def print_topics(
    model: LDA, words: list[list[str]], as_json: bool, labels: Sequence[str] = ()
) -> None:
    shares = model.topic_shares_.tolist()
    if as_json:
        names = labels or model.topic_names_
        print_json(
            Frame({"topic": range(len(words)), "name": names, "share": shares, "words": words})
        )
        return
    if model.seed_words:
        labels = [*model.seed_words, *[""] * (model.n_topics - len(model.seed_words))]
    width = max(map(len, labels), default=0)
    for k, (share, own) in enumerate(zip(shares, words, strict=True)):
        label = f"{labels[k]:<{width}}  " if labels else ""
        click.echo(f"{k:>3}  {share:>5.1%}  {label}{' '.join(own)}")
