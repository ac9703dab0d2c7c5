"""The partially collapsed samplers: one against the posterior, and the urns against a twin."""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from scipy import sparse, stats

from enumeration import FAILING_P, PROBLEMS, SHAPED, STANDARD, corpus_of, passes
from helpers import assert_same_fit, fixed, peak_bytes, synthetic
from lda_fast import LDA, PartialGibbs, PolyaUrn
from lda_fast._base.threads import Workers
from lda_fast.engines import Job
from lda_fast.engines.census import Census
from lda_fast.engines.partial import PartialEngine
from lda_fast.engines.partial_plan import plan_sweep
from lda_fast.priors import Priors
from reference.gibbs import Problem

# The kernel, and how many words go by word.
WAYS = {
    "dense": ("dense", 9),
    "by document": ("sparse", 0),
    "by word": ("sparse", 9),
    "both": ("sparse", 1),
}
EVERY_FLIGHT = Problem([[0, 0], [0, 1], *[[0]] * 5, [0, 1]], 2, [0.4, 0.7], 0.5)


class Inline(Workers):
    """Spares the many tiny sweeps the cost of sharing tasks out."""

    def share(self, task, n_tasks, scratch):
        return [task(i, scratch[0]) for i in range(n_tasks)]


def compiled_sweeps(problem, way, rule="dirichlet", workers=None, beta=None):
    """Chain after chain on one engine. With `workers`, each word and document is a task."""
    corpus, (kernel, n_frequent) = corpus_of(problem), WAYS[way]
    priors = Priors.checked(problem.alpha, beta or problem.beta, problem.n_topics)
    plan = plan_sweep(Census.of(corpus.tokens), priors, "dirichlet", kernel)
    n_frequent = min(n_frequent, len(plan.ranked_counts))
    plan = replace(plan, rule=rule, n_frequent=n_frequent, frequent_parts=[(0, n_frequent)])
    if workers:
        words, docs = ([(i, i + 1) for i in range(n)] for n in (corpus.n_words, len(corpus)))
        plan = replace(plan, doc_groups=docs, word_parts=words, frequent_parts=words[:n_frequent])
    job = Job(corpus, priors, seed=7, exact=False)
    engine = PartialEngine(job, corpus.tokens, plan, None, workers or Inline(1, 0))
    numbers = count(1)
    orders = engine._docs.orders

    def sweeps(starts, n_sweeps):
        topics = starts.astype(np.uint16)
        doc_topics = problem.counts(starts)[0][:, np.argsort(orders.doc_ranks)]
        for chain, doc_topic in zip(topics, doc_topics, strict=True):
            cursors = orders._word_starts[:-1]
            for first, last in plan.doc_groups:
                cursors = cursors.copy()
                orders.tokens.place(first, last, cursors, chain, problem.n_topics, 0)
            if plan.dense:
                engine._docs._table.counts()[:] = doc_topic
            for _ in range(n_sweeps):
                engine.step(next(numbers), priors)
            orders.tokens.read_topics(orders._word_starts[:-1].copy(), chain)
        return topics

    return sweeps


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("problem", [STANDARD, EVERY_FLIGHT], ids=["standard", "every flight"])
def test_each_way_samples_the_posterior(way, problem):
    assert passes(problem, compiled_sweeps(problem, way), 30_000)


@pytest.mark.parametrize("way", ["dense", "both"])
@pytest.mark.parametrize("name", ["smoothing dominates", "two blocks of lanes", *SHAPED])
def test_at_other_priors_and_widths(way, name):
    problem = (PROBLEMS | SHAPED)[name]
    assert passes(problem, compiled_sweeps(problem, way), 20_000)


@pytest.mark.parametrize("way", ["dense", "both"])
def test_with_three_threads(way):
    with Workers(3, 10**9) as workers:
        assert passes(STANDARD, compiled_sweeps(STANDARD, way, workers=workers), 3_000)


@pytest.mark.parametrize("way", ["dense", "both"])
def test_an_empty_topic_is_drawn_rightly_when_its_gammas_underflow(way):
    """At beta = 1e-6 an empty topic is all one word, and it takes that word's only token."""
    problem = Problem([[0], [1]], 2, [1e-6, 1], 1e-6)
    moved = compiled_sweeps(problem, way)(np.zeros((4_000, 2), int), 1).sum(axis=0)
    assert moved.sum() >= 3_990
    assert stats.binomtest(int(moved[0]), int(moved.sum())).pvalue > FAILING_P


