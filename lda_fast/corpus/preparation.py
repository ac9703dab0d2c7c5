"""The text options of documents that are read a part at a time, and pruned once all are seen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from lda_fast.corpus.lexicon import Lexicon
from lda_fast.corpus.pruning import words_to_keep
from lda_fast.corpus.stop_words import stop_list
from lda_fast.corpus.text import Tokenizer

TEXT_OPTIONS = ("stop_words", "min_df", "max_df", "phrases", "tokenizer")
type Limits = tuple[float | str, float | str]  # min_df and max_df


@dataclass(frozen=True)
class Preparation:
    tokenizer: Tokenizer  # for raw strings
    stop_words: frozenset[str] = frozenset()  # for lists of tokens
    given: tuple[str, ...] = ()
    limits: Mapping[str, float | str] = field(default_factory=dict)

    @classmethod
    def of(cls, options: Mapping[str, Any], owner: str) -> Self:
        if unknown := set(options) - set(TEXT_OPTIONS):
            raise TypeError(f"{owner} got an unexpected argument {unknown.pop()!r}")
        limits = {name: options[name] for name in ("min_df", "max_df") if name in options}
        stop_words, phrases = stop_list(options.get("stop_words")), options.get("phrases", False)
        if phrases is True:
            raise ValueError(
                "phrases cannot be found in a stream or on a cluster, where the text is read a "
                "part at a time. List them instead"
            )
        for_text = stop_words if "stop_words" in options else "english"
        tokenizer = Tokenizer.of(for_text, options.get("tokenizer"), phrases)
        preparation = cls(tokenizer, stop_words, tuple(options), limits)
        words_to_keep(1, 0, lambda: np.zeros(0), lambda: np.zeros(0), *preparation._limits(True))
        return preparation

    def limits_for(self, lexicon: Lexicon, raw_text: bool, n_docs: int) -> Limits | None:
        """Check the options against what the documents turned out to be. Counts are not pruned."""
        if self.tokenizer.own_rules != Tokenizer().own_rules and n_docs and not raw_text:
            raise ValueError("phrases and tokenizer apply to raw strings only")
        if lexicon.from_words:
            return self._limits(raw_text)
        if self.given:
            raise ValueError(f"{', '.join(self.given)} applies to text, not to counts")
        return None

    def _limits(self, raw_text: bool) -> Limits:
        least, most = ("auto", "auto") if raw_text else (1, 1.0)
        return self.limits.get("min_df", least), self.limits.get("max_df", most)
