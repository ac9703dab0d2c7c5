"""Left-to-right, held-out words, coherence, word rankings and the diagnostics."""

import json
import math
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import gammaln, logsumexp

from helpers import fixed, synthetic, themed_model
from lda_fast import LDA, Corpus, LDAWarning, Stream
from lda_fast.cli.demo import scipy_docstrings
from lda_fast.corpus.tokens import Tokens
from lda_fast.evaluation.coherence import window_counts

ALPHA = np.array([0.2, 0.5, 1.3])
# What MALLET 2.0.8's train-topics and evaluate-topics wrote for some synthetic documents.
MALLET = json.loads((Path(__file__).parent / "data" / "mallet.json").read_text())


def tiny_model(method, beta=0.3):
    docs = [list("aaabbc"), list("ccddd"), list("bbbda")]
    return fixed(3, method=method, alpha=ALPHA, beta=beta).fit(docs)


def enumerated(model, words):
    """Every assignment's topic counts, and its log probability together with the words."""
    topics = np.array(list(product(range(3), repeat=len(words))))
    counts = (topics[:, :, None] == np.arange(3)).sum(axis=1)
    prior = (gammaln(counts + ALPHA) - gammaln(ALPHA)).sum(axis=1)
    prior += gammaln(ALPHA.sum()) - gammaln(ALPHA.sum() + len(words))
    ids = [model.vocabulary_.index(word) for word in words]
    return counts, prior + np.log(model.topic_word_[topics, ids]).sum(axis=1)


@pytest.mark.parametrize("resample", [False, True])
@pytest.mark.parametrize(("method", "beta"), [("gibbs", 0.01), ("gibbs", 3), ("cvb0", 0.3)])
def test_left_to_right_agrees_with_enumeration(method, beta, resample):
    model, words = tiny_model(method, beta), list("dcaadbc")
    [estimate] = model.log_likelihood([words], n_particles=50_000, unbiased=True, resample=resample)
    assert estimate == pytest.approx(logsumexp(enumerated(model, words)[1]), abs=0.02)


def test_posterior_draws_agree_with_enumeration():
    model, words = tiny_model("gibbs"), list("dcaadb")
    counts, joint = enumerated(model, words)
    weights, shapes = np.exp(joint - logsumexp(joint)), counts + ALPHA
    draws, of_nothing = model.sample_proportions([words, []], 20_000)
    for k in range(3):
        exact = stats.beta(shapes[:, k], shapes.sum(axis=1) - shapes[:, k])
        for x in (0.1, 0.3, 0.6):
            assert (draws[:, k] < x).mean() == pytest.approx(weights @ exact.cdf(x), abs=0.012)
    np.testing.assert_allclose(of_nothing.mean(axis=0), ALPHA / ALPHA.sum(), atol=0.01)
    np.testing.assert_allclose(draws.sum(axis=1), 1)


def model_of_mallets_state():
    """In MALLET's order of the words, which settles ties."""
    vocabulary = tuple(dict.fromkeys(word for doc in MALLET["train"] for word in doc.split()))
    corpus = Corpus(Tokens.from_strings(doc.split() for doc in MALLET["train"]), ordered=True)
    assert corpus.vocabulary == vocabulary
    settings = {name: MALLET[name] for name in ("alpha", "beta", "init")}
    return fixed(len(MALLET["alpha"]), n_iter=0, average=False, **settings).fit(corpus)


@pytest.mark.parametrize("resample", [False, True])
def test_left_to_right_agrees_with_mallet(resample):
    model, docs = model_of_mallets_state(), [doc.split() for doc in MALLET["test"]]
    theirs = MALLET["resampled" if resample else "plain"]
    ours = [model.log_likelihood(docs, resample=resample, random_state=s).sum() for s in range(40)]
    assert stats.ttest_ind(ours, theirs).pvalue > 0.01
    assert np.std(ours) < 1.5 * np.std(theirs)


def test_the_diagnostics_are_mallets():
    table = model_of_mallets_state().diagnostics(n_words=10)
    assert table.columns == ["topic", *MALLET["diagnostics"]]
    for name, values in MALLET["diagnostics"].items():
        np.testing.assert_allclose(table[name], values, atol=6e-5, err_msg=name)


def test_every_method_is_scored_alike_on_any_number_of_threads(method):
    counts = synthetic()[0]
    model, results = fixed(5, method=method).fit(counts), []
    for model.n_jobs in (1, 3):
        scores = model.log_likelihood(counts), model.diagnostics().to_dict()
        results.append((*scores, model.sample_proportions(counts[:200], 3)))
    np.testing.assert_equal(*results)
    np.testing.assert_array_equal(model.log_likelihood(counts[:9][::-1])[::-1], results[0][0][:9])
    assert sum(results[0][1]["tokens"]) == counts.sum()


@pytest.mark.parametrize("method", ["completion", "left_to_right"])
def test_perplexity_is_per_token_and_prefers_the_true_model(method):
    counts = synthetic()[0]
    one, five = (fixed(k).fit(counts[:500]) for k in (1, 5))
    held_out = counts[500:]
    score = five.perplexity(held_out, method=method)
    assert five.perplexity(held_out[np.tile(range(100), 10)], method=method) == pytest.approx(score)
    assert five.perplexity(Stream([held_out]), method=method) == pytest.approx(score)
    assert score < 0.6 * one.perplexity(held_out, method=method)
    uniform = fixed(1).fit(np.ones((2, 400), int))
    assert uniform.perplexity(held_out, method=method) == pytest.approx(400, rel=1e-5)