@pytest.mark.parametrize("fault", [{"beta": 0.4}, {"rule": "guarded"}, {"rule": "published"}])
def test_the_test_catches_a_wrong_beta_and_either_urn(fault):
    assert not passes(STANDARD, compiled_sweeps(STANDARD, "both", **fault), 10_000)


@pytest.mark.parametrize("way", ["dense", "by document", "by word"])
@pytest.mark.parametrize(
    "beta", [0.05, 1.5, SHAPED["and each topic"].beta], ids=["low", "high", "shaped"]
)
@pytest.mark.parametrize("rule", ["guarded", "published"])
def test_an_urn_moves_as_its_twin(rule, beta, way):
    """From a start with empty topics; at the smaller beta, words and topics often draw all zeros.

    A document has only one word, so that the order of its tokens does not matter.
    """
    problem = Problem([[0, 0], [0], [1], [2]], 3, [0.2, 0.5, 1.3], beta)
    starts = np.zeros((20_000, 5), int)
    ours = compiled_sweeps(problem, way, rule)(starts, 2)
    twin = problem.urn_sweeps(starts, 2, np.random.default_rng(0), rule == "guarded")
    table = np.array([np.bincount(problem.index_of(t), minlength=3**5) for t in (ours, twin)])
    rare = table.sum(axis=0) < 20
    table = np.column_stack([table[:, ~rare], table[:, rare].sum(axis=1) + 1])
    assert stats.chi2_contingency(table).pvalue > FAILING_P


@pytest.mark.parametrize("kernel", ["dense", "sparse"])
def test_a_word_that_draws_no_weight_keeps_its_topic(kernel):
    """With next to no prior, a word seen once has weight in its own topic or in none."""
    start = np.arange(300) % 7
    method = PolyaUrn("published", kernel)
    model = fixed(9, method=method, beta=1e-10, init=start).fit(np.eye(300))
    np.testing.assert_array_equal(np.concatenate(model.token_topics_), start)
    np.testing.assert_allclose(model.topic_word_[7:], 1 / 300)


@pytest.mark.parametrize("method", [PartialGibbs(), PolyaUrn(), PolyaUrn("published")])
def test_empty_topics_come_to_life(method):
    counts = synthetic()[0]
    model = fixed(5, method=method, init=np.zeros(counts.sum(), int), n_iter=100).fit(counts)
    assert model.topic_shares_.min() > 0.02


def test_the_guard_keeps_rare_words_in_their_documents_topics():
    """Each document is all of one topic, and has a word of its own."""
    counts = np.hstack([np.tile(30 * np.eye(4), (100, 1)), np.eye(400)])
    start = np.repeat(np.arange(400) % 4, 31)

    def share_at_home(method):
        model = fixed(4, method=method, alpha=0.001, beta=0.1, init=start, n_iter=30).fit(counts)
        return np.mean([topics[-1] == topics[0] for topics in model.token_topics_])

    assert share_at_home(PolyaUrn("published")) < 0.7
    assert min(share_at_home(PolyaUrn()), share_at_home(PartialGibbs())) > 0.95


def test_an_urns_lists_grow_with_beta():
    counts = synthetic()[0]
    model = LDA(
        300, method=PolyaUrn(kernel="sparse"), beta=1e-6, init="random", n_iter=40, random_state=0
    )
    assert model.fit(counts).beta_ > 1e-4
    assert model.topic_shares_.sum() == pytest.approx(1)


@pytest.mark.parametrize("method", ["polya_urn", "partial_gibbs"])
def test_words_that_never_occur_cost_next_to_nothing(method):
    counts = sparse.csr_array(synthetic(50)[0])
    counts.resize(50, 200_000)
    assert peak_bytes(lambda: fixed(2_000, method=method, n_iter=2).fit(counts)) < 50e6


def test_the_draw_is_saved_with_the_model(tmp_path):
    counts, method = synthetic()[0], PolyaUrn("published")
    fixed(5, method=method, n_iter=5).fit(counts).save(tmp_path / "model")
    resumed = LDA.load(tmp_path / "model").resume(counts, n_iter=20)
    assert resumed.method == method
    assert_same_fit(resumed, fixed(5, method=method).fit(counts))


def test_bad_settings_are_named():
    with pytest.raises(ValueError, match=r"draw.*'guarded'.*'exact'"):
        PolyaUrn("exact")
    with pytest.raises(ValueError, match="partial_gibbs"):
        fixed(2, method="polya_urn", exact=True).fit([[1, 2]])
