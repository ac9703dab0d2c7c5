"""The lda-fast command."""

import io
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import click

from lda_fast import DeviceError, __version__
from lda_fast.cli.demo import demo
from lda_fast.cli.results import documents, evaluate, infer, prevalence, report, topics
from lda_fast.cli.train import choose, train

INTERRUPTED = 130


@click.group(
    commands=[demo, train, choose, topics, infer, documents, prevalence, evaluate, report],
    context_settings={"show_default": True, "help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def cli() -> None:
    """Fast LDA topic models.

    \b
    Examples:
      lda-fast demo
      lda-fast train reviews.csv --topics 50 --output m.lda --report m.html
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    run(cli, "lda-fast", arguments)


def run(program: click.Command, name: str, arguments: Sequence[str] | None) -> NoReturn:
    """Whatever goes wrong with the input is one line on stderr."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: click.echo(f"Warning: {message}", err=True)
        try:
            sys.exit(program.main(arguments, name, standalone_mode=False))
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            sys.exit(error.exit_code)
        except click.ClickException as error:
            _fail(error.format_message(), error.exit_code)
        except click.Abort:
            _fail("interrupted", INTERRUPTED)
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
        except (ValueError, MemoryError, ModuleNotFoundError, DeviceError) as error:
            _fail(str(error) or "out of memory", 1)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)
