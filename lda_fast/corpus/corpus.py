"""The Corpus: documents that have been checked once and cannot change."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self, overload

import numpy as np
import scipy
from numpy.typing import NDArray

from lda_fast._base.arrays import pieces, places_among, row_ranges
from lda_fast._base.errors import check_number, check_seed
from lda_fast._base.frame import Frame, objects
from lda_fast.corpus.lexicon import Lexicon, Numbering, warn_of_unknown_words
from lda_fast.corpus.matrix import Vocabulary, tokens_from_matrix
from lda_fast.corpus.pruning import pruned
from lda_fast.corpus.records import Metadata, Records, index_of
from lda_fast.corpus.stop_words import StopWords, stop_list
from lda_fast.corpus.text import Phrases, Splitter, Tokenizer, without_words
from lda_fast.corpus.tokens import Tokens

NO_RECORDS = Records()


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
        records: Records | None = None,
        ordered: bool = False,
    ) -> None:
        if not isinstance(tokens, Tokens):
            raise TypeError("make a Corpus with from_texts, from_tokens, from_matrix or read")
        self.tokens = tokens
        self.tokenizer = tokenizer
        self.records = records or NO_RECORDS
        self.ordered = ordered or unpruned is not None  # the words stand as they did in the text
        # What is rare here may be well known to a model, so `aligned` starts from all the words.
        self.unpruned = source = tokens if unpruned is None else unpruned
        self.lexicon = Lexicon(source.n_words, source.vocabulary, unpruned is not None, width_known)

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        *,
        stop_words: StopWords = "english",
        min_df: float | str = "auto",
        max_df: float | str = "auto",
        phrases: Phrases = False,
        tokenizer: Splitter = None,
        ids: Iterable[Any] | None = None,
        metadata: Metadata = None,
    ) -> Self:
        """Split raw strings, one per document, into lower-case words of two or more characters.

        Parameters
        ----------
        texts : iterable of str
            Read once, so it may be a generator.
        stop_words : str, None or iterable of str
            Words to leave out, or a language: see `stop_list`.
        min_df : int, float or "auto"
            Drop words found in fewer documents than this number, or share if it is a float.
            "auto" is 1 plus one for every 200 documents, and at most 5.
        max_df : int, float or "auto"
            Drop words found in more documents than this number or share. "auto" drops the most
            frequent of the words found in over half of the documents: at most 100 words or 1%
            of the vocabulary, and none below 20 documents.
        phrases : bool or iterable of str
            True joins words that often stand side by side, as in new_york. Or list the phrases.
        tokenizer : callable or str, optional
            Your own function from a raw text to its words, or a regular expression that matches
            one word of the lower-cased text.
        ids, metadata : optional
            An id for each document, and other columns as a dict or a data frame. They go into
            every table of results. The default ids are a pandas index, if the texts have one.
        """
        splitter = Tokenizer.of(stop_words, tokenizer, phrases)
        raw = objects(check_documents(texts))
        records = Records.checked(len(raw), index_of(texts) if ids is None else ids, metadata, raw)
        splitter, tokens = (
            splitter.with_phrases_of(raw) if phrases is True else (splitter, splitter(raw))
        )
        kept, common = pruned(tokens, min_df, max_df)
        splitter = splitter.noting(tokens.vocabulary, common)
        return cls(kept, tokenizer=splitter, unpruned=tokens, records=records)

    @classmethod
    def split_by(cls, records: Records, tokenizer: Tokenizer) -> Self:
        """The raw texts of `records` as a model's tokenizer splits them, with nothing pruned."""
        assert records.texts is not None
        tokens = tokenizer(records.texts)
        return cls(tokens, tokenizer=tokenizer, unpruned=tokens, records=records)

    @classmethod
    def from_tokens(
        cls,
        documents: Iterable[Iterable[str]],
        *,
        stop_words: StopWords = None,
        min_df: float | str = 1,
        max_df: float | str = 1.0,
        ids: Iterable[Any] | None = None,
        metadata: Metadata = None,
    ) -> Self:
        """Take lists of words as they are. The options of `from_texts` are off by default."""
        tokens = without_words(
            Tokens.from_strings(check_documents(documents)), stop_list(stop_words)
        )
        ids = index_of(documents) if ids is None else ids
        records = Records.checked(len(tokens), ids, metadata)
        return cls(pruned(tokens, min_df, max_df)[0], unpruned=tokens, records=records)

    @classmethod
    def from_matrix(
        cls,
        X: Any,
        vocabulary: Vocabulary | None = None,
        *,
        ids: Iterable[Any] | None = None,
        metadata: Metadata = None,
    ) -> Self:
        """Take non-negative counts of shape (n_docs, n_words).

        If any is not whole, they are weights, such as TF-IDF: each non-zero entry is then one
        token, of that weight. Every method but the samplers takes those.

        Parameters
        ----------
        X : array-like, SciPy sparse matrix or data frame
            Never modified. A data frame's column labels are the default vocabulary.
        vocabulary : sequence of str, or mapping between words and columns, optional
        ids, metadata : optional
            As in `from_texts`.
        """
        tokens = tokens_from_matrix(X, vocabulary)
        ids = index_of(X) if ids is None else ids
        return cls(tokens, records=Records.checked(len(tokens), ids, metadata))

    @property
    def ids(self) -> NDArray[Any]:
        """Each document's id; by default, its number."""
        name = self.records.id_column
        return np.arange(len(self)) if name is None else self.metadata[name]

    @property
    def metadata(self) -> Frame:
        """The columns that came with the documents, the ids first."""
        return self.records.metadata

    @property
    def texts(self) -> NDArray[np.object_] | None:
        """The raw strings, if the corpus was made from any."""
        return self.records.texts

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
    def n_read(self) -> int:
        """The number of tokens before any words were pruned."""
        return len(self.unpruned.words)

    @property
    def doc_lengths(self) -> NDArray[np.int64]:
        """The number of tokens in each document, of shape (n_docs,)."""
        return np.diff(self.tokens.doc_starts)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the word ids of every document, by which a resumed fit knows its corpus."""
        return fingerprint_of([self.tokens])

    @property
    def n_empty(self) -> int:
        """The number of documents that have no words."""
        return int(np.count_nonzero(self.doc_lengths == 0))

    @cached_property
    def total_weight(self) -> float:
        """The number of tokens, or the sum of their weights."""
        weights = self.tokens.weights
        return self.n_tokens if weights is None else float(weights.sum(dtype=np.float64))

    def __len__(self) -> int:
        return len(self.tokens)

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
            return self.tokens.strings(int(docs) % len(self))
        chosen = np.arange(len(self))[docs]
        part = self._with(self.tokens.select(chosen), self.records.select(chosen))
        part.lexicon = self.lexicon
        if self.unpruned is not self.tokens:
            part.unpruned = self.unpruned.select(chosen)
        return part

    def __repr__(self) -> str:
        return (
            f"<Corpus of {len(self):,} documents, {self.n_words:,} words, {self.n_tokens:,} tokens>"
        )

    def to_matrix(self) -> "scipy.sparse.csr_array[Any]":
        """The counts as int32, or the weights as float32, of shape (n_docs, n_words)."""
        ranges = row_ranges(self.tokens.doc_starts) or [(0, 0)]
        return scipy.sparse.csr_array(
            scipy.sparse.vstack([self.tokens.count_rows(*r) for r in ranges], "csr")
        )

    def aligned(self, model: Numbering, *, quiet: bool = False) -> "Corpus":
        """These documents in a model's word ids: by string if both have strings, else by column."""
        if len(self) == 0 or self.lexicon.needs_no_change(self.vocabulary, model):
            return self
        source = self.unpruned
        tokens = source.renumbered(self.lexicon.ids_in(model), model.n_words, model.vocabulary)
        if not quiet:
            warn_of_unknown_words(len(tokens.words), self.n_read)
        return self._with(tokens, self.records)

    def hold_out_words(self, share: float = 0.1, random_state: int = 0) -> "tuple[Corpus, Corpus]":
        """Each token goes to the second corpus with this probability, or else to the first.

        Fit to the first, and score the second by `perplexity(..., method="held_out_words")`.
        """
        rng = np.random.default_rng(check_seed(random_state))
        held = rng.random(self.n_tokens, np.float32) < check_number("share", share, 0, 1)
        records = replace(self.records, texts=None)
        kept, held_out = (self._with(self.tokens.where(mask), records) for mask in (~held, held))
        return kept, held_out

    def _with(self, tokens: Tokens, records: Records) -> "Corpus":
        return Corpus(tokens, tokenizer=self.tokenizer, records=records, ordered=self.ordered)

    def scaled(self, factor: float) -> "Corpus":
        """With every count or weight multiplied."""
        return self if factor == 1 else Corpus(self.tokens.scaled(factor), tokenizer=self.tokenizer)

    def keeping(self, words: NDArray[np.intp]) -> "Corpus":
        """Only these words, numbered in this order."""
        return Corpus(self.tokens.renumbered(places_among(words, self.n_words), len(words), None))

    def doc_frequencies(self) -> NDArray[np.int64]:
        """In how many documents each word occurs."""
        return self.tokens.doc_frequencies()

    def word_totals(self) -> NDArray[np.float64]:
        """Each word's number of tokens, or the sum of their weights."""
        tokens = self.tokens
        totals = tokens.word_counts() if tokens.weights is None else tokens.word_totals()
        return totals.astype(np.float64)

    def blocks(self) -> Iterator["Corpus"]:
        """As for a Stream: all the documents in order, here as one block."""
        yield self


def fingerprint_of(parts: Iterable[Tokens]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        for array in part.arrays():
            for piece in pieces(array):
                digest.update(piece.data)
    return digest.hexdigest()


def check_documents(documents: Any) -> Any:
    """Refuse what can be iterated, but not into documents in a fixed order."""
    if isinstance(documents, str | bytes) or hasattr(documents, "__fspath__"):
        raise ValueError(
            f"expected a list of documents, not {documents!r:.40}. Put a single document in a "
            "list, and open a file with lda_fast.read"
        )
    if hasattr(type(documents), "columns"):
        raise ValueError("expected a list of documents, not a table; open it with lda_fast.read")
    if isinstance(documents, Mapping | set | frozenset) or not isinstance(documents, Iterable):
        raise ValueError(f"expected a list of documents, not {type(documents).__name__}")
    return documents
