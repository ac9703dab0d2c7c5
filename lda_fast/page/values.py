"""Numbers and texts, cut down to what a page shows."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

LONGEST_LABEL = 80


def rounded(values: ArrayLike, digits: int = 4) -> Any:
    """Lists of the same shape, to significant digits, with None for what is not finite."""
    array = np.asarray(values, float)
    flat = [float(f"{x:.{digits}g}") if math.isfinite(x) else None for x in array.ravel().tolist()]
    return np.array(flat, object).reshape(array.shape).tolist()


def label(value: object) -> str:
    text = "(missing)" if value is None else str(value)
    return text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"
