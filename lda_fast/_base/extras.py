"""Importing what an extra installs."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Put around the imports, so that a missing package says how to get it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{purpose} needs {error.name}: pip install "lda_fast[{extra}]"', name=error.name
        ) from error
