"""The GPU's sampler against known posteriors. Many chains run at once, as parts of one corpus."""

import numpy as np
import pytest
from scipy import sparse, stats

from enumeration import FAILING_P, PROBLEMS, SHAPED, STANDARD, chi_square_p, passes
from lda_fast import Corpus
from lda_fast._base.arrays import starts_of
from lda_fast._base.threads import Workers
from lda_fast.corpus.tokens import Tokens
from lda_fast.engines import Job, Start
from lda_fast.priors import Priors
from reference.gibbs import Problem

pytestmark = pytest.mark.gpu

N_CHAINS = 250
NO_PRIOR = 1e-20  # a word then has no weight in another chain's topics
# Whether the chains share their documents, and the length from which those are long.
WAYS = {"short lists": (False, 2048), "spilled lists": (True, 2048), "long documents": (True, 1)}


def sweeper(words, lengths, n_words, priors):
    """A function from the tokens' topics to those some sweeps later, and the engine."""
    from lda_fast.gpu.engine import GpuEngine

    corpus = Corpus(Tokens(words.astype(np.int32), starts_of(lengths), n_words, None))
    engine = GpuEngine(Job(corpus, priors, seed=7, exact=False), Workers(1, 0), Start())
    numbers = iter(range(1, 10**9))

    def sweeps(topics, n_sweeps):
        engine._sampler.place(topics.astype(np.uint16))
        for _ in range(n_sweeps):
            engine.step(next(numbers), priors)
        return engine.snapshot()["topics"].astype(int)

    return sweeps, engine


def packed_sweeps(problem, way, monkeypatch, alpha_factor=1, beta_factor=1):
    """Each chain has words and topics of its own, so it cannot feel the others."""
    shared, least_long = WAYS[way]
    monkeypatch.setattr("lda_fast.gpu.pieces.LEAST_LONG", least_long)
    chains, n_topics, n_words = np.arange(N_CHAINS)[:, None], problem.n_topics, problem.n_words
    docs = (problem.doc_of + chains * len(problem.docs) * (not shared)).ravel()
    order = np.argsort(docs, kind="stable")
    betas = beta_factor * np.broadcast_to(problem.beta, (n_topics, n_words)).T
    extra = sparse.csr_array(sparse.kron(sparse.eye(N_CHAINS), betas))
    priors = Priors(alpha_factor * np.tile(problem.alpha, N_CHAINS), NO_PRIOR, extra)
    words = (problem.words + chains * n_words).ravel()[order]
    run = sweeper(words, np.bincount(docs), N_CHAINS * n_words, priors)[0]

    def sweeps(starts, n_sweeps):
        topics = starts.reshape(-1, N_CHAINS, len(problem.words)) + chains * n_topics
        for flat in topics.reshape(len(topics), -1):
            flat[order] = run(flat[order], n_sweeps)
        return (topics - chains * n_topics).reshape(starts.shape)

    return sweeps


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", PROBLEMS | SHAPED)
def test_each_way_samples_the_posterior(way, name, monkeypatch):
    problem = (PROBLEMS | SHAPED)[name]
    sweeps = packed_sweeps(problem, way, monkeypatch)
    slower = 5 if way == "long documents" else 1  # small alphas make drawn proportions stick
    assert passes(problem, lambda starts, n: sweeps(starts, n * slower if n > 3 else n))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("factors", [(1.1, 1), (1, 1.1)])
def test_the_test_catches_a_prior_10_percent_off(way, factors, monkeypatch):
    assert not passes(STANDARD, packed_sweeps(STANDARD, way, monkeypatch, *factors))


def single_sweeps(problem):
    priors = Priors.checked(problem.alpha, problem.beta, problem.n_topics)
    run = sweeper(problem.words, np.bincount(problem.doc_of), problem.n_words, priors)[0]
    return lambda starts, n_sweeps: np.array([run(chain, n_sweeps) for chain in starts])


@pytest.mark.parametrize("problem", [STANDARD, SHAPED["unused words"]], ids=["flat", "by word"])
def test_one_chain_at_a_time_samples_the_posterior(problem):
    assert passes(problem, single_sweeps(problem), 5_000)


def test_an_empty_topic_is_drawn_rightly_when_its_gammas_underflow():
    """At beta = 1e-6 an empty topic is all one word, and it takes that word's only token."""
    problem = Problem([[0], [1]], 2, [1e-6, 1], 1e-6)
    moved = single_sweeps(problem)(np.zeros((4_000, 2), int), 1).sum(axis=0)
    assert moved.sum() >= 3_990
    assert stats.binomtest(int(moved[0]), int(moved.sum())).pvalue > FAILING_P


@pytest.mark.parametrize("least_long", [2048, 1])
def test_documents_with_many_topics_follow_the_prior(least_long, monkeypatch):
    """With one word, the posterior is the prior. Here every lane chooses among several topics."""
    monkeypatch.setattr("lda_fast.gpu.pieces.LEAST_LONG", least_long)
    monkeypatch.setattr("lda_fast.gpu.pieces.WARPS_WANTED", 10**12)
    rng, n_docs, length = np.random.default_rng(0), 20_000, 200
    alpha = rng.gamma(1, 0.3, 300) + 0.01
    counts = rng.multinomial(length, rng.dirichlet(alpha, n_docs))
    topics = np.repeat(np.tile(np.arange(300), n_docs), counts.ravel()).reshape(n_docs, length)
    run = sweeper(np.zeros(topics.size), np.full(n_docs, length), 1, Priors(alpha, 1.0))[0]
    start = rng.permuted(topics, axis=1)
    topics = run(start.ravel(), 10).reshape(start.shape)
    assert np.mean(topics == start) < 0.05
    p_values = []
    for k, own in enumerate(alpha):
        expected = n_docs * stats.betabinom.pmf(range(length + 1), length, own, alpha.sum() - own)
        observed = np.bincount((topics == k).sum(axis=1), minlength=length + 1)
        p_values.append(chi_square_p(observed, expected))
    assert min(p_values) * len(p_values) > FAILING_P
    assert stats.kstest(p_values, "uniform").pvalue > FAILING_P


@pytest.mark.parametrize("beta", [0.05, 0.5, 1, 3, 1e4])
def test_a_topics_weights_are_a_dirichlet(beta):
    n_words, n_topics = 20, 20_000
    priors = Priors(np.ones(n_topics), beta)
    run, engine = sweeper(np.zeros(n_topics), [n_topics], n_words, priors)
    run(np.arange(n_topics), 1)
    weights = engine._sampler._weights.get()[:, :n_topics]
    np.testing.assert_allclose(weights.sum(axis=0), 1, rtol=1e-5)
    for word, own in ((0, beta + 1), (7, beta)):
        law = stats.beta(own, n_words * beta + 1 - own)
        least = law.cdf(1e-30)  # anything smaller may have underflowed
        chances = (law.cdf(weights[word][weights[word] > 1e-30]) - least) / (1 - least)
        assert stats.kstest(chances, "uniform").pvalue > FAILING_P
