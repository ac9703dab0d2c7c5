"""Documents that are kept on disk."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from helpers import assert_same_fit, fixed, peak_bytes, synthetic
from lda_fast import LDA, Corpus, LDAWarning, NotFittedError, Stream, read
from lda_fast.corpus import intake, stream
from lda_fast.engines import feed

STREAMING = ["sdm", "scvb0", "svb", "vb"]


@pytest.fixture(autouse=True, scope="module")
def small_pieces():
    """So that a small corpus has many pieces and parts, and more than one group of them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(intake, "PIECE", 3_000)
        patch.setattr("lda_fast.corpus.readers.ldac.PIECE", 500)
        patch.setattr(stream, "MOST_STRETCHES", 12)
        patch.setattr(feed, "LEAST_STREAM_PART", 3_000)
        yield


class Source:
    """Can be read again and again, and nothing more."""

    def __init__(self, items, repeats=1):
        self.items, self.repeats = items, repeats

    def __iter__(self):
        return (item for _ in range(self.repeats) for item in self.items)


def many_texts():
    counts = synthetic(900, 30, 700)[0]
    rows = np.split(np.repeat(counts.indices, counts.data), np.cumsum(counts.sum(axis=1))[:-1])
    return [f"The usual rare{d} " + " ".join(f"w{w}" for w in row) for d, row in enumerate(rows)]


def matrix_of(documents):
    return sparse.vstack([block.to_matrix() for block in documents.blocks()]).toarray()


def assert_same_documents(streamed, corpus):
    assert (len(streamed), streamed.n_tokens) == (len(corpus), corpus.n_tokens)
    assert (streamed.vocabulary, streamed.tokenizer) == (corpus.vocabulary, corpus.tokenizer)
    np.testing.assert_array_equal(matrix_of(streamed), matrix_of(corpus))


@pytest.mark.parametrize("options", [{}, {"stop_words": ["W3"], "min_df": 20, "max_df": 0.3}])
def test_text_is_prepared_as_for_a_corpus(options, tmp_path):
    texts = [*many_texts(), ""]
    corpus = Corpus.from_texts(texts, **options)
    assert_same_documents(Stream(iter(texts), **options), corpus)
    (tmp_path / "docs.txt").write_bytes(("\ufeff" + "\r\n".join(texts) + "\r\n").encode())
    assert_same_documents(read(tmp_path / "docs.txt", stream=True, **options), corpus)
    tokens = [text.split() for text in texts]
    assert_same_documents(Stream(tokens, **options), Corpus.from_tokens(tokens, **options))


@pytest.mark.parametrize("scale", [1, 0.5])
def test_blocks_of_counts_are_joined(scale):
    counts, words = synthetic()[0] * scale, [f"w{w}" for w in range(400, 0, -1)]
    blocks = [counts[:1], counts[1:300].toarray(), counts[300:300], counts[300:]]
    assert_same_documents(Stream(blocks, words), Corpus.from_matrix(counts, words))
    assert_same_documents(Stream(counts), Corpus.from_matrix(counts))


@pytest.mark.parametrize("with_words", [False, True])
def test_ldac_is_streamed(tmp_path, with_words):
    rows = [f"2 {d % 7}:1 {7 + d // 3}:{d % 4 + 1}" for d in range(900)]
    (tmp_path / "docs.dat").write_text("\n".join(rows))
    if with_words:
        (tmp_path / "vocab.txt").write_text("\n".join(f"w{w}" for w in range(400)))
    assert_same_documents(read(tmp_path, stream=True), read(tmp_path))
    (tmp_path / "docs.dat").write_text("\n".join([*rows, "2 1:1"]))
    with pytest.raises(ValueError, match="line 901: promises 2"):
        read(tmp_path, stream=True)


@given(n_docs=st.integers(1, 2_000), at_least=st.integers(1, 50))
def test_the_samples_hold_each_document_once(n_docs, at_least):
    documents = Stream([sparse.csr_array(np.arange(1, n_docs + 1)[:, None] * np.full(30, 0.5))])
    n_samples = documents.n_samples(at_least)
    samples = [documents.sample(i, n_samples) for i in range(n_samples)]
    found = np.concatenate([sample.doc_totals() for sample in samples])
    np.testing.assert_array_equal(np.sort(found), 15 * np.arange(1, n_docs + 1))


@pytest.mark.parametrize("method", STREAMING)
def test_a_source_sorted_by_subject_does_as_well_as_a_shuffled_one(method):
    counts, truth = synthetic(3300, 60, alpha=0.05)
    train, test = counts[:3000], counts[3000:]
    by_subject = train[np.argsort((train @ np.log(truth + 1e-6).T).argmax(axis=1))]
    model = LDA(10, method=method, n_iter=8, random_state=0)
    ordered, shuffled = (
        model.fit(Source([rows[d : d + 100] for d in range(0, 3000, 100)])).perplexity(test)
        for rows in (by_subject, train)
    )
    assert ordered < 1.02 * shuffled
    assert ordered < 1.1 * fixed(5, n_iter=50).fit(train).perplexity(test)


