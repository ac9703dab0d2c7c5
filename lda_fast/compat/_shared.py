"""What the drop-ins for variational methods share: how they fit, and how they infer."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import is_sparse
from lda_fast._base.errors import LDAWarning
from lda_fast._base.isa import padded
from lda_fast.corpus import Corpus, Stream
from lda_fast.corpus.matrix import tokens_from_matrix
from lda_fast.corpus.tokens import Tokens
from lda_fast.estimator import LDA, Step
from lda_fast.priors.records import LEAST_PRIOR

# Passes beyond those asked for: at least the first, and on a small corpus up to the second.
LEAST_EXTRA, MOST_EXTRA, EXTRA_TOKENS, MANY_TOPICS = 3, 100, 2e6, 100
# Tokens times topics. CVB0 finds better topics than SDM, but takes up to two bytes for each.
MOST_CELLS = 5e8
# The warm start of CVB0 alone takes about ten passes. On few tokens, SDM is too noisy.
FEW_PASSES, ENOUGH_FOR_SDM = 2, 200_000
LARGE_COUNT, COLUMNS_WATCHED = 16, 16

_built: "WeakKeyDictionary[object, tuple[object, bytes, LDA]]" = WeakKeyDictionary()


@contextmanager
def without_notes_on_empty_rows() -> Iterator[None]:
    """The originals say nothing of them, and their users' programs may treat warnings as errors."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* documents have no words", LDAWarning)
        yield


def draw_seed(random_state: Any) -> int:
    """From a `numpy.random.RandomState`."""
    return int(random_state.randint(2**31 - 1))


def fit_variational(
    corpus: Corpus | Stream,
    n_topics: int,
    n_passes: int,
    after_pass: Callable[[int, Step], object] | None,
    **settings: Any,
) -> LDA:
    """`after_pass` sees the last `n_passes`, numbered from 0, as if they were all."""
    hurried = n_passes <= FEW_PASSES and corpus.n_tokens >= ENOUGH_FOR_SDM
    method = "sdm" if hurried or corpus.n_tokens * padded(n_topics) > MOST_CELLS else "cvb0"
    if method == "cvb0" and isinstance(corpus, Stream):
        corpus = corpus_of(scipy.sparse.vstack([block.to_matrix() for block in corpus.blocks()]))
    pass_cost = (corpus.n_tokens + corpus.n_words) * max(n_topics / MANY_TOPICS, 1)
    n_extra = int(np.clip(math.ceil(EXTRA_TOKENS / pass_cost), LEAST_EXTRA, MOST_EXTRA))

    def observe(step: Step) -> None:
        if after_pass and step.iteration > n_extra:
            after_pass(step.iteration - n_extra - 1, step)

    model = LDA(n_topics, method=method, n_iter=n_extra + n_passes, progress=False, **settings)
    with without_notes_on_empty_rows():
        return model.fit(corpus, callback=observe)


def corpus_of(counts: Any) -> Corpus:
    """Large counts, such as of sequencing reads, stay weights and do not become tokens."""
    n_entries = counts.nnz if is_sparse(counts) else np.count_nonzero(counts)
    large = counts.sum(dtype=np.float64) > LARGE_COUNT * n_entries
    return Corpus(tokens_from_matrix(counts, None, as_weights=large))


def model_for(owner: object, topics: NDArray[Any], alpha: Any, build: Callable[[], LDA]) -> LDA:
    """Kept outside the owner, until its alpha or `topics` are replaced, or visibly edited."""
    glimpse = topics[:, :: topics.shape[1] // COLUMNS_WATCHED + 1].tobytes()
    glimpse += np.asarray(alpha).tobytes()
    known = _built.get(owner)
    if known is None or known[0] is not topics or known[1] != glimpse:
        known = _built[owner] = topics, glimpse, build()
    return known[2]


def model_of_topics(owner: object, topics: NDArray[Any], alpha: Any) -> LDA:
    """Each row of `topics` is in proportion to a topic's probabilities, with the prior included."""

    def build() -> LDA:
        counts = topics * (topics.shape[1] / topics.sum(axis=1, keepdims=True, dtype=np.float64))
        return LDA.from_counts(counts, alpha=positive(alpha), beta=LEAST_PRIOR)

    return model_for(owner, topics, alpha, build)


def positive(prior: Any) -> Any:
    """The originals allow 0."""
    return np.maximum(np.asarray(prior, np.float64), LEAST_PRIOR)


def infer(model: LDA, tokens: Tokens, normalize: bool = True) -> NDArray[np.float64]:
    """Unless normalised, each document's expected topic counts, plus alpha."""
    proportions = model.transform(Corpus(tokens))
    if not normalize:
        proportions *= tokens.doc_totals()[:, None] + model.alpha_.sum()
    return proportions
