"""The stand-ins for gensim, alone and under the toolkits built on it."""

from functools import cache

import numpy as np
import pytest
import tmplot

from helpers import themed_model
from lda_fast.compat.mallet import read_state

gensim = pytest.importorskip("gensim")
from gensim.models.callbacks import ConvergenceMetric, PerplexityMetric  # noqa: E402

from lda_fast.compat.gensim import LdaMallet, LdaModel, LdaMulticore, malletmodel2ldamodel  # noqa: E402

peers_warnings = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
THEMES = {"cats", "apples", "rockets"}


@cache
def bags():
    docs = list(themed_model()[1])
    dictionary = gensim.corpora.Dictionary(docs)
    return docs, dictionary, [dictionary.doc2bow(doc) for doc in docs]


def first_words(model):
    return {model.show_topic(k, 1)[0][0] for k in range(model.num_topics)}


@peers_warnings
@pytest.mark.parametrize("kind", [LdaModel, LdaMulticore, LdaMallet])
def test_gensims_consumers_take_each_class(kind):
    docs, dictionary, corpus = bags()
    seed = {"random_seed": 1, "alpha": 1} if kind is LdaMallet else {"random_state": 0}
    model = kind(corpus=corpus, id2word=dictionary, num_topics=3, **seed)
    assert first_words(model) == THEMES
    coherence = gensim.models.CoherenceModel(model, texts=docs, topn=5, processes=1)
    assert coherence.get_coherence() > 0.5
    prepare = pytest.importorskip("pyLDAvis.gensim_models").prepare
    prepared = prepare(model, corpus, dictionary, n_jobs=1)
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


def test_an_unknown_word_is_placed_in_the_whole_corpus(monkeypatch):
    monkeypatch.setattr("lda_fast.compat.gensim.models.CELLS_PER_BATCH", 6)
    _, dictionary, corpus = bags()
    with pytest.raises(ValueError, match="document 7 has the word id 9999"):
        list(LdaModel(corpus, 3, dictionary)[[*corpus[:7], [(9999, 1)]]])


@pytest.mark.parametrize(
    "bag",
    [[], [(0, 2), (5, 0.25)], [(5, 1), (0, 2)], [(1, 1), (1, 3)], [(0, 0), (2, 1)], [(2.0, 1)]],
)
def test_a_bag_alone_gets_what_it_gets_among_others(bag):
    _, dictionary, corpus = bags()
    model = LdaModel(corpus, 3, dictionary, random_state=0)
    np.testing.assert_array_equal(model.inference([bag])[0], model.inference([bag, []])[0][:1])


@pytest.mark.parametrize(
    "bag", [[(-1, 1)], [(10**6, 1)], [(0.5, 1)], [(0, np.nan)], [(0, 1), (1, np.nan)], [(0, -1)]]
)
def test_a_bad_bag_is_refused_alone_too(bag):
    with pytest.raises(ValueError, match=r"word id|finite and not negative"):
        LdaModel(None, 3, bags()[1]).inference([bag])