@pytest.mark.parametrize("method", STREAMING)
def test_threads_and_checkpoints_do_not_change_a_streamed_fit(method, tmp_path):
    source, path = Source(many_texts()), tmp_path / "run.lda"
    whole = LDA(70, method=method, n_iter=4, n_jobs=1, random_state=0).fit(source)
    stopped = LDA(70, method=method, n_iter=4, n_jobs=3, random_state=0)
    stopped.fit(source, checkpoint=path, checkpoint_every=2, callback=lambda s: s.iteration == 3)
    assert_same_fit(LDA.load(path).resume(source), whole)
    assert_same_fit(LDA.load(path).resume(Stream(many_texts())), whole)
    with pytest.raises(ValueError, match="documents that the model was trained on"):
        LDA.load(path).resume(Source(many_texts()[1:]))


def test_memory_does_not_grow_with_the_source():
    block = synthetic(2000, 80, 400)[0]
    model = LDA(20, method="sdm", n_iter=1, n_jobs=1, random_state=0)
    once, tenfold = (peak_bytes(lambda n=n: model.fit(Source([block], n))) for n in (2, 20))
    assert tenfold < 1.1 * once


@pytest.mark.filterwarnings("ignore:Ignored")
def test_a_streamed_model_answers_for_its_documents_through_transform():
    texts = many_texts()
    model = fixed(5, method="sdm", n_iter=2)
    proportions = model.fit_transform(Source(texts))
    np.testing.assert_array_equal(proportions, model.transform(texts))
    with pytest.raises(NotFittedError, match="call transform"):
        model.doc_topic_  # noqa: B018
    with pytest.warns(LDAWarning, match="Ignored 2 of 3 tokens"):
        model.transform(Stream([f"{model.vocabulary_[0]} yak yak"]))
    unpruned = Stream(texts, min_df=1)
    np.testing.assert_array_equal(model.transform(unpruned), proportions)
    assert model.perplexity(unpruned) == pytest.approx(model.perplexity(texts), rel=1e-12)


def test_a_source_that_was_fitted_can_be_transformed():
    counts = synthetic()[0]
    source = Source([counts[:200], counts[200:]])
    model = fixed(5, method="sdm", n_iter=2).fit(source)
    np.testing.assert_array_equal(model.transform(source), model.transform(counts))


def test_lists_and_generators_stay_in_memory(texts):
    for data in (texts, iter(texts), dict(enumerate(texts)).values()):
        assert fixed(2, method="sdm").fit(data).doc_topic_.shape == (60, 2)
    assert fixed(2).fit(Source(texts)).doc_topic_.shape == (60, 2)


def test_empty_documents_are_counted_and_do_no_harm():
    with pytest.warns(LDAWarning, match="5,000 of 5,002 documents"):
        model = fixed(2, method="scvb0").fit(Source([["a", "b"], *[[]] * 5_000, ["b"]]))
    assert np.isfinite(model.topic_word_).all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fixed(2).fit(Stream(["cats"])), "'gibbs' needs all .* method='sdm'"),
        (lambda: fixed(2, method="cvb0").fit(Stream(["cats"])), "method='sdm'"),
        (lambda: fixed(2, method="sdm").fit(Stream([])), "no documents"),
        (lambda: fixed(2, method="sdm").fit(Stream(["the", ""])), "all 2 documents are empty"),
        (lambda: fixed(2, method="sdm", init=[0]).fit(Stream(["cats"])), "init"),
        (lambda: Stream([many_texts()[:9], many_texts()[9:20]]), "list of whole texts"),
        (lambda: fixed(2).fit([np.ones((2, 2))] * 2), r"Stream\(blocks\)"),
        (
            lambda: fixed(2, method="sdm").fit(Stream([["a"]])).resume([["a"]]),
            "trained on a stream",
        ),
        (lambda: fixed(2, method="sdm").fit([["a"]]).resume(Stream([["a"]])), "trained in memory"),
        (lambda: Stream("docs.txt"), "lda_fast.read"),
        (lambda: Stream([*many_texts(), None]), r"starts at document \d+: document \d+ is None"),
        (lambda: Stream([np.ones((1, 2)), np.ones((1, 3))]), "3 columns, not 2"),
        (lambda: Stream([np.ones((1, 2)), "cats"]), "cannot mix"),
        (lambda: Stream([np.ones((1, 2))], ["cats"]), "vocabulary"),
        (lambda: Stream([np.ones((1, 2))], min_df=2), "applies to text"),
        (lambda: Stream(iter(pytest.fail, None), min_df="few"), "min_df"),
    ],
)
def test_bad_input_is_refused_with_its_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()
