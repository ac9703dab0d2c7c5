import io
import sys
import types

import numpy as np
import pytest

from helpers import assert_same_fit, fixed, synthetic
from lda_fast import LDA, Gibbs, NotFittedError

BAD_ARGUMENTS = {
    "n_topics": [0, -1, 2.5, True, "3", 65_536, 65_539],
    "alpha": [0, -0.5, np.nan, np.inf, 1e-30, [1, 1], [1, np.nan, 1], "auto"],
    "beta": [0, -0.5, np.nan, np.inf, [[1, 1, 1]], None],
    "method": ["vb2", 0],
    "n_iter": [-1, 1.5],
    "priors": ["learn", None],
    "init": ["zeros"],
    "average": ["no"],
    "exact": [None],
    "n_jobs": [0, 1.5],
    "random_state": [-1, 2**64, 0.5],
    "progress": ["yes"],
}


@pytest.mark.parametrize(
    ("name", "value"), [(name, value) for name, values in BAD_ARGUMENTS.items() for value in values]
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        LDA(**{"n_topics": 3, name: value})
    model = LDA(3)
    setattr(model, name, value)
    with pytest.raises(ValueError, match=name):
        model.fit([[1, 2]])


@pytest.mark.parametrize("init", [[0, 1], [0, 1, 2], [0, 1, -1], [0, 1, 0.5], [0, 1, 65_536], None])
def test_a_bad_start_is_refused(init):
    with pytest.raises(ValueError, match="init"):
        fixed(2, init=init).fit([[1, 2]])


def test_an_unknown_kernel_is_refused():
    with pytest.raises(ValueError, match="kernel must be one of"):
        Gibbs("fast")


def test_numpy_integers_serve_as_arguments(tmp_path):
    model = fixed(np.int64(2), n_iter=np.int32(20), random_state=np.uint8(0)).fit([[1, 2]])
    model.save(tmp_path / "model")
    assert_same_fit(LDA.load(tmp_path / "model"), fixed(2).fit([[1, 2]]))


def test_use_before_fit_says_so(tmp_path):
    model = LDA(2)
    for call in (
        lambda: model.transform([[1]]),
        lambda: model.perplexity([[1]]),
        lambda: model.resume([[1]]),
        lambda: model.save(tmp_path / "model"),
        model.top_words,
        lambda: model.topic_word_,
    ):
        with pytest.raises(NotFittedError, match="call fit"):
            call()
    assert not hasattr(model, "doc_topic_")
    assert list(tmp_path.iterdir()) == []


def test_top_words_follow_the_probabilities(method, texts):
    model = fixed(6, method=method).fit(texts)
    for n_words in (3, 999):
        ranks = np.argsort(-model.topic_word_, axis=1, kind="stable")[:, :n_words]
        assert model.top_words(n_words) == np.array(model.vocabulary_)[ranks].tolist()
    assert fixed(1).fit([[1, 0, 5]]).top_words(2) == [["2", "0"]]


def test_fitting_again_forgets_the_first_fit(texts):
    model = fixed(2).fit([[1, 2]])
    model.transform([[1, 1]])
    fresh = fixed(2).fit(texts)
    np.testing.assert_array_equal(model.fit_transform(texts), fresh.doc_topic_)
    np.testing.assert_array_equal(model.transform(texts), fresh.transform(texts))


def test_the_history_has_every_tenth_pass_and_the_last():
    counts = synthetic()[0]
    model = LDA(5, n_iter=35, random_state=0).fit(counts)
    assert [record["iteration"] for record in model.history_] == [10, 20, 30, 35]
    first, last = model.history_[0], model.history_[-1]
    assert last["log_likelihood"] > first["log_likelihood"]
    assert last["log_likelihood_per_token"] == last["log_likelihood"] / counts.sum()
    assert (last["alpha_sum"], last["beta"]) == (model.alpha_.sum(), model.beta_)


def test_a_callback_watches_without_changing_the_run_and_can_stop_it():
    counts, seen = synthetic()[0], []

    def watch(step):
        seen.append((step.iteration, step.n_iter, step.log_likelihood is None))
        return step.model().perplexity(counts[:5])

    whole = fixed(5).fit(counts)
    assert_same_fit(fixed(5).fit(counts, callback=watch), whole)
    assert seen == [(i, 20, i < 10) for i in range(1, 21)]
    stopped = fixed(5).fit(counts, callback=lambda step: step.iteration == 16)
    assert stopped.n_iter_ == 16
    assert_same_fit(stopped.resume(counts), whole)


def test_resume_takes_the_same_raw_text_and_no_other():
    texts = [f"word{d % 40} word{d % 7} the rare{d}" for d in range(300)]
    model = fixed(3, n_iter=10).fit(texts)
    with pytest.raises(ValueError, match="documents that the model was trained on"):
        model.resume(texts[::-1], n_iter=20)
    with pytest.raises(ValueError, match="at least 10"):
        model.resume(texts, n_iter=5)
    assert_same_fit(model.resume(texts, n_iter=20), fixed(3).fit(texts))


def test_an_unwritable_checkpoint_fails_before_training(tmp_path):
    with pytest.raises(FileNotFoundError):
        fixed(2).fit([[1]], checkpoint=tmp_path / "missing" / "run", callback=pytest.fail)


@pytest.mark.parametrize(
    ("where", "progress", "shown"),
    [
        ("pipe", None, False),
        ("terminal", None, True),
        ("notebook", None, True),
        ("pipe", True, True),
        ("terminal", False, False),
    ],
)
def test_the_progress_bar_shows_only_where_someone_watches(monkeypatch, where, progress, shown):
    class Stream(io.StringIO):
        def isatty(self):
            return where == "terminal"

    monkeypatch.setattr(sys, "stderr", stream := Stream())
    if where == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    fixed(2, progress=progress).fit([[1, 2]])
    assert "20/20 [00:00<00:00" in stream.getvalue() if shown else stream.getvalue() == ""


def test_repr_shows_what_was_set():
    assert repr(LDA(5, priors="fixed", n_iter=3)) == "LDA(5, n_iter=3, priors='fixed')"


def test_training_a_little_further_keeps_the_average():
    counts = synthetic()[0]
    model = fixed(5, n_iter=60).fit(counts)
    before, last_state = model.doc_topic_, fixed(5, n_iter=61, average=False).fit(counts).doc_topic_
    model.resume(counts, n_iter=61)
    np.testing.assert_allclose(model.doc_topic_, (15 * before + last_state) / 16, rtol=1e-12)
    assert model.n_iter == 61


def test_a_start_by_document_must_match_each_length():
    with pytest.raises(ValueError, match="for each document"):
        fixed(2, init=[[0], [1, 1]]).fit([[1, 1], [0, 1]])
