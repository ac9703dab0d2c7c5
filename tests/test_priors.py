import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from helpers import synthetic
from lda_fast import LDA, LDAWarning
from lda_fast.priors import CountSummary, Histogram, MinkaLearner, Priors
from lda_fast.priors.minka import ALPHA_BOUNDS, RATE, SHAPE, fixed_point_step
from reference.gibbs import polya


def histogram(table):
    rows, columns = np.nonzero(table)
    return Histogram(columns, table[rows, columns], np.ones(len(rows), int))


def summary_of(table):
    """The same table stands for the documents by topics, and for the topics by words."""
    table = np.array(table)
    totals = Histogram.of(table.sum(axis=1))
    return CountSummary(histogram(table), totals, histogram(table).pooled(), totals, table.shape[1])


def objective(values, table):
    hyperprior = np.sum((SHAPE - 1) * np.log(values) - RATE * values)
    return polya(table, np.broadcast_to(values, table.shape[1])) + hyperprior


def random_table(seed, n_rows, alpha):
    rng = np.random.default_rng(seed)
    return rng.multinomial(rng.integers(1, 200, n_rows), rng.dirichlet(alpha, n_rows))


def converged(learner, summary, n_updates=600):
    priors = Priors(np.full(summary.n_words, 0.1), 0.01)
    for _ in range(n_updates):
        priors = learner.update(priors, summary)
    return priors


@given(seed=st.integers(0, 9999), start=st.floats(1e-5, 50), symmetric=st.booleans())
def test_a_step_never_lowers_the_objective(seed, start, symmetric):
    table = random_table(seed, 8, [0.1, 0.5, 2])
    summary = summary_of(table)
    cells, n_tied = (summary.word_topic, 3) if symmetric else (summary.doc_topic, 1)
    values = np.full(3 // n_tied, start)
    stepped = fixed_point_step(values, n_tied, cells, summary.doc_lengths)
    assert objective(stepped, table) >= objective(values, table) - 1e-9


@pytest.mark.parametrize("symmetric", [False, True])
def test_the_fixed_point_is_the_maximum(symmetric):
    table = random_table(0, 300, [0.1, 0.3, 0.9, 0.2])

    def maximum(n_values):
        best = optimize.minimize(lambda x: -objective(np.exp(x), table), np.zeros(n_values))
        return np.exp(best.x)

    learner, summary = MinkaLearner(symmetric), summary_of(table)
    priors = converged(learner, summary)
    np.testing.assert_allclose(
        priors.alpha, np.resize(maximum(1 if symmetric else 4), 4), rtol=1e-3
    )
    assert priors.beta == pytest.approx(maximum(1)[0], rel=1e-3)
    assert learner.undetermined(priors, summary) == []


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize(
    ("table", "undetermined"),
    [
        ([[3, 1, 0], [1, 3, 0], [4, 0, 0]], False),
        ([[2, 2, 2]] * 3, True),
        ([[4, 0, 0], [0, 4, 0], [0, 0, 4]], True),
        ([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 0]], True),
    ],
    ids=["unused topic", "no spread", "one topic each", "one token each"],
)
def test_degenerate_counts_stay_bounded(symmetric, table, undetermined):
    learner, summary = MinkaLearner(symmetric), summary_of(table)
    priors = converged(learner, summary)
    assert ((priors.alpha > ALPHA_BOUNDS[0]) & (priors.alpha < 10)).all()
    assert 1e-4 < priors.beta <= 1
    assert ("alpha" in learner.undetermined(priors, summary)) == undetermined


def test_one_token_documents_stay_bounded_and_warn():
    counts = np.eye(30, dtype=int)[np.arange(600) % 30]
    with pytest.warns(LDAWarning, match="do not determine") as warnings:
        model = LDA(4, n_iter=1000, random_state=0).fit(counts)
    assert "alpha" in str(warnings[0].message)
    assert model.beta_ <= 1
    assert 1e-3 < model.alpha_.sum() < 10


def test_a_fit_recovers_the_priors_and_leaves_the_arguments_alone():
    truth, start = (0.1, 0.2, 0.4, 0.8), np.full(4, 0.1)
    model = LDA(4, alpha=start, n_iter=400, random_state=0)
    model.fit(synthetic(1500, 80, 500, 4, alpha=truth)[0])
    np.testing.assert_allclose(np.sort(model.alpha_), truth, rtol=0.15)
    assert model.beta_ == pytest.approx(0.05, rel=0.25)
    assert (model.alpha.tolist(), model.beta) == ([0.1] * 4, 0.01)


def test_symmetric_and_fixed_priors():
    counts = synthetic()[0]
    symmetric = LDA(5, priors="optimize_symmetric", n_iter=30, random_state=0).fit(counts)
    assert np.ptp(symmetric.alpha_) == 0
    assert symmetric.alpha_[0] != 0.1
    kept = LDA(5, priors="fixed", alpha=10, beta=0.3, n_iter=30).fit(counts)
    assert (kept.alpha_.tolist(), kept.beta_) == ([10] * 5, 0.3)
