"""What the drop-ins for variational methods share: how they fit, and how they infer."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lda_fast._base.errors import LDAWarning
from lda_fast._base.isa import padded
from lda_fast.corpus import Corpus, Stream
from lda_fast.estimator import LDA, Step

# Passes beyond those asked for: at least the first, and on a small corpus up to the second.
LEAST_EXTRA, MOST_EXTRA, EXTRA_TOKENS = 3, 100, 3e6
# Tokens times topics. CVB0 finds better topics than SDM, but takes up to two bytes for each.
MOST_CELLS = 5e8

_built: "WeakKeyDictionary[object, tuple[object, NDArray[Any], LDA]]" = WeakKeyDictionary()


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
    method = "cvb0" if corpus.n_tokens * padded(n_topics) <= MOST_CELLS else "sdm"
    if method == "cvb0" and isinstance(corpus, Stream):
        corpus = Corpus.from_matrix(sparse.vstack([block.to_matrix() for block in corpus.blocks()]))
    n_extra = int(np.clip(math.ceil(EXTRA_TOKENS / corpus.n_tokens), LEAST_EXTRA, MOST_EXTRA))

    def observe(step: Step) -> None:
        if after_pass and step.iteration > n_extra:
            after_pass(step.iteration - n_extra - 1, step)

    model = LDA(n_topics, method=method, n_iter=n_extra + n_passes, progress=False, **settings)
    with without_notes_on_empty_rows():
        return model.fit(corpus, callback=observe)


def model_for(owner: object, topics: object, alpha: Any, build: Callable[[], LDA]) -> LDA:
    """Kept until the owner has other topics or another alpha, and never in its own attributes."""
    known = _built.get(owner)
    if known is None or known[0] is not topics or not np.array_equal(known[1], alpha):
        known = _built[owner] = topics, np.array(alpha), build()
    return known[2]


def unnormalized(model: LDA, counts: Any) -> NDArray[np.float64]:
    """Each document's expected topic counts, plus alpha."""
    lengths = np.asarray(counts.sum(axis=1), np.float64).reshape(-1, 1)
    return np.asarray(model.transform(counts) * (lengths + model.alpha_.sum()))
