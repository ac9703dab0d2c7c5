"""The grid is an approximation; these tests bound it, and hold its balance."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import synthetic
from lda_fast import LDA, Corpus
from lda_fast.engines import Job
from lda_fast.engines.census import Census
from lda_fast.engines.gibbs_plan import plan_gibbs
from lda_fast.engines.grid import group_words
from lda_fast.priors import Priors


@pytest.mark.parametrize(("n_docs", "length"), [(2_500, 80), (33_000, 6)], ids=["long", "short"])
def test_the_grid_predicts_as_well_as_the_exact_sampler(gibbs, n_docs, length):
    counts = synthetic(n_docs, length, 500, 10, alpha=0.1)[0]
    train, test = counts[: n_docs * 9 // 10], counts[n_docs * 9 // 10 :]

    def mean_perplexity(exact):
        settings = {"method": gibbs, "n_iter": 60, "exact": exact}
        models = [LDA(40, random_state=seed, **settings).fit(train) for seed in range(3)]
        return np.mean([model.perplexity(test) for model in models])

    assert mean_perplexity(False) == pytest.approx(mean_perplexity(True), rel=0.01)


@pytest.mark.parametrize("n_topics", [20, 40, 150])
def test_the_grid_keeps_the_exact_samplers_equilibrium(gibbs, n_topics):
    """With no topics to find, a chain mixes at once, so its mean likelihood is known closely."""
    counts = synthetic(4_000, 50, 2_000, 1, beta=0.3)[0]
    alpha = np.linspace(0.05, 1, n_topics)

    def likelihood_and_shares(exact):
        settings = {"alpha": alpha, "beta": 1, "priors": "fixed", "n_iter": 100, "random_state": 0}
        model = LDA(n_topics, method=gibbs, exact=exact, **settings).fit(counts)
        return np.mean([r["log_likelihood"] for r in model.history_[6:]]), model.topic_shares_

    (grid, grid_shares), (exact, exact_shares) = map(likelihood_and_shares, (False, True))
    assert grid == pytest.approx(exact, rel=0.002)
    assert np.abs(grid_shares - exact_shares).sum() / 2 < 0.03


@given(seed=st.integers(0, 999), n_words=st.integers(1, 20_000), n_groups=st.integers(1, 64))
def test_word_groups_are_as_even_as_the_commonest_word_allows(seed, n_words, n_groups):
    counts = np.random.default_rng(seed).permutation(10**6 // np.arange(1, n_words + 1))
    loads = np.bincount(group_words(counts, n_groups), counts, n_groups)
    assert len(loads) == n_groups
    assert loads.max() <= 1.34 * max(counts.max(), counts.sum() / n_groups)


def test_the_kernel_follows_the_number_of_topics_and_the_shape():
    def plan(counts, n_topics):
        corpus = Corpus.from_matrix(counts)
        job = Job(corpus, Priors(np.ones(n_topics), 0.01), 0, False)
        return plan_gibbs(job, Census.of(corpus.tokens), "auto")

    short_docs, books = synthetic(2_500, 80, 500)[0], synthetic(10, 20_000, 5_000, beta=5)[0]
    assert not plan(short_docs, 100).sparse
    assert plan(short_docs, 1_000).sparse
    assert plan(short_docs, 1_000).by_word
    assert plan(short_docs, 1_000).n_groups > 1
    assert not plan(books, 1_000).by_word
    assert plan([[1, 2]], 10).exact


def test_the_grid_holds_with_few_words_and_tiny_topics(gibbs):
    counts = synthetic(900, 50, 50, 10, alpha=0.1, beta=0.1)[0]
    grid, exact = (
        LDA(1000, method=gibbs, exact=exact, priors="fixed", n_iter=100, random_state=0)
        .fit(counts[:600])
        .perplexity(counts[600:])
        for exact in (False, True)
    )
    assert grid == pytest.approx(exact, rel=0.01)
