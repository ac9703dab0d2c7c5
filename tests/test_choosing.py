"""Several fits side by side: choose_k, alignment, stability and R-hat."""

import numpy as np
import pytest

from helpers import fixed, synthetic
from lda_fast import Frame, choose_k, r_hat, stability
from lda_fast.estimator.choice import _recommend
from lda_fast.evaluation.stability import r_hat as r_hat_of


@pytest.mark.parametrize(
    ("n_topics", "candidates"), [(3, range(2, 7)), (8, range(6, 12)), (20, (5, 10, 20, 40))]
)
def test_choose_k_finds_the_true_number(n_topics, candidates):
    choice = choose_k(synthetic(1000, n_topics=n_topics)[0], candidates)
    assert choice.n_topics == n_topics
    assert f"Use {n_topics} topics" in repr(choice)
    assert choice.table["n_topics"].tolist() == list(candidates)


def test_the_choice_does_not_depend_on_the_threads(texts):
    settings = {"n_iter": 20, "priors": "fixed", "n_seeds": 2}
    one, three = (choose_k([*texts, ""], [1, 2], n_jobs=n, **settings) for n in (1, 3))
    assert (one.n_topics, one.table.to_dict()) == (2, three.table.to_dict())


@pytest.mark.parametrize(
    ("coherence", "expected", "reason"),
    [([0.05, 0.048, 0.02], 20, "still falling at 40"), ([-0.3, -0.2, -0.1], 40, "try more")],
)
def test_coherence_decides_while_perplexity_falls(coherence, expected, reason):
    columns = {"perplexity": [9, 8, 7], "coherence": coherence, "stability": [np.nan] * 3}
    table = Frame({k: np.array(v) for k, v in (columns | {"n_topics": [10, 20, 40]}).items()})
    assert _recommend(table)[0] == expected
    assert reason in _recommend(table)[1]


def test_too_little_to_choose_from(texts):
    with pytest.raises(ValueError, match="at least 20 that have words"):
        choose_k(texts[:5])
    with pytest.raises(ValueError, match="at least two numbers"):
        choose_k(texts, [3, 3])


def test_alignment_undoes_a_renumbering():
    counts, order = synthetic()[0], np.array([3, 0, 4, 1, 2])
    model = fixed(5, average=False).fit(counts)
    other = fixed(5, n_iter=0, init=order[np.concatenate(model.token_topics_)]).fit(counts)
    table = model.align(other)
    assert table["other_topic"].tolist() == order.tolist()
    np.testing.assert_allclose(table["similarity"], 1, atol=1e-5)
    assert sorted(model.align(fixed(3).fit(counts))["other_topic"]) == [-1, -1, 0, 1, 2]


def test_true_topics_are_stable_and_their_chains_agree():
    counts = synthetic()[0]
    right, wrong = (
        [fixed(k, n_iter=400, random_state=s).fit(counts) for s in range(3)] for k in (5, 15)
    )
    assert stability(right).min() > 0.99 > 0.8 > stability(wrong).min()
    assert r_hat(right).keys() == {"log_likelihood"}
    assert r_hat(right)["log_likelihood"] < 1.1
    for models, message in [
        (right[:1], "at least two"),
        ([right[0], right[0]], "seed of their own"),
        ([right[0], wrong[1]], "number of topics"),
        ([right[1], fixed(5).fit(counts)], "same number of passes"),
    ]:
        with pytest.raises(ValueError, match=message):
            r_hat(models)


def test_r_hat_sees_a_shift_a_drift_and_a_wider_chain():
    chains = np.random.default_rng(0).normal(size=(4, 500))
    one = np.array([[1], [0], [0], [0]])
    assert r_hat_of(chains) < 1.01
    for bad in (chains + one, chains + np.linspace(0, 2, 500), chains * (1 + 3 * one)):
        assert r_hat_of(bad) > 1.08


def test_the_fewest_topics_can_be_the_choice():
    assert "try fewer" in choose_k(synthetic(n_topics=3)[0], [3, 6], n_seeds=1).reason


def test_topics_that_were_never_learned_are_not_stable():
    counts = synthetic()[0]
    models = [fixed(5, n_iter=0, init="random", random_state=s).fit(counts) for s in range(2)]
    assert stability(models).max() < 0.3


def test_r_hat_of_chains_that_do_not_move():
    assert r_hat_of(np.ones((2, 8))) == 1
    assert r_hat_of(np.ones((2, 8)) * [[1], [2]]) == np.inf
