"""A beta for each word, or each topic and word; and seed words. Every method takes them."""

import pickle

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse

from helpers import assert_rows_are_distributions, assert_same_fit, fixed, on_the_grid, synthetic
from lda_fast import LDA, Corpus, LDAWarning, Stream
from lda_fast.cli.demo import label_topics, scipy_docstrings
from reference.gibbs import polya

SHAPES = {"by word": (400,), "by topic and word": (5, 400)}
SEEDS = {"pets": ["cats", "dogs"], "fruit": ["Apples", "plums"]}


@pytest.fixture(params=SHAPES)
def beta(request):
    return 10 ** np.random.default_rng(0).uniform(-2, 1.5, SHAPES[request.param])


def test_the_estimates_are_the_counts_plus_the_given_beta(method, beta):
    counts = synthetic()[0]
    model = fixed(5, method=method, beta=beta, average=False).fit(counts)
    weights = sparse.csr_array(model._model.word_topic).toarray().T + beta
    np.testing.assert_allclose(model.topic_word_, weights / weights.sum(1, keepdims=True), 1e-6)
    np.testing.assert_allclose(model.beta_, beta, rtol=1e-12)
    best = np.argsort(-model.topic_word_, axis=1, kind="stable")[:, :30]
    assert model.top_words(30) == best.astype(str).tolist()


def test_an_even_array_acts_as_its_number(variational):
    counts = synthetic()[0]
    array, number = (
        fixed(5, method=variational, beta=beta, n_iter=5).fit(counts).topic_word_
        for beta in (np.full((5, 400), 0.3), 0.3)
    )
    np.testing.assert_allclose(array, number, rtol=1e-3)


def test_the_likelihood_follows_the_given_beta(sampler, beta):
    model = fixed(5, method=sampler, beta=beta, average=False).fit(synthetic()[0])
    docs, words = (
        sparse.csr_array(t).toarray().astype(float)
        for t in (*model._model.doc_topic, model._model.word_topic)
    )
    expected = polya(docs, model.alpha_) + polya(words.T, beta)
    assert model.history_[-1]["log_likelihood"] == pytest.approx(expected, rel=1e-9)


def test_an_overwhelming_beta_sets_the_topics(method):
    """So the documents' proportions are those under the true topics, in their order."""
    counts, truth = synthetic()
    model = fixed(5, method=method, alpha=0.2, beta=1e8 * truth + 1e-3, n_iter=60).fit(counts)
    np.testing.assert_allclose(model.topic_word_, truth, atol=1e-4)
    assert np.abs(model.doc_topic_ - model.transform(counts)).sum(axis=1).mean() < 0.1
    assert model.topic_shares_ == pytest.approx(0.2, abs=0.04)


def test_inference_follows_a_beta_for_each_word(method):
    """With one topic, the perplexity of one word repeated is one over its probability."""
    model = fixed(1, method=method, beta=[1, 50, 7]).fit([[2, 1, 0], [4, 0, 0]])
    for w, row in enumerate(4 * np.eye(3, dtype=int)):
        assert model.perplexity([row]) == pytest.approx(1 / model.topic_word_[0, w], rel=1e-5)


def test_an_array_is_kept_while_alpha_is_learned(method, beta):
    model = LDA(5, method=method, beta=beta, n_iter=20, random_state=0).fit(synthetic()[0])
    np.testing.assert_allclose(model.beta_, beta, rtol=1e-12)
    assert np.ptp(model.alpha_) > 0


def test_an_array_is_kept_in_the_units_of_the_weights(beta):
    model = LDA(5, method="cvb0", beta=beta, n_iter=20, random_state=0).fit(synthetic()[0] / 100)
    np.testing.assert_allclose(model.beta_, beta, rtol=1e-12)


@pytest.mark.parametrize("seeded", [False, True])
def test_threads_a_checkpoint_and_a_pickle_change_nothing(method, seeded, tmp_path):
    counts, path = on_the_grid(), tmp_path / "run"
    beta = np.random.default_rng(0).uniform(0.01, 0.1, (12, 1500))
    common = np.argsort(counts.sum(axis=0))[-3:].astype(str).tolist()
    given = {"seed_words": {"a": common[:2], "b": common[1:]}} if seeded else {"beta": beta}
    whole = LDA(12, method=method, n_iter=16, n_jobs=1, random_state=0, **given)
    whole.fit(counts, callback=lambda step: step.iteration == 11 and step.model().save(path))
    resumed = pickle.loads(pickle.dumps(LDA.load(path)))
    assert resumed.n_iter_ == 11
    resumed.n_jobs = 3
    assert_same_fit(resumed.resume(counts), whole)
    assert resumed.topic_names_ == whole.topic_names_


@pytest.mark.filterwarnings("ignore::lda_fast.LDAWarning")
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(
    seed=st.integers(0, 2**32),
    n_topics=st.integers(1, 70),
    n_tokens=st.sampled_from([1, 300, 30_000]),
    powers=st.sampled_from([(-10, -9), (-10, 10), (-2, 0), (9, 10)]),
    matrix=st.booleans(),
)
def test_any_beta_gives_distributions(method, seed, n_topics, n_tokens, powers, matrix):
    rng = np.random.default_rng(seed)
    counts = rng.multinomial(n_tokens, rng.dirichlet(np.full(30 * 40, 0.1))).reshape(30, 40)
    beta = 10 ** rng.uniform(*powers, (n_topics, 40) if matrix else 40)
    model = fixed(n_topics, method=method, beta=beta, n_iter=3).fit(counts)
    assert_rows_are_distributions(model.topic_word_, (n_topics, 40))
    assert_rows_are_distributions(model.doc_topic_, (30, n_topics))
    assert_rows_are_distributions(model.transform(counts), (30, n_topics))
    assert np.isfinite(model.history_[-1]["log_likelihood"])


