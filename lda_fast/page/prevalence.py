"""Which columns the page groups the documents by, and what it shows of each."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import largest, places_among
from lda_fast._base.errors import check_choice, warn
from lda_fast.evaluation import Reading
from lda_fast.evaluation.prevalence import PERIOD_CHOICES, Groups
from lda_fast.page.values import label, rounded

MOST_COLUMNS, MOST_CATEGORIES, MOST_ON_AN_AXIS = 6, 40, 300
LEAST_PER_GROUP = 3  # on average, for a column that nobody asked for


class Grouping(NamedTuple):
    """The arguments of `LDA.report`."""

    by: Sequence[str] | None = None
    period: str = "auto"
    date_format: str | None = None

    def groups(self, reading: Reading) -> list[Groups]:
        if self.by is None:
            found = list(islice(self._suitable(reading), MOST_COLUMNS))
        elif isinstance(self.by, Sequence) and all(isinstance(name, str) for name in self.by):
            found = [self._of(reading, name) for name in self.by]
        else:
            raise ValueError(f"by must name columns of the documents, not be {self.by!r:.40}")
        for_dates = self.date_format or self.period not in ("auto", "none")
        if for_dates and not any(groups.period for groups in found):
            raise ValueError(
                "no column of the report has dates that fit this period or date format"
            )
        return found

    def _of(self, reading: Reading, name: str) -> Groups:
        """The period and the format are only for those of the columns that hold dates."""
        return Groups.by(*reading.column(name), self.period, self.date_format, only_dates=False)

    def _suitable(self, reading: Reading) -> Iterator[Groups]:
        check_choice("period", self.period, PERIOD_CHOICES)
        for name in reading.records.metadata:
            try:
                groups = self._of(reading, name)
            except ValueError as error:
                warn(f"The report leaves out {error}.")
                continue
            sizes = _sizes(reading, groups)[[label is not None for label in groups.labels]]
            most = MOST_CATEGORIES if groups.places is None else MOST_ON_AN_AXIS
            if 2 <= np.count_nonzero(sizes) <= min(most, sizes.sum() / LEAST_PER_GROUP):
                yield groups
            elif groups.period == self.period:
                warn(f"The report leaves out column {name!r}: choose another period for it.")


def _sizes(reading: Reading, groups: Groups) -> NDArray[np.intp]:
    return np.bincount(groups.of_document[reading.lengths > 0], minlength=len(groups.labels))


def prevalence_content(reading: Reading, groups: Groups) -> dict[str, Any]:
    """Topics by groups. Of too many groups, the largest."""
    sizes = _sizes(reading, groups)
    on_axis = bool(groups.places) and len(sizes) <= MOST_ON_AN_AXIS + 1
    filled = np.flatnonzero(sizes[: len(groups.places or ())] if on_axis else sizes)
    shown = np.sort(filled[largest(sizes[filled], len(filled) if on_axis else MOST_CATEGORIES)])
    numbers = places_among(shown, len(sizes))[groups.of_document]
    numbers[numbers < 0] = len(shown)
    found = reading.prevalence(Groups(groups.name, [*shown, None], numbers, None))
    places = [groups.places[g] for g in shown] if groups.places and on_axis else None
    return {
        "name": label(groups.name),
        "labels": [label(groups.labels[g]) for g in shown],
        "places": places and [p.isoformat() if groups.period else float(p) for p in places],
        "period": groups.period if on_axis else None,
        "documents": found.n_docs[:-1].tolist(),
        "left_out": int(found.n_docs[-1]),
        **{name: rounded(getattr(found, name)[:-1].T, 3) for name in ("mean", "low", "high")},
    }
