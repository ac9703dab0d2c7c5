"""Splitting text: the compiled path, stop lists, phrases, and the user's own tokenizer."""

import copy
import html
import pickle

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from helpers import assert_same_fit, fixed
from lda_fast import LDA, Corpus, LDAWarning, Stream, stop_list
from lda_fast.corpus import Tokenizer, splitting

PIECES = [*"abtÉß9_' -.<>&\n\0’́\ud800中", "<br />", "www.", "&amp;", "longerthaneight"]
CITY = [f"{w}{d} visits New York City. Rain, {w}; snow" for d, w in enumerate("abcdefgh" * 2)]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join)))
def test_the_kernel_finds_what_the_regular_expression_does(texts):
    expected = [
        regex.findall(splitting.WORD, splitting.cleaned(html.unescape(text))) for text in texts
    ]
    for phrases in (frozenset(), frozenset([("no", "such")])):
        assert list(Corpus(Tokenizer(phrases=phrases, edition=1)(texts))) == expected


def test_the_table_of_chunks_grows_across_calls(monkeypatch):
    monkeypatch.setattr(splitting, "BYTES_PER_CALL", 3000)
    docs = [[f"sameprefix{d * w % 5003}" for w in range(d)] for d in range(200)]
    assert list(Corpus(Tokenizer()(map(" ".join, docs)))) == docs


def test_stop_lists_by_name_by_code_and_combined():
    text = ["Der Hund und the cat et le chat"]
    assert Corpus.from_texts(text, stop_words="German")[0][:2] == ["hund", "the"]
    assert Corpus.from_texts(text, stop_words="de+english+fr")[0] == ["hund", "cat", "chat"]
    assert "hund" not in Corpus.from_texts(text, stop_words=stop_list("de") | {"Hund"})[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("主题模型是。", ["主题", "题模", "模型", "型是"]),
        ("猫がとてもかわいいテレビ番組です", ["猫", "テレビ", "番組"]),
    ],
)
def test_a_clause_without_spaces_is_cut_into_pairs(text, words):
    with pytest.warns(LDAWarning, match="pairs of characters"):
        assert Corpus.from_texts([text])[0] == words


def test_text_that_is_already_segmented_is_left_alone():
    assert Corpus.from_texts(["计算机 主题 模型"])[0] == ["计算机", "主题", "模型"]


def test_frequent_phrases_are_joined_but_not_across_punctuation():
    corpus = Corpus.from_texts(CITY, phrases=True)
    assert corpus[0] == ["a0", "visits_new_york_city", "rain", "snow"]
    model = fixed(2).fit(corpus)
    assert list(model.to_corpus(["Visits NEW-YORK city rain"])) == [
        ["visits_new_york_city", "rain"]
    ]


def test_listed_phrases_may_hold_stop_words_and_numbers():
    phrases = ["Bank of England", "bank of", "COVID-19", "vitamin C", "york city", "new york"]
    texts = ["the bank of England, covid 19 covid 195", "new york city; vitamin c new", "york"]
    expected = [["bank_of_england", "covid_19", "covid"], ["new_york", "city", "vitamin_c", "new"]]
    assert list(Corpus.from_texts(texts, phrases=phrases)) == [*expected, ["york"]]
    assert "covid_19" in Stream(texts, phrases=phrases).vocabulary
    with pytest.raises(ValueError, match="cannot be found in a stream"):
        Stream(texts, phrases=True)


def test_a_pattern_or_a_function_of_ones_own():
    text = ["The #Cats, C++ x"]
    assert Corpus.from_texts(text, tokenizer=r"(#)?[\w+]+")[0] == ["#cats", "c++", "x"]
    assert Corpus.from_texts(text, tokenizer=str.split)[0] == ["#Cats,", "C++", "x"]
    with pytest.raises(ValueError, match="must return a list of words"):
        Corpus.from_texts(text, tokenizer=str.lower)
    with pytest.raises(ValueError, match="token 0 is 1"):
        Corpus.from_texts(text, tokenizer=lambda _: [1])


def test_an_error_inside_the_users_function_is_their_own():
    with pytest.raises(TypeError, match="concatenate"):
        Corpus.from_texts(["cats"], tokenizer=lambda text: (word + 1 for word in text.split()))


@pytest.mark.parametrize(
    "options",
    [{"phrases": True}, {"tokenizer": r"\S+", "stop_words": None}, {"tokenizer": str.split}],
)
def test_a_saved_model_splits_new_text_as_training_did(tmp_path, options):
    corpus = Corpus.from_texts(CITY, **options)
    (model := fixed(2).fit(corpus)).save(tmp_path / "m")
    function = options["tokenizer"] if callable(options.get("tokenizer")) else None
    copies = [LDA.load(tmp_path / "m", tokenizer=function), pickle.loads(pickle.dumps(model))]
    for copied in (*copies, copy.deepcopy(model)):
        for data in (CITY, Corpus.from_texts(CITY)):
            np.testing.assert_array_equal(copied.transform(data), model.transform(corpus))
        assert_same_fit(copied.resume(CITY, n_iter=50), fixed(2, n_iter=50).fit(corpus))
    with pytest.raises(ValueError, match=r"model\.read"):
        model.transform(Stream(CITY))


def test_a_function_is_never_stored_or_silently_replaced(tmp_path):
    fixed(2).fit(Corpus.from_texts(CITY, tokenizer=str.split)).save(tmp_path / "m")
    model = LDA.load(tmp_path / "m")
    with pytest.raises(ValueError, match=r"str\.split.*LDA\.load\(path, tokenizer"):
        model.transform(CITY)
    assert model.transform([["York"]]).shape == (1, 2)


def test_only_whole_entities_are_decoded():
    text = ["sales&notes R&D&regional; caf&eacute; b&#97;r"]
    assert Corpus.from_texts(text)[0] == ["sales", "notes", "regional", "café", "bar"]


def test_two_functions_of_one_name_are_told_apart(tmp_path):
    splitters = [lambda text: text.split(), lambda text: text.upper().split()]
    own, other = (Corpus.from_texts(CITY, tokenizer=function) for function in splitters)
    (model := fixed(2).fit(own)).save(tmp_path / "m")
    np.testing.assert_array_equal(model.transform(other), model.transform(own))
    with pytest.warns(LDAWarning, match=r"not str\.split"):
        LDA.load(tmp_path / "m", tokenizer=str.split)
