"""Tell apart the kinds of input that `fit` and `transform` take."""

from collections.abc import Iterable, Iterator
from numbers import Number
from typing import Any

import numpy as np

from lda_fast._base.arrays import is_sparse
from lda_fast._base.frame import objects
from lda_fast.corpus.corpus import Corpus, check_documents
from lda_fast.corpus.records import Records, index_of
from lda_fast.corpus.text import Tokenizer

# A Corpus, raw strings, lists of tokens, a dense or sparse count matrix, or AnnData.
type Documents = Any
PLAIN = (str, list, tuple)  # documents that need no closer look


def is_block(item: object) -> bool:
    """Whether an item holds several documents."""
    return isinstance(item, Corpus) or getattr(item, "ndim", 0) == 2 or is_anndata(item)


def is_anndata(data: object) -> bool:
    return hasattr(data, "obs_names") and hasattr(data, "var_names")


def as_corpus(data: Documents, tokenizer: Tokenizer | None = None) -> Corpus:
    """Raw strings go through `tokenizer` if there is one, else through the default preparation.

    So do those of a Corpus that another tokenizer has split.
    """
    if isinstance(data, Corpus):
        if tokenizer is None or data.texts is None or tokenizer.splits_as(data.tokenizer):
            return data
        return Corpus.split_by(data.records, tokenizer)
    if is_anndata(data):
        counts = (data.to_memory() if data.isbacked else data).X
        return Corpus.from_matrix(counts, data.var_names, ids=data.obs_names, metadata=data.obs)
    if hasattr(type(data), "columns") or is_sparse(data):
        return Corpus.from_matrix(data)
    if isinstance(data, np.ndarray) and data.dtype.kind not in "OSUT":
        return Corpus.from_matrix(data)
    documents: list[Any] = [d if isinstance(d, PLAIN) else _kept(d) for d in check_documents(data)]
    ids = index_of(data)
    if any(issubclass(kind, str) for kind in set(map(type, documents))):
        if tokenizer is None:
            return Corpus.from_texts(documents, ids=ids)
        records = Records.checked(len(documents), ids, None, objects(documents))
        return Corpus.split_by(records, tokenizer)
    if _are_counts(documents):
        return Corpus.from_matrix(documents, ids=ids)
    corpus = Corpus.from_tokens(documents, ids=ids)
    one_each = corpus.doc_lengths.max(initial=0) == 1
    if one_each and sum(" " in word for word in corpus.vocabulary or ()) > corpus.n_words / 2:
        raise ValueError(
            "each document is a list that holds one whole text. Pass the texts themselves, "
            "or use Corpus.from_tokens if they really are single words"
        )
    return corpus


def _kept(document: Any) -> Any:
    if is_block(document):
        raise ValueError("these are blocks of documents; join them, or pass Stream(blocks)")
    return list(document) if isinstance(document, Iterator) else document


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
