"""The stand-ins for scikit-learn, gensim and lda, alone and under the toolkits built on those."""

import pickle
from functools import cache

import gensim
import numpy as np
import pyLDAvis.gensim_models
import pyLDAvis.lda_model
import pytest
import tmplot
from gensim.models.callbacks import ConvergenceMetric, PerplexityMetric
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers import fixed, peak_bytes, summary_of, synthetic, themed, themed_model
from lda_fast import LDA, Gibbs
from lda_fast.compat import lda
from lda_fast.compat.gensim import LdaMallet, LdaModel, LdaMulticore, malletmodel2ldamodel
from lda_fast.compat.mallet import read_state
from lda_fast.compat.sklearn import LatentDirichletAllocation

peers_warnings = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
THEMES = {"cats", "apples", "rockets"}


def assert_near(topic_word, truth):
    topics = topic_word / topic_word.sum(axis=1, keepdims=True)
    assert (np.abs(truth[:, None] - topics).sum(axis=2) / 2).min(axis=1).max() < 0.1


@cache
def bags():
    docs = list(themed_model()[1])
    dictionary = gensim.corpora.Dictionary(docs)
    return docs, dictionary, [dictionary.doc2bow(doc) for doc in docs]


def first_words(model):
    return {model.show_topic(k, 1)[0][0] for k in range(model.num_topics)}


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
    prepared = pyLDAvis.lda_model.prepare(model, counts, vectorizer, n_jobs=1)
    assert {prepared.sorted_terms(k)["Term"].iloc[0] for k in (1, 2, 3)} == THEMES


@peers_warnings
@pytest.mark.parametrize("kind", [LdaModel, LdaMulticore, LdaMallet])
def test_gensims_consumers_take_each_class(kind):
    docs, dictionary, corpus = bags()
    seed = {"random_seed": 1, "alpha": 1} if kind is LdaMallet else {"random_state": 0}
    model = kind(corpus=corpus, id2word=dictionary, num_topics=3, **seed)
    assert first_words(model) == THEMES
    coherence = gensim.models.CoherenceModel(model, texts=docs, topn=5, processes=1)
    assert coherence.get_coherence() > 0.5
    prepared = pyLDAvis.gensim_models.prepare(model, corpus, dictionary, n_jobs=1)
    assert {prepared.sorted_terms(k)["Term"].iloc[0] for k in (1, 2, 3)} == THEMES
    model = malletmodel2ldamodel(model) if kind is LdaMallet else model
    assert {dictionary[w] for w in tmplot.get_phi(model).idxmax()} == THEMES
    assert tmplot.get_theta(model, corpus).shape == (3, len(corpus))


def test_an_ensemble_of_our_models_finds_the_stable_topics():
    _, dictionary, corpus = bags()
    settings = {"corpus": corpus, "id2word": dictionary, "num_topics": 3, "random_state": 0}
    ensemble = gensim.models.EnsembleLda(topic_model_class=LdaModel, num_models=4, **settings)
    model = ensemble.generate_gensim_representation()
    assert (type(model), first_words(model)) == (LdaModel, THEMES)
    assert max(share for _, share in ensemble[dictionary.doc2bow(["cats"] * 20)]) > 0.9


def test_gensims_model_streams_updates_and_keeps_its_priors():
    _, dictionary, corpus = bags()
    eta = np.full((3, len(dictionary)), 0.01)
    eta[2, dictionary.token2id["cats"]] = 500
    model = LdaModel(iter(corpus[:200]), 3, dictionary, alpha="auto", eta=eta, random_state=0)
    assert (model.show_topic(2, 1)[0][0], np.ptp(model.alpha) > 0) == ("cats", True)
    np.testing.assert_allclose(model.eta, eta)
    model.update(corpus[200:])
    assert model.state.sstats.sum() == pytest.approx(30 * len(corpus), rel=0.05)
    gamma, sstats = model.inference(corpus[:2], collect_sstats=True)
    np.testing.assert_allclose([gamma.sum() - 2 * model.alpha.sum(), sstats.sum()], 60, rtol=1e-5)
    with pytest.raises(ValueError, match="document 1 has the word id 99"):
        model.update([[(0, 1)], [(99, 1)]])


