"""Options that several commands share, and how they turn into arguments of the library."""

import pkgutil
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lda_fast import LDA, Corpus, Stream, read, stop_list
from lda_fast.cli.output import describe, table_file
from lda_fast.corpus.preparation import TEXT_OPTIONS
from lda_fast.corpus.readers.formats import FORMATS, files_read
from lda_fast.corpus.readers.lines import read_lines
from lda_fast.corpus.text import function_name
from lda_fast.engines import METHODS
from lda_fast.evaluation.prevalence import PERIOD_CHOICES
from lda_fast.model.record import DEVICES
from lda_fast.priors import LEARNERS

if TYPE_CHECKING:
    from distributed import Client

    from lda_fast.cluster import ClusterCorpus

PATH = click.Path(path_type=Path)
POSITIVE = click.IntRange(min=1)
type Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def number_or_share(text: str) -> float:
    """5 is five documents, and 0.5 is half of them."""
    return int(text) if text.isdecimal() else float(text)


def _function(_context: click.Context, _option: click.Parameter, name: str | None) -> Any:
    if name is None:
        return None
    sys.path.append(str(Path.cwd()))
    try:
        function = pkgutil.resolve_name(name)
    except Exception as error:
        raise click.BadParameter(f"expected MODULE:FUNCTION ({error!r})") from error
    if not callable(function):
        raise click.BadParameter(f"{name} is not a function")

    def split(text: str) -> Any:
        try:
            words = function(text)
            return list(words) if isinstance(words, Iterator) else words
        except Exception as error:
            raise ValueError(f"{name} failed on the text {text!r:.40}: {error!r}") from error

    split.__qualname__ = function_name(function)
    return split


option = click.option
model_argument = click.argument("model_file", metavar="MODEL", type=PATH)
input_argument = click.argument("source", metavar="INPUT", type=PATH)
words_option = option("--words", "n_words", type=POSITIVE, default=10, help="Words for each topic.")
jobs_option = option("--jobs", "n_jobs", type=POSITIVE, help="Threads.  [default: all cores]")
device_option = option(
    "--device", type=click.Choice(DEVICES), help="cuda is a GPU.  [default: cpu]"
)
json_option = option("--json", "as_json", is_flag=True, help="Write the results as JSON.")
table_options = together(
    option("--output", type=table_file, metavar="PATH", help="A .csv or .json file for the table."),
    json_option,
)
date_options = together(
    option("--period", type=click.Choice(PERIOD_CHOICES), default="auto", help="For dates."),
    option("--date-format", metavar="FORMAT", help="For unclear dates, such as %d/%m/%Y."),
)
reading_options = together(
    option("--text-column", multiple=True, metavar="NAME", help="Of a table. Repeat it to join."),
    option("--id-column", metavar="NAME", help="[default: id, if there is one]"),
    option(
        "--format",
        type=click.Choice(FORMATS),
        metavar="NAME",
        help=", ".join(FORMATS) + ".  [default: by the suffix]",
    ),
    option("--encoding", default="utf-8", help="Of the input."),
    option("--header/--no-header", default=True, help="Without one, the columns are 1, 2, ..."),
    option("--sheet", metavar="NAME", help="Of a workbook."),
    option("--vocabulary", type=PATH, help="For counts: a file with one word per line."),
    option(
        "--tokenizer",
        callback=_function,
        metavar="MODULE:FUNCTION",
        help="Your own, from a text to its words.",
    ),
)
text_options = together(
    option(
        "--stop-words",
        multiple=True,
        metavar="LANGUAGE|none|FILE",
        help="Repeat it to combine them.  [default: english]",
    ),
    option("--min-df", type=number_or_share, metavar="N", help="Drop words in fewer documents."),
    option("--max-df", type=number_or_share, metavar="N", help="Drop words in more documents."),
    option("--phrases", is_flag=True, default=None, help="Join frequent phrases, as in new_york."),
    option("--phrase-file", type=PATH, help="Join the phrases in this file, one on each line."),
    option("--token-pattern", metavar="REGEX", help="What a word of the lower-cased text is."),
)
fit_options = together(
    option("--iterations", "n_iter", type=int, help="[default: the method chooses]"),
    option(
        "--method",
        type=click.Choice(list(METHODS)),
        metavar="NAME",
        help=", ".join(METHODS) + ".  [default: gibbs, or partial_gibbs on a GPU]",
    ),
    option("--alpha", type=float, help="Per topic.  [default: min(0.1, 10 / topics)]"),
    option("--beta", type=float, help="Per word.  [default: 0.01]"),
    option(
        "--priors",
        type=click.Choice(list(LEARNERS)),
        metavar="NAME",
        help=", ".join(LEARNERS) + ".  [default: optimize]",
    ),
    jobs_option,
    device_option,
)

