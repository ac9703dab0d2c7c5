import pickle
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from helpers import assert_same_fit, fixed
from lda_fast import Corpus, LDAWarning

COUNTS = np.array([[1, 2, 0], [0, 1, 3], [2, 0, 1]])


def read_only(matrix):
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.flags.writeable = False
    return matrix


def wide_indices(matrix):
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def with_stored_zeros():
    matrix = sparse.csr_array(COUNTS + 1)
    matrix.data -= 1
    return matrix


FORMS = {
    "list": COUNTS.tolist(),
    "strided": np.repeat(COUNTS, 2, axis=1)[:, ::2],
    "fortran": np.asfortranarray(COUNTS),
    **{dtype: COUNTS.astype(dtype) for dtype in ("u1", "i2", ">i4", "u8", "f2", "f4", "f8", "O")},
    **{f: sparse.csr_array(COUNTS).asformat(f) for f in ("csc", "coo", "lil", "dok", "dia", "bsr")},
    "csr_matrix": sparse.csr_matrix(COUNTS, dtype=np.float32),
    "read-only": read_only(sparse.csr_array(COUNTS)),
    "int64 indices": wide_indices(sparse.csr_array(COUNTS)),
    "stored zeros": with_stored_zeros(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_matrix_gives_the_same_result(form):
    model, expected = fixed(2).fit(FORMS[form]), fixed(2).fit(COUNTS)
    assert_same_fit(model, expected)
    np.testing.assert_array_equal(model.transform(FORMS[form]), expected.transform(COUNTS))
    assert model.perplexity(FORMS[form]) == expected.perplexity(COUNTS)


@given(
    arrays(np.int16, st.tuples(st.integers(0, 6), st.integers(1, 6)), elements=st.integers(0, 5))
)
def test_a_matrix_comes_back_unchanged(counts):
    corpus = Corpus.from_matrix(counts)
    np.testing.assert_array_equal(corpus.to_matrix().toarray(), counts)
    np.testing.assert_array_equal(corpus[::-2].to_matrix().toarray(), counts[::-2])
    np.testing.assert_array_equal(corpus.doc_lengths, counts.sum(axis=1))


def test_booleans_count_as_ones():
    for matrix in (COUNTS > 0, sparse.csr_array(COUNTS > 0)):
        np.testing.assert_array_equal(Corpus.from_matrix(matrix).to_matrix().toarray(), COUNTS > 0)


@pytest.mark.parametrize("dtype", [int, float])
def test_repeated_unsorted_indices_are_summed_and_left_alone(dtype):
    matrix = sparse.csr_array((np.ones(3, dtype), [1, 0, 1], [0, 3]), shape=(1, 2))
    assert Corpus.from_matrix(matrix)[0] == ["0", "1", "1"]
    assert matrix.indices.tolist() == [1, 0, 1]
    assert matrix.data.tolist() == [1, 1, 1]


def test_repeated_entries_of_a_narrow_type_do_not_wrap():
    matrix = sparse.coo_array((np.array([200, 200], np.uint8), ([0, 0], [1, 1])), shape=(1, 2))
    assert Corpus.from_matrix(matrix).n_tokens == 400


@pytest.mark.parametrize("make", [np.array, sparse.csr_array, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize(
    ("value", "cause"),
    [(-3, "negative"), (np.nan, "finite"), (np.inf, "finite")],
)
def test_a_bad_count_is_refused_with_its_place(make, value, cause):
    with pytest.raises(ValueError, match=f"row 2, column 1 .*{cause}"):
        Corpus.from_matrix(make(np.array([[1, 1], [0, 0], [1, value]])))


@pytest.mark.parametrize("make", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize(
    ("array", "position", "value"),
    [("indices", 1, 3), ("indices", 0, -1), ("indptr", 1, 5), ("indptr", 3, 99), ("indptr", 0, 1)],
)
def test_broken_sparse_indices_are_refused(make, array, position, value):
    matrix = make(COUNTS)
    getattr(matrix, array)[position] = value
    with pytest.raises(ValueError, match="sparse matrix is broken"):
        Corpus.from_matrix(matrix)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "no documents"),
        (np.zeros((0, 4)), "no documents"),
        ([[0, 0], [0, 0]], "all 2 documents are empty"),
        ([[], []], "all 2 documents are empty"),
        (["the of", "and 12"], "emptied by filtering"),
        ("one string", "list of documents"),
        ({"a": "text"}, "list of documents"),
        (None, "list of documents"),
        (np.array([1, 2]), "documents by words"),
        (COUNTS.astype(complex), "not a count"),
        ([[1, 2], [3]], "same length"),
        ([[1, 2], [3, None]], "row 1, column 1"),
        (["cats", None], "document 1 is None"),
        ([float("nan"), "cats"], "document 0 is nan"),
        ([("cats purr",), ("dogs bark",)], "holds one whole text"),
        (np.array([b"cats"]), "document 0 is .*b'cats'"),
        ([b"cats"], "document 0 is b'cats'"),
        ([["cats"], None], "document 1 is None"),
        ([["cats"], ["dogs", None]], "document 1, token 1 is None"),
        ([[float("nan"), "cats"]], "document 0, token 0 is nan"),
        ([["cats", ["dogs"]]], "document 0, token 1"),
        ([[(0, 2), (1, 1)]], r"document 0, token 0 is \(0, 2\)"),
    ],
)
def test_bad_documents_are_refused_with_cause_and_place(data, message):
    with pytest.raises(ValueError, match=message):
        fixed(2).fit(data)


def test_strings_are_never_taken_for_lists_of_letters():
    with pytest.raises(ValueError, match="from_texts"):
        Corpus.from_tokens(["the cat", "a dog"])
    assert fixed(2).fit(["the cat", "a dog"]).vocabulary_ == ("cat", "dog")


def test_generators_are_read_once(texts):
    assert_same_fit(fixed(2).fit(iter(texts)), fixed(2).fit(texts))
    tokens = [text.split() for text in texts]
    assert_same_fit(fixed(2).fit(iter(doc) for doc in tokens), fixed(2).fit(tokens))


@given(st.lists(st.lists(st.text(max_size=3), max_size=8), max_size=8))
def test_token_lists_come_back_unchanged(docs):
    assert list(pickle.loads(pickle.dumps(Corpus.from_tokens(docs)))) == docs


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा"]),
        ("ΚΑΛΌΣ κόσμος", ["καλός", "κόσμος"]),
        ("Café naïve Straße l'amour", ["café", "naïve", "straße", "amour"]),
        ("The ﬁlm’s plot doesn’t; I won't", ["film", "plot"]),
        ("covid19, the 1980s, 19th x snake_case", ["covid19", "snake", "case"]),
        (
            'good<br /><a href="x.html">link</a> &amp; https://a.org/path end',
            ["good", "link", "end"],
        ),
        ("caf&eacute; it&#x27;s <td class=x>www.a.org/b end", ["café", "end"]),
        ("if size<limit and count>zero", ["size", "limit", "count", "zero"]),
    ],
)
def test_words_stay_whole(form, text, words):
    assert Corpus.from_texts([unicodedata.normalize(form, text)])[0] == words


