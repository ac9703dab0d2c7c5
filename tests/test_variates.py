"""The Gamma, Poisson and alias generators against their distributions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from enumeration import FAILING_P, chi_square_p
from lda_fast._base.isa import kernels

N_DRAWS = 1 << 20
TAILS = [1e-5, 1e-4, 1e-3]
QUANTILES = np.concatenate([TAILS, np.arange(1, 100) / 100, 1 - np.array(TAILS)])
LEAST_GAMMA = 2.0**-60


def p_between(edges, draws, distribution):
    edges = np.unique(edges)
    observed = np.bincount(np.searchsorted(edges, draws), minlength=len(edges) + 1)
    expected = np.diff(distribution.cdf(edges), prepend=0, append=1) * len(draws)
    return chi_square_p(observed, expected)


def gammas(shape, singly=False):
    draws = np.empty(N_DRAWS, np.float32)
    kernels.gammas(shape, singly, draws, 1)
    return draws


def gamma_p(draws, shape):
    """Draws that would underflow are zero, and make up the first cell."""
    law = stats.gamma(shape)
    edges = np.concatenate([law.ppf(QUANTILES), 2.0 ** np.arange(-60, 3)]).astype(np.float32)
    return p_between(edges[edges >= LEAST_GAMMA].astype(float), draws, law)


@pytest.mark.parametrize("shape", [1e-5, 1e-3, 0.01, 0.3, 0.999, 1, 1.01, 3, 1000, 1e6])
@pytest.mark.parametrize("singly", [False, True])
def test_gamma(shape, singly):
    draws = gammas(shape, singly)
    assert ((draws == 0) | (draws >= LEAST_GAMMA)).all()
    assert gamma_p(draws, shape) > FAILING_P
    assert abs(stats.spearmanr(draws[1:], draws[:-1]).statistic) < 4.5 / np.sqrt(N_DRAWS)


@pytest.mark.parametrize("shape", [0.01, 3])
def test_a_shape_3_percent_off_is_caught(shape):
    assert gamma_p(gammas(shape * 1.03), shape) < FAILING_P


def test_the_most_extreme_shapes():
    assert np.count_nonzero(gammas(1e-10)) <= 1
    huge = gammas(1e10).astype(float)
    assert (huge.mean(), huge.std()) == (pytest.approx(1e10, 1e-7), pytest.approx(1e5, 0.01))


@pytest.mark.parametrize("rate", [1e-4, 0.01, 1, 1.5, 10, 31, 31.99, 32, 32.01, 33, 1000, 2e9])
def test_poisson(rate):
    draws, law = np.empty(N_DRAWS), stats.poisson(rate)
    kernels.poissons(rate, draws, 1)
    assert (draws == np.floor(draws)).all()
    assert p_between(np.append(law.ppf(QUANTILES), 0), draws, law) > FAILING_P


def test_a_rate_of_zero_gives_zero():
    kernels.poissons(0, draws := np.ones(1000), 1)
    assert not draws.any()


@given(
    seed=st.integers(0, 2**32),
    n=st.sampled_from([1, 2, 3, 17, 1000, 65_535]),
    spread=st.sampled_from([0, 1e-7, 1, 30]),
    zeros=st.sampled_from([0, 0.5, 0.99]),
)
def test_alias(seed, n, spread, zeros):
    rng = np.random.default_rng(seed)
    weights = (10 ** rng.uniform(-spread, 0, n) * (rng.random(n) >= zeros)).astype(np.float32)
    weights[rng.integers(n)] = 1
    room, draws = np.empty((2, n), np.uint64), np.empty(100_000, np.int64)
    kernels.alias_draws(weights, room, draws, seed)
    shares = weights.astype(float) / weights.sum(dtype=float)
    assert (weights[draws] > 0).all()
    cells = np.arange(n) * min(n, 50) // n
    observed = np.bincount(cells[draws], minlength=cells[-1] + 1)
    assert chi_square_p(observed, np.bincount(cells, shares) * len(draws)) > FAILING_P / 60

    table = room[0].view([("chance", "f4"), ("own", "u2"), ("other", "u2")])
    chance = table["chance"].astype(float)
    implied = np.bincount(table["own"], chance, n) + np.bincount(table["other"], 1 - chance, n)
    np.testing.assert_allclose(implied / n, shares, rtol=1e-3, atol=1e-6 / n)
