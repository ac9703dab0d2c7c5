"""Both kernels of collapsed Gibbs against the enumerated posterior of tiny corpora."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from enumeration import PROBLEMS, SHAPED, STANDARD, corpus_of, passes, priors_of
from lda_fast._base.isa import kernels
from lda_fast._base.threads import Workers
from lda_fast.engines import Job, Start
from lda_fast.priors import Priors


def compiled_sweeps(problem, gibbs, priors):
    """Run chain after chain on one engine, since starting an engine costs far more than a sweep."""
    job = Job(corpus_of(problem), priors, seed=7, exact=True)
    engine = gibbs.start(job, Workers(1, 0), Start())
    grid, kernel, scratch = engine._grid.tokens, engine._sampler, engine._passes.scratch[0]
    engine.step(1, priors)
    packed = engine._passes._priors
    arrays = [engine._passes.totals]
    for table in (engine._docs, engine._words):
        dense = hasattr(table, "cells")
        arrays += [table.cells] if dense else [table._counts, table._spans[:, 1]]
    cursors = np.zeros(4 * problem.n_words, np.int64)
    seeds = iter(range(10**9))

    def sweeps(starts, n_sweeps):
        topics = starts.astype(np.uint16)
        for chain in topics:
            for array in arrays:
                array.fill(0)
            grid.place(0, cursors, chain, problem.n_topics, 0)
            seed = next(seeds)
            for sweep in range(n_sweeps + 1):
                kernel.start_pass(packed, seed, sweep)
                kernel.work(0, *scratch)
            grid.read_topics(0, cursors, chain)
        return topics

    return sweeps


def test_the_reference_gives_the_known_values():
    log_joint = STANDARD.log_joint(STANDARD.all_assignments())
    assert STANDARD.log_joint(np.array([[0, 0, 1, 1, 2, 2]]))[0] == pytest.approx(-13.974887790)
    assert logsumexp(log_joint) == pytest.approx(-7.835697061)
    assert softmax(log_joint)[-1] == pytest.approx(0.080245, abs=1e-6)


@pytest.mark.parametrize("name", PROBLEMS | SHAPED)
def test_kernel_samples_the_posterior(gibbs, name):
    problem = (PROBLEMS | SHAPED)[name]
    assert passes(problem, compiled_sweeps(problem, gibbs, priors_of(problem)))


@pytest.mark.parametrize(
    "fault",
    [None, "token left in the total", "vocabulary off by one", "alpha too large", "never moves"],
)
def test_the_test_catches_planted_faults(fault):
    rng = np.random.default_rng(2)
    passed = passes(STANDARD, lambda topics, n: STANDARD.sweeps(topics, n, rng, fault))
    assert passed == (fault is None)


@pytest.mark.parametrize(("alpha_factor", "beta_factor"), [(1.1, 1), (1, 1.1)])
def test_the_test_catches_a_kernel_with_a_prior_10_percent_off(gibbs, alpha_factor, beta_factor):
    wrong = Priors(STANDARD.alpha * alpha_factor, STANDARD.beta * beta_factor)
    assert not passes(STANDARD, compiled_sweeps(STANDARD, gibbs, wrong))


@pytest.mark.parametrize("n_weights", [1, 5, 16, 17, 40, 100, 1000])
def test_the_draw_is_right_at_every_edge(n_weights):
    rng = np.random.default_rng(n_weights)
    weights = np.zeros(-(-n_weights // 16) * 16, np.float32)
    weights[:n_weights] = 10 ** rng.uniform(-9, 3, n_weights)
    partial = weights.reshape(-1, 16).cumsum(axis=0, dtype=np.float32).ravel()
    by_lane = np.arange(len(weights)).reshape(-1, 16).T.ravel()
    ends = np.cumsum(weights[by_lane], dtype=float) / weights.sum(dtype=float)
    begins = ends - weights[by_lane] / weights.sum(dtype=float)
    edges = np.round(ends * 2**24)[:, None] + np.arange(-3, 4)
    for uniform in np.clip(np.append(edges, [0, 2**24]), 0, 2**24 - 1) / 2**24:
        index = kernels.draw_index(partial, n_weights, uniform)
        assert 0 <= index < n_weights
        place = np.flatnonzero(by_lane == index)[0]
        rounded_over = index == n_weights - 1 and np.abs(ends - uniform).min() < 1e-6
        assert begins[place] - 1e-6 <= uniform <= ends[place] + 1e-6 or rounded_over
