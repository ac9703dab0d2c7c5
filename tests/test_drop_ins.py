"""The stand-ins for scikit-learn and lda, alone and under the toolkits built on those."""

import pickle

import numpy as np
import pytest
from sklearn import decomposition
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers import fixed, peak_bytes, summary_of, synthetic, themed, themed_model
from lda_fast import LDA, Gibbs
from lda_fast.compat import lda
from lda_fast.compat.sklearn import LatentDirichletAllocation

peers_warnings = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
THEMES = {"cats", "apples", "rockets"}


def assert_near(topic_word, truth):
    topics = topic_word / topic_word.sum(axis=1, keepdims=True)
    assert (np.abs(truth[:, None] - topics).sum(axis=2) / 2).min(axis=1).max() < 0.1


def test_a_model_from_counts_infers_as_the_one_they_came_from(tmp_path):
    model, corpus = themed_model()
    priors = {"alpha": model.alpha_, "beta": model.beta_}
    original = fixed(3, **priors).fit(corpus)
    made = LDA.from_counts(original.topic_word_counts_, vocabulary=model.vocabulary_, **priors)
    made.save(tmp_path / "m")
    assert original.topic_word_counts_.sum() == pytest.approx(corpus.n_tokens)
    expected = original.transform(corpus)
    np.testing.assert_allclose(LDA.load(tmp_path / "m").transform(corpus), expected, atol=1e-4)
    for counts, options in [([1, 2], {}), ([[-1]], {}), ([[1, 2]], {"vocabulary": ["a"]})]:
        with pytest.raises(ValueError, match="must be"):
            LDA.from_counts(counts, **options)


def test_the_priors_are_learned_when_gibbs_is_told_to():
    method = Gibbs(burn_in=6, prior_interval=3, record_interval=1)
    model = LDA(5, method=method, n_iter=13, random_state=0).fit(synthetic()[0])
    changes = np.flatnonzero(np.diff([record["beta"] for record in model.history_])) + 2
    assert changes.tolist() == [9, 12]
    only_beta = fixed(5, priors="optimize_beta", alpha=0.3).fit(synthetic()[0])
    assert (set(only_beta.alpha_), only_beta.beta_ != 0.01) == ({0.3}, True)


@parametrize_with_checks([LatentDirichletAllocation()])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


def test_a_grid_search_finds_the_true_number_of_topics():
    counts, truth = synthetic()
    search = GridSearchCV(
        LatentDirichletAllocation(random_state=0), {"n_components": [2, 5, 20]}, cv=2, n_jobs=2
    ).fit(counts)
    assert search.best_estimator_.n_topics == 5
    assert_near(search.best_estimator_.components_, truth)


def test_scikit_learns_partial_fit_learns_from_batches():
    counts, truth = synthetic(3000)
    model = LatentDirichletAllocation(5, random_state=0)
    for first in range(0, 3000, 200):
        model = pickle.loads(pickle.dumps(model.partial_fit(counts[first : first + 200])))
    assert_near(model.components_, truth)


@pytest.mark.parametrize("vectorizer", [CountVectorizer, TfidfVectorizer])
def test_a_pipeline_classifies(vectorizer):
    steps = (vectorizer(stop_words="english"), LatentDirichletAllocation(3, random_state=0))
    texts, labels = themed()["text"], themed()["label"]
    assert make_pipeline(*steps, LogisticRegression()).fit(texts, labels).score(texts, labels) > 0.9


@peers_warnings
def test_pyldavis_takes_the_scikit_learn_class():
    counts = (vectorizer := CountVectorizer(stop_words="english")).fit_transform(themed()["text"])
    model = LatentDirichletAllocation(3, random_state=0).fit(counts)
    prepared = pytest.importorskip("pyLDAvis.lda_model").prepare(
        model, counts, vectorizer, n_jobs=1
    )
    assert {prepared.sorted_terms(k)["Term"].iloc[0] for k in (1, 2, 3)} == THEMES


@pytest.mark.parametrize(("n_iter", "refresh", "n_values"), [(30, 10, 3), (31, 10, 4), (7, 3, 3)])
def test_ldas_attributes_are_those_of_its_last_sweep(n_iter, refresh, n_values):
    counts, truth = synthetic()
    model = lda.LDA(5, n_iter, random_state=0, refresh=refresh).fit(counts)
    assert len(model.loglikelihoods_) == n_values
    assert_near(model.topic_word_, truth)
    smoothed = (model.nzw_ + 0.01) / (model.nz_[:, None] + 4)
    np.testing.assert_allclose(model.topic_word_, smoothed)
    docs = summary_of(model.ndz_).sides(5)[0].log_likelihood(np.full(5, 0.1))
    words = summary_of(model.nzw_).sides(400)[1].log_likelihood(0.01)
    assert model.loglikelihood() == pytest.approx(docs + words)
    np.testing.assert_allclose(model.transform(np.zeros(400, int)), [[0.2] * 5])


def test_guided_lda_puts_the_seeded_topics_where_asked():
    counts, truth = synthetic()
    seeds = {w: 4 - k for k in range(5) for w in np.argsort(-truth[k])[:4]}
    model = lda.GuidedLDA(5, 50, random_state=0).fit(counts, seed_topics=seeds, seed_confidence=0.9)
    np.testing.assert_allclose(model.topic_word_, truth[::-1], atol=0.02)
    np.testing.assert_allclose(model.word_topic_.sum(axis=1), np.ones(400))
    expected = model.transform(counts[:3])
    model.purge_extra_matrices()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).transform(counts[:3]), expected)


def test_scikit_learns_topics_can_be_edited_in_place():
    counts = synthetic()[0]
    model = LatentDirichletAllocation(5, random_state=0).fit(counts)
    expected = model.transform(counts)
    model.components_[:] = model.components_[::-1] / model.components_[::-1].sum(1, keepdims=True)
    np.testing.assert_allclose(model.transform(counts), expected[:, ::-1], atol=1e-3)


def test_large_counts_do_not_become_tokens():
    counts = np.kron(np.eye(2), np.full((20, 5), 10**7))
    model = LatentDirichletAllocation(2, random_state=0)
    assert peak_bytes(lambda: model.fit(counts)) < 20e6
    assert sorted(model.transform(counts).argmax(axis=1)) == [0] * 20 + [1] * 20


@pytest.mark.parametrize("types", [(np.float32, int), (int, np.float32)])
def test_the_proportions_have_the_type_that_scikit_learn_gives(types):
    old, new = (synthetic()[0][:20].astype(own) for own in types)
    kinds = LatentDirichletAllocation, decomposition.LatentDirichletAllocation
    assert len({kind(2, max_iter=1).fit(old).transform(new).dtype for kind in kinds}) == 1


def test_a_model_can_come_from_sparse_counts():
    counts = synthetic()[0][:3]
    np.testing.assert_array_equal(LDA.from_counts(counts).topic_word_counts_, counts.toarray())
