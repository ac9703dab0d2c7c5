"""What a worker does with one partition: read it, tally its words, and give them their ids."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from dask.sizeof import sizeof
from numpy.typing import NDArray

from lda_fast._base.errors import kept_warnings
from lda_fast.corpus import Corpus, as_corpus
from lda_fast.corpus.corpus import fingerprint_of
from lda_fast.corpus.lexicon import Lexicon, Numbering
from lda_fast.corpus.preparation import Preparation
from lda_fast.corpus.pruning import words_to_keep
from lda_fast.corpus.readers import Source
from lda_fast.corpus.table import EmptyTable
from lda_fast.corpus.text import without_words
from lda_fast.corpus.tokens import Tokens, alphabetical


@dataclass(frozen=True, eq=False)
class Piece:
    """A partition's documents, with nothing pruned."""

    name: str
    tokens: Tokens
    lexicon: Lexicon
    text_columns: tuple[str, ...] | None  # None unless it was raw text
    warnings: list[str]


sizeof.register(Piece, lambda piece: sizeof(piece.tokens) + 64 * len(piece.tokens.vocabulary or ()))


@dataclass(frozen=True, eq=False)
class Reader:
    preparation: Preparation
    reading: Mapping[str, Any]  # the options of `read` that are not about text
    vocabulary: tuple[str, ...] | None  # of a matrix's columns

    def piece(self, number: int, partition: Any) -> Piece:
        name = str(partition) if isinstance(partition, Path) else f"partition {number}"
        with kept_warnings() as warnings:
            try:
                corpus, columns = self._corpus(partition)
            except EmptyTable:
                corpus, columns = Corpus.from_tokens([]), ()
            except ValueError as error:
                if name in str(error):
                    raise
                raise ValueError(f"in {name}: {error}") from error
        tokens, raw_text = corpus.unpruned, corpus.tokenizer is not None
        if self.preparation.stop_words and corpus.lexicon.from_words and not raw_text:
            tokens = without_words(tokens, self.preparation.stop_words)
        lexicon = replace(corpus.lexicon, n_words=tokens.n_words, vocabulary=tokens.vocabulary)
        if self.vocabulary is not None and len(corpus):
            if tokens.vocabulary is not None or len(self.vocabulary) != tokens.n_words:
                raise ValueError(
                    f"the vocabulary is for count matrices of {len(self.vocabulary)} columns, "
                    f"which {name} is not"
                )
            lexicon = replace(lexicon, vocabulary=self.vocabulary)
        return Piece(name, tokens, lexicon, columns if raw_text else None, warnings)

    def _corpus(self, partition: Any) -> tuple[Corpus, tuple[str, ...]]:
        tokenizer = self.preparation.tokenizer
        if isinstance(partition, Path) or self.reading or _is_table(partition):
            source = Source(partition, tokenizer.text_columns, **self.reading)
            if source.has_counts:
                counts = source.counts(stream=False)
                assert isinstance(counts, Corpus)
                return counts, ()
            tokens = tokenizer(source.texts())
            return Corpus(tokens, tokenizer=tokenizer, unpruned=tokens), source.text_columns
        return as_corpus(partition, tokenizer), ()


def _is_table(partition: Any) -> bool:
    """As opposed to a data frame of counts."""
    kinds = getattr(partition, "dtypes", ()) if hasattr(partition, "columns") else ()
    return any(getattr(dtype, "kind", "O") not in "buif" for dtype in kinds)


