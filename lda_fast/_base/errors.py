"""The exceptions and the warning category of lda_fast, and checks of plain arguments."""

import sys
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral, Real
from types import FrameType

# What reading a damaged zip of arrays, or making sense of its content, can raise.
UNREADABLE = (
    zipfile.BadZipFile,
    tokenize.TokenError,  # from the header of an array, as is SyntaxError
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


class NotFittedError(ValueError, AttributeError):
    """The model was used before `fit`."""


class ModelFileError(ValueError):
    """A file is not a whole lda_fast model that this version can read."""


class DeviceError(RuntimeError):
    """`device="cuda"` was asked for, but no GPU can be used."""


class LDAWarning(UserWarning):
    """The result is valid, but something in the data deserves a look."""


_kept: ContextVar[list[str] | None] = ContextVar("kept", default=None)


@contextmanager
def kept_warnings() -> Iterator[list[str]]:
    """Collect this thread's messages, for another process to show."""
    messages: list[str] = []
    token = _kept.set(messages)
    try:
        yield messages
    finally:
        _kept.reset(token)


def warn(message: str) -> None:
    """Warn at the line of the user's code that called into the package."""
    if (kept := _kept.get()) is not None:
        kept.append(message)
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("lda_fast."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, LDAWarning, stacklevel=level)


def check_integer(name: str, value: object, least: int, most: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if int(value) > most:
        raise ValueError(f"{name} can be at most {most:,}, not {int(value):,}")
    return int(value)


def check_seed(value: object) -> int:
    return check_integer("random_state", value, 0, 2**64 - 1)


def check_number(name: str, value: object, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        raise ValueError(f"{name} must be a number from {least:g} to {most:g}, not {value!r}")
    return float(value)


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
