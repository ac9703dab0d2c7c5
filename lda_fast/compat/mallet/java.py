"""Java's ways with regular expressions, numbers and file names."""

import math
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from lda_fast.corpus.splitting import compiled

# In Java most of these classes hold only ASCII.
CLASSES = {
    "s": r" \t\n\x0b\f\r",
    "d": "0-9",
    "w": "a-zA-Z0-9_",
    "p{Space}": r" \t\n\x0b\f\r",
    "p{Digit}": "0-9",
    "p{Alpha}": "a-zA-Z",
    "p{Alnum}": "a-zA-Z0-9",
    "p{Lower}": "a-z",
    "p{Upper}": "A-Z",
    "p{Punct}": r"\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e",
    "p{javaLowerCase}": r"\p{Ll}",
    "p{javaUpperCase}": r"\p{Lu}",
    "p{Graph}": r"\x21-\x7e",
}
ESCAPE = re.compile(r"\\([pP]\{\w+\}|.)")


def pattern(java: str) -> Any:
    """Version 1 of the regex package has Java's nested sets, so a class can stand anywhere."""

    def translated(found: re.Match[str]) -> str:
        letters = CLASSES.get(found[1][0].lower() + found[1][1:])
        return found[0] if letters is None else f"[{'^' * found[1][0].isupper()}{letters}]"

    if "(?U)" in java:
        return compiled("(?V1)" + java.replace("(?U)", ""))
    return compiled("(?V1)" + ESCAPE.sub(translated, java.replace("--", r"-\-")))


def uri(file: Path) -> str:
    """As File.toURI, which quotes no letter of any script."""
    path = file.absolute().as_posix()
    quoted = (
        c if c.isprintable() and not c.isascii() else quote(c, "!'()*,;:$&+=/@", errors="replace")
        for c in path
    )
    return "file:" + "/" * (not path.startswith("/")) + "".join(quoted)


def double(value: float) -> str:
    """As Double.toString."""
    if 1e-3 <= abs(value) < 1e7 or value == 0:
        return repr(value)
    return np.format_float_scientific(value, trim="0", exp_digits=1).replace("e+", "e").upper()


def short(value: float) -> str:
    """With at most five decimals."""
    return f"{value:.5f}".rstrip("0").rstrip(".")


def fixed(value: float, decimals: int = 4) -> str:
    """As String.format, which takes the shortest digits and rounds a half away from zero."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity"
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(str(value)):.{decimals}f}"
