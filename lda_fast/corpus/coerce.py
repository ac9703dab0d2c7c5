"""Tell apart the kinds of input that `fit` and `transform` take."""

from collections.abc import Iterable, Iterator
from numbers import Number
from typing import Any

import numpy as np
from scipy import sparse

from lda_fast.corpus.corpus import Corpus, check_documents
from lda_fast.corpus.text import Tokenizer

# A Corpus, raw strings, lists of tokens, or a dense or sparse count matrix.
Documents = Any


def is_block(item: object) -> bool:
    """Whether an item holds several documents."""
    return isinstance(item, Corpus) or getattr(item, "ndim", 0) == 2


def as_corpus(data: Documents, tokenizer: Tokenizer | None = None) -> Corpus:
    """Raw strings go through `tokenizer` if there is one, else through the default preparation."""
    if isinstance(data, Corpus):
        return data
    if hasattr(data, "columns") or sparse.issparse(data):
        return Corpus.from_matrix(data)
    if isinstance(data, np.ndarray) and data.dtype.kind not in "OSUT":
        return Corpus.from_matrix(data)
    documents: list[Any] = [
        list(d) if isinstance(d, Iterator) else d for d in check_documents(data)
    ]
    if any(map(is_block, documents)):
        raise ValueError("these are blocks of documents; join them, or pass Stream(blocks)")
    if any(isinstance(document, str) for document in documents):
        if tokenizer is None:
            return Corpus.from_texts(documents)
        tokens = tokenizer(documents)
        return Corpus(tokens, tokenizer=tokenizer, unpruned=tokens)
    if _are_counts(documents):
        return Corpus.from_matrix(documents)
    corpus = Corpus.from_tokens(documents)
    n_phrases = sum(" " in word for word in corpus.vocabulary or ())
    if n_phrases > corpus.n_words / 2 and corpus.doc_lengths.max() == 1:
        raise ValueError(
            "each document is a list that holds one whole text. Pass the texts themselves, "
            "or use Corpus.from_tokens if they really are single words"
        )
    return corpus


def _are_counts(rows: list[Any]) -> bool:
    """Go by the first entry that is not a gap. Either reader then reports the gaps."""
    for row in rows:
        if isinstance(row, Iterable) and not isinstance(row, bytes):
            for entry in row:
                if isinstance(entry, Number | np.bool_):
                    if entry == entry:  # not NaN
                        return True
                elif entry is not None:
                    return False
    return False
