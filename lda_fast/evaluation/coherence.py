"""Coherence: how often a topic's top words occur together (Röder, Both and Hinneburg 2015)."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import row_ranges, starts_of
from lda_fast._base.errors import check_choice, check_integer, warn
from lda_fast._base.isa import kernels
from lda_fast._base.memory import require_memory
from lda_fast._base.threads import Workers
from lda_fast.corpus import Corpus, Stream
from lda_fast.corpus.tokens import Tokens
from lda_fast.model import Model

WHOLE_DOCUMENT = 1 << 40
WINDOWS = {"npmi": 10, "u_mass": WHOLE_DOCUMENT, "c_v": 110}
EPSILON = 1e-12


def coherence(
    model: Model,
    reference: Corpus | Stream,
    n_threads: int,
    measure: str = "npmi",
    n_words: int | None = None,
    window: int | None = None,
    gensim: bool = False,
    quiet: bool = False,
) -> NDArray[np.float64]:
    """For each topic. `reference` is not in the model's ids: its unknown words take up places."""
    check_choice("measure", measure, WINDOWS)
    n_words = (20 if gensim else 10) if n_words is None else check_integer("n_words", n_words, 2)
    if len(reference) == 0:
        raise ValueError("there are no documents to measure coherence in")
    if model.n_words < 2:
        raise ValueError("coherence needs a vocabulary of at least two words")
    if isinstance(reference, Corpus) and reference.ordered:
        size = WINDOWS[measure] if window is None else check_integer("window", window, 2, 1 << 40)
    elif window is None and (measure == "u_mass" or not gensim):
        size = WHOLE_DOCUMENT
    else:
        raise ValueError(
            "windows need the order of the words, which counts and streams do not have"
        )

    top, blocks = _in_reference(model, model.top_ids(n_words), reference)
    forgetful = gensim and measure != "u_mass"
    counts, n_windows = window_counts(top, blocks, size, n_threads, forgetful)
    if not quiet:
        _warn_of_gaps(counts, reference.n_empty)
    joint = counts / n_windows
    if measure == "u_mass":
        return _u_mass(joint)
    npmi = _npmi(joint)
    if not gensim:
        npmi[joint == 1] = 1  # where the formula is 0 / 0
    if measure == "c_v":
        return _c_v(npmi)
    return np.asarray(npmi[:, ~np.eye(top.shape[1], dtype=bool)].mean(axis=1))


def _in_reference(
    model: Model, top: NDArray[np.int64], reference: Corpus | Stream
) -> tuple[NDArray[np.int64], Iterable[Tokens]]:
    """The top words' ids among the reference's tokens, or -1; and those tokens."""
    if isinstance(reference, Stream):
        aligned = reference.aligned(model.numbering, quiet=True)
        return top, (block.tokens for block in aligned.blocks())
    lexicon = reference.lexicon
    if not lexicon.needs_no_change(lexicon.vocabulary, model.numbering):
        own_ids = np.full(model.n_words + 1, -1)  # the last takes the words that the model lacks
        own_ids[lexicon.ids_in(model.numbering)] = np.arange(lexicon.n_words)
        top = own_ids[top]
    return top, [reference.unpruned]


def window_counts(
    top: NDArray[Any], blocks: Iterable[Tokens], size: int, n_threads: int, forgetful: bool = False
) -> tuple[NDArray[np.int64], int]:
    """counts[k, i, j] windows hold both top[k, i] and top[k, j]. Also the number of windows."""
    n_topics, n_top = top.shape
    width = 1 << (n_top - 1).bit_length()
    shape = (n_topics * width, width)
    require_memory(16 * (n_threads + 3) * shape[0] * width, f"Pairing {n_top:,} words a topic")
    topics, ranks = np.nonzero(top >= 0)
    words = top[topics, ranks]
    slots = np.append((topics * width + ranks)[np.argsort(words)], 0).astype(np.int32)
    totals = np.zeros((n_threads, *shape), np.int64)

    def add(tokens: Tokens) -> int:
        slot_starts = starts_of(np.bincount(words, minlength=tokens.n_words))
        ranges = row_ranges(tokens.doc_starts)

        def count(task: int, total: NDArray[np.int64]) -> int:
            first, last = ranges[task]
            until, pairs = np.zeros(shape[0], np.int32), np.zeros(shape, np.int32)
            documents = (tokens.doc_starts[first : last + 1], tokens.words)
            n = kernels.count_windows(*documents, size, forgetful, slot_starts, slots, until, pairs)
            total += pairs
            return n

        with Workers(n_threads, len(tokens.words)) as workers:
            return sum(workers.share(count, len(ranges), list(totals)))

    n_windows = sum(map(add, blocks))
    cells = totals.sum(axis=0).reshape(n_topics, width, width)[:, :n_top, :n_top]
    return cells + cells.transpose(0, 2, 1) * ~np.eye(n_top, dtype=bool), n_windows


def _own(table: NDArray[Any]) -> NDArray[Any]:
    return np.diagonal(table, axis1=1, axis2=2)


def _u_mass(joint: NDArray[np.float64]) -> NDArray[np.float64]:
    later, earlier = np.tril_indices(joint.shape[1], -1)
    both, given = joint[:, later, earlier] + EPSILON, _own(joint)[:, earlier]
    return np.asarray(np.log(both / np.where(given > 0, given, both)).mean(axis=1))


def _npmi(joint: NDArray[np.float64]) -> NDArray[np.float64]:
    both, chance = joint + EPSILON, _own(joint)[:, :, None] * _own(joint)[:, None, :]
    return np.asarray(np.log(both / np.where(chance > 0, chance, both)) / -np.log(both))


def _c_v(npmi: NDArray[np.float64]) -> NDArray[np.float64]:
    whole = npmi.sum(axis=1, keepdims=True)
    lengths = np.linalg.norm(npmi, axis=2) * np.linalg.norm(whole, axis=2)
    return np.asarray(((npmi * whole).sum(axis=2) / np.where(lengths > 0, lengths, 1)).mean(axis=1))


def _warn_of_gaps(counts: NDArray[np.int64], n_empty: int) -> None:
    present = _own(counts) > 0
    n_unmet = np.count_nonzero((counts == 0) & present[:, :, None] & present[:, None, :]) // 2
    gaps = {
        "top words that the documents lack, whose NPMI counts as 0": np.count_nonzero(~present),
        f"pairs of top words that never meet, given a probability of {EPSILON:g}": n_unmet,
        "empty documents, each counted as one window": n_empty,
    }
    if any(gaps.values()):
        warn(f"Coherence met {'; '.join(f'{gap} ({n:,})' for gap, n in gaps.items() if n)}.")
