"""The Corpus: documents that have been checked once and cannot change."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lda_fast._base.arrays import pieces, row_ranges
from lda_fast._base.errors import warn
from lda_fast.corpus.matrix import Vocabulary, tokens_from_matrix
from lda_fast.corpus.text import StopWords, Tokenizer, pruned, stop_list, without_words
from lda_fast.corpus.tokens import Tokens


class Corpus:
    """Read-only documents, made by `from_texts`, `from_tokens`, `from_matrix` or `read`.

    Document i of the input is document i here, even if it has no words left.

    Examples
    --------
    >>> corpus = Corpus.from_texts(["The cat sat.", "", "Dogs chase the cat!"])
    >>> len(corpus), corpus.n_tokens, corpus.vocabulary
    (3, 5, ('cat', 'chase', 'dogs', 'sat'))
    >>> corpus[2]
    ['dogs', 'chase', 'cat']
    """

    def __init__(
        self,
        tokens: Tokens,
        *,
        tokenizer: Tokenizer | None = None,
        unpruned: Tokens | None = None,
        width_known: bool = True,
    ) -> None:
        if not isinstance(tokens, Tokens):
            raise TypeError("make a Corpus with from_texts, from_tokens, from_matrix or read")
        self.tokens = tokens
        self.tokenizer = tokenizer
        # What is rare here may be well known to a model, so `aligned` starts from all the words.
        self._unpruned = unpruned or tokens
        self._from_words = unpruned is not None
        self._width_known = width_known

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        *,
        stop_words: StopWords = "english",
        min_df: float | str = "auto",
        max_df: float | str = "auto",
    ) -> Self:
        """Split raw strings, one per document, into lower-case words of two or more characters.

        Parameters
        ----------
        texts : iterable of str
            Read once, so it may be a generator.
        stop_words : "english", None or iterable of str
            Words to leave out. "english" is a short list of function words.
        min_df : int, float or "auto"
            Drop words found in fewer documents than this number, or share if it is a float.
            "auto" is 1 plus one for every 200 documents, and at most 5.
        max_df : int, float or "auto"
            Drop words found in more documents than this number or share. "auto" drops the most
            frequent of the words found in over half of the documents: at most 100 words or 1%
            of the vocabulary, and none below 20 documents.
        """
        tokenizer = Tokenizer.without(stop_words)
        tokens = tokenizer(check_documents(texts))
        return cls(pruned(tokens, min_df, max_df), tokenizer=tokenizer, unpruned=tokens)

    @classmethod
    def from_tokens(
        cls,
        documents: Iterable[Iterable[str]],
        *,
        stop_words: StopWords = None,
        min_df: float | str = 1,
        max_df: float | str = 1.0,
    ) -> Self:
        """Take lists of words as they are. The options of `from_texts` are off by default."""
        tokens = without_words(
            Tokens.from_strings(check_documents(documents)), stop_list(stop_words)
        )
        return cls(pruned(tokens, min_df, max_df), unpruned=tokens)

    @classmethod
    def from_matrix(cls, X: Any, vocabulary: Vocabulary | None = None) -> Self:
        """Take whole, non-negative counts of shape (n_docs, n_words).

        Parameters
        ----------
        X : array-like, SciPy sparse matrix or data frame
            Never modified. A data frame's column labels are the default vocabulary.
        vocabulary : sequence of str, or mapping between words and columns, optional
        """
        return cls(tokens_from_matrix(X, vocabulary))

    @property
    def vocabulary(self) -> tuple[str, ...] | None:
        """The word of each id; None for a matrix that came without words."""
        return self.tokens.vocabulary

    @property
    def n_words(self) -> int:
        return self.tokens.n_words

    @property
    def n_tokens(self) -> int:
        return len(self.tokens.words)

    @property
    def doc_lengths(self) -> NDArray[np.int64]:
        """The number of tokens in each document, of shape (n_docs,)."""
        return np.diff(self.tokens.doc_starts)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the word ids of every document, by which a resumed fit knows its corpus."""
        digest = hashlib.sha256(self.tokens.doc_starts.data)
        for piece in pieces(self.tokens.words):
            digest.update(piece.data)
        return digest.hexdigest()

    def __len__(self) -> int:
        return len(self.tokens.doc_starts) - 1

    def __iter__(self) -> Iterator[list[str]]:
        return (self[d] for d in range(len(self)))

    @overload
    def __getitem__(self, docs: int) -> list[str]: ...
    @overload
    def __getitem__(self, docs: slice | Sequence[int] | NDArray[Any]) -> "Corpus": ...
    def __getitem__(self, docs: Any) -> "list[str] | Corpus":
        """One document's words; or, for a slice, indices or a mask, a corpus of those documents."""
        if isinstance(docs, Integral):
            if not -len(self) <= int(docs) < len(self):
                raise IndexError(f"there is no document {docs} among {len(self):,}")
            d = int(docs) % len(self)
            ids = self.tokens.words[self.tokens.doc_starts[d] : self.tokens.doc_starts[d + 1]]
            return words_of(ids, self.vocabulary)
        chosen = np.arange(len(self))[docs]
        part = Corpus(self.tokens.select(chosen), tokenizer=self.tokenizer)
        part._from_words, part._width_known = self._from_words, self._width_known
        if self._unpruned is not self.tokens:
            part._unpruned = self._unpruned.select(chosen)
        return part

    def __repr__(self) -> str:
        return (
            f"<Corpus of {len(self):,} documents, {self.n_words:,} words, {self.n_tokens:,} tokens>"
        )

    def to_matrix(self) -> "sparse.csr_array[np.int32]":
        """The counts, of shape (n_docs, n_words)."""
        ranges = row_ranges(self.tokens.doc_starts) or [(0, 0)]
        return sparse.csr_array(sparse.vstack([self.tokens.count_rows(*r) for r in ranges], "csr"))

    def aligned(
        self, n_words: int, word_ids: Mapping[str, int] | None, *, quiet: bool = False
    ) -> "Corpus":
        """These documents in a model's word ids: by string if both have strings, else by column."""
        source = self._unpruned
        if len(self) == 0:
            return self
        if word_ids is None and self.vocabulary is not None and self._from_words:
            raise ValueError(
                "the model was trained on counts without a vocabulary, so it cannot read words; "
                "pass counts, or train on Corpus.from_matrix(X, vocabulary)"
            )
        if word_ids is None or self.vocabulary is None:
            if self.n_words == n_words:
                return self
            if self._width_known:
                raise ValueError(
                    f"the model has {n_words} words but these documents have {self.n_words}; "
                    "count them with the vocabulary that the model was trained on"
                )
            new_ids = np.arange(self.n_words)
            new_ids[n_words:] = -1
        elif self.n_words == n_words and self.vocabulary == tuple(word_ids):
            return self
        else:
            new_ids = np.array([word_ids.get(word, -1) for word in source.vocabulary or ()], int)
        tokens = source.renumbered(new_ids, n_words, None if word_ids is None else tuple(word_ids))
        n_dropped = len(source.words) - len(tokens.words)
        if n_dropped and not quiet:
            warn(
                f"Ignored {n_dropped:,} of {len(source.words):,} tokens, whose words are not in "
                "the model's vocabulary."
            )
        return Corpus(tokens, tokenizer=self.tokenizer)


def words_of(ids: NDArray[Any], vocabulary: Sequence[str] | None) -> list[str]:
    """Without a vocabulary, a word is its column number written out."""
    return [str(w) if vocabulary is None else vocabulary[w] for w in ids.tolist()]


def check_documents(documents: Any) -> Any:
    """Refuse what can be iterated, but not into documents in a fixed order."""
    if isinstance(documents, str | bytes) or hasattr(documents, "__fspath__"):
        raise ValueError(
            f"expected a list of documents, not {documents!r:.40}. Put a single document in a "
            "list, and open a file with lda_fast.read"
        )
    if hasattr(documents, "columns"):
        raise ValueError("expected a list of documents, not a table; pass its text column")
    if isinstance(documents, Mapping | set | frozenset) or not isinstance(documents, Iterable):
        raise ValueError(f"expected a list of documents, not {type(documents).__name__}")
    return documents
