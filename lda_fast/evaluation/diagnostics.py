"""MALLET's twelve diagnostics, from a topic for each token. docs/evaluation.md defines them."""

from dataclasses import replace
from functools import reduce
from itertools import pairwise
from operator import add
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy import sparse

from lda_fast._base.arrays import pieces
from lda_fast._base.memory import require_memory
from lda_fast.corpus import Corpus
from lda_fast.corpus.tokens import Tokens, words_of
from lda_fast.evaluation.coherence import WHOLE_DOCUMENT, window_counts
from lda_fast.model import Model

Columns = dict[str, NDArray[np.float64]]
NAMES = (
    *("tokens", "document_entropy", "word-length", "coherence", "uniform_dist", "corpus_dist"),
    *("eff_num_words", "token-doc-diff", "rank_1_docs", "allocation_ratio", "allocation_count"),
    "exclusivity",
)


def diagnose(
    model: Model, tokens: Tokens, topics: NDArray[np.uint16], n_top: int, n_threads: int
) -> Columns:
    """A topic that has no tokens has NaN for every other measure."""
    shape = (model.settings.n_topics, model.n_words)
    require_memory(100 * shape[0] * n_top**2, f"Pairing {n_top:,} words a topic")
    weights = np.ones(len(topics), np.float32) if tokens.weights is None else tokens.weights
    cells = zip(pieces(weights), pieces(topics), pieces(tokens.words), strict=True)
    topic_word = reduce(
        add, (sparse.csr_array((n.astype(float), (k, w)), shape=shape) for n, k, w in cells)
    )
    in_topics = replace(tokens, words=topics.astype(np.int32), n_words=shape[0], vocabulary=None)
    doc_topic = Corpus(in_topics).to_matrix()
    scale = model.settings.weight_scale
    with np.errstate(divide="ignore", invalid="ignore"):
        top, counts = _top_words(topic_word, n_top)
        together = _shared_documents(tokens, topics, top, n_threads)
        columns = (
            _of_documents(doc_topic, model.priors.alpha / scale)
            | _of_all_words(topic_word)
            | _of_top_words(model, topic_word, top, counts, together)
        )
    used = columns["tokens"] > 0
    return {name: np.where(used | (name == "tokens"), columns[name], np.nan) for name in NAMES}


def _top_words(topic_word: Any, n_top: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Ids, or -1 where a topic has too few words, and counts. Of equals, the highest id first."""
    top, counts = np.full((topic_word.shape[0], n_top), -1), np.zeros((topic_word.shape[0], n_top))
    for k, (start, end) in enumerate(pairwise(topic_word.indptr)):
        words, values = topic_word.indices[start:end], topic_word.data[start:end]
        best = np.lexsort((words, values))[::-1][:n_top]
        top[k, : len(best)], counts[k, : len(best)] = words[best], values[best]
    return top, counts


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


def _of_all_words(topic_word: Any) -> Columns:
    (n_topics, n_words), cells = topic_word.shape, topic_word.tocoo()
    totals = topic_word.sum(axis=1)
    shares = cells.data / totals[cells.row]
    overall = topic_word.sum(axis=0)[cells.col] / totals.sum()

    def mean(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(cells.row, shares * values, n_topics).astype(float)

    return {
        "uniform_dist": mean(np.log(shares * n_words)),
        "corpus_dist": mean(np.log(shares / overall)),
        "eff_num_words": 1 / mean(shares),
    }


def _of_top_words(
    model: Model,
    topic_word: Any,
    top: NDArray[np.int64],
    counts: NDArray[np.float64],
    together: NDArray[np.int64],
) -> Columns:
    beta, used = np.mean(model.priors.beta) / model.settings.weight_scale, top >= 0
    n_docs = np.diagonal(together, axis1=1, axis2=2)
    later, earlier = np.tril_indices(top.shape[1], -1)
    shares = [table / table.sum(axis=1, keepdims=True) for table in (counts, n_docs)]
    lengths = np.array([list(map(len, words_of(ids, model.vocabulary))) for ids in top])
    inverse = 1 / (topic_word.sum(axis=1) + beta * model.n_words)
    in_all_topics = inverse @ topic_word + beta * inverse.sum()
    ratios = (together[:, later, earlier] + beta) / (n_docs[:, earlier] + beta)
    divergences = [scipy.special.rel_entr(own, np.mean(shares, axis=0)) for own in shares]
    return {
        "word-length": (used * lengths).mean(axis=1),
        "coherence": np.log(ratios).sum(axis=1),
        "token-doc-diff": np.mean(divergences, axis=0).sum(axis=1),
        "exclusivity": (used * (counts + beta) * inverse[:, None] / in_all_topics[top]).mean(
            axis=1
        ),
    }