def test_held_out_words_are_scored_by_their_training_documents():
    kept, held = Corpus.from_matrix(counts := synthetic()[0]).hold_out_words(0.2)
    assert (kept.to_matrix() + held.to_matrix() != counts).nnz == 0
    assert held.n_tokens == pytest.approx(0.2 * counts.sum(), rel=0.05)
    model = fixed(5).fit(kept)
    total = (held.to_matrix() * np.log(model.doc_topic_ @ model.topic_word_)).sum()
    expected = math.exp(-total / held.n_tokens)
    assert model.perplexity(held, method="held_out_words") == pytest.approx(expected, rel=1e-6)
    with pytest.raises(ValueError, match="each of the 600 training documents"):
        model.perplexity(held[:5], method="held_out_words")


def test_weights_are_refused_where_tokens_are_sampled():
    with pytest.raises(ValueError, match="needs whole counts"):
        fixed(2).fit([[1, 2]]).log_likelihood([[0.5, 1]])


@given(st.lists(st.lists(st.integers(0, 6), max_size=14), max_size=5), st.integers(1, 8))
def test_windows_are_counted_as_by_hand(docs, size):
    top = np.array([[0, 1, 2], [4, 1, -1]])
    words = np.array([w for doc in docs for w in doc], np.int32)
    tokens = Tokens(words, np.cumsum([0, *map(len, docs)]), 7, None)
    windows = [set(d[s : s + size]) for d in docs for s in range(max(len(d) - size + 1, 1))]
    expected = [[[sum({a, b} <= w for w in windows) for b in row] for a in row] for row in top]
    counts, n_windows = window_counts(top, [tokens], size, 1)
    assert (counts.tolist(), n_windows) == (expected, len(windows))


@pytest.mark.filterwarnings("ignore:Coherence met")
@pytest.mark.parametrize(("ours", "theirs"), [("npmi", "c_npmi"), ("u_mass",) * 2, ("c_v",) * 2])
def test_coherence_is_gensims_on_request(ours, theirs):
    gensim = pytest.importorskip("gensim")
    docs = [*Corpus.from_texts(scipy_docstrings()[0][::6]), []]
    model = fixed(8).fit(Corpus.from_tokens(docs[:-1], min_df=3))
    arguments = {"texts": docs, "dictionary": gensim.corpora.Dictionary(docs), "processes": 1}
    original = gensim.models.CoherenceModel(
        topics=model.top_words(20), coherence=theirs, **arguments
    )
    expected = original.get_coherence_per_topic()
    found = model.coherence(docs, measure=ours, gensim=True, per_topic=True)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6)


def test_npmi_of_counts_is_by_documents():
    counts = synthetic()[0]
    model, present = fixed(5).fit(counts), counts.toarray() > 0

    def npmi(a, b):
        both = (present[:, a] & present[:, b]).mean()
        return math.log(both / present[:, a].mean() / present[:, b].mean()) / -math.log(both)

    pairs = [combinations(map(int, words), 2) for words in model.top_words(10)]
    expected = np.mean([[npmi(*pair) for pair in own] for own in pairs])
    assert model.coherence() == pytest.approx(expected)
    assert model.coherence(Stream([counts])) == model.coherence()
    with pytest.raises(ValueError, match="order of the words"):
        model.coherence(gensim=True)


@pytest.mark.parametrize("measure", ["npmi", "u_mass", "c_v"])
@pytest.mark.parametrize(
    ("docs", "message"),
    [([["z"]], "lack"), ([["a"], ["b"]], "never meet"), ([["a", "b"], []], "empty documents")],
)
def test_a_gap_gives_a_finite_coherence_and_a_warning(measure, docs, message):
    with pytest.warns(LDAWarning, match=message):
        assert math.isfinite(fixed(1).fit([["a", "b"]]).coherence(docs, measure=measure))


def test_words_that_always_meet_have_an_npmi_of_one():
    assert fixed(1).fit([["a", "b"]]).coherence() == 1


@pytest.mark.parametrize("method", ["gibbs", "cvb0"])
def test_the_rankings_follow_their_formulas(method):
    model = fixed(5, method=method).fit(synthetic()[0])
    phi = model.topic_word_
    frequency, exclusivity = (stats.rankdata(table, axis=1) for table in (phi, phi / phi.sum(0)))
    scores = {
        "relevance": 0.3 * np.log(phi) + 0.7 * np.log(phi / (model.topic_shares_ @ phi)),
        "frex": 1 / (0.3 / frequency + 0.7 / exclusivity),
    }
    for by, score in scores.items():
        ids = np.array(model.top_words(5, by=by, weight=0.3), int)
        best = -np.sort(-score)[:, :5]
        np.testing.assert_allclose(np.take_along_axis(score, ids, 1), best, rtol=2e-3)
        assert model.top_words(5, by=by, weight=1) == model.top_words(5)


def test_diversity_counts_repeats():
    model = themed_model()[0]
    assert (model.diversity(12), model.diversity(36)) == (1, pytest.approx(1 / 3))


def test_a_loaded_model_asks_for_the_documents(tmp_path):
    model, corpus = themed_model()
    model.save(tmp_path / "m")
    with pytest.raises(ValueError, match="pass the documents"):
        LDA.load(tmp_path / "m").diagnostics()
    again = LDA.load(tmp_path / "m").diagnostics(corpus.texts)
    np.testing.assert_equal(again.to_dict(), model.diagnostics().to_dict())


def test_an_empty_topic_does_not_upset_the_diagnostics():
    table = fixed(50).fit([["a", "b"], ["b"]]).diagnostics()
    assert np.isnan(table["eff_num_words"]).tolist() == (table["tokens"] == 0).tolist()
