"""MALLET's plain output files, a line or some lines at a time."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import largest
from lda_fast.compat.mallet import java
from lda_fast.compat.mallet.instances import Instances, output
from lda_fast.compat.mallet.state import State

DOC_SMOOTHING = 10  # in place of alpha, which keeps short documents out of the top ones


def write(path: Path, lines: Iterable[str]) -> None:
    with output(path) as file:
        file.writelines(line.encode(errors="replace") for line in lines)


def top_words(state: State, n_top: int) -> list[list[tuple[str, float]]]:
    """For each topic, those that it has tokens of, with their counts."""
    vocabulary = state.instances.vocabulary
    top, counts = (table.tolist() for table in state.top_words(min(n_top, len(vocabulary))))
    rows = (zip(*row, strict=True) for row in zip(top, counts, strict=True))
    return [[(vocabulary[w], count) for w, count in row if w >= 0] for row in rows]


def keys(state: State, n_top: int) -> Iterator[str]:
    for k, words in enumerate(top_words(state, n_top)):
        yield f"{k}\t{java.short(state.alpha[k])}\t{''.join(f'{word} ' for word, _ in words)}\n"


def doc_topics(
    instances: Instances,
    blocks: Iterable[NDArray[np.float64]],
    threshold: float = 0,
    most: int = -1,
    inferred: bool = False,
) -> Iterator[str]:
    """Every topic in order; or above a threshold, pairs of topic and proportion, largest first."""
    if inferred or threshold:
        yield "#doc name topic proportion ...\n"
    for d, row in enumerate(chain.from_iterable(blocks)):
        fields: Iterable[str]
        if threshold:
            order = np.argsort(row, kind="stable")[::-1][: most if most >= 0 else None].tolist()
            fields = [f"{k}\t{java.double(float(row[k]))}" for k in order if row[k] >= threshold]
            fields += [""] * (not inferred)
        else:
            fields = map(java.double, row.tolist())
        yield "\t".join([str(d), instances.names[d], *fields]) + "\n"


def word_weights(state: State) -> Iterator[str]:
    weight = cache(lambda count: java.double(count + state.beta))
    for k in range(len(state.alpha)):
        row = zip(
            state.instances.vocabulary, state.topic_word[[k]].toarray()[0].tolist(), strict=True
        )
        yield "".join([f"{k}\t{word}\t{weight(count)}\n" for word, count in row])


def word_topic_counts(state: State) -> Iterator[str]:
    table = state.topic_word.tocsc()
    cells = list(zip(table.data.astype(int).tolist(), table.indices.tolist(), strict=True))
    for w, (start, end) in enumerate(pairwise(table.indptr.tolist())):
        own = "".join(f" {k}:{count}" for count, k in sorted(cells[start:end], reverse=True))
        yield f"{w} {state.instances.vocabulary[w]}{own}\n"


def topic_docs(state: State, n_docs: int) -> Iterator[str]:
    yield "#topic doc name proportion ...\n"
    by_topic, last = state.doc_topic.T.tocsr(), len(state.tokens) - 1
    totals = np.diff(state.tokens.doc_starts) + DOC_SMOOTHING * len(state.alpha)
    for k in range(len(state.alpha)):
        shares = (by_topic[[k]].toarray()[0] + DOC_SMOOTHING) / totals
        for d in (last - largest(shares[::-1], n_docs)).tolist():  # of equals, the later first
            yield f"{k} {d} {state.instances.names[d]} {java.fixed(shares[d], 6)}\n"
