"""The mean topic proportions of groups of documents, with confidence intervals."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.errors import check_choice
from lda_fast._base.memory import require_memory
from lda_fast.evaluation.dates import PERIODS, as_dates, fitting_period

PERIOD_CHOICES = ("auto", *PERIODS, "none")


@dataclass(frozen=True, eq=False)
class Groups:
    """In rising order. Documents without a value are a last group, whose label is None."""

    name: str
    labels: list[Any]
    of_document: NDArray[np.intp]
    places: list[Any] | None  # on an axis: for periods their first days, for numbers themselves
    period: str | None = None

    @classmethod
    def by(
        cls,
        name: str,
        values: Sequence[Any],
        period: str = "auto",
        date_format: str | None = None,
        only_dates: bool = True,
    ) -> Self:
        """With `only_dates`, a period or a format is an error for a column that has no dates."""
        check_choice("period", period, PERIOD_CHOICES)
        values = list(map(_plain, values))
        distinct = [value for value in dict.fromkeys(values) if value is not None]
        try:
            days = None if period == "none" else as_dates(name, distinct, date_format)
        except ValueError as error:
            raise ValueError(f"column {name!r}: {error}") from None
        chosen = None
        if days:
            chosen = fitting_period(days.values(), len(values)) if period == "auto" else period
            _, first_day, label = PERIODS[chosen]
            keys: dict[Any, Any] = {value: first_day(day) for value, day in days.items()}
            places = sorted(set(keys.values()))
            labels: list[Any] = list(map(label, places))
        elif only_dates and (period in PERIODS or date_format):
            form = (
                f" of the form {date_format}" if date_format else ". If it does, give their format"
            )
            raise ValueError(f"column {name!r} does not hold dates{form}")
        else:
            numeric = all(isinstance(value, Real) for value in distinct)
            keys = {value: value for value in distinct} if numeric else _spellings(values)
            labels = places = sorted(set(keys.values()), key=None if numeric else _natural)
        numbers = {place: g for g, place in enumerate(places)}
        groups = np.array([numbers.get(keys.get(value), len(places)) for value in values], np.intp)
        on_axis = bool(days) or all(type(p) in (int, float) and abs(p) < 1e300 for p in places)
        labels = labels + [None] * bool((groups == len(places)).any())
        return cls(name, labels, groups, places if on_axis else None, chosen)


def _spellings(values: Sequence[Any]) -> dict[Any, str]:
    """Each label's commonest spelling. Case still tells apart short codes, such as Aa and aa."""
    commonest: dict[str, str] = {}
    spellings = {}
    for value, _ in Counter(value for value in values if value is not None).most_common():
        text = " ".join(unicodedata.normalize("NFKC", str(value)).split())
        key = text.casefold().removesuffix(".") if re.search(r"[^\W\d]{3}", text) else text
        spellings[value] = commonest.setdefault(key, str(value))
    return spellings


def _natural(label: str) -> tuple[list[str], str]:
    """So that wave 2 comes before wave 10."""
    return [
        part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", label)
    ], label


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip() or None
    return value if isinstance(value, Hashable) else json.dumps(value, default=str)


@dataclass(frozen=True, eq=False)
class Prevalence:
    """`mean`, `low` and `high` are groups by topics. A group with no documents has NaN."""

    n_docs: NDArray[np.int64]
    mean: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]

    @classmethod
    def of(
        cls,
        groups: Groups,
        proportions: NDArray[np.float64],
        counted: NDArray[np.bool_],
        level: float = 0.95,
    ) -> Self:
        """Student's interval, taken on the logit scale so that it stays within 0 and 1."""
        n_groups, docs = len(groups.labels), np.flatnonzero(counted)
        require_memory(100 * n_groups * proportions.shape[1], f"A table of {n_groups:,} groups")
        members: Any = scipy.sparse.csc_array(
            (np.ones(len(docs)), (groups.of_document[docs], docs)), shape=(n_groups, len(counted))
        )
        n = members.sum(axis=1)[:, None]
        squares = sum(
            members[:, d : d + 4096] @ proportions[d : d + 4096] ** 2
            for d in range(0, len(counted), 4096)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            mean = members @ proportions / n
            error = np.sqrt(np.maximum(squares / n - mean**2, 0) / (n - 1))
            reach = scipy.special.stdtrit(n - 1, (1 + level) / 2) * error / (mean * (1 - mean))
            reach = np.where(n == 1, np.inf, np.nan_to_num(reach, posinf=0))
            centre = scipy.special.logit(mean.clip(1e-300, 1 - 1e-16))
        low, high = scipy.special.expit([centre - reach, centre + reach])
        return cls(n[:, 0].astype(np.int64), mean, np.minimum(low, mean), np.maximum(high, mean))
