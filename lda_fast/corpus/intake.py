"""Read a source of any size once, a block at a time, into a spool."""

from collections.abc import Iterable, Iterator, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.arrays import PIECE, is_sparse, row_ranges
from lda_fast.corpus.coerce import as_corpus, is_block
from lda_fast.corpus.corpus import Corpus, check_documents
from lda_fast.corpus.lexicon import Lexicon
from lda_fast.corpus.spool import Spool
from lda_fast.corpus.text import Tokenizer, without_words
from lda_fast.corpus.tokens import Tokens

LETTERS_PER_TOKEN = 8  # roughly, counting spaces and stop words
TOKENS_PER_DOCUMENT = 8  # what keeping a document costs, even an empty one


def _blocks(source: Any) -> Iterator[Any]:
    """The source's own blocks, and its single documents gathered into lists."""
    documents: list[Any] = []
    size = 0
    for item in [source] if is_block(source) else check_documents(source):
        if not is_block(item):
            if is_sparse(item):
                raise ValueError("a sparse matrix in a stream must have two dimensions")
            if not isinstance(item, str | bytes | dict | set) and isinstance(item, Iterable):
                item = list(item)  # the source may reuse its list for the next document
            documents.append(item)
            n_items = len(item) if isinstance(item, Sized) else 0
            size += n_items // LETTERS_PER_TOKEN if isinstance(item, str) else n_items
            size += TOKENS_PER_DOCUMENT
        if documents and (size >= PIECE or is_block(item)):
            yield documents
            documents, size = [], 0
        if is_block(item):
            yield item
    if documents:
        yield documents


class Intake:
    """The spooled documents, with words numbered as they first came, and their statistics."""

    def __init__(self, source: Any, tokenizer: Tokenizer, stop_words: frozenset[str]) -> None:
        """`tokenizer` is for raw strings, and `stop_words` for lists of tokens."""
        self.spool = Spool()
        self.tokenizer: Tokenizer | None = None
        self.raw_text = self.weighted = False
        self.n_docs = 0
        self.doc_frequencies = np.zeros(0, np.int64)
        self.word_totals = np.zeros(0)
        self._first: Lexicon | None = None
        self._n_words = 0
        self._ids: dict[str, int] = {}
        self._last_numbering: tuple[object, NDArray[np.int64]] = (None, np.zeros(0, np.int64))
        self._waiting: list[Tokens] = []
        self._waiting_size = 0
        for block in _blocks(source):
            try:
                corpus = block if isinstance(block, Corpus) else as_corpus(block, tokenizer)
                tokens = self._numbered(corpus, stop_words)
            except ValueError as error:
                if self.n_docs == 0:
                    raise
                raise ValueError(
                    f"in the part of the stream that starts at document {self.n_docs:,}: {error}"
                ) from error
            self.raw_text |= isinstance(block, list) and corpus.tokenizer is not None
            self.tokenizer = self.tokenizer or corpus.tokenizer
            self.weighted |= tokens.weights is not None
            self._add(tokens)
        self._flush()

    @property
    def lexicon(self) -> Lexicon:
        first = self._first or Lexicon(0, (), True, True)
        vocabulary = None if first.vocabulary is None else tuple(self._ids)
        return Lexicon(self._n_words, vocabulary, first.from_words, first.width_known)

    def _numbered(self, corpus: Corpus, stop_words: frozenset[str]) -> Tokens:
        first = self._first = self._first or corpus.lexicon
        tokens = corpus.tokens
        if (tokens.vocabulary is None) != (first.vocabulary is None):
            raise ValueError("a stream cannot mix documents with and without a vocabulary")
        if tokens.vocabulary is None:
            if first.width_known and tokens.n_words != first.n_words:
                raise ValueError(f"there are {tokens.n_words} columns, not {first.n_words}")
            self._n_words = max(self._n_words, tokens.n_words)
            return tokens
        if (
            first.from_words
            and sum(w.count(" ") > 2 for w in tokens.vocabulary) > tokens.n_words / 2
        ):
            raise ValueError(
                "each item is a list of whole texts, and would count as one document. Pass the "
                "texts one by one, for example with itertools.chain.from_iterable"
            )
        if stop_words and corpus.tokenizer is None:
            tokens = without_words(tokens, stop_words)
        if tokens.vocabulary != self._last_numbering[0]:
            ids = [self._ids.setdefault(word, len(self._ids)) for word in tokens.vocabulary or ()]
            self._last_numbering = (tokens.vocabulary, np.array(ids, np.int64))
        self._n_words = len(self._ids)
        return tokens.renumbered(self._last_numbering[1], self._n_words, None)

    def _add(self, tokens: Tokens) -> None:
        self.n_docs += len(tokens)
        for first, last in row_ranges(tokens.doc_starts, PIECE // 2):
            self._waiting.append(pairs := tokens.select(np.arange(first, last)).counted())
            self._waiting_size += len(pairs.words) + len(pairs) * TOKENS_PER_DOCUMENT
            if self._waiting_size >= PIECE:
                self._flush()

    def _flush(self) -> None:
        if not self._waiting:
            return
        pairs = Tokens.joined(self._waiting, self._n_words)
        self._waiting, self._waiting_size = [], 0
        self.spool.append(pairs)
        more = (0, self._n_words - len(self.word_totals))
        self.doc_frequencies = np.pad(self.doc_frequencies, more) + pairs.word_counts()
        self.word_totals = np.pad(self.word_totals, more) + pairs.word_totals()
