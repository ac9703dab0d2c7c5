"""Which columns the page groups the documents by, and what it shows of each."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from lda_fast._base.arrays import largest, places_among
from lda_fast._base.errors import warn
from lda_fast.corpus.records import Records
from lda_fast.evaluation import Reading
from lda_fast.evaluation.prevalence import Groups
from lda_fast.page.values import label, rounded

MOST_COLUMNS, MOST_CATEGORIES, MOST_ON_AN_AXIS = 6, 40, 300
LEAST_PER_GROUP = 3  # on average, for a column that nobody asked for


class Grouping(NamedTuple):
    """The arguments of `LDA.report`."""

    by: Sequence[str] | None = None
    period: str = "auto"
    date_format: str | None = None

    def groups(self, records: Records) -> list[Groups]:
        if self.by is None:
            return list(islice(self._suitable(records), MOST_COLUMNS))
        return [self._of(records, name) for name in self.by]

    def _of(self, records: Records, name: str) -> Groups:
        """The period and the format are only for those of the columns that hold dates."""
        return Groups.by(*records.column(name), self.period, self.date_format, only_dates=False)

    def _suitable(self, records: Records) -> Iterator[Groups]:
        Groups.by("", [], self.period, only_dates=False)  # which checks the period
        for name in records.metadata:
            try:
                groups = self._of(records, name)
            except ValueError as error:
                warn(f"The report leaves out {error}.")
                continue
            most = MOST_CATEGORIES if groups.places is None else MOST_ON_AN_AXIS
            if 2 <= len(groups.labels) <= min(most, len(groups.of_document) / LEAST_PER_GROUP):
                yield groups


def prevalence_content(reading: Reading, groups: Groups) -> dict[str, Any]:
    """Topics by groups. Of too many groups, the largest."""
    sizes = np.bincount(groups.of_document, reading.lengths > 0, len(groups.labels))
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