READING = ("text_column", "id_column", "format", "encoding", "header", "sheet", "vocabulary")


class Input:
    """INPUT, and the reading and text options. The command's other options are left in `rest`."""

    def __init__(self, options: dict[str, Any], *sources: Path | None) -> None:
        self._sources = list(filter(None, sources))
        self.rest = {name: value for name, value in options.items() if value not in (None, ())}
        self._reading = {name: self.rest.pop(name) for name in READING if name in self.rest}
        self._text = {name: self.rest.pop(name) for name in TEXT_OPTIONS if name in self.rest}
        self._phrase_file = self.rest.pop("phrase_file", None)
        self._pattern = self.rest.pop("token_pattern", None)
        self.encoding = self._reading["encoding"]
        self.function = self._text.get("tokenizer")
        if self._phrase_file and "phrases" in self._text:
            raise click.UsageError("give --phrases or --phrase-file, not both")
        if self._pattern and self.function:
            raise click.UsageError("give --tokenizer or --token-pattern, not both")

    def files(self) -> list[Path | None]:
        """All that may be read, and so must not be written."""
        format = self._reading.get("format")
        own = [file for source in self._sources for file in files_read(source, format)]
        stop_files = map(Path, self._text.get("stop_words", ()))
        return [*own, *stop_files, self._reading.get("vocabulary"), self._phrase_file]

    def for_training(self, stream: bool = False) -> Corpus | Stream:
        [source] = self._sources
        describe(corpus := read(source, stream=stream, **self._training_options()))
        return corpus

    def on_cluster(self, sources: Sequence[Path], client: "Client") -> "ClusterCorpus":
        from lda_fast.cluster import ClusterCorpus

        describe(corpus := ClusterCorpus(sources, client, **self._training_options()))
        return corpus

    def _training_options(self) -> dict[str, Any]:
        text = dict(self._text)
        if "stop_words" in text:
            text["stop_words"] = [w for name in text["stop_words"] for w in self._stop_words(name)]
        if self._phrase_file:
            text["phrases"] = list(read_lines(self._phrase_file, self.encoding))
        if self._pattern:
            text["tokenizer"] = self._pattern
        return self._reading | text

    def with_model(self, path: Path) -> tuple[LDA, Any]:
        """The model, and the documents as it reads them; None if there is no INPUT."""
        model = LDA.load(path, tokenizer=self.function)
        model.n_jobs, model.device = self.rest.get("n_jobs"), self.rest.get("device", "cpu")
        model._on_gpu(model.device)  # before the documents are read
        return model, model.read(*self._sources, **self._reading) if self._sources else None

    def _stop_words(self, name: str) -> frozenset[str] | list[str]:
        if name.lower() == "none":
            return []
        is_file = Path(name).suffix or (Path(name).exists() and not Path(name).is_dir())
        if name.lower() == "english" or not is_file:
            return stop_list(name)
        text = " ".join(read_lines(Path(name), self.encoding))
        return text.replace(",", " ").replace(";", " ").split()