def test_text_without_spaces_gets_a_warning():
    with pytest.warns(LDAWarning, match="without spaces"):
        Corpus.from_texts(["主题模型是一种用来发现文档中抽象主题的统计模型。"])


def test_stop_words_can_be_chosen():
    assert Corpus.from_texts(["The cat sat"], stop_words=None)[0] == ["the", "cat", "sat"]
    assert Corpus.from_texts(["The cat sat"], stop_words=["CAT"])[0] == ["the", "sat"]
    with pytest.raises(ValueError, match="stop_words must be"):
        Corpus.from_texts(["The cat sat"], stop_words="cat")


def test_pruning_counts_documents_and_keeps_emptied_ones():
    texts = ["all once once", "all twice", "all twice", "all"]
    assert list(Corpus.from_texts(texts, stop_words=None, min_df=2, max_df=0.5)) == [
        [],
        ["twice"],
        ["twice"],
        [],
    ]
    with pytest.raises(ValueError, match="filtering left none"):
        Corpus.from_texts(texts, min_df=5)
    with pytest.raises(ValueError, match=r"max_df must be .* not 1\.5"):
        Corpus.from_texts(texts, max_df=1.5)


def test_default_pruning_drops_the_ubiquitous_and_the_rare_but_spares_a_small_vocabulary(texts):
    many = [f"movie word{d % 150} rare{d}" for d in range(900)]
    assert set(Corpus.from_texts(many).vocabulary) == {f"word{i}" for i in range(150)}
    assert {"apples", "cats"} <= set(Corpus.from_texts([t + " apples" for t in texts]).vocabulary)


def test_a_vocabulary_is_a_sequence_or_a_mapping():
    for vocabulary in (
        np.array(["x", "y", "z"]),
        {"z": 2, "x": 0, "y": 1},
        {1: "y", 0: "x", 2: "z"},
    ):
        assert Corpus.from_matrix(COUNTS, vocabulary)[0] == ["x", "y", "y"]
    for vocabulary, message in [
        (["x", "y"], "2 words but the matrix 3"),
        (["x", "y", "x"], "repeats the word 'x'"),
        (["x", None, "z"], "entry 1 is None"),
        ({"x": 0, "y": 1, "z": 3}, "each of the columns"),
        ({"x", "y", "z"}, "in order"),
    ]:
        with pytest.raises(ValueError, match=message):
            Corpus.from_matrix(COUNTS, vocabulary)


def test_a_corpus_cannot_change():
    matrix = sparse.csr_array(COUNTS)
    corpus = Corpus.from_matrix(matrix)
    matrix.indices[:] = 99
    np.testing.assert_array_equal(corpus.to_matrix().toarray(), COUNTS)
    with pytest.raises(ValueError, match="read-only"):
        corpus.tokens.words[0] = 99


def test_a_set_of_tokens_has_a_fixed_order():
    assert Corpus.from_tokens([set("qwertyuiop")])[0] == sorted("qwertyuiop")


@pytest.mark.parametrize(
    ("columns", "vocabulary"),
    [(["x", "y", "z"], ("x", "y", "z")), ([7, 1, 20], ("7", "1", "20")), ([0, 1, 2], None)],
)
def test_a_data_frames_labels_are_its_words(columns, vocabulary):
    frame = type("Frame", (np.ndarray,), {"columns": columns})
    assert fixed(2).fit(COUNTS.view(frame)).vocabulary_ == vocabulary
