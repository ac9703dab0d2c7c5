"""What the samplers promise beyond the contract."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse

from helpers import (
    assert_finds,
    assert_rows_are_distributions,
    assert_same_fit,
    fixed,
    on_the_grid,
    synthetic,
)
from lda_fast import LDA, Corpus, Gibbs
from lda_fast._base.threads import Workers
from lda_fast.engines import Distant, Job, Start
from lda_fast.evaluation import log_joint
from lda_fast.priors import Priors
from reference.gibbs import polya


def starter_of(sampler):
    if LDA(1).device == "cpu":
        return sampler.start
    from lda_fast.gpu.engine import GpuEngine

    return GpuEngine


def assert_counts_follow_the_topics(corpus, n_topics, sampler, priors, n_sweeps=3, exact=False):
    with Workers(3, 10**9) as workers:
        engine = starter_of(sampler)(
            Job(corpus, priors, 0, exact and isinstance(sampler, Gibbs)), workers, Start()
        )
        for sweep in range(1, n_sweeps + 1):
            engine.step(sweep, priors)
        topics, counts = engine.snapshot()["topics"], engine.counts(priors)
        summary = engine.summarize(priors)
    docs = np.repeat(np.arange(len(corpus)), corpus.doc_lengths)
    tables = []
    counts = [own.fetched() if isinstance(own, Distant) else own for own in counts]
    for table, rows in zip(counts, (docs, corpus.tokens.words), strict=True):
        tables.append(np.zeros(table.shape, int))
        np.add.at(tables[-1], (rows, topics), 1)
        np.testing.assert_array_equal(sparse.csr_array(table).toarray(), tables[-1])
    if isinstance(sampler, Gibbs):
        totals = engine._passes.totals[(engine._grid.n_groups - 1) % 4].sum(axis=0)
        np.testing.assert_array_equal(totals[:n_topics], tables[0].sum(axis=0))
    betas = np.full(corpus.n_words, priors.beta)
    expected = polya(tables[0], priors.alpha) + polya(tables[1].T, betas)
    assert log_joint(summary, priors) == pytest.approx(expected, rel=1e-6, abs=1e-4)


@pytest.mark.parametrize("n_topics", [1, 2, 16, 17, 24, 25, 48, 60, 75, 96, 100, 128, 129, 257])
def test_counts_follow_the_topics_on_the_grid(sampler, n_topics):
    priors = Priors(np.full(n_topics, 0.1), 0.01)
    assert_counts_follow_the_topics(Corpus.from_matrix(on_the_grid()), n_topics, sampler, priors)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    seed=st.integers(0, 2**32),
    n_docs=st.integers(1, 300),
    n_words=st.integers(1, 300),
    n_tokens=st.sampled_from([1, 30, 2_000, 25_000, 200_000]),
    n_topics=st.integers(1, 300),
    alpha=st.sampled_from([1e-10, 0.01, 10, 1e4]),
    beta=st.sampled_from([1e-10, 0.01, 10]),
)
def test_counts_follow_the_topics_at_any_shape(
    sampler, seed, n_docs, n_words, n_tokens, n_topics, alpha, beta
):
    rng = np.random.default_rng(seed)
    cells = np.outer(rng.dirichlet(np.full(n_docs, 0.3)), rng.dirichlet(np.full(n_words, 0.3)))
    counts = rng.multinomial(n_tokens, cells.ravel() / cells.sum()).reshape(cells.shape)
    priors = Priors(np.full(n_topics, float(alpha)), beta)
    assert_counts_follow_the_topics(Corpus.from_matrix(counts), n_topics, sampler, priors)


@pytest.mark.parametrize("exact", [False, True])
def test_counts_above_16_bits_are_exact(sampler, exact):
    corpus = Corpus.from_matrix([[140_000, 1, 0], [3, 0, 70_000]])
    for n_topics in (1, 2, 40):
        priors = Priors(np.full(n_topics, 0.1), 0.01)
        assert_counts_follow_the_topics(corpus, n_topics, sampler, priors, exact=exact)


def test_counts_survive_very_many_sweeps(sampler):
    corpus = Corpus.from_matrix(synthetic(20, 10, 15)[0])
    priors = Priors(np.full(40, 1e-4), 1e-6)
    assert_counts_follow_the_topics(corpus, 40, sampler, priors, n_sweeps=5_000)


@pytest.mark.parametrize(("counts", "n_topics"), [([[1]], 2), ([[2, 1], [0, 1]], 50)])
def test_more_topics_and_threads_than_tokens(sampler, counts, n_topics):
    model = fixed(n_topics, method=sampler, average=False, n_jobs=8).fit(counts)
    assert_rows_are_distributions(model.topic_word_, (n_topics, len(counts[0])))
    unused = np.setdiff1d(np.arange(n_topics), np.concatenate(model.token_topics_))
    assert len(unused) > 0
    np.testing.assert_allclose(model.topic_word_[unused], 1 / len(counts[0]))


@pytest.mark.parametrize("n_topics", [256, 257, 10_000, 65_535])
def test_the_last_topic_is_reached_and_never_wraps(sampler, n_topics):
    alpha = np.full(n_topics, 1e-8)
    alpha[-1] = 100
    model = fixed(n_topics, method=sampler, alpha=alpha, beta=10, n_iter=5).fit([[1, 1], [1, 1]])
    assert np.concatenate(model.token_topics_).tolist() == [n_topics - 1] * 4
    assert model.transform([[1, 0]]).argmax() == n_topics - 1


def test_token_topics_come_back_in_the_order_given(sampler):
    rng = np.random.default_rng(0)
    docs = [[f"w{w}" for w in rng.zipf(1.3, n) % 500] for n in rng.integers(1, 300, 1500)]
    start = [rng.integers(0, 9, len(doc)) for doc in docs]
    model = fixed(9, method=sampler, init=start, n_iter=0).fit(docs)
    for given_topics, returned in zip(start, model.token_topics_, strict=True):
        np.testing.assert_array_equal(given_topics, returned)
    ids = [model.vocabulary_.index(word) for doc in docs[:20] for word in doc]
    assert (model.topic_word_[np.concatenate(start[:20]), ids] > 0.02 / len(docs) / 20).all()


def test_estimates_are_the_mean_of_the_late_counts(sampler):
    counts, samples = synthetic()[0], []
    fixed(5, method=sampler, average=False).fit(
        counts, callback=lambda s: samples.append(s.model())
    )
    averaged = fixed(5, method=sampler).fit(counts)
    late = np.mean([sample.doc_topic_ for sample in samples[10:]], axis=0)
    np.testing.assert_allclose(averaged.doc_topic_, late, rtol=1e-12)
    word_topic = np.zeros((counts.shape[1], 5))
    words = np.repeat(counts.indices, counts.data)
    for sample in samples[10:]:
        np.add.at(word_topic, (words, np.concatenate(sample.token_topics_)), 1 / 10)
    expected = (word_topic + 0.01) / (word_topic + 0.01).sum(axis=0)
    np.testing.assert_allclose(averaged.topic_word_, expected.T, rtol=1e-9)


def test_a_warm_start_is_ahead_of_a_random_one():
    counts = synthetic(2800, 80, 1500, 12)[0]
    warm, cold = (
        LDA(12, init=init, n_iter=5, random_state=0).fit(counts[:2500]).perplexity(counts[2500:])
        for init in ("auto", "random")
    )
    assert warm < 0.8 * cold


@pytest.mark.parametrize("method", ["gibbs", "polya_urn"])
def test_the_default_passes_fall_as_a_sweep_costs_more(method):
    def planned(n_topics, **settings):
        model = LDA(n_topics, method=method, priors="fixed", random_state=0, **settings)
        seen = []
        model.fit(counts, callback=lambda step: seen.append(step.n_iter) or True)
        return seen[0]

    counts = sparse.vstack([on_the_grid()] * 4)
    assert planned(20) > planned(100) > planned(500) >= 80
    assert planned(100, init="random") == 500


def test_fixed_priors_are_never_annealed():
    counts = on_the_grid()
    start = fixed(12, n_iter=0).fit(counts).token_topics_
    assert_same_fit(fixed(12, n_iter=3).fit(counts), fixed(12, n_iter=3, init=start).fit(counts))


def test_the_true_topics_are_found_among_spare_ones(sampler):
    counts, truth = synthetic()
    n_iter = 200 if isinstance(sampler, Gibbs) else 500  # the others mix more slowly
    assert_finds(LDA(8, method=sampler, n_iter=n_iter, random_state=0).fit(counts), truth)


@pytest.mark.parametrize("seed", range(3))
def test_a_warm_start_puts_the_topics_in_the_order_of_alpha(seed):
    alpha = (0.8, 0.1, 0.4, 0.2)
    model = fixed(4, alpha=alpha, n_iter=0, random_state=seed)
    model.fit(synthetic(1500, 80, 500, 4, alpha)[0])
    assert (model.topic_shares_.argmax(), model.topic_shares_.argmin()) == (0, 1)
