"""MALLET's twelve diagnostics, from a topic for each token. docs/evaluation.md defines them."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.memory import require_memory
from lda_fast.corpus.tokens import Tokens, words_of
from lda_fast.evaluation.assignment import Assignment
from lda_fast.evaluation.coherence import WHOLE_DOCUMENT, window_counts

type Columns = dict[str, NDArray[np.float64]]
NAMES = (
    *("tokens", "document_entropy", "word-length", "coherence", "uniform_dist", "corpus_dist"),
    *("eff_num_words", "token-doc-diff", "rank_1_docs", "allocation_ratio", "allocation_count"),
    "exclusivity",
)


class Diagnostics(NamedTuple):
    of_topics: Columns  # a topic that has no tokens has NaN for every other measure
    of_words: Columns  # topics by ranks, for the words of `Assignment.top_words`


def diagnose(assignment: Assignment, n_top: int, n_threads: int) -> Diagnostics:
    require_memory(100 * len(assignment.alpha) * n_top**2, f"Pairing {n_top:,} words a topic")
    with np.errstate(divide="ignore", invalid="ignore"):
        top, counts = assignment.top_words(n_top)
        together = _shared_documents(assignment.tokens, assignment.topics, top, n_threads)
        n_docs = np.diagonal(together, axis1=1, axis2=2)
        pairs = np.tril(
            np.log((together + assignment.beta) / (n_docs[:, None] + assignment.beta)), -1
        )
        words = _of_top_words(assignment, top, counts, n_docs, pairs.min(axis=2))
        columns = _of_documents(assignment.doc_topic, assignment.alpha)
        columns |= _of_all_words(assignment.topic_word)
    columns |= {name: words[name].mean(axis=1) for name in ("word-length", "exclusivity")}
    columns["token-doc-diff"] = words["token-doc-diff"].sum(axis=1)
    columns["coherence"] = pairs.sum(axis=(1, 2))
    used = columns["tokens"] > 0
    topics = {name: np.where(used | (name == "tokens"), columns[name], np.nan) for name in NAMES}
    return Diagnostics(topics, words)


def _shared_documents(
    tokens: Tokens, topics: NDArray[np.uint16], top: NDArray[np.int64], n_threads: int
) -> NDArray[np.int64]:
    """In how many documents two top words both have a token in their topic."""
    is_top = np.zeros(tokens.n_words, bool)
    is_top[top[top >= 0]] = True
    maybe = is_top[tokens.words]
    tokens = replace(tokens, weights=None).where(maybe)
    wanted = (top * len(top) + np.arange(len(top))[:, None]).ravel()
    keys = tokens.words.astype(np.int64) * len(top) + topics[maybe]
    order = np.argsort(wanted)
    slots = order[np.searchsorted(wanted[order], keys).clip(max=top.size - 1)]
    as_slots = Tokens(slots.astype(np.int32), tokens.doc_starts, top.size, None)
    blocks, own = [as_slots.where(wanted[slots] == keys)], np.arange(top.size).reshape(top.shape)
    return window_counts(own, blocks, WHOLE_DOCUMENT, n_threads)[0]


def _of_documents(doc_topic: Any, alpha: NDArray[np.float64]) -> Columns:
    counts, lengths = doc_topic.data.astype(float), doc_topic.sum(axis=1)
    n_used = np.diff(doc_topic.indptr)

    def total(values: Any) -> NDArray[np.float64]:
        return np.bincount(doc_topic.indices, values, len(alpha)).astype(float)

    shares = (counts + alpha[doc_topic.indices]) / np.repeat(lengths + alpha.sum(), n_used)
    is_largest = counts == np.repeat(doc_topic.max(axis=1).toarray().ravel(), n_used)
    docs = np.repeat(np.arange(len(n_used)), n_used)[is_largest]
    first_largest = doc_topic.indices[is_largest][np.diff(docs, prepend=-1) > 0]
    n_tokens, n_docs = total(counts), total(None)
    return {
        "tokens": n_tokens,
        "document_entropy": np.log(n_tokens) - total(counts * np.log(counts)) / n_tokens,
        "rank_1_docs": np.bincount(first_largest, minlength=len(alpha)) / n_docs,
        "allocation_ratio": total(shares >= 0.5) / total(shares >= 0.02),
        "allocation_count": total(shares >= 0.3) / n_docs,
    }


def _divergences(topic_word: Any, topics: Any, words: Any, counts: Any) -> Columns:
    """What these cells add to their topics' distances."""
    totals = topic_word.sum(axis=1)
    shares, overall = counts / totals[topics], topic_word.sum(axis=0)[words] / totals.sum()
    return {
        "uniform_dist": scipy.special.rel_entr(shares, 1 / topic_word.shape[1]),
        "corpus_dist": scipy.special.rel_entr(shares, overall),
    }


def _of_all_words(topic_word: Any) -> Columns:
    cells, totals = topic_word.tocoo(), topic_word.sum(axis=1)
    terms = _divergences(topic_word, cells.row, cells.col, cells.data)
    squares = np.bincount(cells.row, cells.data**2, len(totals))
    sums = {k: np.bincount(cells.row, v, len(totals)).astype(float) for k, v in terms.items()}
    return sums | {"eff_num_words": totals**2 / squares}


def _of_top_words(
    assignment: Assignment,
    top: NDArray[np.int64],
    counts: NDArray[np.float64],
    n_docs: NDArray[Any],
    worst_pairs: NDArray[np.float64],
) -> Columns:
    topic_word, beta, used = assignment.topic_word, assignment.beta, top >= 0
    totals, vocabulary = topic_word.sum(axis=1), assignment.tokens.vocabulary
    shares = [table / table.sum(axis=1, keepdims=True) for table in (counts, n_docs)]
    divergences = [scipy.special.rel_entr(own, np.mean(shares, axis=0)) for own in shares]
    inverse = 1 / (totals + beta * topic_word.shape[1])
    in_all_topics = inverse @ topic_word + beta * inverse.sum()
    return {
        "count": counts,
        "prob": counts / totals[:, None],
        "cumulative": (counts / totals[:, None]).cumsum(axis=1),
        "docs": n_docs,
        "word-length": used * np.array([list(map(len, words_of(ids, vocabulary))) for ids in top]),
        "coherence": worst_pairs,
        **_divergences(topic_word, np.arange(len(top))[:, None], top, counts),
        "token-doc-diff": np.mean(divergences, axis=0),
        "exclusivity": used * (counts + beta) * inverse[:, None] / in_all_topics[top],
    }