@dataclass(frozen=True, eq=False)
class Tally:
    """The words of some pieces. Counts are never pruned, so only text has the two arrays."""

    name: str  # of the first that has documents
    n_docs: int
    lexicon: Lexicon
    text_columns: tuple[str, ...] | None
    doc_frequencies: NDArray[np.int64]
    word_counts: NDArray[np.int64]

    @classmethod
    def of(cls, piece: Piece) -> Self:
        tokens, figures = piece.tokens, [np.zeros(0, np.int64)] * 2
        if piece.lexicon.from_words:
            figures = [tokens.doc_frequencies(), tokens.word_counts()]
        return cls(piece.name, len(tokens), piece.lexicon, piece.text_columns, *figures)

    def __add__(self, other: "Tally") -> "Tally":
        if not (self.n_docs and other.n_docs):
            return self if self.n_docs else other
        if self._kind != other._kind:
            raise ValueError(f"{self.name} holds {self._kind}, but {other.name} {other._kind}")
        both = replace(self, n_docs=self.n_docs + other.n_docs)
        own, theirs = self.lexicon.vocabulary, other.lexicon.vocabulary
        if own is None or theirs is None:
            n_words = max(self.lexicon.n_words, other.lexicon.n_words)
            return replace(both, lexicon=replace(self.lexicon, n_words=n_words))
        ids = {word: w for w, word in enumerate(own)}
        places = np.array([ids.setdefault(word, len(ids)) for word in theirs], np.int64)
        both = replace(both, lexicon=replace(self.lexicon, n_words=len(ids), vocabulary=tuple(ids)))
        if not self.lexicon.from_words:
            return both
        figures = np.pad(
            [self.doc_frequencies, self.word_counts], [(0, 0), (0, len(ids) - len(own))]
        )
        figures[:, places] += [other.doc_frequencies, other.word_counts]
        return replace(both, doc_frequencies=figures[0], word_counts=figures[1])

    @property
    def _kind(self) -> str:
        lexicon = self.lexicon
        if self.text_columns:
            return f"text in the column {' + '.join(map(repr, self.text_columns)).lower()}"
        if lexicon.from_words:
            return "lists of tokens" if self.text_columns is None else "plain text"
        if lexicon.vocabulary is not None:
            return "counts with a vocabulary"
        return f"counts of {lexicon.n_words:,} columns" if lexicon.width_known else "bare counts"


class Words(NamedTuple):
    """Those that a corpus keeps."""

    n_words: int
    vocabulary: tuple[str, ...] | None
    too_common: frozenset[str]
    text_columns: tuple[str, ...] | None


def words_kept(tally: Tally, reader: Reader) -> Words:
    """The same, and in the same order, as a `Corpus` of all the documents keeps."""
    lexicon, columns = tally.lexicon, tally.text_columns
    limits = reader.preparation.limits_for(lexicon, columns is not None, tally.n_docs)
    if limits is None:
        return Words(lexicon.n_words, lexicon.vocabulary, frozenset(), None)
    ids, vocabulary = alphabetical(lexicon.vocabulary or (), np.ones(lexicon.n_words, bool))
    order = np.argsort(ids)
    figures = (lambda: tally.doc_frequencies[order], lambda: tally.word_counts[order])
    marks = words_to_keep(tally.n_docs, lexicon.n_words, *figures, *limits)
    kept, common = (tuple(vocabulary[w] for w in np.flatnonzero(marked)) for marked in marks)
    return Words(len(kept), kept, frozenset(common), columns)


def numbered(piece: Piece, numbering: Numbering) -> Tokens:
    """In the ids of the corpus or the model, and without their strings."""
    tokens, lexicon = piece.tokens, piece.lexicon
    if len(tokens) == 0 or lexicon.needs_no_change(lexicon.vocabulary, numbering):
        return replace(tokens, n_words=numbering.n_words, vocabulary=None)
    return tokens.renumbered(lexicon.ids_in(numbering), numbering.n_words, None)


class Survey(NamedTuple):
    """What the client knows of a piece."""

    n_docs: int
    n_tokens: int
    n_empty: int
    n_read: int  # tokens, with those of the words that were then dropped
    weighted: bool
    fingerprint: str
    warnings: list[str]

    @classmethod
    def of(cls, piece: Piece, tokens: Tokens) -> Self:
        return cls(
            n_docs=len(tokens),
            n_tokens=len(tokens.words),
            n_empty=int(np.count_nonzero(np.diff(tokens.doc_starts) == 0)),
            n_read=len(piece.tokens.words),
            weighted=tokens.weights is not None,
            fingerprint=fingerprint_of([tokens]),
            warnings=piece.warnings,
        )


def unchanged(tokens: Tokens, fingerprint: str) -> Tokens:
    """Dask reads a lost partition again, and it must then be the same."""
    if fingerprint_of([tokens]) != fingerprint:
        raise ValueError("the documents have changed since they were first read")
    return tokens
