"""The Stream: a corpus that is kept on disk."""

import copy
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import places_among
from lda_fast.corpus.corpus import Corpus, fingerprint_of
from lda_fast.corpus.intake import Intake
from lda_fast.corpus.lexicon import Lexicon, Numbering, warn_of_unknown_words
from lda_fast.corpus.matrix import Vocabulary, check_vocabulary, tokens_from_matrix
from lda_fast.corpus.preparation import Preparation
from lda_fast.corpus.pruning import words_to_keep
from lda_fast.corpus.text import Tokenizer
from lda_fast.corpus.tokens import Tokens, alphabetical

# A sample is read in at most this many stretches, from evenly spread parts of the source.
MOST_STRETCHES = 128


class Stream:
    """Documents that need not fit in memory, for the methods "sdm", "scvb0", "svb" and "vb".

    The source is read once, here, and its counts go to a temporary file of 8 bytes for each
    distinct word of each document. Training reads that in shuffled order, so a source that is
    sorted by subject or date does no harm.

    Parameters
    ----------
    source : iterable
        Of raw strings, of lists of tokens, or of blocks of documents: count matrices or `Corpus`
        objects. A generator will do. For a file, use `read(path, stream=True)`.
    vocabulary : sequence of str, optional
        The words of the matrices' columns.
    **text_options
        `stop_words`, `min_df` and `max_df`, with the defaults of `Corpus.from_texts` for raw
        strings and of `Corpus.from_tokens` for lists of tokens. For raw strings, also
        `tokenizer` and a list of `phrases`.

    Examples
    --------
    >>> Stream(f"the story of {animal}" for animal in ["cats", "dogs", "cats"])
    <Stream of 3 documents, 3 words, 6 tokens>
    """

    vocabulary: tuple[str, ...] | None
    n_words: int
    lexicon: Lexicon
    _scale = 1.0

    def __init__(
        self, source: Iterable[Any], vocabulary: Vocabulary | None = None, **text_options: Any
    ) -> None:
        preparation = Preparation.of(text_options, "Stream")
        names = None if vocabulary is None else check_vocabulary(vocabulary)
        self._read(intake := Intake(source, preparation.tokenizer, preparation.stop_words))
        limits = preparation.limits_for(self.lexicon, intake.raw_text, len(self))
        if names is not None:
            if self.vocabulary is not None or len(names) != self.n_words:
                raise ValueError(f"the vocabulary is for count matrices of {len(names)} columns")
            self.vocabulary, self.lexicon = names, replace(self.lexicon, vocabulary=names)
        if limits:
            self._prune(*limits)

    @classmethod
    def split_by(cls, source: Iterable[Any], tokenizer: Tokenizer | None) -> "Stream":
        """As `as_corpus`: with a tokenizer, raw strings go through it and nothing is pruned."""
        if tokenizer is None:
            return cls(source)
        stream = cls.__new__(cls)
        stream._read(Intake(source, tokenizer, frozenset()))
        if stream.lexicon.from_words:
            stream._prune(1, 1.0)
        return stream

    def _read(self, intake: Intake) -> None:
        self._intake, self.lexicon, self.tokenizer = intake, intake.lexicon, intake.tokenizer
        self._new_ids: NDArray[np.int64] | None = None
        self.vocabulary, self.n_words = self.lexicon.vocabulary, self.lexicon.n_words

    def _prune(self, min_df: float | str, max_df: float | str) -> None:
        intake = self._intake
        statistics = (lambda: intake.doc_frequencies, lambda: intake.word_totals)
        kept, common = words_to_keep(len(self), self.n_words, *statistics, min_df, max_df)
        if self.tokenizer and intake.raw_text:
            self.tokenizer = self.tokenizer.noting(self.vocabulary, common)
        self._new_ids, self.vocabulary = alphabetical(self.vocabulary or (), kept)
        self.n_words = len(self.vocabulary)

    def __len__(self) -> int:
        return self._intake.n_docs

    def __repr__(self) -> str:
        return (
            f"<Stream of {len(self):,} documents, {self.n_words:,} words, {self.n_tokens:,} tokens>"
        )

    @property
    def _weighted(self) -> bool:
        return self._intake.weighted or self._scale != 1

    @property
    def n_tokens(self) -> int:
        return self.n_pairs if self._weighted else round(self.total_weight)

    @property
    def n_read(self) -> int:
        """The number of tokens before any words were pruned."""
        return self._with_ids(None, self.lexicon.n_words, self.lexicon.vocabulary).n_tokens

    @property
    def n_pairs(self) -> int:
        """The number of distinct words, summed over the documents."""
        return int(self.doc_frequencies().sum())

    @property
    def total_weight(self) -> float:
        """The number of tokens, or the sum of their weights."""
        return float(self.word_totals().sum())

    def word_totals(self) -> NDArray[np.float64]:
        return np.asarray(self._by_word(self._intake.word_totals) * self._scale)

    def _by_word(self, values: NDArray[Any]) -> NDArray[Any]:
        if self._new_ids is None:
            return values
        result, kept = np.zeros(self.n_words, values.dtype), self._new_ids >= 0
        result[self._new_ids[kept]] = values[kept]
        return result

    def doc_frequencies(self) -> NDArray[np.int64]:
        """In how many documents each word occurs."""
        return self._by_word(self._intake.doc_frequencies)

    @property
    def fingerprint(self) -> str:
        return self._survey[0]

    @property
    def n_empty(self) -> int:
        """The number of documents that have no words."""
        return self._survey[1]

    @cached_property
    def _survey(self) -> tuple[str, int]:
        n_empty = 0

        def pieces() -> Iterator[Tokens]:
            nonlocal n_empty
            for piece in self._intake.spool.pieces:
                pairs = self._intake.spool.stretch(piece, 0, piece.n_docs, self.lexicon.n_words)
                pairs = self._prepared(pairs)
                n_empty += int(np.count_nonzero(np.diff(pairs.doc_starts) == 0))
                yield pairs

        return fingerprint_of(pieces()), n_empty

    def _prepared(self, pairs: Tokens) -> Tokens:
        if self._scale != 1:
            pairs = pairs.scaled(self._scale)
        if self._new_ids is None:
            return pairs
        return pairs.renumbered(self._new_ids, self.n_words, None)

    def blocks(self) -> Iterator[Corpus]:
        """All the documents in order, some thousands at a time."""
        for piece in self._intake.spool.pieces:
            pairs = self._prepared(self._intake.spool.in_order(piece, self.lexicon.n_words))
            if not self._weighted:
                pairs = tokens_from_matrix(pairs.count_rows(0, len(pairs)), None)
            yield Corpus(replace(pairs, vocabulary=self.vocabulary), tokenizer=self.tokenizer)

    def n_samples(self, at_least: int) -> int:
        """A number of samples that `sample` can cut the documents into."""
        n_groups = self._n_groups()
        return -(-at_least // n_groups) * n_groups

    def _n_groups(self) -> int:
        return -(-len(self._intake.spool.pieces) // MOST_STRETCHES)

    def sample(self, index: int, n_samples: int) -> Tokens:
        """One of some nearly equal samples, counted, which together hold each document once."""
        n_groups, spool, n_words = self._n_groups(), self._intake.spool, self.lexicon.n_words
        (place, group), n_places = divmod(index, n_groups), n_samples // n_groups
        stretches = []
        for piece in spool.pieces[group::n_groups]:
            first, last = (piece.n_docs * p // n_places for p in (place, place + 1))
            stretches.append(spool.stretch(piece, first, last, n_words))
        return self._prepared(Tokens.joined(stretches, n_words))

    def aligned(self, model: Numbering, *, quiet: bool = False) -> "Stream":
        """These documents in a model's word ids. The temporary file is shared."""
        if len(self) == 0 or self.lexicon.needs_no_change(self.vocabulary, model):
            return self
        stream = self._with_ids(self.lexicon.ids_in(model), model.n_words, model.vocabulary)
        if not quiet:
            warn_of_unknown_words(stream.n_tokens, self.n_read)
        return stream

    def scaled(self, factor: float) -> "Stream":
        """With every count or weight multiplied."""
        if factor == 1:
            return self
        stream = self._with_ids(self._new_ids, self.n_words, self.vocabulary)
        stream._scale *= factor
        return stream

    def keeping(self, words: NDArray[np.intp]) -> "Stream":
        """Only these words, numbered in this order."""
        new_ids = places_among(words, self.n_words + 1)  # the last is for ids that are already -1
        own = np.arange(self.n_words) if self._new_ids is None else self._new_ids
        return self._with_ids(new_ids[own], len(words), None)

    def _with_ids(
        self, new_ids: NDArray[np.int64] | None, n_words: int, vocabulary: tuple[str, ...] | None
    ) -> "Stream":
        stream = copy.copy(self)
        vars(stream).pop("_survey", None)
        stream._new_ids, stream.n_words, stream.vocabulary = new_ids, n_words, vocabulary
        return stream


def is_streamed_source(data: object) -> bool:
    """Whether it can be read again and again but not indexed, so that it may be of any size."""
    return (
        isinstance(data, Iterable)
        and not isinstance(data, Iterator | Collection)
        and not hasattr(data, "__getitem__")
    )
