"""The Tokenizer: all that decides which words a raw text has."""

import html
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lda_fast._base.errors import warn
from lda_fast.corpus import splitting
from lda_fast.corpus.phrases import Phrase, find_phrases, join_phrases, name_of
from lda_fast.corpus.splitting import normalized
from lda_fast.corpus.stop_words import StopWords, stop_list
from lda_fast.corpus.tokens import Tokens

type SplitFunction = Callable[[str], Iterable[str]]
type Splitter = SplitFunction | str | None  # a string is a regular expression for one word
type Phrases = bool | Iterable[str]


@dataclass(frozen=True)
class Tokenizer:
    """Splits text into words. A model keeps its own, for new text.

    `too_common` were pruned from the training text.
    They are split like any other word, but `partial_fit` does not take them for new.
    """

    stop_words: frozenset[str] = frozenset()
    phrases: frozenset[Phrase] = frozenset()
    pattern: str | None = None
    function_name: str | None = None  # all that a model file keeps of `function`
    edition: int = 2  # of the built-in rules. The first cuts no clauses, and decodes &not as ¬.
    function: SplitFunction | None = field(default=None, compare=False)
    too_common: frozenset[str] = field(default=frozenset(), compare=False)
    text_columns: tuple[str, ...] = field(default=(), compare=False)  # where a table had the text

    @classmethod
    def of(cls, stop_words: StopWords, splitter: Splitter = None, phrases: Phrases = False) -> Self:
        """From the arguments of `Corpus.from_texts`. For phrases=True, see `with_phrases_of`."""
        tokenizer = cls(frozenset(map(normalized, stop_list(stop_words))))
        if isinstance(splitter, str):
            splitting.compiled(splitter)
            tokenizer = replace(tokenizer, pattern=splitter)
        elif callable(splitter):
            tokenizer = replace(tokenizer, function=splitter, function_name=function_name(splitter))
        elif splitter is not None:
            raise ValueError(
                f"tokenizer must be a function or a regular expression, not {splitter!r:.40}"
            )
        if isinstance(phrases, bool):
            return tokenizer
        if isinstance(phrases, str) or not isinstance(phrases, Iterable):
            raise ValueError(f"phrases must be True, False or a list, not {phrases!r:.40}")
        given = tokenizer._split(_strings(phrases, "phrase"), fillers=True)
        found = (tuple(given.strings(p)) for p in range(len(given)))
        return replace(tokenizer, phrases=frozenset(p for p in found if len(p) > 1))

    def noting(self, vocabulary: tuple[str, ...] | None, common: NDArray[np.bool_]) -> Self:
        words = vocabulary or ()
        return replace(self, too_common=frozenset(words[w] for w in np.flatnonzero(common)))

    def with_function(self, function: SplitFunction) -> Self:
        """Give back the function that a model file left out."""
        if not (callable(function) and self.function_name):
            raise ValueError("tokenizer must be a function, and is for a model trained with one")
        if function_name(function) != self.function_name:
            warn(
                f"The model was trained with the tokenizer {self.function_name}, not "
                f"{function_name(function)}. The two must give the same words."
            )
        return replace(self, function=function)

    def with_phrases_of(self, texts: Iterable[str]) -> tuple[Self, Tokens]:
        """A tokenizer that joins the frequent phrases of these texts, and its result on them."""
        tokens = self._split(_strings(texts, "document"), fillers=True)
        tokenizer = replace(self, phrases=find_phrases(tokens, self._wanted(tokens, True)))
        return tokenizer, tokenizer._finished(tokens, fillers=True)

    def __call__(self, texts: Iterable[str]) -> Tokens:
        """All the words of the texts but the stop words, numbered in alphabetical order."""
        texts = _strings(texts, "document")
        if self.phrases or not self._built_in:
            return self._finished(self._split(texts, fillers=True), fillers=True)
        chunks = splitting.chunked(self._cleaned(texts), fillers=False)
        return chunks.respelled(self._finished(self._spell(chunks, False), fillers=False))

    def splits_as(self, other: "Tokenizer | None") -> bool:
        """Two functions can have one name, so they are compared too wherever this one is known."""
        return other is not None and self == other and self.function in (None, other.function)

    @property
    def own_rules(self) -> object:
        """What the user has changed of which words there are, stop words apart."""
        return self.phrases, self.pattern, self.function_name

    @property
    def _built_in(self) -> bool:
        return self.pattern is None and self.function_name is None

    def _cleaned(self, texts: Iterator[str]) -> Iterator[str]:
        decoded = splitting.decoded if self.edition > 1 else html.unescape
        return map(splitting.cleaned, map(decoded, texts))

    def _split(self, texts: Iterator[str], fillers: bool) -> Tokens:
        if self._built_in:
            chunks = splitting.chunked(self._cleaned(texts), fillers)
            return chunks.respelled(self._spell(chunks, fillers))
        if self.pattern is not None:
            find = splitting.compiled(self.pattern).finditer
            matches = map(find, self._cleaned(texts))
            return Tokens.from_strings([word[0] for word in words if word[0]] for words in matches)
        if self.function is None:
            raise ValueError(
                f"this model's text was split by the function {self.function_name}, and a model "
                "file holds no code. Give it again: LDA.load(path, tokenizer=...), or --tokenizer"
            )
        return Tokens.from_strings(map(self._by_function, texts))

    def _by_function(self, text: str) -> Iterable[str]:
        assert self.function
        words = self.function(text)
        if isinstance(words, str) or not isinstance(words, Iterable):
            raise ValueError(f"the tokenizer must return a list of words, not {words!r:.40}")
        return [word for word in words if not isinstance(word, str) or word.strip()]

    def _spell(self, chunks: Tokens, fillers: bool) -> Tokens:
        spellings = splitting.spelled(chunks.vocabulary or (), fillers)
        words = spellings.vocabulary or ()
        foreign = filterfalse(str.isascii, words) if self.edition > 1 else ()
        clauses = set(filter(splitting.compiled(splitting.CLAUSE).search, foreign))
        if len(clauses) > len(words) / 4:
            warn(
                "Much of this text is in a script written without spaces, so pairs of characters "
                "stand in for its words. For real words, give a segmenter as the tokenizer."
            )
        if not clauses:
            return spellings
        cuts = (splitting.cut_clause(word) if word in clauses else [word] for word in words)
        return spellings.respelled(Tokens.from_strings(cuts))

    def _finished(self, tokens: Tokens, fillers: bool) -> Tokens:
        if self.phrases:
            tokens = join_phrases(tokens, self.phrases)
        return tokens.keeping(self._wanted(tokens, fillers) & (tokens.word_counts() > 0))

    def _wanted(self, tokens: Tokens, fillers: bool) -> NDArray[np.bool_]:
        words: Iterable[str] = tokens.vocabulary or ()
        plain = words if self._built_in else map(normalized, words)
        wanted = np.array([word not in self.stop_words for word in plain], bool)
        if fillers and self._built_in:
            names = set(map(name_of, self.phrases))
            wanted &= np.array([splitting.is_word(w) or w in names for w in words], bool)
        return wanted


def function_name(function: SplitFunction) -> str:
    return str(getattr(function, "__qualname__", type(function).__name__))


def without_words(tokens: Tokens, stop_words: frozenset[str]) -> Tokens:
    stopped = map(stop_words.__contains__, tokens.vocabulary or ())
    return tokens.keeping(
        ~np.fromiter(stopped, bool) if stop_words else np.ones(tokens.n_words, bool)
    )


def _strings(texts: Iterable[Any], kind: str) -> Iterator[str]:
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(f"{kind} {number} is {text!r:.40}, not a string")
        yield text
