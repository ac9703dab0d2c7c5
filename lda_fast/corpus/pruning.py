"""Which words are too rare or too common to keep."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_fast.corpus.tokens import Tokens


def pruned(
    tokens: Tokens, min_df: float | str, max_df: float | str
) -> tuple[Tokens, NDArray[np.bool_]]:
    """Drop the words that occur in too few or too many documents, and mark the latter."""
    kept, common = words_to_keep(
        len(tokens), tokens.n_words, tokens.doc_frequencies, tokens.word_counts, min_df, max_df
    )
    return tokens if kept.all() else tokens.keeping(kept), common


def least_documents(n_docs: int) -> int:
    """What min_df="auto" stands for."""
    return min(1 + n_docs // 200, 5)


def words_to_keep(
    n_docs: int,
    n_words: int,
    doc_frequencies: Callable[[], NDArray[Any]],
    word_counts: Callable[[], NDArray[Any]],
    min_df: float | str,
    max_df: float | str,
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The words to keep, and those that are too common. Nothing is counted unless it matters."""
    least = least_documents(n_docs) if min_df == "auto" else _n_docs("min_df", min_df, n_docs)
    most = n_docs / 2 if max_df == "auto" else _n_docs("max_df", max_df, n_docs)
    if least <= 1 and most >= n_docs:
        return np.ones(n_words, bool), np.zeros(n_words, bool)
    frequencies = doc_frequencies()
    common: NDArray[np.bool_] = frequencies > most
    if max_df == "auto":
        # In long documents, or a small vocabulary, most of the words that matter are this common.
        by_count = np.argsort(-word_counts() * common, kind="stable")
        common[by_count[min(n_words // 100, 100) if n_docs >= 20 else 0 :]] = False
    kept = (frequencies >= least) & ~common
    if n_words and not kept.any():
        raise ValueError(
            f"filtering left none of the {n_words:,} words: each is in fewer than "
            f"{least:g} or more than {most:g} documents. Lower min_df or raise max_df"
        )
    return kept, common


def _n_docs(name: str, value: object, n_docs: int) -> float:
    """An integer is a number of documents, and a float a share of them."""
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0:
        return int(value)
    if isinstance(value, Real) and not isinstance(value, Integral) and 0 <= float(value) <= 1:
        return round(float(value) * n_docs, 6)
    raise ValueError(
        f"{name} must be 'auto', a number of documents, or a share from 0.0 to 1.0, not {value!r}"
    )