def test_gensims_callbacks_come_once_a_pass_and_diff_takes_the_original():
    _, dictionary, corpus = bags()
    callbacks = [PerplexityMetric(corpus[:20], title="bound"), ConvergenceMetric(title="change")]
    model = LdaModel(corpus, 3, dictionary, passes=4, callbacks=callbacks, random_state=0)
    assert {name: len(values) for name, values in model.metrics.items()} == {
        "bound": 4,
        "change": 4,
    }
    plain = LdaModel(corpus, 3, dictionary, passes=4, random_state=0)
    np.testing.assert_array_equal(model.get_topics(), plain.get_topics())
    original = gensim.models.LdaModel(corpus, 3, dictionary, passes=5, random_state=0)
    assert model.diff(original)[0].shape == (3, 3)


def test_the_mallet_wrapper_writes_its_files_when_asked(tmp_path):
    _, dictionary, corpus = bags()
    settings = {"prefix": f"{tmp_path}/run_", "iterations": 220, "optimize_interval": 10}
    LdaMallet("no/java", [*corpus, []], 3, id2word=dictionary, **settings).save(f"{tmp_path}/m")
    model = LdaMallet.load(f"{tmp_path}/m")
    assert model.alpha.sum() < 50
    assert model.word_topics.sum() == 30 * len(corpus)
    np.testing.assert_array_equal(read_state(model.fstate()).topic_word_counts_, model.word_topics)
    from_file = list(model.read_doctopics(model.fdoctopics()))
    np.testing.assert_allclose(from_file, list(model.load_document_topics()))
    np.testing.assert_allclose(model[corpus], from_file[:-1], atol=0.1)
    assert model[corpus[0]] == model[corpus][0]
    converted = malletmodel2ldamodel(model).get_document_topics(corpus[0], 0)
    np.testing.assert_allclose(converted, model[corpus[0]], atol=1e-6)
    for name in ("ftopickeys", "fwordweights", "finferencer", "fcorpusmallet", "fcorpustxt"):
        assert (tmp_path / getattr(model, name)()).stat().st_size > 0


def test_the_mallet_wrapper_drops_stop_words_only_on_request():
    for remove, expected in [(False, [2, 1]), (True, [0, 1])]:
        words, corpus = {0: "The", 1: "cat"}, [[(0, 2), (1, 1)]]
        model = LdaMallet(None, corpus, 1, id2word=words, iterations=1, remove_stopwords=remove)
        assert model.word_topics.tolist() == [expected]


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


def test_gensim_goes_on_from_topics_that_were_put_in_and_takes_a_zero_eta():
    _, dictionary, corpus = bags()
    trained = LdaModel(corpus, 3, dictionary, eta=0, random_state=0)
    model = LdaModel(None, 3, dictionary, random_state=0)
    model.state.sstats[...] = trained.state.sstats[::-1]
    model.sync_state()
    model.update(corpus[:50])
    np.testing.assert_allclose(model.get_topics(), trained.get_topics()[::-1], atol=0.02)


def test_the_mallet_wrapper_skips_words_that_training_never_saw():
    corpus, words = [[(0, 5), (1, 20)]] * 30 + [[(2, 20)]] * 3, {0: "the", 1: "cat", 2: "dog"}
    model = LdaMallet(None, corpus, 2, 1, words, iterations=20, remove_stopwords=True)
    assert model[[(0, 200), (1, 2)]] == model[[(1, 2)]]


@pytest.mark.parametrize("options", [{}, {"minimum_probability": 0}, {"per_word_topics": True}])
def test_a_corpus_gets_the_topics_of_its_documents_one_by_one(options, monkeypatch):
    monkeypatch.setattr("lda_fast.compat.gensim.models.CELLS_PER_BATCH", 100)
    _, dictionary, corpus = bags()
    model, corpus = LdaModel(corpus, 12, dictionary, random_state=0), [*corpus[:20], []]
    expected = [model.get_document_topics(bag, **options) for bag in corpus]
    assert list(model.get_document_topics(iter(corpus), **options)) == expected
    assert model.get_document_topics(corpus, **options)[3] == expected[3]
