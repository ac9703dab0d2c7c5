"""Every threaded kernel on three threads, briefly enough to run under ThreadSanitizer."""

import numpy as np
import pytest

from helpers import assert_same_fit, on_the_grid
from lda_fast import LDA


def fits(**settings):
    return (LDA(20, n_jobs=n, random_state=0, **settings).fit(on_the_grid()) for n in (1, 3))


def test_passes(method):
    assert_same_fit(*fits(method=method, n_iter=2, init="random", priors="fixed"))


def test_passes_with_seed_words(cpu_sampler):
    assert_same_fit(*fits(method=cpu_sampler, n_iter=1, init="random", seed_words={"first": ["7"]}))


def test_a_warm_start():
    assert_same_fit(*fits(n_iter=0))


@pytest.mark.filterwarnings("ignore:Coherence met")
@pytest.mark.parametrize("use", ["transform", "perplexity", "log_likelihood", "coherence"])
def test_using_a_model(use):
    one, three = (getattr(model, use) for model in fits(n_iter=1, init="random"))
    counts = on_the_grid()[np.arange(7500 if use == "coherence" else 2000) % 2500]
    np.testing.assert_array_equal(one(counts), three(counts))
