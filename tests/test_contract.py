"""What every engine promises."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse

from helpers import (
    assert_rows_are_distributions,
    assert_same_fit,
    fixed,
    on_the_grid,
    synthetic,
)
from lda_fast import LDA, Corpus, LDAWarning
from lda_fast._base.threads import Workers
from lda_fast.engines import Job
from lda_fast.evaluation import log_joint
from lda_fast.priors import Priors
from reference.gibbs import polya


def assert_counts_follow_the_topics(corpus, n_topics, method, priors, n_sweeps=3, exact=False):
    with Workers(3, 10**9) as workers:
        engine = method.start(Job(corpus, n_topics, 0, exact), workers, {})
        for sweep in range(1, n_sweeps + 1):
            engine.step(sweep, priors)
        topics, counts, summary = engine.snapshot()["topics"], engine.counts(), engine.summarize()
        totals = engine._group_totals[(engine._grid.n_groups - 1) % 4].sum(axis=0)
    docs = np.repeat(np.arange(len(corpus)), corpus.doc_lengths)
    tables = []
    for table, rows in zip(counts, (docs, corpus.tokens.words), strict=True):
        tables.append(np.zeros(table.shape, int))
        np.add.at(tables[-1], (rows, topics), 1)
        np.testing.assert_array_equal(sparse.csr_array(table).toarray(), tables[-1])
    np.testing.assert_array_equal(totals[:n_topics], tables[0].sum(axis=0))
    betas = np.full(corpus.n_words, priors.beta)
    expected = polya(tables[0], priors.alpha) + polya(tables[1].T, betas)
    assert log_joint(summary, priors) == pytest.approx(expected, rel=1e-6, abs=1e-4)


@pytest.mark.parametrize("n_topics", [1, 2, 16, 17, 24, 25, 48, 60, 75, 96, 100, 128, 129, 257])
def test_counts_follow_the_topics_on_the_grid(method, n_topics):
    priors = Priors(np.full(n_topics, 0.1), 0.01)
    assert_counts_follow_the_topics(Corpus.from_matrix(on_the_grid()), n_topics, method, priors)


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
    method, seed, n_docs, n_words, n_tokens, n_topics, alpha, beta
):
    rng = np.random.default_rng(seed)
    cells = np.outer(rng.dirichlet(np.full(n_docs, 0.3)), rng.dirichlet(np.full(n_words, 0.3)))
    counts = rng.multinomial(n_tokens, cells.ravel() / cells.sum()).reshape(cells.shape)
    priors = Priors(np.full(n_topics, float(alpha)), beta)
    assert_counts_follow_the_topics(Corpus.from_matrix(counts), n_topics, method, priors)


@pytest.mark.parametrize("exact", [False, True])
def test_counts_above_16_bits_are_exact(method, exact):
    corpus = Corpus.from_matrix([[140_000, 1, 0], [3, 0, 70_000]])
    for n_topics in (1, 2, 40):
        priors = Priors(np.full(n_topics, 0.1), 0.01)
        assert_counts_follow_the_topics(corpus, n_topics, method, priors, exact=exact)


def test_counts_survive_very_many_sweeps(method):
    corpus = Corpus.from_matrix(synthetic(20, 10, 15)[0])
    priors = Priors(np.full(40, 1e-4), 1e-6)
    assert_counts_follow_the_topics(corpus, 40, method, priors, n_sweeps=5_000)


@pytest.mark.parametrize("n_topics", [12, 70])
def test_any_number_of_threads_gives_the_same_bits(method, n_topics):
    first, *others = (
        LDA(n_topics, method=method, n_iter=15, n_jobs=n, random_state=0).fit(on_the_grid())
        for n in (1, 2, 7)
    )
    for other in others:
        assert_same_fit(first, other)


def test_the_seed_decides_the_result(method):
    counts = synthetic()[0]
    drawn = fixed(5, method=method, random_state=None).fit(counts)
    assert_same_fit(drawn, fixed(5, method=method, random_state=drawn.seed_).fit(counts))
    zero, one = (fixed(5, method=method, random_state=seed).fit(counts) for seed in (0, 1))
    assert zero.seed_ == 0
    assert not np.array_equal(zero.topic_word_, one.topic_word_)


@pytest.mark.parametrize("stop", [7, 10, 17])
def test_a_resumed_checkpoint_equals_an_unbroken_run(method, stop, tmp_path):
    counts, path = on_the_grid(), tmp_path / "run.lda"
    model = LDA(40, method=method, n_iter=20, random_state=0)

    def crash(step):
        if step.iteration > stop:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model.fit(counts, checkpoint=path, checkpoint_every=stop, callback=crash)
    loaded = LDA.load(path)
    assert loaded.n_iter_ == stop
    assert_same_fit(loaded.resume(counts), model.fit(counts))


@pytest.mark.parametrize("first", [7, 10])
def test_training_further_equals_a_longer_run(method, first, tmp_path):
    counts = on_the_grid()
    LDA(40, method=method, n_iter=first, random_state=0).fit(counts).save(tmp_path / "model")
    continued = LDA.load(tmp_path / "model").resume(counts, n_iter=20)
    assert_same_fit(continued, LDA(40, method=method, n_iter=20, random_state=0).fit(counts))


def test_the_true_topics_are_found(method):
    counts, truth = synthetic()
    model = LDA(8, method=method, n_iter=200, random_state=0).fit(counts)
    distances = np.abs(truth[:, None] - model.topic_word_).sum(axis=2) / 2
    assert distances.min(axis=1).max() < 0.1


@pytest.mark.parametrize("row", [0, 1, 2])
def test_an_empty_document_keeps_its_row_and_gets_the_prior(method, row):
    counts = np.insert([[2, 1], [1, 3]], row, 0, axis=0)
    with pytest.warns(LDAWarning, match="1 of 3 documents") as warnings:
        model = fixed(2, method=method, alpha=[1, 3]).fit(counts)
    assert [warning.filename for warning in warnings] == [__file__]
    assert_rows_are_distributions(model.doc_topic_, (3, 2))
    np.testing.assert_allclose(model.doc_topic_[row], [0.25, 0.75])
    model.transform(np.ones((3, 2)))
    np.testing.assert_allclose(model.transform(counts)[row], [0.25, 0.75])
    assert [len(topics) for topics in model.token_topics_] == counts.sum(axis=1).tolist()


@pytest.mark.parametrize(("counts", "n_topics"), [([[1]], 2), ([[2, 1], [0, 1]], 50)])
def test_more_topics_and_threads_than_tokens(method, counts, n_topics):
    model = fixed(n_topics, method=method, average=False, n_jobs=8).fit(counts)
    assert_rows_are_distributions(model.topic_word_, (n_topics, len(counts[0])))
    unused = np.setdiff1d(np.arange(n_topics), np.concatenate(model.token_topics_))
    assert len(unused) > 0
    np.testing.assert_allclose(model.topic_word_[unused], 1 / len(counts[0]))


def test_one_topic_gives_the_smoothed_word_frequencies(method):
    model = fixed(1, method=method, beta=0.5).fit([[2, 1, 0], [4, 0, 0]])
    np.testing.assert_allclose(model.topic_word_, [np.array([6.5, 1.5, 0.5]) / 8.5])
    np.testing.assert_array_equal(model.doc_topic_, [[1], [1]])


@pytest.mark.parametrize("n_topics", [256, 257, 10_000, 65_535])
def test_the_last_topic_is_reached_and_never_wraps(method, n_topics):
    alpha = np.full(n_topics, 1e-8)
    alpha[-1] = 100
    model = fixed(n_topics, method=method, alpha=alpha, beta=10, n_iter=5).fit([[1, 1], [1, 1]])
    assert np.concatenate(model.token_topics_).tolist() == [n_topics - 1] * 4
    assert model.transform([[1, 0]]).argmax() == n_topics - 1


def test_token_topics_come_back_in_the_order_given(method):
    rng = np.random.default_rng(0)
    docs = [[f"w{w}" for w in rng.zipf(1.3, n) % 500] for n in rng.integers(1, 300, 1500)]
    start = [rng.integers(0, 9, len(doc)) for doc in docs]
    model = fixed(9, method=method, init=start, n_iter=0).fit(docs)
    for given_topics, returned in zip(start, model.token_topics_, strict=True):
        np.testing.assert_array_equal(given_topics, returned)
    ids = [model.vocabulary_.index(word) for doc in docs[:20] for word in doc]
    assert (model.topic_word_[np.concatenate(start[:20]), ids] > 0.02 / len(docs) / 20).all()


def test_estimates_are_the_mean_of_the_late_counts(method):
    counts, samples = synthetic()[0], []
    fixed(5, method=method, average=False).fit(counts, callback=lambda s: samples.append(s.model()))
    averaged = fixed(5, method=method).fit(counts)
    late = np.mean([sample.doc_topic_ for sample in samples[14:]], axis=0)
    np.testing.assert_allclose(averaged.doc_topic_, late, rtol=1e-12)
    word_topic = np.zeros((counts.shape[1], 5))
    words = np.repeat(counts.indices, counts.data)
    for sample in samples[14:]:
        np.add.at(word_topic, (words, np.concatenate(sample.token_topics_)), 1 / 6)
    expected = (word_topic + 0.01) / (word_topic + 0.01).sum(axis=0)
    np.testing.assert_allclose(averaged.topic_word_, expected.T, rtol=1e-9)
