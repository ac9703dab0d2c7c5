"""Real-valued weights, such as TF-IDF."""

import pickle

import numpy as np
import pytest
from scipy import sparse

from helpers import assert_finds, assert_rows_are_distributions, assert_same_fit, fixed, synthetic
from lda_fast import LDA, Corpus, Stream

COUNTS, TRUTH = synthetic()


@pytest.mark.parametrize("make", [np.array, sparse.csr_array, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("value", [0.3, 2.5])
def test_gibbs_refuses_weights_and_names_the_methods(make, value):
    with pytest.raises(ValueError, match=f"row 2, column 1 has the count {value}.*'cvb0'.*'sdm'"):
        fixed(2).fit(make(np.array([[1, 1], [0, 2], [1, value]])))


def test_weights_are_kept_as_they_are():
    repeated = sparse.csr_array(([0.25, 1, 0.5, 1e-30], [1, 0, 1, 2], [0, 4, 4]), shape=(2, 3))
    corpus = pickle.loads(pickle.dumps(Corpus.from_matrix(repeated, ["a", "b", "c"])))
    np.testing.assert_array_equal(corpus.to_matrix().toarray(), [[1, 0.75, 0], [0, 0, 0]])
    np.testing.assert_array_equal(corpus[[1, 0]].to_matrix().toarray()[1], [1, 0.75, 0])
    assert (corpus[0], corpus.n_tokens, corpus.total_weight) == (["a", "b"], 2, 1.75)
    assert repeated.indices.tolist() == [1, 0, 1, 2]


def test_weights_are_never_rounded(variational):
    model = fixed(1, method=variational, beta=0.5, n_iter=300).fit([[0.2, 1.5, 0], [0.2, 1.5, 0]])
    np.testing.assert_allclose(model.topic_word_, [np.array([0.9, 3.5, 0.5]) / 4.9], rtol=1e-3)


def test_the_true_topics_are_found_from_scaled_counts(variational):
    model = LDA(5, method=variational, random_state=0).fit(COUNTS * 0.45)
    assert_finds(model, TRUTH)
    assert model.perplexity(COUNTS * 0.45) < 1.1 * fixed(5, n_iter=50).fit(COUNTS).perplexity(
        COUNTS
    )


@pytest.mark.parametrize("scale", [1e-11, 1e-3, 1e6 + 0.5])
def test_extreme_weights_stay_finite(variational, scale):
    weights = COUNTS[:50] * scale
    model = fixed(4, method=variational, n_iter=5).fit(weights)
    assert_rows_are_distributions(model.topic_word_, (4, 400))
    assert_rows_are_distributions(model.doc_topic_, (50, 4))
    assert_rows_are_distributions(model.transform(weights), (50, 4))


def test_any_model_transforms_weights_by_word():
    model = fixed(5).fit(Corpus.from_matrix(COUNTS, words := [f"w{w}" for w in range(400)]))
    nearly_whole = COUNTS[:20] * (1 + 1e-6)
    reordered = Corpus.from_matrix(nearly_whole[:, ::-1], words[::-1])
    np.testing.assert_array_equal(model.transform(reordered), model.transform(nearly_whole))
    np.testing.assert_allclose(model.transform(reordered), model.transform(COUNTS[:20]), atol=2e-3)


def test_resume_tells_weights_apart():
    model = fixed(3, method="sdm", n_iter=2).fit(COUNTS * 0.5)
    with pytest.raises(ValueError, match="documents that the model was trained on"):
        model.resume(COUNTS * 0.3, n_iter=4)
    longer = fixed(3, method="sdm", n_iter=4).fit(COUNTS * 0.5)
    assert_same_fit(model.resume(COUNTS * 0.5, n_iter=4), longer)


def test_rows_of_unit_length_give_the_true_topics(variational):
    weights = sparse.csr_array(COUNTS / np.sqrt((COUNTS * COUNTS).sum(axis=1))[:, None])
    model = LDA(5, method=variational, random_state=0).fit(weights)
    assert_finds(model, TRUTH)
    assert np.abs(model.transform(weights) - model.doc_topic_).mean() < 0.01
    model.partial_fit(weights[:50])
    assert np.abs(model.doc_topic_[-50:] - model.doc_topic_[:50]).mean() < 0.01


@pytest.mark.parametrize("make", [Corpus.from_matrix, Stream])
def test_learned_priors_are_in_the_units_of_the_weights(make, tmp_path):
    small, smaller = (
        LDA(5, method="sdm", n_iter=6, random_state=0).fit(make(COUNTS / n)) for n in (8, 64)
    )
    np.testing.assert_array_equal(smaller.topic_word_, small.topic_word_)
    np.testing.assert_array_equal(smaller.transform(COUNTS / 64), small.transform(COUNTS / 8))
    np.testing.assert_allclose(8 * smaller.alpha_, small.alpha_)
    assert smaller.history_[-1]["beta"] == smaller.beta_ == pytest.approx(small.beta_ / 8)
    LDA(5, method="sdm", n_iter=3, random_state=0).fit(make(COUNTS / 8)).save(tmp_path / "model")
    assert_same_fit(LDA.load(tmp_path / "model").resume(make(COUNTS / 8), n_iter=6), small)


def test_small_weights_in_small_batches_give_distinct_topics():
    model = LDA(5, method="sdm", random_state=0)
    for first in range(0, 600, 100):
        model.partial_fit(COUNTS[first : first + 100] / 50)
    distances = np.abs(TRUTH[:, None] - model.topic_word_).sum(axis=2) / 2
    assert sorted(distances.argmin(axis=1)) == [0, 1, 2, 3, 4]
    np.testing.assert_allclose(model.topic_shares_, 0.2, atol=0.05)
