from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse

from helpers import assert_rows_are_distributions, fixed, synthetic
from lda_fast import LDA, Corpus, LDAWarning, read
from lda_fast._base.isa import kernels
from reference.fold_in import fold_in

COUNTS = synthetic()[0]
TRAIN, TEST = COUNTS[:500], COUNTS[500:]


@pytest.fixture(scope="module")
def model():
    """From this seed the chain finds all five topics, so that proportions are well determined."""
    model = LDA(5, n_iter=100, random_state=1).fit(TRAIN)
    assert np.abs(synthetic()[1][:, None] - model.topic_word_).sum(axis=2).min(axis=1).max() < 0.1
    return model


def seen_half(counts):
    seen = np.empty(counts.nnz, np.int32)
    arrays = counts.indptr.astype(np.int64), counts.indices.astype(np.int32)
    kernels.take_half(*arrays, counts.data.astype(np.int32), seen)
    return sparse.csr_array((seen, counts.indices, counts.indptr), counts.shape).toarray()


@pytest.mark.parametrize("n_topics", [5, 20])
def test_transform_matches_its_numpy_twin(n_topics):
    model = LDA(
        n_topics, alpha=np.linspace(0.5, 1, n_topics), priors="fixed", n_iter=50, random_state=0
    )
    rows = TEST[:6].toarray()
    model.fit(TRAIN)
    expected = [fold_in(row, model.topic_word_, model.alpha_) for row in rows]
    np.testing.assert_allclose(model.transform(rows), expected, atol=3e-3)


def test_transform_agrees_with_training(model):
    assert np.abs(model.transform(TRAIN) - model.doc_topic_).mean() < 0.005


def test_a_row_depends_only_on_its_own_document(model):
    topics = model.topic_word_.copy()
    batch = model.transform(TEST)
    assert_rows_are_distributions(batch, (100, 5))
    np.testing.assert_array_equal(model.transform(TEST[[3]])[0], batch[3])
    np.testing.assert_array_equal(model.transform(TEST[::-1]), batch[::-1])
    np.testing.assert_array_equal(model.transform(sparse.vstack([TEST] * 90))[-100:], batch)
    np.testing.assert_array_equal(model.topic_word_, topics)
    assert model.transform(TEST[:0]).shape == (0, 5)


def test_threads_can_share_a_model(model):
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(model.transform, [TEST] * 8):
            np.testing.assert_array_equal(result, model.transform(TEST))


@pytest.mark.parametrize("width", [8, 13])
def test_another_width_is_refused(width):
    model = fixed(2).fit(np.ones((3, 12)))
    for call in (model.transform, model.perplexity):
        with pytest.raises(ValueError, match=f"12 words but these documents have {width}"):
            call(np.ones((2, width)))


def test_unknown_words_are_dropped_and_counted(texts):
    model = fixed(2, alpha=[0.1, 0.3]).fit(texts)
    with pytest.warns(LDAWarning, match="Ignored 3 of 4 tokens"):
        rows = model.transform(["the cats, zebras", "yaks zebras"])
    np.testing.assert_array_equal(rows[0], model.transform(["CATS"])[0])
    np.testing.assert_allclose(rows[1], [0.25, 0.75], rtol=1e-6)


def test_words_are_matched_by_string(texts):
    model = fixed(2).fit(texts)
    expected = model.transform(["cats cats plums"])
    for same in ([["plums", "cats", "cats"]], Corpus.from_matrix([[1, 2]], ["plums", "cats"])):
        np.testing.assert_array_equal(model.transform(same), expected)


def test_pruning_of_new_documents_hides_nothing_from_the_model(texts):
    model, new = fixed(2).fit(texts), ["cats plums", "cats dogs", "cats"]
    pruned = Corpus.from_texts(new, min_df=2)
    assert pruned.vocabulary == ("cats",)
    np.testing.assert_array_equal(model.transform(pruned), model.transform(new))
    np.testing.assert_array_equal(model.transform(pruned[:1]), model.transform(new[:1]))


def test_a_model_without_a_vocabulary_refuses_words():
    with pytest.raises(ValueError, match="without a vocabulary"):
        fixed(2).fit([[1, 2]]).transform(["cats dogs"])


def test_ldac_without_a_vocabulary_may_stop_short_of_the_models_words(tmp_path):
    (tmp_path / "new.dat").write_text("1 1:2\n")
    model = fixed(2).fit([[3, 0, 1], [0, 3, 1]])
    expected = model.transform([[0, 2, 0]])
    np.testing.assert_array_equal(model.transform(read(tmp_path / "new.dat")), expected)


def test_perplexity_scores_only_the_half_that_was_not_seen(model):
    seen = seen_half(TEST)
    np.testing.assert_array_equal(seen.sum(axis=1), TEST.sum(axis=1) // 2)
    unseen = TEST.toarray() - seen
    assert unseen.min() == 0
    log_probabilities = np.log(model.transform(seen) @ model.topic_word_)
    expected = np.exp(-(unseen * log_probabilities).sum() / unseen.sum())
    assert model.perplexity(TEST) == pytest.approx(expected, rel=1e-6)


def test_the_halves_are_a_fair_draw():
    words = np.arange(4000)[:, None] * 3 + np.arange(3)
    rows = sparse.csr_array((np.tile([1, 2, 1], 4000), words.ravel(), np.arange(0, 12001, 3)))
    taken = seen_half(rows[:2000])[np.arange(2000)[:, None], words[:2000]]
    np.testing.assert_allclose(taken.mean(axis=0), [0.5, 1, 0.5], atol=0.04)
    assert np.mean(taken[:, 1] == 2) == pytest.approx(1 / 6, abs=0.03)


def test_perplexity_ignores_repetition_of_the_test_set(model):
    repeated = sparse.vstack([TEST] * 10)
    assert model.perplexity(repeated) == pytest.approx(model.perplexity(TEST), rel=1e-12)


def test_uniform_topics_have_the_vocabulary_size_as_perplexity():
    assert fixed(1).fit(np.ones((2, 7))).perplexity([[3, 0, 1, 0, 0, 0, 9]]) == pytest.approx(7)


def test_the_true_number_of_topics_beats_one(model):
    assert model.perplexity(TEST) < 0.7 * fixed(1).fit(TRAIN).perplexity(TEST)


def test_nothing_to_score_is_an_error(model):
    with pytest.raises(ValueError, match="nothing to score"):
        model.perplexity(np.zeros((2, 400)))