def test_added_documents_keep_the_prior_and_new_words_get_the_median():
    corpus = Corpus.from_tokens([["a", "b", "c"]] * 5)
    model = fixed(2, beta=[[1, 2, 9], [1, 2, 3]]).fit(corpus).partial_fit([["d", "a"]])
    np.testing.assert_allclose(model.beta_, [[1, 2, 9, 2], [1, 2, 3, 2]])
    assert_rows_are_distributions(pickle.loads(pickle.dumps(model)).topic_word_, (2, 4))


@pytest.mark.parametrize(
    ("beta", "message"),
    [
        (np.ones(4), "for 4 words.* 3"),
        (np.ones((2, 4)), "for 4 words.* 3"),
        (np.ones((3, 2)), r"\(2, n_words\).*\(3, 2\)"),
        ([[1, 1, 1], [1, np.nan, 1]], r"beta\[1, 1\]"),
        ([], "shape"),
        ([[1, 1, 1], [1, 1]], "same length"),
        (sparse.csr_array(np.ones((2, 3))), "not a sparse one"),
    ],
)
def test_a_bad_beta_is_named(beta, message):
    with pytest.raises(ValueError, match=message):
        fixed(2, beta=beta).fit([[1, 2, 3]])


@pytest.mark.parametrize("seed", range(5))
def test_seeds_put_the_topics_in_their_order(method, texts, seed):
    model = fixed(2, method=method, seed_words=SEEDS, n_iter=50, random_state=seed).fit(texts)
    assert model.topic_names_ == ["pets", "fruit"]
    assert model.transform(["mice bark", "pears ripen"]).argmax(axis=1).tolist() == [0, 1]
    assert model.beta_ == 0.01


def test_seeds_steer_a_stream_and_added_documents(texts):
    model = fixed(3, method="sdm", seed_words=SEEDS).fit(Stream(texts))
    model.partial_fit(["hamsters fear cats"] * 3)
    assert model.topic_names_ == ["pets", "fruit", "topic_2"]
    assert model.transform(["cats", "apples"]).argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_seeded_topics_of_real_text_are_found_where_asked(seed):
    seeds = {
        "signal": ["filter", "frequency"],
        "ndimage": ["image", "pixel"],
        "interpolate": ["spline", "interpolation"],
        "optimize": ["minimize", "optimization"],
        "sparse.csgraph": ["graph", "nodes"],
    }
    texts, labels, _ = scipy_docstrings()
    corpus = Corpus.from_texts(texts, max_df=0.2)
    model = LDA(20, seed_words=seeds, n_iter=100, random_state=seed).fit(corpus)
    assert label_topics(model, corpus, labels)[:5] == list(seeds)


def test_a_nearly_even_array_is_not_taken_for_seeds(method):
    counts, beta = synthetic()[0], np.full((5, 400), 0.01)
    even = fixed(5, method=method, beta=beta, n_iter=0).fit(counts)
    beta[0, counts.sum(axis=0).argmax()] = 0.01 - 1e-12
    uneven = fixed(5, method=method, beta=beta, n_iter=0).fit(counts)
    np.testing.assert_allclose(uneven.topic_word_, even.topic_word_, atol=1e-3)


def test_seeds_stay_out_of_beta_and_follow_added_documents():
    docs, beta = [["a", "b", "a"], ["c"]], np.array([[1, 2, 3], [2, 2, 2]])
    with pytest.warns(LDAWarning, match="'d'"):
        model = fixed(2, beta=beta, seed_words={"x": ["a", "d"]}).fit(docs)
    np.testing.assert_array_equal(model.beta_, beta)
    extra = model.partial_fit([["a", "d"] * 4])._model.priors.extra.toarray()
    assert extra[:, 0].tolist() == [0.5 * 6, 0, 1, 0.5 * 4]
    assert model.partial_fit([["b"]]).beta_[0].tolist() == [1, 2, 3, 2]


def test_missing_seed_words_are_reported(texts):
    seeds = {"pets": ["cats", "and", "guinea pigs"], "fruit": ["plums", "quince"]}
    with pytest.warns(
        LDAWarning, match=r"'and' \(pets\), 'guinea pigs' \(pets\), 'quince'"
    ) as seen:
        fixed(2, seed_words=seeds).fit(texts).resume(texts, n_iter=30)
    assert len(seen) == 1
    with pytest.raises(ValueError, match=r"none of the seed words of 'cars'.*wheel"):
        fixed(2, seed_words={"cars": ["wheel"]}).fit(texts)


@pytest.mark.parametrize(
    ("seeds", "message"),
    [
        (["cats"], "must map"),
        ({"pets": "cats"}, "list of words"),
        ({"pets": []}, "list of words"),
        ({"pets": ["cats", None]}, "list of words"),
        ({"topic_1": ["cats"]}, "free topic"),
        ({0: ["cats"]}, "a name"),
        (dict.fromkeys("abc", ("cats",)), "3 topics.* 2"),
    ],
)
def test_bad_seeds_are_named(seeds, message):
    with pytest.raises(ValueError, match=message):
        LDA(2, seed_words=seeds)
