"""import-file and import-dir."""

import codecs
from pathlib import Path
from typing import Any

import click

from lda_fast._base.errors import warn
from lda_fast.cli.mallet.syntax import Command, check_files, file, flag, number
from lda_fast.cli.options import together
from lda_fast.compat.mallet.importing import LINE_REGEX, import_files, import_lines
from lda_fast.compat.mallet.instances import TOKEN_REGEX, Instances, Pipe, standard_stop_words
from lda_fast.corpus.readers.folder import names_in
from lda_fast.corpus.readers.lines import read_lines

LISTS = ("stoplist_file", "extra_stopwords", "stop_pattern_file")

pipe_options = together(
    file("--output", "The file of documents to write.", default="text.vectors"),
    file("--use-pipe-from", "Split the text as for this file, whose options then hold."),
    flag("--keep-sequence", "The order of the words is always kept."),
    flag("--keep-sequence-bigrams", "Likewise."),
    flag("--preserve-case", "Do not turn the text to lower case."),
    flag("--remove-stopwords", "Drop MALLET's English stop words."),
    file("--stoplist-file", "Drop these words instead."),
    file("--extra-stopwords", "Drop these words too."),
    file("--stop-pattern-file", "Drop the words that match a line of this file."),
    click.option("--encoding", default="UTF-8"),
    click.option("--token-regex", default=TOKEN_REGEX, help="What a word is, as in Java."),
)


def _pipe(inputs: list[Path], options: dict[str, Any]) -> tuple[Pipe, tuple[str, ...]]:
    """And the words that have their ids already."""
    check_files({"--output": options["output"]}, [*inputs, *(options[name] for name in LISTS)])
    try:
        codecs.lookup(options["encoding"])
    except LookupError as error:
        raise click.BadParameter(str(error), param_hint="--encoding") from error
    if options["use_pipe_from"]:
        donor = Instances.load(options["use_pipe_from"])[0]
        return donor.pipe, donor.vocabulary
    own, extra, patterns = (
        list(read_lines(options[name], options["encoding"])) if options[name] else []
        for name in LISTS
    )
    if extra and not (options["remove_stopwords"] or options["stoplist_file"]):
        warn("As in MALLET, --extra-stopwords needs --remove-stopwords or --stoplist-file to act.")
        extra = []
    standard = options["remove_stopwords"] and not options["stoplist_file"]
    words = set(" ".join(own + extra).split()) | (standard_stop_words() if standard else set())
    pipe = Pipe(
        options["token_regex"],
        options["preserve_case"],
        options.get("skip_header", False),
        tuple(sorted(words)),
        tuple(filter(None, patterns)),
    )
    return pipe, ()


@click.command("import-file", cls=Command)
@file("--input", "A document on each line; - is standard input.", required=True)
@click.option("--line-regex", default=LINE_REGEX, help="The fields of a line.")
@number("--name", 1, "The field of the name; 0 numbers the lines.")
@number("--label", 2, "The field of the label, which topic models do not use.")
@number("--data", 3, "The field of the text.", 1)
@pipe_options
def import_file(input: Path, line_regex: str, name: int, data: int, **options: Any) -> None:
    """Import a file that has a name, a label and a text on each line."""
    pipe, known = _pipe([input], options)
    with click.open_file(str(input), encoding=options["encoding"], errors="replace") as lines:
        instances = import_lines(lines, line_regex, name, data, pipe, known)  # type: ignore[arg-type]
    instances.save(options["output"])


@click.command("import-dir", cls=Command)
@file("--input", "One or more folders.", required=True, multiple=True)
@flag("--skip-header", "Start each text after its first blank line.")
@pipe_options
def import_dir(input: tuple[Path, ...], **options: Any) -> None:
    """Import each file in some folders as a document."""
    for folder in input:
        if not folder.is_dir():
            raise ValueError(f"{folder} is not a folder")
    files = [folder / name for folder in input for name in names_in(folder)]
    if not files:
        raise ValueError(f"there are no files in {', '.join(map(str, input))}")
    pipe, known = _pipe(files, options)
    import_files(files, options["encoding"], pipe, known).save(options["output"])
