"""MALLET's way with options, on top of Click's."""

import re
from pathlib import Path
from typing import Any

import click

from lda_fast._base.files import is_device
from lda_fast.cli.options import PATH, Decorator
from lda_fast.cli.output import check_outputs
from lda_fast.compat.mallet.instances import STANDARD
from lda_fast.corpus.readers.lines import read_lines

# Each of these options of MALLET's is refused, unless it has the value that does nothing.
UNSUPPORTED = {
    "--binary-features": "false",
    "--gram-sizes": "1",
    "--label-as-features": "false",
    "--num-icm-iterations": "0",
    "--print-output": "false",
    "--save-text-in-source": "false",
    "--show-words": "false",
    "--skip-html": "false",
    **dict.fromkeys(("--deletion-files", "--replacement-files", "--prefix-code")),
    **dict.fromkeys(("--string-pipe", "--token-pipe", "--fv-pipe")),
}
PROPERTY = re.compile(r"\s*([^#!=:\s][^=:\s]*)\s*[=:]?\s*(.*?)\s*")


class Command(click.Command):
    """An option takes all the words up to the next, and --config names a file of more options."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write("\n--config FILE reads more options from lines such as: num-topics = 20\n")

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        plain = []
        for name, values in _grouped(args):
            option = next((own for own in self.params if name in own.opts), None)
            if name in UNSUPPORTED and option is None:
                if [value.lower() for value in values] != [UNSUPPORTED[name]]:
                    raise click.UsageError(f"lda-fast-mallet does not support {name}")
            elif option and option.multiple:
                plain += [f"{name}={value}" for value in values]
            else:
                plain += [name, *values]
        return super().parse_args(ctx, plain)


def _grouped(words: list[str]) -> list[tuple[str, list[str]]]:
    groups: list[tuple[str, list[str]]] = []
    for word in words:
        if word.startswith("--") or not groups:
            groups.append((word, []))
        else:
            groups[-1][1].append(word)
    files = [Path(value) for name, values in groups if name == "--config" for value in values]
    stored = [group for file in files for group in _properties(file)]
    return stored + [group for group in groups if group[0] != "--config"]


def _properties(file: Path) -> list[tuple[str, list[str]]]:
    lines = filter(None, map(PROPERTY.fullmatch, read_lines(file, "utf-8")))
    return [(f"--{line[1]}", line[2].replace("\\\\", "\\").split()) for line in lines]


def check_files(outputs: dict[str, Path | None], inputs: list[Path | None]) -> None:
    """MALLET's scripts also write to /dev/null, pipes and -."""
    files = {
        name: path
        for name, path in outputs.items()
        if path and path != STANDARD and not is_device(path)
    }
    check_outputs(files, [path for path in inputs if path != STANDARD])


def flag(name: str, help: str) -> Decorator:
    """It may stand alone, or be followed by true or false."""
    return click.option(name, type=bool, is_flag=False, flag_value=True, default=False, help=help)


def file(name: str, help: str, **options: Any) -> Decorator:
    return click.option(name, type=PATH, help=help, **options)


def number(name: str, default: int | None, help: str, least: int | None = 0) -> Decorator:
    kind = int if least is None else click.IntRange(least)
    return click.option(name, type=kind, default=default, metavar="N", help=help)


doc_topics_options = (
    click.option(
        "--doc-topics-threshold", default=0.0, help="Above 0: list the topics that reach it."
    ),
    number("--doc-topics-max", -1, "With a threshold, the most topics to list.", -1),
)
